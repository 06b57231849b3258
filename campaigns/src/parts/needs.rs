use evobook_book::Training;
use evobook_game::{
    Hash, Limit,
    job::{Book, Engine, EngineId, Probe, Side},
    notation::check_git_url,
};

use super::{Conditions, Invalid, OpeningSet, check_limit, check_text, within};

/// The engines and files that a plan's jobs use.
#[derive(Default)]
pub struct Needs<'a> {
    pub sides: Vec<&'a Side>,
    /// An engine that is no side of the plan.
    pub engine: Option<(&'a Engine, Limit)>,
    /// Options that its jobs add to the engines, with a value to try in the preflight.
    pub options: Vec<(&'a str, String)>,
    pub conditions: Option<&'a Conditions>,
    /// How many jobs in a row play from one opening, where that is more than one.
    pub jobs_a_round: Option<u64>,
    /// A blob of [`Problem`](super::Problem)s as a JSON array.
    pub problems: Option<Hash>,
    /// Any other blob that its jobs name.
    pub blob: Option<Hash>,
    /// The blobs that the campaign's next stage will need.
    pub later_blobs: Vec<Hash>,
    /// The openings of its next stage, where they are others.
    pub later_openings: Option<&'a OpeningSet>,
    /// Whether its results are times, which no audit can check.
    pub takes_times: bool,
}

impl<'a> Needs<'a> {
    /// The needs of games between these sides.
    pub fn of(sides: impl IntoIterator<Item = &'a Side>, conditions: &'a Conditions) -> Needs<'a> {
        Needs {
            sides: sides.into_iter().collect(),
            conditions: Some(conditions),
            ..Needs::default()
        }
    }

    /// The needs of the games and searches that a book learns from.
    pub fn of_training(training: &'a Training) -> Needs<'a> {
        let engine = Some((&training.engine, training.limit));
        Needs {
            sides: training.against.iter().collect(),
            engine,
            ..Needs::default()
        }
    }

    pub fn engines(&self) -> Vec<(&'a Engine, Limit)> {
        self.engine
            .into_iter()
            .chain(self.sides.iter().flat_map(|side| side.engines()))
            .collect()
    }

    pub fn tablebase_men(&self) -> u8 {
        self.conditions
            .map_or(0, |conditions| conditions.adjudication.tablebase_men)
    }

    pub fn opening_set(&self) -> Option<Hash> {
        Some(self.conditions?.openings.as_ref()?.blob)
    }

    /// The blobs that workers fetch.
    pub fn job_blobs(&self) -> Vec<Hash> {
        let books = self
            .sides
            .iter()
            .filter_map(|side| side.book)
            .map(|book| match book {
                Book::Learning { slice: hash, .. } | Book::Polyglot(hash) => hash,
            });
        let files = self
            .engines()
            .into_iter()
            .flat_map(|(engine, _)| &engine.files)
            .map(|(_, hash)| *hash);
        books
            .chain(files)
            .chain(self.blob)
            .chain(self.later_blobs.iter().copied())
            .chain(self.later_openings.map(|set| set.blob))
            .collect()
    }

    /// The blobs that the coordinator itself reads.
    pub fn input_blobs(&self) -> impl Iterator<Item = Hash> + use<> {
        self.opening_set().into_iter().chain(self.problems)
    }

    pub fn all_blobs(&self) -> Vec<Hash> {
        let mut blobs = self.job_blobs();
        blobs.extend(self.input_blobs());
        blobs
    }

    /// The preflight: one probe for each engine that could be wrong.
    pub fn probes(&self, chess960: bool) -> Vec<Probe> {
        let mut probes: Vec<Probe> = Vec::new();
        for (engine, limit) in self.engines() {
            let mut probe = Probe {
                engine: engine.clone(),
                limit,
                chess960,
            };
            for (name, value) in self.options.iter() {
                probe.engine.set_option(name, value.clone());
            }
            let is_plain = matches!(engine.id, EngineId::Builtin(_))
                && probe.engine == Engine::new(engine.id.clone());
            if !is_plain && !probes.contains(&probe) {
                probes.push(probe);
            }
        }
        probes
    }

    /// Why equal engines would not give equal games.
    pub fn irreproducibility(&self) -> Option<&'static str> {
        if self.takes_times {
            return Some("its times depend on the machine");
        }
        self.engines()
            .into_iter()
            .find_map(|(engine, limit)| match () {
                () if limit.is_timed() => Some("a limit in time depends on the machine"),
                () => (engine.threads() > 1)
                    .then_some("an engine with several threads never repeats a search"),
            })
    }

    /// Whether only a clock keeps its games from repeating. A move time always cuts a search short, and so never repeats.
    pub fn could_repeat_by_depth(&self) -> bool {
        let has_a_clock = |side: &&Side| matches!(side.limit, Limit::Clock(_));
        let could_repeat = |side: &&Side| {
            let is_limit_fit = has_a_clock(side) || !side.limit.is_timed();
            is_limit_fit && side.opener.is_none() && side.engine.threads() == 1
        };
        self.engine.is_none()
            && self.sides.iter().any(has_a_clock)
            && self.sides.iter().all(could_repeat)
    }

    pub(crate) fn check(&self) -> Result<(), Invalid> {
        self.sides
            .iter()
            .try_for_each(|side| check_text("an engine's name", &side.name))?;
        for (engine, limit) in self.engines() {
            check_limit(limit)?;
            engine.recipe.check()?;
            within(
                "the time margin in milliseconds",
                engine.time_margin.unwrap_or(0),
                0..=600_000,
            )?;
            if let EngineId::Git { url, .. } = &engine.id {
                check_git_url(url).map_err(|error| error.to_string())?;
            }
        }
        let random_plies = self
            .conditions
            .map_or(0, |conditions| conditions.random_plies);
        within("the number of random plies", random_plies, 0..=40)?;
        within("the men in Syzygy tables", self.tablebase_men(), 0..=7)
    }
}
