//! Positions as they were last written out. A view is made several times a second, and writing 10,000 lines in SAN
//! each time would hold up the cluster.

use std::sync::{Arc, Mutex, PoisonError};

use super::Analysed;

/// A position, after whether it had been searched.
type Slot = Option<(bool, Arc<Analysed>)>;

/// A cache of the positions that have been written out. It is no part of a tally's value.
#[derive(Debug, Default)]
pub(super) struct Written(Mutex<Vec<Slot>>);

impl Written {
    pub fn get(
        &self,
        index: usize,
        is_searched: bool,
        write: impl FnOnce() -> Analysed,
    ) -> Arc<Analysed> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() <= index {
            all.resize(index + 1, None);
        }
        all[index].take_if(|(was_searched, _)| *was_searched != is_searched);
        all[index]
            .get_or_insert_with(|| (is_searched, write().into()))
            .1
            .clone()
    }
}

impl Clone for Written {
    fn clone(&self) -> Written {
        Written::default()
    }
}

impl PartialEq for Written {
    fn eq(&self, _: &Written) -> bool {
        true
    }
}
