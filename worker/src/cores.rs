//! One thread for each core, doing the queue's jobs.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::Ordering::Relaxed},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use crate::{error::declined, job::Runner, machine, queue::Started, state::Shared};

/// A core that has had no job for this long gives up its engines and their memory.
const REST_AFTER: Duration = Duration::from_secs(10);
/// The built-in engine searches on these threads.
const STACK_BYTES: usize = 16 << 20;

pub(crate) fn spawn(shared: &Arc<Shared>) -> io::Result<Vec<JoinHandle<()>>> {
    let spawn = |index| {
        let shared = shared.clone();
        thread::Builder::new()
            .name(format!("core-{index}"))
            .stack_size(STACK_BYTES)
            .spawn(move || work(&shared, index as usize))
    };
    (0..shared.host.config.cores).map(spawn).collect()
}

fn work(shared: &Shared, index: usize) {
    if shared.host.config.low_priority {
        machine::lower_priority();
    }
    let affinity = shared
        .host
        .config
        .affinity
        .then(|| machine::Affinity::of_core(index));
    let mut runner = Runner::new(shared.host.clone());
    while let Some(mut started) = next_job(shared, &mut runner) {
        for affinity in affinity.iter() {
            affinity.suit(started.job.task.threads());
        }
        if started.job.needs_new_processes {
            runner.rest();
        }
        let cpu_before = machine::thread_cpu_time();
        let result = catch_unwind(AssertUnwindSafe(|| {
            runner.run(&started.job.task, started.busy_cores, &started.stop)
        }))
        .unwrap_or_else(|_| Err(declined("the job made the worker panic")));
        let task = &started.job.task;
        let is_all_on_this_thread = task.threads() == 1 && !task.has_an_outside_engine();
        if is_all_on_this_thread
            && let Some((before, after)) = cpu_before.zip(machine::thread_cpu_time())
        {
            started.cpu_time = Some(after - before);
        }
        if let Err(failure) = &result
            && !started.stop.load(Relaxed)
        {
            tracing::info!(kind = ?failure.kind, "a job was not done: {failure}");
        }
        let mut queue = shared.queue.lock();
        let busy_cores = queue.busy_cores();
        queue.finish(started, result, Instant::now());
        if !queue.has_waiting() || queue.undelivered() == 1 {
            shared.news.notify_one();
        }
        if busy_cores - queue.busy_cores() > 1 {
            shared.work.notify_all();
        }
    }
}

fn next_job(shared: &Shared, runner: &mut Runner) -> Option<Started> {
    loop {
        let mut queue = shared.queue.lock();
        let started = queue.start(Instant::now());
        if started.is_some() || queue.is_closed() {
            return started;
        }
        let wait = shared.work.wait_for(&mut queue, REST_AFTER);
        drop(queue);
        if wait.timed_out() {
            runner.rest();
        }
    }
}
