//! Entries and tickets to `ledger.proto` and back.

use evobook_book::learning::Purpose;
use evobook_book_store::ledger::Stored;
use evobook_campaigns::{CampaignId, Unit, UnitKind, Witness};
use evobook_game::job::TaskResult;
use evobook_proto::{
    WireError, hash_from_wire, id_from_wire,
    ledger::{self as stored, entry::Kind},
    unpack, v1,
};
use prost::Message;

use super::{Accepted, AuditAnswer, AuditVerdict, Entry, Ticket};

/// The kinds of units, in the order of their numbers in `ledger.proto`.
const UNIT_KINDS: [UnitKind; 4] = [
    UnitKind::Main,
    UnitKind::Search,
    UnitKind::Probe,
    UnitKind::Audit,
];
const WITNESSES: [Witness; 3] = [Witness::Trusted, Witness::Vetted, Witness::Stranger];

/// The large parts of a result's entry, as the ledger stores them. A report brings both, so the leader need not make them.
#[derive(Clone, Debug, Default)]
pub struct Packed {
    pub ticket: Vec<u8>,
    pub findings: Vec<u8>,
}

impl Packed {
    pub fn of(ticket: Ticket, result: TaskResult) -> Packed {
        Packed {
            ticket: stored::Ticket::from(ticket).encode_to_vec(),
            findings: v1::Findings::from(result).encode_to_vec(),
        }
    }

    /// `accepted` has the ticket and the result of which these are the bytes.
    pub fn write(self, accepted: &Accepted, page: &mut Vec<u8>) {
        write_kind(self.fill(outline_of(accepted)), page);
    }

    fn fill(self, outline: stored::Accepted) -> Kind {
        Kind::Result(stored::Accepted {
            ticket: self.ticket,
            result: self.findings,
            ..outline
        })
    }
}

/// The stored form of a result, without the parts that are [`Packed`].
fn outline_of(accepted: &Accepted) -> stored::Accepted {
    stored::Accepted {
        at: accepted.at,
        core_millis: accepted.core_millis,
        is_audited: accepted.is_audited,
        witness: number_of(&WITNESSES, accepted.witness),
        gives_up_audit: accepted.gives_up_audit,
        ..stored::Accepted::default()
    }
}

fn write_kind(kind: Kind, page: &mut Vec<u8>) {
    let entry = stored::Entry { kind: Some(kind) };
    entry.encode_length_delimited(page).expect("a vector grows");
}

impl Stored for Entry {
    fn write(self, page: &mut Vec<u8>) {
        let kind = match self {
            Entry::Result(accepted) => {
                let outline = outline_of(&accepted);
                Packed::of(accepted.ticket, accepted.result).fill(outline)
            }
            Entry::AuditAnswer {
                audit,
                answer,
                verdict,
            } => Kind::AuditAnswer(stored::AuditAnswer {
                audit,
                job: answer.job.into(),
                contributor: answer.contributor,
                fingerprint: answer.fingerprint.0.into(),
                has_fault: answer.has_fault,
                is_from_new_processes: answer.is_from_new_processes,
                processor: answer.processor,
                difference: answer.difference,
                verdict: verdict.map(Into::into),
            }),
            Entry::AuditClosed(verdict) => Kind::AuditClosed(verdict.into()),
            Entry::Generation => Kind::Generation(stored::Generation {}),
            Entry::RunningTimes(times) => {
                let campaigns = times.into_iter().map(|(id, millis)| stored::RunningTime {
                    campaign: id.0,
                    millis,
                });
                Kind::RunningTimes(stored::RunningTimes {
                    campaigns: campaigns.collect(),
                })
            }
            Entry::Event { at, event } => Kind::Event(stored::Event {
                at,
                json: serde_json::to_string(&event).expect("an event is plain data"),
            }),
        };
        write_kind(kind, page);
    }

    fn read(page: &mut &[u8]) -> Result<Entry, String> {
        let entry =
            stored::Entry::decode_length_delimited(page).map_err(|error| error.to_string())?;
        let kind = entry
            .kind
            .ok_or("an entry is of an unknown kind, as from a newer evobook")?;
        read_kind(kind).map_err(|error| error.to_string())
    }
}

