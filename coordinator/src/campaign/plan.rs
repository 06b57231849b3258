//! What follows from a plan alone.

use evobook_game::{
    Hash, Limit,
    job::{Book, Engine, EngineId, Probe, Side},
};
use evobook_proto::Abilities;

use crate::{
    api::{Conditions, Match, Plan},
    stats::Sprt,
};

/// What a worker must have to take a campaign's jobs.
#[derive(Clone, Debug)]
pub struct Needs {
    engines: Vec<EngineId>,
    pub threads: u32,
    tablebase_men: u8,
    /// No clocks and no threads: equal engines would give equal games.
    pub is_reproducible: bool,
}

impl Needs {
    pub fn of(engines: &[(&Engine, Limit)], tablebase_men: u8) -> Needs {
        let threads = engines.iter().map(|(engine, _)| engine.threads()).max().unwrap_or(1);
        let mut ids: Vec<EngineId> = engines.iter().map(|(engine, _)| engine.id.clone()).collect();
        ids.sort();
        ids.dedup();
        let is_reproducible = threads == 1 && engines.iter().all(|(_, limit)| !limit.is_timed());
        Needs { engines: ids, threads, tablebase_men, is_reproducible }
    }

    /// What the worker lacks, as the end of "it needs ...".
    pub fn lacking(&self, abilities: &Abilities) -> Option<String> {
        if let Some(engine) = self.engines.iter().find(|engine| !abilities.can_run(engine)) {
            return Some(match engine {
                EngineId::Builtin(identity) => format!("the evobook release with the engine {identity}"),
                EngineId::Program(_) => format!("{engine}, offered with --engine"),
                EngineId::Git { url, .. } => format!("--allow-source for {url}"),
            });
        }
        if abilities.cores < self.threads {
            return Some(format!("{} cores", self.threads));
        }
        (abilities.tablebase_men < self.tablebase_men)
            .then(|| format!("{}-man tables, given with --syzygy", self.tablebase_men))
    }
}

impl Plan {
    pub(crate) fn needs(&self) -> Needs {
        Needs::of(
            &self.engines(),
            self.conditions().map_or(0, |conditions| conditions.adjudication.tablebase_men),
        )
    }

    pub(crate) fn sprt(&self) -> Option<Sprt> {
        if let Plan::Match(plan) = self { plan.sprt } else { None }
    }

    pub(crate) fn learns(&self) -> bool {
        matches!(self, Plan::Evolve(_))
    }

    pub(crate) fn seconds(&self) -> Option<u64> {
        if let Plan::Evolve(plan) = self { plan.seconds } else { None }
    }

    /// The book that its results go into.
    pub(crate) fn book(&self) -> Option<&str> {
        match self {
            Plan::Evolve(plan) => Some(&plan.book),
            Plan::Match(plan) => plan.into_book.as_deref(),
            _ => None,
        }
    }

    pub fn conditions(&self) -> Option<&Conditions> {
        match self {
            Plan::Match(plan) => Some(&plan.conditions),
            Plan::Tune(plan) => Some(&plan.conditions),
            Plan::Selfplay(plan) => Some(&plan.conditions),
            _ => None,
        }
    }

    pub(super) fn sides(&self) -> Vec<&Side> {
        match self {
            Plan::Evolve(plan) => plan.training.against.iter().collect(),
            Plan::Match(plan) => plan.players.iter().collect(),
            Plan::Tune(plan) => vec![&plan.player],
            Plan::Selfplay(plan) => vec![&plan.player],
            Plan::Analyse(_) => Vec::new(),
            Plan::Prove(plan) => {
                plan.trials.iter().flat_map(|trial| [&trial.player, &trial.opponent]).collect()
            }
        }
    }

    pub fn engines(&self) -> Vec<(&Engine, Limit)> {
        let own = match self {
            Plan::Evolve(plan) => Some((&plan.training.engine, plan.training.limit)),
            Plan::Analyse(plan) => Some((&plan.engine, plan.limit)),
            _ => None,
        };
        own.into_iter().chain(self.sides().into_iter().flat_map(Side::engines)).collect()
    }

    /// The blobs that its jobs name.
    pub(super) fn blobs(&self) -> Vec<Hash> {
        let books = self.sides().into_iter().filter_map(|side| side.book).map(|book| match book {
            Book::Learning { slice: hash, .. } | Book::Polyglot(hash) => hash,
        });
        let files = self.engines().into_iter().flat_map(|(engine, _)| &engine.files).map(|(_, hash)| *hash);
        let pinned = if let Plan::Prove(plan) = self { Some(plan.pinned) } else { None };
        books.chain(files).chain(pinned).collect()
    }

    /// The preflight: one probe for each engine that could be wrong.
    pub(crate) fn probes(&self, chess960: bool) -> Vec<Probe> {
        let mut probes: Vec<Probe> = Vec::new();
        for (engine, limit) in self.engines() {
            let mut probe = Probe { engine: engine.clone(), limit, chess960 };
            if let Plan::Tune(plan) = self {
                for parameter in &plan.parameters {
                    let start = if parameter.integer { parameter.start.round() } else { parameter.start };
                    probe.engine.set_option(&parameter.name, start.to_string());
                }
            }
            let is_plain =
                matches!(engine.id, EngineId::Builtin(_)) && probe.engine == Engine::new(engine.id.clone());
            if !is_plain && !probes.contains(&probe) {
                probes.push(probe);
            }
        }
        probes
    }

    pub(super) fn default_name(&self) -> String {
        match self {
            Plan::Evolve(plan) => format!("Evolve {}", plan.book),
            Plan::Match(plan) => match &plan.players[..] {
                [first, second] => format!("{} vs {}", first.name, second.name),
                players => {
                    format!("{} of {}", if plan.gauntlet { "Gauntlet" } else { "Round robin" }, players.len())
                }
            },
            Plan::Tune(plan) => format!("Tune {}", plan.player.name),
            Plan::Selfplay(plan) => format!("Self-play at {}", plan.player.limit),
            Plan::Analyse(plan) => format!("Analysis at {}", plan.limit),
            Plan::Prove(plan) => format!("Prove {}", plan.book),
        }
    }
}

impl Match {
    /// Who meets whom, by place among the players.
    pub(super) fn pairings(&self) -> Vec<(usize, usize)> {
        let firsts = if self.gauntlet { 1 } else { self.players.len() };
        (0..firsts)
            .flat_map(|first| (first + 1..self.players.len()).map(move |second| (first, second)))
            .collect()
    }
}
