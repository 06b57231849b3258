//! Format 1 recorded each answer to an audit and no verdict. These are the rules that followed each answer.
//! They must never change, whatever becomes of the live ones.

use evobook_api::Trust;
use evobook_game::job::{EngineId, Task};

use crate::{
    derived::Derived,
    ledger::{Accepted, AuditAnswer, AuditVerdict},
};

/// In format 1, a contributor's oldest waiting audit is given up when more than this many wait.
const MAX_PENDING: usize = 2_000;

/// What the rules knew of a contributor.
struct Record {
    standing: Trust,
    passed: u64,
    failed: u64,
}

pub fn given_up_for(accepted: &Accepted, derived: &Derived) -> Option<u64> {
    let contributor = derived.contributors.get(&accepted.ticket.contributor)?;
    let is_over = accepted.is_audited && contributor.pending.len() >= MAX_PENDING;
    contributor.pending.first().copied().filter(|_| is_over)
}

pub fn verdict_after(number: u64, answer: &AuditAnswer, derived: &Derived) -> Option<AuditVerdict> {
    let audit = derived.audits.get(&number)?;
    let mut answers = audit.answers.clone();
    answers.push(answer.clone());
    let record = |name: &str| {
        let found = derived.contributors.get(name)?;
        Some(Record {
            standing: found.standing(),
            passed: found.audits_passed,
            failed: found.audits_failed,
        })
    };
    verdict(number, &audit.task, &answers, record)
}

/// The first answer is the result in question. None while the audit stayed open.
fn verdict(
    audit: u64,
    task: &Task,
    answers: &[AuditAnswer],
    record: impl Fn(&str) -> Option<Record>,
) -> Option<AuditVerdict> {
    let is_certain = task
        .engines()
        .all(|(engine, _)| matches!(engine.id, EngineId::Builtin(_)));
    let is_seconded = |one: &&AuditAnswer| {
        answers
            .iter()
            .filter(|other| other.fingerprint == one.fingerprint)
            .count()
            > 1
    };
    let is_trusted = |one: &&AuditAnswer| {
        record(&one.contributor).is_some_and(|it| it.standing == Trust::Trusted)
    };
    let believed = match answers[1..].iter().find(is_trusted) {
        Some(trusted) => Some(trusted).filter(|trusted| is_certain || is_seconded(trusted)),
        None => answers.iter().find(is_seconded),
    };
    let Some(truth) = believed.map(|answer| answer.fingerprint) else {
        return (answers.len() >= 4).then(|| AuditVerdict {
            audit,
            ..AuditVerdict::default()
        });
    };
    let wrong = answers.iter().filter(|answer| answer.fingerprint != truth);
    let refuted: Vec<String> = wrong.map(|answer| answer.contributor.clone()).collect();
    let may_be_flaky = !is_certain && answers.iter().any(|answer| answer.has_fault);
    let is_liar = |it: Record| {
        it.standing == Trust::Untrusted
            && (!may_be_flaky || it.failed + 1 >= (it.passed / 20).max(3))
    };
    let quarantined = refuted
        .iter()
        .filter(|name| record(name).is_some_and(is_liar))
        .cloned()
        .collect();
    Some(AuditVerdict {
        audit,
        has_passed: answers[0].fingerprint == truth,
        refuted,
        quarantined,
        ..AuditVerdict::default()
    })
}