pub fn read_kind(kind: Kind) -> Result<Entry, Box<dyn std::error::Error>> {
    Ok(match kind {
        Kind::Result(accepted) => Entry::Result(Box::new(Accepted {
            at: accepted.at,
            ticket: unpack::<stored::Ticket, _>(&accepted.ticket, "a ticket")?,
            result: unpack::<v1::Findings, _>(&accepted.result, "a result")?,
            core_millis: accepted.core_millis,
            is_audited: accepted.is_audited,
            witness: numbered(&WITNESSES, accepted.witness)?,
            gives_up_audit: accepted.gives_up_audit,
        })),
        Kind::AuditAnswer(stored) => Entry::AuditAnswer {
            audit: stored.audit,
            answer: AuditAnswer {
                job: id_from_wire(&stored.job)?,
                contributor: stored.contributor,
                fingerprint: hash_from_wire(&stored.fingerprint)?,
                has_fault: stored.has_fault,
                is_from_new_processes: stored.is_from_new_processes,
                processor: stored.processor,
                difference: stored.difference,
            },
            verdict: stored.verdict.map(TryInto::try_into).transpose()?,
        },
        Kind::AuditClosed(verdict) => Entry::AuditClosed(verdict.try_into()?),
        Kind::Generation(_) => Entry::Generation,
        Kind::RunningTimes(times) => Entry::RunningTimes(
            times
                .campaigns
                .iter()
                .map(|time| (CampaignId(time.campaign), time.millis))
                .collect(),
        ),
        Kind::Event(stored::Event { at, json }) => Entry::Event {
            at,
            event: serde_json::from_str(&json)?,
        },
    })
}

impl From<AuditVerdict> for stored::AuditVerdict {
    fn from(verdict: AuditVerdict) -> stored::AuditVerdict {
        stored::AuditVerdict {
            audit: verdict.audit,
            has_passed: verdict.has_passed,
            refuted: verdict.refuted,
            quarantined: verdict.quarantined,
            believed: verdict.believed.map(|hash| hash.0.into()),
            is_random: verdict.is_random,
        }
    }
}

impl TryFrom<stored::AuditVerdict> for AuditVerdict {
    type Error = WireError;

    fn try_from(verdict: stored::AuditVerdict) -> Result<AuditVerdict, WireError> {
        Ok(AuditVerdict {
            audit: verdict.audit,
            has_passed: verdict.has_passed,
            refuted: verdict.refuted,
            quarantined: verdict.quarantined,
            believed: verdict
                .believed
                .as_deref()
                .map(hash_from_wire)
                .transpose()?,
            is_random: verdict.is_random,
        })
    }
}

impl From<Ticket> for stored::Ticket {
    fn from(
        Ticket {
            job,
            contributor,
            unit,
            task,
            purpose,
            needs_new_processes,
            processor,
            cpu,
        }: Ticket,
    ) -> stored::Ticket {
        let purpose = purpose.map(|purpose| stored::Purpose {
            is_for_replies: purpose == Purpose::Replies,
            is_short_games: purpose == Purpose::ShortGames,
        });
        stored::Ticket {
            job: job.into(),
            contributor,
            campaign: unit.campaign.0,
            kind: Some(number_of(&UNIT_KINDS, unit.kind)),
            index: Some(unit.index),
            task: v1::Task::from(task).encode_to_vec(),
            purpose,
            needs_new_processes,
            processor,
            cpu,
        }
    }
}

impl TryFrom<stored::Ticket> for Ticket {
    type Error = WireError;

    fn try_from(ticket: stored::Ticket) -> Result<Ticket, WireError> {
        let purpose = |purpose: stored::Purpose| {
            if purpose.is_short_games {
                Purpose::ShortGames
            } else if purpose.is_for_replies {
                Purpose::Replies
            } else {
                Purpose::Answer
            }
        };
        let kind = numbered(&UNIT_KINDS, ticket.kind.unwrap_or(0))?;
        Ok(Ticket {
            job: id_from_wire(&ticket.job)?,
            unit: Unit {
                campaign: CampaignId(ticket.campaign),
                kind,
                index: ticket.index(),
            },
            contributor: ticket.contributor,
            task: unpack::<v1::Task, _>(&ticket.task, "a task")?,
            purpose: ticket.purpose.map(purpose),
            needs_new_processes: ticket.needs_new_processes,
            processor: ticket.processor,
            cpu: ticket.cpu,
        })
    }
}

fn number_of<T: PartialEq>(all: &[T], one: T) -> i32 {
    all.iter()
        .position(|known| *known == one)
        .expect("the list is whole") as i32
}

fn numbered<T: Copy>(all: &[T], number: i32) -> Result<T, WireError> {
    all.get(number as usize)
        .copied()
        .ok_or(WireError::Malformed("an enum"))
}
