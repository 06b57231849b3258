//! The jobs in a worker's hands: which to start, when to call the coordinator and what to say.
//! Events and the time go in and decisions come out; nothing here waits or does I/O.

#[cfg(test)]
mod tests;

use std::{
    collections::{HashSet, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use evobook_game::job::{FailureKind, Task, TaskFailure, TaskResult};
use evobook_proto::{Job, MAX_HELD_JOBS, MAX_MESSAGE_BYTES, MAX_REPORTS, Report, SyncRequest};
use uuid::Uuid;

/// The work to have in hand for each core, in milliseconds.
const IN_HAND: f64 = 1_000.0;
/// Where calls are seldom, the work in hand must last until the next call, even if that call brings nothing.
const PAUSES_IN_HAND: f64 = 2.5;
/// Nothing is fetched ahead for a core whose job is longer: a round trip costs it next to nothing,
/// and a waiting job might have run elsewhere.
const LONG_JOB: f64 = 4_000.0;
/// The pause between calls when there is something to report or to ask for.
const BRISK: Duration = Duration::from_millis(250);
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long each voided clocked job keeps one core out of use.
const THROTTLE: Duration = Duration::from_secs(300);

pub struct Finished {
    id: Uuid,
    pub report: Report,
    /// The number of the job's games that count as the volunteer's.
    pub games: u64,
}

pub struct Queue {
    cores: u32,
    waiting: VecDeque<(Job, Shape)>,
    running: Vec<Running>,
    /// The finished jobs are kept until a reply acknowledges them. They count as held, which bounds their number.
    finished: VecDeque<Finished>,
    /// Actual and expected milliseconds of recent jobs, fading.
    pace: (f64, f64),
    /// When each core that overload took out of use comes back.
    throttled_until: Vec<Instant>,
    last_call: Option<Instant>,
    /// The last request for work got none.
    was_refused: bool,
    /// What the coordinator has asked it to leave between calls.
    pause: Duration,
    is_closed: bool,
}

/// A job that a core is to do now.
pub struct Started {
    pub job: Job,
    pub stop: Arc<AtomicBool>,
    /// The number of the worker's busy cores, including this job's.
    pub busy_cores: u32,
    /// The CPU time that it has taken, which its core fills in if it can.
    pub cpu_time: Option<Duration>,
}

struct Running {
    id: Uuid,
    shape: Shape,
    since: Instant,
    stop: Arc<AtomicBool>,
}

#[derive(Clone, Copy)]
struct Shape {
    threads: u32,
    expected_millis: f64,
    is_timed: bool,
    /// A probe's length is mostly a build's, and says nothing about other jobs.
    sets_pace: bool,
}

impl Queue {
    pub fn new(cores: u32) -> Queue {
        Queue {
            cores,
            waiting: VecDeque::new(),
            running: Vec::new(),
            finished: VecDeque::new(),
            pace: (1.0, 1.0),
            throttled_until: Vec::new(),
            last_call: None,
            was_refused: false,
            pause: Duration::ZERO,
            is_closed: false,
        }
    }

    /// The next job, if enough cores are free for it. Jobs start in the order of their leases.
    pub fn start(&mut self, now: Instant) -> Option<Started> {
        let threads = self.waiting.front()?.1.threads;
        if !self.running.is_empty() && self.busy_cores() + threads > self.usable_cores(now) {
            return None;
        }
        let (job, shape) = self.waiting.pop_front()?;
        let stop = Arc::new(AtomicBool::new(false));
        self.running.push(Running {
            id: job.id,
            shape,
            since: now,
            stop: stop.clone(),
        });
        Some(Started {
            job,
            stop,
            busy_cores: self.busy_cores(),
            cpu_time: None,
        })
    }

    pub fn finish(
        &mut self,
        started: Started,
        result: Result<TaskResult, TaskFailure>,
        now: Instant,
    ) {
        let Some(index) = self
            .running
            .iter()
            .position(|job| Arc::ptr_eq(&job.stop, &started.stop))
        else {
            return;
        };
        let Running {
            id,
            shape,
            since,
            stop,
        } = self.running.swap_remove(index);
        if stop.load(Relaxed) {
            return;
        }
        let millis = (now - since).as_secs_f64() * 1e3;
        match &result {
            Ok(_) if shape.sets_pace => {
                self.pace = (
                    0.95 * self.pace.0 + millis,
                    0.95 * self.pace.1 + shape.expected_millis,
                );
            }
            Err(TaskFailure {
                kind: FailureKind::Voided,
                ..
            }) if shape.is_timed => {
                self.throttled_until.retain(|&until| until > now);
                self.throttled_until.push(now + THROTTLE);
            }
            _ => {}
        }
        let games = started.job.task.whole_games();
        let report = Report {
            ticket: started.job.ticket,
            elapsed_millis: millis.ceil() as u32,
            cpu_millis: started
                .cpu_time
                .map(|time| time.as_micros().div_ceil(1_000) as u32),
            result,
        };
        self.finished.push_back(Finished { id, report, games });
    }

    /// When to call next, unless something happens first.
    pub fn next_call(&self, now: Instant) -> Instant {
        let Some(last) = self.last_call else {
            return now;
        };
        let has_reports = !self.finished.is_empty();
        let is_starved = self.waiting.is_empty() && self.busy_cores() < self.usable_cores(now);
        if has_reports && is_starved || self.finished.len() >= MAX_REPORTS || self.is_drained() {
            return now;
        }
        let wants_work =
            self.wants(now) != (0, 0) && (!self.was_refused || self.running.is_empty());
        let usual = if has_reports || wants_work {
            BRISK
        } else {
            HEARTBEAT
        };
        last + usual.max(self.pause)
    }

    pub fn set_pause(&mut self, millis: u32) {
        self.pause = Duration::from_millis(millis.into());
    }

    /// The next call, less the worker's identity.
    pub fn request(&mut self, now: Instant) -> SyncRequest {
        self.last_call = Some(now);
        let mut bytes = 0;
        let fits = |report: &&Report| {
            let before = bytes;
            bytes += report.most_bytes();
            before < MAX_MESSAGE_BYTES / 2
        };
        let reports = self.finished.iter().map(|job| &job.report);
        let reports: Vec<_> = reports
            .take(MAX_REPORTS)
            .take_while(fits)
            .cloned()
            .collect();
        let holding: Vec<_> = self.held(reports.len()).collect();
        let (idle_cores, wanted_millis) = self.wants(now);
        let leaving = self.is_drained() && holding.is_empty();
        SyncRequest {
            reports,
            holding,
            idle_cores,
            wanted_millis,
            leaving,
            ..SyncRequest::default()
        }
    }

    /// Takes in a reply to a call with `reported` reports, and gives those back.
    pub fn answered(
        &mut self,
        reported: usize,
        leased: Vec<Job>,
        cancelled: &[Uuid],
    ) -> Vec<Finished> {
        let delivered = self.finished.drain(..reported).collect();
        let cancelled: HashSet<_> = cancelled.iter().collect();
        self.waiting.retain(|(job, _)| !cancelled.contains(&job.id));
        for job in self
            .running
            .iter()
            .filter(|job| cancelled.contains(&job.id))
        {
            job.stop.store(true, Relaxed);
        }
        self.was_refused = leased.is_empty();
        let mut held: HashSet<_> = self.held(0).collect();
        for job in leased {
            if !self.is_closed && held.len() < MAX_HELD_JOBS && held.insert(job.id) {
                let shape = Shape {
                    // A job that asks for more is started only to be declined.
                    threads: Some(job.task.threads())
                        .filter(|&threads| threads <= self.cores)
                        .unwrap_or(1),
                    expected_millis: job.expected_millis.max(1).into(),
                    is_timed: job.task.engines().any(|(_, limit)| limit.is_timed()),
                    sets_pace: !matches!(job.task, Task::Probe(_)),
                };
                self.waiting.push_back((job, shape));
            }
        }
        delivered
    }

    /// Hands back the jobs that have not started, and takes no more.
    pub fn close(&mut self) {
        self.is_closed = true;
        self.waiting.clear();
        self.last_call = None;
    }

    /// Closes the queue, and hands back the running jobs too.
    pub fn abort(&mut self) {
        self.close();
        for job in self.running.iter() {
            job.stop.store(true, Relaxed);
        }
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Closed, with no job left that will give a report.
    pub fn is_drained(&self) -> bool {
        self.is_closed && self.running.iter().all(|job| job.stop.load(Relaxed))
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn undelivered(&self) -> usize {
        self.finished.len()
    }

    pub fn busy_cores(&self) -> u32 {
        self.running.iter().map(|job| job.shape.threads).sum()
    }

    fn held(&self, reported: usize) -> impl Iterator<Item = Uuid> {
        let running = self
            .running
            .iter()
            .filter(|job| !job.stop.load(Relaxed))
            .map(|job| job.id);
        let finished = self.finished.iter().skip(reported).map(|job| job.id);
        running
            .chain(self.waiting.iter().map(|(job, _)| job.id))
            .chain(finished)
    }

    fn usable_cores(&self, now: Instant) -> u32 {
        let has_clocks = self.running.iter().any(|job| job.shape.is_timed)
            || self
                .waiting
                .front()
                .is_some_and(|(_, shape)| shape.is_timed);
        let resting = self
            .throttled_until
            .iter()
            .filter(|&&until| has_clocks && until > now)
            .count();
        self.cores.saturating_sub(resting as u32).max(1)
    }

    /// Cores without a job, and milliseconds of work to fetch, by the coordinator's estimates.
    fn wants(&self, now: Instant) -> (u32, u32) {
        if self.is_closed || self.waiting.len() + self.finished.len() >= MAX_HELD_JOBS / 2 {
            return (0, 0);
        }
        let slowness = (self.pace.0 / self.pace.1).clamp(0.02, 50.0);
        let mut idle_cores = self.usable_cores(now).saturating_sub(self.busy_cores());
        let in_hand = IN_HAND.max(PAUSES_IN_HAND * self.pause.as_millis() as f64);
        let mut lacking = f64::from(idle_cores) * in_hand;
        for Running { shape, since, .. } in &self.running {
            let length = shape.expected_millis * slowness;
            // An overdue job is taken to need as long again as it is late.
            let remaining = (length - (now - *since).as_secs_f64() * 1e3).abs();
            if length < LONG_JOB.max(in_hand) {
                lacking += f64::from(shape.threads) * (in_hand - remaining).max(0.0);
            }
        }
        for (_, shape) in &self.waiting {
            idle_cores = idle_cores.saturating_sub(shape.threads);
            lacking -= f64::from(shape.threads) * shape.expected_millis * slowness;
        }
        (idle_cores, (lacking / slowness) as u32)
    }
}
