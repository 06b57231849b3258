//! When a volunteer's machine is not to be used.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use chrono::{Local, NaiveTime};
use clap::Args;
use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, Process, ProcessRefreshKind, ProcessesToUpdate, System};

const BETWEEN_LOOKS: Duration = Duration::from_secs(2);
/// This many busy looks in a row begin a pause, and `QUIET_LOOKS` quiet ones end it.
/// A pause wastes the games under way.
const BUSY_LOOKS: u32 = 2;
const QUIET_LOOKS: u32 = 15;

#[derive(Args, Clone, Serialize, Deserialize)]
#[command(next_help_heading = "When to pause")]
pub struct Manners {
    /// Work only between these local times, as 22:00-7:00; may be repeated
    #[arg(long, value_name = "FROM-TO", value_parser = hours)]
    hours: Vec<[NaiveTime; 2]>,
    /// Pause while the computer runs on its battery
    #[arg(long)]
    pause_on_battery: bool,
    /// Pause while other programs use this share of all the cores [default: 25]
    #[arg(
        long, value_name = "PERCENT", num_args = 0..=1, require_equals = true, default_missing_value = "25",
        value_parser = clap::value_parser!(u8).range(1..=100)
    )]
    pause_when_busy: Option<u8>,
}

pub struct Watch {
    manners: Manners,
    /// The view of the machine's processes, which only `--pause-when-busy` needs.
    system: Option<System>,
    busyness: Busyness,
    next_look: Instant,
    reason: Option<String>,
}

#[derive(Default)]
struct Busyness {
    is_busy: bool,
    contrary_looks: u32,
}

impl Watch {
    pub fn new(manners: Manners) -> Result<Watch> {
        let system = manners.pause_when_busy.map(|_| System::new()).transpose();
        let mut system = system.context("--pause-when-busy cannot see the other programs")?;
        for system in system.iter_mut() {
            system.refresh_cpu_list(CpuRefreshKind::nothing());
        }
        Ok(Watch {
            manners,
            system,
            busyness: Busyness::default(),
            next_look: Instant::now(),
            reason: None,
        })
    }

    pub fn reason_to_pause(&mut self) -> Option<&str> {
        if Instant::now() >= self.next_look {
            self.reason = self.look();
            self.next_look = Instant::now() + BETWEEN_LOOKS;
        }
        self.reason.as_deref()
    }

    fn look(&mut self) -> Option<String> {
        let Manners {
            hours,
            pause_on_battery,
            pause_when_busy,
        } = &self.manners;
        if let Some(start) = next_start(hours, Local::now().time()) {
            return Some(format!("its hours begin at {}", start.format("%H:%M")));
        }
        if *pause_on_battery && is_on_battery() {
            return Some("the computer is on its battery".into());
        }
        let percent = (*pause_when_busy)?;
        let is_busy = self
            .busyness
            .note(others_percent(self.system.as_mut()?) >= percent.into());
        is_busy.then(|| format!("other programs use {percent}% of the cores or more"))
    }
}

impl Busyness {
    fn note(&mut self, looks_busy: bool) -> bool {
        self.contrary_looks = if looks_busy == self.is_busy {
            0
        } else {
            self.contrary_looks + 1
        };
        if self.contrary_looks
            == if self.is_busy {
                QUIET_LOOKS
            } else {
                BUSY_LOOKS
            }
        {
            *self = Busyness {
                is_busy: looks_busy,
                contrary_looks: 0,
            };
        }
        self.is_busy
    }
}

/// The time at which work begins again. It is `None` within the hours of work, and where no hours are given.
fn next_start(hours: &[[NaiveTime; 2]], now: NaiveTime) -> Option<NaiveTime> {
    let until = |time: NaiveTime| ((time - now).num_milliseconds() - 1).rem_euclid(24 * 3_600_000);
    let is_within = hours.iter().any(|&[from, to]| until(to) < until(from));
    hours
        .iter()
        .map(|&[from, _]| from)
        .min_by_key(|&from| until(from))
        .filter(|_| !is_within)
}

/// A computer whose batteries cannot be read is taken to have none.
#[cfg(not(target_os = "linux"))]
fn is_on_battery() -> bool {
    let batteries = starship_battery::Manager::new().and_then(|manager| manager.batteries());
    batteries
        .into_iter()
        .flatten()
        .flatten()
        .any(|battery| battery.state() == starship_battery::State::Discharging)
}

/// A wireless mouse has a battery too, whose scope is a device.
#[cfg(target_os = "linux")]
fn is_on_battery() -> bool {
    std::fs::read_dir("/sys/class/power_supply")
        .into_iter()
        .flatten()
        .flatten()
        .any(|supply| {
            let says = |file, word| {
                std::fs::read_to_string(supply.path().join(file))
                    .is_ok_and(|text| text.trim() == word)
            };
            says("status", "Discharging") && !says("scope", "Device")
        })
}

/// The percentage of the processor that other programs have used since the last call.
/// Our own engines and compilers do not count.
fn others_percent(system: &mut System) -> f32 {
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing().without_tasks().with_cpu(),
    );
    let is_ours = |process: &Process| {
        // Windows reuses ids, so a line of parents may be a loop.
        let mut line =
            std::iter::successors(Some(process), |process| system.process(process.parent()?))
                .take(32);
        line.any(|process| process.pid().as_u32() == std::process::id())
    };
    let others = system
        .processes()
        .values()
        .filter(|process| process.pid().as_u32() != 0 && !is_ours(process));
    others.map(Process::cpu_usage).sum::<f32>() / system.cpus().len().max(1) as f32
}

fn hours(text: &str) -> Result<[NaiveTime; 2], &'static str> {
    let time = |text: &str| {
        let (hour, minute) = text.trim().split_once(':').unwrap_or((text.trim(), "0"));
        match (hour.parse().ok()?, minute.parse().ok()?) {
            (24, 0) => Some(NaiveTime::MIN),
            (hour, minute) => NaiveTime::from_hms_opt(hour, minute, 0),
        }
    };
    let span = text
        .split_once(['-', '–'])
        .and_then(|(from, to)| Some([time(from)?, time(to)?]));
    span.filter(|[from, to]| from != to)
        .ok_or("write two different times of a 24-hour clock, as 22:00-7:00")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hours_run_past_midnight_and_the_nearest_start_is_named() {
        let spans = ["22-7:30", "12:00 – 13"].map(|text| hours(text).unwrap());
        let start =
            |now: &str| next_start(&spans, now.parse().unwrap()).map(|start| start.to_string());
        for within in ["22:00:00", "23:59:59", "00:00:00", "07:29:59", "12:30:00"] {
            assert_eq!(start(within), None, "{within}");
        }
        assert_eq!(
            [start("07:30:00"), start("13:00:00")].map(Option::unwrap),
            ["12:00:00", "22:00:00"]
        );
        assert_eq!(next_start(&[], NaiveTime::MIN), None);
        assert!(
            ["9", "9-9", "0-24", "25-3", "10pm-7am", "8:60-9"]
                .iter()
                .all(|text| hours(text).is_err())
        );
    }

    #[test]
    fn a_blip_neither_begins_a_pause_nor_ends_one() {
        let mut busyness = Busyness::default();
        assert_eq!(
            [true, false, true, true, false, true].map(|look| busyness.note(look)),
            [false, false, false, true, true, true]
        );
        assert_eq!((1..).find(|_| !busyness.note(false)), Some(QUIET_LOOKS));
    }
}
