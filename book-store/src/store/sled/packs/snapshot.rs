//! The packs as they were at one moment.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;

use super::{
    Stacks, names_within,
    stack::{Stack, StackName, name_of},
};
use crate::{Reader, Space, StoreError, store::Pair};

/// It takes the lists from the snapshot beneath it, so they fit all else that was committed with them.
pub(super) struct PackSnapshot {
    pub beneath: Arc<dyn Reader>,
    /// The present stacks mostly have the same packs, with their indexes read already.
    pub present: Arc<Stacks>,
    pub seen: Mutex<BTreeMap<StackName, Arc<Stack>>>,
}

impl PackSnapshot {
    fn stack(&self, name: StackName) -> Result<Arc<Stack>, StoreError> {
        if let Some(stack) = self.seen.lock().get(&name) {
            return Ok(stack.clone());
        }
        let mut stack = Stack::default();
        if let Some(list) = self.beneath.get(Space::Stacks, &name)? {
            let present = self.present.read().get(&name).cloned();
            stack = Stack::decode(&list, &present.unwrap_or_default().0)?;
        }
        let stack = Arc::new(stack);
        self.seen.lock().insert(name, stack.clone());
        Ok(stack)
    }
}

impl Reader for PackSnapshot {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        if !space.is_packed() {
            return self.beneath.get(space, key);
        }
        self.stack(name_of(space, key))?.get(&*self.beneath, key)
    }

    fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError> {
        if !space.is_packed() {
            return self.beneath.scan(space, prefix, from, limit);
        }
        let (shared, first) = names_within(space, prefix, from);
        let mut pairs = Vec::new();
        for list in self.beneath.iter(Space::Stacks, &shared, &first) {
            if pairs.len() == limit {
                break;
            }
            let (name, _) = list?;
            let stack = self.stack(name)?;
            stack.scan(&*self.beneath, prefix, from, limit, &mut pairs)?;
        }
        Ok(pairs)
    }
}
