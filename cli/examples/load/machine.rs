//! A worker whose cores take as long as their jobs' nodes would. The real worker's queue decides what it does.

use std::time::{Duration, Instant};

use anyhow::Result;
use evobook_game::job::{Task, TaskResult};
use evobook_worker::queue::{Queue, Started};

use crate::fleet::{Fleet, Link};

struct Machine {
    queue: Queue,
    running: Vec<Running>,
}

struct Running {
    started: Started,
    result: TaskResult,
    ends: Instant,
}

pub async fn work(mut link: Link) -> Result<()> {
    let mut machine = Machine {
        queue: Queue::new(link.cores()),
        running: Vec::new(),
    };
    while !link.fleet.is_over() {
        let now = Instant::now();
        machine.run_until(now, &link.fleet)?;
        let due = machine.queue.next_call(now);
        if due > now {
            let ends = machine.running.iter().map(|job| job.ends);
            tokio::time::sleep_until(ends.fold(due, Instant::min).into()).await;
            continue;
        }
        let reply = link.call(machine.queue.request(now)).await?;
        // The cores went on during the call, but only with what they had.
        let now = Instant::now();
        machine.run_until(now, &link.fleet)?;
        machine.queue.set_pause(reply.pause_millis);
        (machine.queue).answered(reply.receipts.len(), reply.jobs, &reply.cancelled);
        machine.start_jobs(now, &link.fleet)?;
    }
    Ok(())
}

impl Machine {
    /// Each job ends, and the next one starts, at the moment when it would have.
    fn run_until(&mut self, now: Instant, fleet: &Fleet) -> Result<()> {
        loop {
            self.running.sort_by_key(|job| std::cmp::Reverse(job.ends));
            let Some(job) = self.running.pop_if(|job| job.ends <= now) else {
                return Ok(());
            };
            self.queue.finish(job.started, Ok(job.result), job.ends);
            self.start_jobs(job.ends, fleet)?;
        }
    }

    fn start_jobs(&mut self, now: Instant, fleet: &Fleet) -> Result<()> {
        while let Some(started) = self.queue.start(now) {
            let result = fleet.result_of(&started.job.task)?;
            let millis = millis_of(&started.job.task, &result);
            self.running.push(Running {
                started,
                result,
                ends: now + Duration::from_secs_f64(millis / 1e3),
            });
        }
        Ok(())
    }
}

/// At 1.5 million nodes a second. A move from the book takes no time.
fn millis_of(task: &Task, result: &TaskResult) -> f64 {
    if let Task::Search(search) = task {
        return search.limit.rough_millis();
    }
    let mut millis = 0.0;
    for (game, record) in task.games().iter().zip(result.games()) {
        let searched = record.plies.iter().filter(|ply| ply.score.is_some());
        millis += searched.count() as f64 * game.white.limit.rough_millis();
    }
    millis
}
