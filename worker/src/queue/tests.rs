use evobook_game::{
    Limit, Opening,
    job::{Engine, EngineId, Search},
};

use super::*;
use crate::error::voided;

const DONE: Result<TaskResult, TaskFailure> = Ok(TaskResult::Search(Vec::new()));

fn jobs(count: usize, expected_millis: u32, threads: u32, limit: Limit) -> Vec<Job> {
    let mut engine = Engine::new(EngineId::Builtin(String::new()));
    engine.set_option("Threads", threads.to_string());
    let search = Search {
        opening: Opening::default(),
        engine,
        limit,
        multipv: 1,
        only: Vec::new(),
    };
    let job = |_| {
        let id = Uuid::new_v4();
        Job {
            needs_new_processes: false,
            id,
            ticket: id.into(),
            task: Task::Search(search.clone()),
            expected_millis,
        }
    };
    (0..count).map(job).collect()
}

fn plain(count: usize, expected_millis: u32) -> Vec<Job> {
    jobs(count, expected_millis, 1, Limit::Nodes(1))
}

fn holding(cores: u32, leased: Vec<Job>) -> (Queue, Instant) {
    let mut queue = Queue::new(cores);
    let now = Instant::now();
    queue.request(now);
    queue.answered(0, leased, &[]);
    (queue, now)
}

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[test]
fn a_core_never_waits_and_calls_are_few_even_when_estimates_are_ten_times_off() {
    for expected in [5, 50, 500] {
        let (mut queue, start) = holding(1, plain(1, expected));
        let mut now = start;
        let mut calls = 0;
        let mut starved = 0;
        for round in 0..400 {
            let started = queue.start(now).unwrap();
            now += millis(50);
            queue.finish(started, DONE, now);
            starved += u32::from(round > 1 && !queue.has_waiting());
            if queue.next_call(now) <= now {
                let request = queue.request(now);
                let count = (request.wanted_millis / expected).max(request.idle_cores);
                queue.answered(request.reports.len(), plain(count as usize, expected), &[]);
                calls += 1;
            }
            assert!(
                queue.waiting.len() <= 25,
                "{} jobs of 50 ms in hand",
                queue.waiting.len()
            );
        }
        assert_eq!(starved, 0);
        assert!(calls <= 82, "{calls} calls in 20 seconds");
    }
}

#[test]
fn nothing_is_fetched_behind_a_long_or_an_overdue_job() {
    for (expected, later) in [(60_000, 59_900), (1_000, 30_000)] {
        let (mut queue, now) = holding(1, plain(1, expected));
        let started = queue.start(now).unwrap();
        let now = now + millis(later);
        let request = queue.request(now);
        assert_eq!((request.idle_cores, request.wanted_millis), (0, 0));
        assert_eq!(queue.next_call(now), now + HEARTBEAT);
        queue.finish(started, DONE, now);
        assert_eq!(queue.next_call(now), now);
    }
}

#[test]
fn reports_are_sent_until_answered_and_stay_held_until_sent() {
    let (mut queue, now) = holding(1, plain(MAX_REPORTS + 3, 10));
    while let Some(started) = queue.start(now) {
        queue.finish(started, DONE, now);
    }
    queue.close();
    let lost = queue.request(now);
    assert_eq!(
        (lost.reports.len(), lost.holding.len(), lost.leaving),
        (MAX_REPORTS, 3, false)
    );
    assert_eq!(queue.request(now), lost);
    let delivered = queue.answered(MAX_REPORTS, plain(1, 10), &[]);
    let reports = Vec::from_iter(delivered.into_iter().map(|job| job.report));
    assert_eq!(reports, lost.reports);
    let last = queue.request(now);
    assert_eq!(
        (last.reports.len(), last.holding.len(), last.leaving),
        (3, 0, true)
    );
}

#[test]
fn large_reports_are_spread_over_calls() {
    let heavy = plain(100, 10).into_iter().map(|job| Job {
        ticket: vec![0; 100_000],
        ..job
    });
    let (mut queue, now) = holding(1, heavy.collect());
    while let Some(started) = queue.start(now) {
        queue.finish(started, DONE, now);
    }
    assert_eq!(queue.request(now).reports.len(), 21);
}

#[test]
fn a_cancelled_job_stops_and_gives_no_report_and_a_repeated_one_is_held_once() {
    let leased = plain(3, 10);
    let (mut queue, now) = holding(1, leased.clone());
    let started = queue.start(now).unwrap();
    queue.answered(0, vec![leased[2].clone()], &[leased[0].id, leased[1].id]);
    assert!(started.stop.load(Relaxed));
    queue.finish(started, DONE, now);
    let request = queue.request(now);
    assert_eq!(
        (request.reports, request.holding),
        (Vec::new(), vec![leased[2].id])
    );
}

#[test]
fn threads_count_against_cores() {
    let (mut queue, now) = holding(4, jobs(2, 60_000, 3, Limit::Nodes(1)));
    let first = queue.start(now).unwrap();
    assert!(queue.start(now).is_none());
    assert_eq!((queue.busy_cores(), queue.request(now).idle_cores), (3, 0));
    queue.finish(first, DONE, now);
    assert!(queue.start(now).is_some());
}

#[test]
fn a_voided_clocked_job_rests_a_core_for_a_while_but_never_the_last() {
    let (mut queue, now) = holding(2, jobs(9, 60_000, 1, Limit::Movetime(1)));
    for _ in 0..3 {
        let started = queue.start(now).unwrap();
        queue.finish(started, Err(voided("overloaded")), now);
    }
    assert!(queue.start(now).is_some());
    assert!(queue.start(now).is_none());
    assert!(queue.start(now + THROTTLE).is_some());
}

#[test]
fn closing_keeps_the_running_job_and_aborting_does_not() {
    let (mut queue, now) = holding(1, plain(3, 10));
    let started = queue.start(now).unwrap();
    queue.close();
    let request = queue.request(now);
    assert_eq!(
        (request.holding, request.wanted_millis, request.leaving),
        (vec![started.job.id], 0, false)
    );
    queue.abort();
    assert!(started.stop.load(Relaxed) && queue.request(now).leaving);
}

#[test]
fn a_worker_that_is_told_to_pause_takes_enough_work_to_last() {
    let (mut queue, start) = holding(1, plain(20, 50));
    queue.set_pause(5_000);
    let mut now = start;
    let mut calls = 0;
    while now < start + millis(60_000) {
        let started = queue.start(now).unwrap();
        now += millis(50);
        queue.finish(started, DONE, now);
        if queue.next_call(now) <= now {
            let request = queue.request(now);
            // Every other call brings nothing.
            let count = request.wanted_millis / 50 * u32::from(calls % 2 == 0);
            queue.answered(request.reports.len(), plain(count as usize, 50), &[]);
            calls += 1;
        }
    }
    assert_eq!(calls, 12);
}
