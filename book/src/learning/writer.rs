use std::sync::{Arc, Weak};

use evobook_book_store::{Batch, Space, Store, StoreError};
use evobook_game::{
    GameRecord, Move, Opening, PositionKey, Rng, Score,
    job::{Game, Line},
};
use shakmaty::{Chess, Position};

use super::{
    Mover, Node, Purpose, SearchRequest,
    fitness::fitness_for_white,
    growth::Walk,
    line::{Step, walk},
    node::{Prior, from_fixed, to_fixed},
    node_cache::NodeCache,
    overlap::{Newer, Overlap},
    publisher::{Publisher, add_rows},
    rule::{PRIOR_GAMES, expected_score},
    search_request::Need,
    weights::{prominence, weigh},
};
use crate::{Ownership, Summary, Training, archive::ArchiveChange, history};

/// An import's games count towards a prior up to this many: they were played by others.
const MOST_INHERITED_GAMES: u32 = 64;
/// Weighing a position is slow, and beyond so many games one more hardly changes what it needs.
const EVERY_GAME_ASKS: u32 = 256;
const GAMES_AN_ASKING: u32 = 8;

/// The writer of one book's learned layer. Results apply in memory; a generation stores them.
///
/// Every result given to it has passed `TaskResult::verify`.
pub struct BookWriter {
    store: Arc<dyn Store>,
    summary: Summary,
    nodes: NodeCache,
    /// Loaded when first needed.
    publisher: Option<Publisher>,
    replayed: Replayed,
    is_summary_changed: bool,
    newer: Weak<Newer>,
    /// For the archive that it gets next.
    overlap: Option<Overlap>,
    /// The slice of a replay that is ready to go live. Nothing refers to it yet, so in the store it would be swept.
    unpublished: Option<Batch>,
}

/// Whether results come from the ledger, and so need neither new searches nor slices for workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replayed {
    Yes,
    No,
}

