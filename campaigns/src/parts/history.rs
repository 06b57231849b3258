use serde::{Deserialize, Serialize};

/// A history holds between half this many points and this many.
const MAX_POINTS: usize = 200;

/// Evenly spaced points of a series of unknown length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History<T> {
    pub points: Vec<T>,
    step: u64,
    offered: u64,
}

impl<T> Default for History<T> {
    fn default() -> History<T> {
        History {
            points: Vec::new(),
            step: 1,
            offered: 0,
        }
    }
}

impl<T> History<T> {
    pub fn offer(&mut self, point: impl FnOnce() -> T) {
        self.offered += 1;
        if self.offered.is_multiple_of(self.step) {
            self.points.push(point());
        }
        if self.points.len() == MAX_POINTS {
            self.points = std::mem::take(&mut self.points)
                .into_iter()
                .skip(1)
                .step_by(2)
                .collect();
            self.step *= 2;
        }
    }
}
