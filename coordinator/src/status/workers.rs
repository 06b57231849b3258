//! The list of the machines that are online.

use evobook_api::{WorkerList, WorkerView};

use crate::scheduler::Eligibility;

pub(super) fn list(state: Eligibility) -> WorkerList {
    let mut workers = Vec::new();
    for (id, worker) in state.scheduler.lent_workers() {
        let abilities = &worker.abilities;
        let jobs = worker.jobs_held();
        workers.push(WorkerView {
            contributor: id.contributor.clone(),
            name: abilities.name.clone(),
            cpu: abilities.cpu.clone(),
            cores: abilities.cores,
            version: abilities.version.clone(),
            jobs,
            idle_reason: (jobs == 0).then(|| state.public_idle_reason(id)),
        });
    }
    WorkerList { workers }
}
