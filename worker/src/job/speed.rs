//! How fast one core is just now, which scales the clocks of its games.

use std::time::{Duration, Instant};

/// The built-in engine's bench speed on the machine whose clocks are not scaled.
const REFERENCE_NPS: f64 = 2_000_000.0;
/// Other programs come and go unseen, so a speed is soon measured again. A bench takes about a sixtieth of this.
const SHELF_LIFE: Duration = Duration::from_secs(10);

/// Each core measures its own speed just before it plays, while the other cores are at their games.
#[derive(Default)]
pub(super) struct Speed(Option<Measurement>);

struct Measurement {
    at: Instant,
    busy_cores: u32,
    scale: f64,
}

impl Speed {
    /// What to multiply clocks by, while the worker keeps so many cores busy.
    pub fn clock_scale(&mut self, busy_cores: u32) -> f64 {
        self.scale_at(Instant::now(), busy_cores, || evobook_engine::bench().nps)
    }

    fn scale_at(&mut self, now: Instant, busy_cores: u32, bench: impl FnOnce() -> u64) -> f64 {
        self.0.take_if(|last| !last.holds(now, busy_cores));
        let measure = || {
            let nps = bench();
            let scale = scale_for(nps);
            tracing::debug!(nps, scale, busy_cores, "measured this core's speed");
            Measurement {
                at: now,
                busy_cores,
                scale,
            }
        };
        self.0.get_or_insert_with(measure).scale
    }
}

impl Measurement {
    /// Among many cores, one or two are always between jobs.
    fn holds(&self, now: Instant, busy_cores: u32) -> bool {
        let has_like_load = self.busy_cores.abs_diff(busy_cores) <= busy_cores / 4;
        has_like_load && now.duration_since(self.at) <= SHELF_LIFE
    }
}

/// A factor near 1 is mostly the noise of measuring.
fn scale_for(nps: u64) -> f64 {
    let scale = (REFERENCE_NPS / nps as f64).clamp(0.5, 4.0);
    if (0.8..=1.25).contains(&scale) {
        1.0
    } else {
        scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slower_machines_get_more_time_within_bounds() {
        let scales =
            [0.0, 0.5, 0.9, 1.2, 1.6, 9.0].map(|speed| scale_for((speed * REFERENCE_NPS) as u64));
        assert_eq!(scales, [4.0, 2.0, 1.0, 1.0, 0.625, 0.5]);
    }

    #[test]
    fn a_speed_is_measured_again_under_another_load_and_as_time_passes() {
        let start = Instant::now();
        let mut speed = Speed::default();
        for (seconds, busy_cores, nps, scale) in [
            (0, 1, 2_000_000, 1.0),
            (1, 1, 500_000, 1.0),
            (2, 16, 1_000_000, 2.0),
            (3, 15, 500_000, 2.0),
            (13, 16, 500_000, 4.0),
        ] {
            let now = start + Duration::from_secs(seconds);
            assert_eq!(speed.scale_at(now, busy_cores, || nps), scale, "{seconds}");
        }
    }
}
