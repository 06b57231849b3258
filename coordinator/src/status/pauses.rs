//! The longest that the leader's thread has lately kept its callers waiting.

use std::time::Duration;

const PERIOD_MILLIS: u64 = 5_000;

#[derive(Default)]
pub struct Pauses {
    period: u64,
    /// The longest pause in the period before, and in this one.
    longest: [Duration; 2],
}

impl Pauses {
    pub fn note(&mut self, now: u64, pause: Duration) {
        if std::mem::replace(&mut self.period, now / PERIOD_MILLIS) != self.period {
            self.longest = [self.longest[1], Duration::ZERO];
        }
        self.longest[1] = self.longest[1].max(pause);
    }

    pub fn longest(&self) -> Duration {
        self.longest[0].max(self.longest[1])
    }
}
