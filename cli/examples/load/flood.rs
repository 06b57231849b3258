//! A worker whose jobs take no time. It brings back a fixed number with each call.

use std::time::Duration;

use anyhow::Result;
use evobook_game::job::{FailureKind, TaskFailure};
use evobook_proto::{Job, Report, SyncRequest};
use tokio::time::MissedTickBehavior;

use crate::fleet::Link;

pub const CALL_INTERVAL: Duration = Duration::from_secs(3);

/// It takes one job for each core, and heeds no request to pause.
pub async fn work(mut link: Link, only_games: bool) -> Result<()> {
    let mut beat = tokio::time::interval(CALL_INTERVAL);
    beat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut jobs: Vec<Job> = Vec::new();
    loop {
        beat.tick().await;
        if link.fleet.is_over() {
            return Ok(());
        }
        let mut reports = Vec::new();
        for job in jobs {
            let result = if only_games && job.task.whole_games() == 0 {
                Err(TaskFailure {
                    kind: FailureKind::Declined,
                    reason: "it plays only whole games".into(),
                })
            } else {
                Ok(link.fleet.result_of(&job.task)?)
            };
            reports.push(Report {
                result,
                ticket: job.ticket,
                elapsed_millis: job.expected_millis,
                cpu_millis: None,
            });
        }
        let request = SyncRequest {
            reports,
            idle_cores: link.cores(),
            ..SyncRequest::default()
        };
        jobs = link.call(request).await?.jobs;
    }
}