impl BookWriter {
    pub fn new(store: Arc<dyn Store>, summary: Summary, replayed: Replayed) -> BookWriter {
        let nodes = NodeCache::new(summary.edition);
        let (publisher, is_summary_changed, newer, overlap, unpublished) = Default::default();
        BookWriter {
            store,
            summary,
            nodes,
            publisher,
            replayed,
            is_summary_changed,
            newer,
            overlap,
            unpublished,
        }
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Takes on a campaign's settings, in a new era if its engine or limit is another.
    pub fn train(&mut self, training: Training) {
        self.summary.train(training);
        self.is_summary_changed = true;
    }

    pub fn ownership_mut(&mut self) -> &mut Ownership {
        self.is_summary_changed = true;
        &mut self.summary.ownership
    }

    pub fn rename(&mut self, name: &str) {
        name.clone_into(&mut self.summary.name);
        self.is_summary_changed = true;
    }

    pub fn begin_overlap(&mut self) -> Overlap {
        let newer = Arc::default();
        self.newer = Arc::downgrade(&newer);
        Overlap {
            store: self.store.clone(),
            edition: self.summary.edition,
            newer,
            older: None,
        }
    }

    /// Spares the next [`change_archive`](Self::change_archive) its count.
    pub fn keep_overlap(&mut self, overlap: Overlap) {
        self.overlap = Some(overlap);
    }

    /// The learned layer must be stored: no generation is under way.
    pub fn change_archive(&mut self, change: &ArchiveChange) -> Result<(), StoreError> {
        self.unpublished = None;
        self.summary.archive.apply(change);
        if self.replayed == Replayed::No {
            self.summary.overlap = self
                .overlap
                .take()
                .unwrap_or_else(|| self.begin_overlap())
                .total(&self.summary.archive)?;
        }
        self.is_summary_changed = true;
        Ok(())
    }

    /// Counts a training game up to the learner's first move out of book.
    pub fn learn_game(
        &mut self,
        number: u64,
        game: &Game,
        record: &GameRecord,
    ) -> Result<Vec<SearchRequest>, StoreError> {
        let given = game.opening.moves.len();
        let (mut steps, end) = self.walk_game(game, record)?;
        let mover_at = |position: &Chess| {
            if position.turn() == game.subject() {
                Mover::Chosen
            } else {
                Mover::Met
            }
        };
        let mut end = Some(end);
        for index in given..steps.len() {
            let Step {
                key,
                position,
                played,
            } = &steps[index];
            let is_candidate =
                |node: &Node| node.edge(*played).is_some_and(|edge| edge.prior.is_some());
            if mover_at(position) == Mover::Chosen
                && !is_candidate(self.nodes.get(&*self.store, *key)?)
            {
                steps.truncate(index + 1);
                end = None;
                break;
            }
        }
        self.count(number, &steps, record)?;
        let own = steps.get(given..).unwrap_or_default();
        let (Some(first), Some(last)) = (own.first(), own.last()) else {
            return Ok(Vec::new());
        };
        let for_white = fitness_for_white(
            record,
            first.position.turn(),
            own.len() - 1,
            self.summary.rule().result_share,
        );
        for step in own {
            let fitness = step.position.turn().fold_wb(for_white, 1.0 - for_white);
            self.node_mut(step.key)?
                .edge_mut(step.played)
                .stats_mut(mover_at(&step.position))
                .add(fitness);
        }
        let is_cycle =
            end.is_some_and(|end| steps.iter().any(|step| step.key == PositionKey::of(&end)));
        self.back_up(own, mover_at(&last.position), is_cycle.then_some(0.5))?;
        let mut requests = Vec::new();
        for (index, step) in steps.iter().enumerate().skip(given) {
            let line = || Opening {
                moves: steps[..index].iter().map(|step| step.played).collect(),
                ..game.opening.clone()
            };
            if self.replayed == Replayed::No && mover_at(&step.position) == Mover::Chosen {
                requests.extend(self.request(step, line)?);
            }
        }
        Ok(requests)
    }

    /// Adds a game to the counts that users see, without learning from it.
    pub fn count_game(
        &mut self,
        number: u64,
        game: &Game,
        record: &GameRecord,
    ) -> Result<(), StoreError> {
        let (steps, _) = self.walk_game(game, record)?;
        self.count(number, &steps, record)
    }

    pub fn learn_search(
        &mut self,
        opening: &Opening,
        purpose: &Purpose,
        lines: &[Line],
    ) -> Result<(), StoreError> {
        let (steps, position) = walk(opening, opening.moves.iter().copied())?;
        let scored: Vec<_> = lines
            .iter()
            .filter_map(|line| Some((*line.moves.first()?, line.score?)))
            .collect();
        let Some(&(_, best)) = scored
            .first()
            .filter(|_| steps.len() == opening.moves.len())
        else {
            return Ok(());
        };
        let key = PositionKey::of(&position);
        let priors = scored.iter().map(|&(played, score)| {
            (
                played,
                Prior {
                    value: to_fixed(expected_score(score)),
                    score,
                },
            )
        });
        match purpose {
            Purpose::Cover => {
                let loss =
                    |score: Score| u16::try_from((best.centipawns() - score.centipawns()).max(0));
                let replies = scored
                    .iter()
                    .filter_map(|&(played, score)| Some((played, loss(score).ok()?)));
                self.nodes.get_mut(&*self.store, key)?.replies = replies.collect();
                return Ok(());
            }
            Purpose::Check => {
                let node = self.node_mut(key)?;
                for (played, prior) in priors {
                    node.edge_mut(played).prior = Some(prior);
                    node.bounded.retain(|&other| other != played);
                }
            }
            Purpose::Propose(inherited) => {
                let node = self.node_mut(key)?;
                // A search that left out the first candidate can overrate the rest, never beat it.
                let ceiling = node
                    .candidates()
                    .filter_map(|edge| edge.prior)
                    .map(|prior| prior.value)
                    .max();
                for (played, mut prior) in priors {
                    if let Some(import) = inherited.iter().find(|import| import.played == played) {
                        let games = f64::from(import.games.min(MOST_INHERITED_GAMES));
                        let sum = PRIOR_GAMES * from_fixed(prior.value)
                            + games * from_fixed(import.value);
                        prior.value = to_fixed(sum / (PRIOR_GAMES + games));
                    }
                    prior.value = prior.value.min(ceiling.unwrap_or(u16::MAX));
                    node.edge_mut(played).prior.get_or_insert(prior);
                }
            }
            Purpose::Deepen(level) => {
                let node = self.node_mut(key)?;
                node.level = *level;
                // A candidate that the deeper search left out is no better than its last line.
                let last = priors
                    .clone()
                    .map(|(_, prior)| prior)
                    .min_by_key(|prior| prior.value);
                for edge in &mut node.edges {
                    edge.prior = edge
                        .prior
                        .map(|old| last.filter(|last| last.value < old.value).unwrap_or(old));
                }
                priors.for_each(|(played, prior)| node.edge_mut(played).prior = Some(prior));
                let is_left_out = |played: &Move| scored.iter().all(|(other, _)| other != played);
                node.bounded = node
                    .candidates()
                    .map(|edge| edge.played)
                    .filter(is_left_out)
                    .collect();
            }
        }
        let rule = self.summary.rule();
        let value = rule.value(self.nodes.get(&*self.store, key)?, Mover::Chosen);
        self.back_up(&steps, Mover::Met, value)
    }

    /// Up to `count` searches of high reach beyond `from`, the most urgent first, among those whose ids are new.
    pub fn plan_searches(
        &self,
        from: &Opening,
        count: usize,
        rng: &mut Rng,
        is_new: &dyn Fn(u64) -> bool,
    ) -> Result<Vec<SearchRequest>, StoreError> {
        let BookWriter {
            store,
            summary,
            nodes,
            ..
        } = self;
        Walk {
            store: &**store,
            summary,
            nodes,
            from,
            count: count.max(1),
            rng,
            is_new,
        }
        .plan()
    }

    /// Whether a generation would store anything.
    pub fn has_changes(&self) -> bool {
        self.is_summary_changed || self.nodes.has_changes()
    }

    /// Writes what has changed, and the slice that workers play from next. The caller commits the
    /// batch before it ends another generation.
    pub fn end_generation(&mut self, batch: &mut Batch) -> Result<(), StoreError> {
        if !self.has_changes() {
            return Ok(());
        }
        let BookWriter {
            store,
            summary,
            nodes,
            unpublished,
            ..
        } = self;
        let (rule, newer) = (summary.rule(), self.newer.upgrade());
        let is_live = self.replayed == Replayed::No || unpublished.is_some();
        summary.generation += u32::from(nodes.has_changes());
        let mut rows = Vec::new();
        nodes.drain_changes(|key, node, before| {
            if node.edges.is_empty() {
                batch.put(Space::Nodes, Node::key(summary.edition, key), node.encode());
                return Ok(());
            }
            summary.digest = summary
                .digest
                .wrapping_sub(before.unwrap_or(0))
                .wrapping_add(node.digest(key));
            if before.is_none() {
                summary.learned_positions += 1;
                newer.iter().for_each(|newer| newer.lock().extend([key]));
                summary.overlap += u64::from(is_live && summary.archive.contains(&**store, key)?);
            }
            // A replay may stand at an import whose pages have since been merged away.
            let imported = if is_live {
                summary.archive.tallies(&**store, key)?
            } else {
                Vec::new()
            };
            let weighed = weigh(&rule, key, node, &imported);
            history::record_weights(batch, summary, key, node, &weighed);
            batch.put(Space::Nodes, Node::key(summary.edition, key), node.encode());
            if is_live {
                add_rows(&mut rows, summary, key, node, &weighed);
            }
            Ok::<(), StoreError>(())
        })?;
        history::record_growth(batch, summary);
        self.is_summary_changed = false;
        if is_live {
            let publisher = match &mut self.publisher {
                Some(publisher) => publisher,
                unloaded => unloaded.insert(Publisher::load(&**store, summary.slice)?),
            };
            summary.slice =
                publisher.publish(summary.id, rows, unpublished.as_mut().unwrap_or(batch));
        }
        if self.replayed == Replayed::No {
            summary.save(batch);
        }
        Ok(())
    }

    /// The part of [`go_live`](Self::go_live) that reads the whole book. The replay may go on afterwards.
    pub fn prepare_to_go_live(&mut self) -> Result<(), StoreError> {
        if self.unpublished.is_some() {
            return Ok(());
        }
        let BookWriter { store, summary, .. } = self;
        let (rule, mut rows, mut overlap) = (summary.rule(), Vec::new(), 0);
        for node in Node::all(&**store, summary.edition) {
            let (key, node) = node?;
            overlap += u64::from(summary.archive.contains(&**store, key)?);
            let imported = summary.archive.tallies(&**store, key)?;
            add_rows(
                &mut rows,
                summary,
                key,
                &node,
                &weigh(&rule, key, &node, &imported),
            );
        }
        summary.overlap = overlap;
        summary.slice = self.publisher.insert(Publisher::default()).publish(
            summary.id,
            rows,
            self.unpublished.insert(Batch::default()),
        );
        Ok(())
    }

    /// Ends a replay whose last generation is stored. The batch makes this edition the book.
    pub fn go_live(&mut self, batch: &mut Batch) -> Result<(), StoreError> {
        self.prepare_to_go_live()?;
        self.replayed = Replayed::No;
        batch.append(self.unpublished.take().unwrap_or_default());
        self.summary.save(batch);
        Ok(())
    }

    fn node_mut(&mut self, key: PositionKey) -> Result<&mut Node, StoreError> {
        let node = self.nodes.get_mut(&*self.store, key)?;
        node.enter_era(self.summary.era, &self.summary.rule());
        Ok(node)
    }

    fn walk_game(
        &self,
        game: &Game,
        record: &GameRecord,
    ) -> Result<(Vec<Step>, Chess), StoreError> {
        let played = record
            .plies
            .iter()
            .take(self.summary.rule().plies.into())
            .map(|ply| ply.played);
        walk(
            &game.opening,
            game.opening.moves.iter().copied().chain(played),
        )
    }

    fn count(
        &mut self,
        number: u64,
        steps: &[Step],
        record: &GameRecord,
    ) -> Result<(), StoreError> {
        self.summary.learned_games += 1;
        self.is_summary_changed = true;
        for step in steps {
            let edge = self.node_mut(step.key)?.edge_mut(step.played);
            edge.wdl += record.verdict.outcome.into();
            edge.last_game = number;
        }
        Ok(())
    }

    /// Carries `value`, that of the position after the last step, back along the steps that games
    /// have taken. `mover` is that of the last step's mover.
    fn back_up(
        &mut self,
        steps: &[Step],
        mut mover: Mover,
        mut value: Option<f64>,
    ) -> Result<(), StoreError> {
        let (era, rule) = (self.summary.era, self.summary.rule());
        for step in steps.iter().rev() {
            let node = self.nodes.get(&*self.store, step.key)?;
            if node.era != era
                || node
                    .edge(step.played)
                    .is_none_or(|edge| edge.stats(mover).games == 0)
            {
                break;
            }
            let node = self.node_mut(step.key)?;
            if let Some(value) = value {
                node.edge_mut(step.played).stats_mut(mover).backed = Some(to_fixed(1.0 - value));
            }
            value = rule.value(node, mover);
            mover = mover.other();
        }
        Ok(())
    }

    /// The search that the learner's games in a position have earned.
    fn request(
        &self,
        step: &Step,
        line: impl FnOnce() -> Opening,
    ) -> Result<Option<SearchRequest>, StoreError> {
        let (rule, node) = (
            self.summary.rule(),
            self.nodes.peek(&*self.store, step.key)?,
        );
        let games = node.games(Mover::Chosen);
        if games > EVERY_GAME_ASKS && !games.is_multiple_of(GAMES_AN_ASKING) {
            return Ok(None);
        }
        let imported = self.summary.archive.tallies(&*self.store, step.key)?;
        let (weighed, popular) = (
            weigh(&rule, step.key, &node, &imported),
            prominence(step.key, &imported),
        );
        let (need, urgency) = Need::of(&rule, self.summary.era, &node, &weighed, &popular);
        let is_due = urgency * f64::from(games) >= 1.0;
        Ok(is_due
            .then(|| need.request(&rule, &node, &step.position, line()))
            .flatten())
    }
}
