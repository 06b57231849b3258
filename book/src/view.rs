//! Reading a book: its four layers together, straight from the store.

mod bot;
mod contents;
mod habits;
mod lines;

use std::collections::BTreeMap;

use evobook_book_store::{Reader, StoreError};
use evobook_game::{Move, PositionKey, Score, Wdl, job::Engine};
use shakmaty::{Chess, Color, Position};

use self::habits::Choice;
pub(crate) use self::{
    contents::{Contents, Ground},
    habits::Habits,
};
use crate::{
    Summary,
    archive::{Filter, MoveCounts, Player, Wanted},
    bot::bots_of,
    learning::{Expected, Node, Practice, Reason, Rule, Setbacks, weigh, weigh_for_a_bot},
};

/// A book as of its last generation.
#[derive(Clone, Copy)]
pub struct BookView<'a> {
    pub store: &'a dyn Reader,
    pub summary: &'a Summary,
    rule: Rule,
    contents: Option<&'a Contents>,
}

/// What a book knows of one move.
#[derive(Clone, Debug, PartialEq)]
pub struct BookMove {
    pub played: Move,
    /// The probability that the book plays it. A position's weights sum to 1, or are all 0.
    pub weight: f64,
    pub expected: Option<Expected>,
    pub reason: Option<Reason>,
    /// The best score that is known below it, for the mover, and the moves that lead there.
    pub search: Option<Score>,
    pub line: Vec<Move>,
    /// Whether the book chooses by search here, and this move is among the choices.
    pub is_candidate: bool,
    /// The better move, where a review has found this one to be a mistake.
    pub correction: Option<Move>,
    /// The results of the imported games.
    pub people: Wdl,
    pub average_rating: Option<u32>,
    pub cluster: Wdl,
    /// The number of short games in which the book has made it.
    pub short_games: u32,
    /// The ledger's number for the latest game that the cluster played with it.
    pub last_game: Option<u64>,
}

impl<'a> BookView<'a> {
    pub fn of(store: &'a dyn Reader, summary: &'a Summary) -> BookView<'a> {
        BookView {
            store,
            summary,
            rule: summary.rule(),
            contents: None,
        }
    }

    /// Gives the same answers with fewer reads.
    pub(crate) fn with_contents(self, contents: &'a Contents) -> BookView<'a> {
        BookView {
            contents: Some(contents),
            ..self
        }
    }

    /// Weighs moves with another variety than the book's own.
    pub fn with_variety(self, variety: Option<f64>) -> BookView<'a> {
        BookView {
            rule: Rule {
                variety: variety.unwrap_or(self.rule.variety),
                ..self.rule
            },
            ..self
        }
    }

    /// Weighs moves as if no game had been played.
    pub fn without_results(self) -> BookView<'a> {
        BookView {
            rule: Rule {
                result_weight: 0.0,
                ..self.rule
            },
            ..self
        }
    }

    /// The position's moves, all legal, by weight, then by Expected where there is a search, and then by games.
    pub fn moves(&self, position: &Chess) -> Result<Vec<BookMove>, StoreError> {
        self.steered(position, &self.node(PositionKey::of(position))?)
    }

    /// The engine whose scores the position has.
    pub fn engine(&self, position: &Chess) -> Result<Option<&'a Engine>, StoreError> {
        let analysis = self.node(PositionKey::of(position))?.analysis;
        let engine = self.summary.engines.get(usize::from(analysis.engine));
        Ok(engine.filter(|_| analysis.best().is_some()))
    }

    /// Every learned position whose weights are not simply those of its imported games, in key order, with them.
    pub fn learned_weights(
        &self,
    ) -> impl Iterator<Item = Result<(PositionKey, Vec<(Move, f64)>), StoreError>> + use<'a> {
        let book = *self;
        let weights_of = move |found: Result<(PositionKey, Node), StoreError>| {
            let (key, node) = found?;
            let imported = book.summary.archive.tallies(book.store, key)?;
            let weights = book.weights(key, &node, &imported);
            Ok((!weights.is_empty()).then_some((key, weights)))
        };
        let nodes = Node::all(self.store, self.summary.edition);
        nodes.filter_map(move |found| weights_of(found).transpose())
    }

    pub(crate) fn node(&self, key: PositionKey) -> Result<Node, StoreError> {
        if self
            .contents
            .is_some_and(|contents| !contents.may_have_a_node(key))
        {
            return Ok(Node::default());
        }
        Node::load(self.store, self.summary.edition, key)
    }

    fn tallies(&self, key: PositionKey) -> Result<Vec<MoveCounts>, StoreError> {
        match self.contents {
            Some(contents) => Ok(contents.tallies.get(key)),
            None => self.summary.archive.tallies(self.store, key),
        }
    }

    pub(crate) fn weights(
        &self,
        key: PositionKey,
        node: &Node,
        imported: &[MoveCounts],
    ) -> Vec<(Move, f64)> {
        let weighed = weigh(self.summary, &self.rule, node, &Practice::of(key, imported));
        Vec::from_iter(weighed.iter().map(|found| (found.played, found.weight)))
    }

    /// The filter for the games with this colour of the person whose book it is.
    /// A bot has no habits, since it only plays what the book has told it.
    pub fn own_games(&self, color: Color) -> Option<Filter> {
        let archive = &self.summary.archive;
        let bots = Vec::from_iter(bots_of(archive).map(|(name, _)| name));
        let sources = archive.sources().iter();
        let mut players = sources.filter_map(|source| source.manifest.player.as_deref());
        let person =
            players.find(|player| !bots.iter().any(|bot| bot.eq_ignore_ascii_case(player)))?;
        let player = if bots.is_empty() {
            Player::OfSource
        } else {
            Player::Named(person.into())
        };
        Some(Filter::of(player, Some(color)))
    }

    /// The imported games that pass a filter.
    pub(crate) fn games_that_pass(
        &self,
        position: &Chess,
        filter: &Filter,
    ) -> Result<Vec<MoveCounts>, StoreError> {
        let archive = &self.summary.archive;
        let selection = archive.select(self.store, position, filter, Wanted::default())?;
        let mut games = Vec::new();
        for found in selection.moves.iter().filter(|found| found.wdl.games() > 0) {
            games.push(MoveCounts {
                played: found.played,
                mover: position.turn(),
                wdl: found.wdl,
                average_rating: None,
                rating_edge: 0.0,
            });
        }
        Ok(games)
    }

    /// Where the book's player has been to move, their repertoire sets the weights.
    fn merge(
        &self,
        position: &Chess,
        node: &Node,
        setbacks: &Setbacks,
    ) -> Result<Vec<BookMove>, StoreError> {
        let mut moves = self.weighed_moves(position, node, setbacks)?;
        let archive = &self.summary.archive;
        // One author's import must not overrule what the cluster has learned for everybody.
        let is_the_clusters =
            self.summary.training.is_some() && self.summary.ownership.owner.is_none();
        let has_games = moves.iter().any(|found| found.people.games() > 0);
        let own = self.own_games(position.turn());
        let Some(own) = own.filter(|_| has_games && !is_the_clusters) else {
            return Ok(moves);
        };
        let games = self.games_that_pass(position, &own)?;
        if games.is_empty() {
            return Ok(moves);
        }
        let habits = Habits {
            key: PositionKey::of(position),
            games: &games,
            analysis: &node.analysis,
            moves: &moves,
        };
        let mut choices = habits.choose();
        if archive.has_chapters()
            && let Some((played, _)) = archive
                .weights(self.store, position)?
                .into_iter()
                .max_by_key(|&(_, weight)| weight)
        {
            choices = vec![Choice {
                played,
                weight: 1.0,
                reason: Reason::Chosen,
            }];
        }
        choices.retain(|choice| choice.played.legal_in(position).is_some());
        if choices.is_empty() {
            return Ok(moves);
        }
        for found in &mut moves {
            found.weight = 0.0;
            found.expected = None;
            found.reason = match node.analysis.loss_in_review(found.played) {
                Some(loss) if found.correction.is_some() => Some(Reason::Mistake(loss)),
                None if found.is_unsound() => found.reason,
                _ => Some(Reason::NoHabit),
            };
        }
        for choice in choices.into_iter().rev() {
            let place = moves.iter().position(|found| found.played == choice.played);
            let found = place.map_or(BookMove::unknown(choice.played), |place| {
                moves.remove(place)
            });
            moves.insert(
                0,
                BookMove {
                    weight: choice.weight,
                    reason: Some(choice.reason),
                    ..found
                },
            );
        }
        Ok(moves)
    }

    /// Weights come from the best evidence there is: searches, or else others' games, or else the choices of a
    /// study or a Polyglot file.
    pub(crate) fn weighed_moves(
        &self,
        position: &Chess,
        node: &Node,
        setbacks: &Setbacks,
    ) -> Result<Vec<BookMove>, StoreError> {
        let key = PositionKey::of(position);
        let archive = &self.summary.archive;
        let is_legal = |played: Move| played.legal_in(position).is_some();
        let mut imported = self.tallies(key)?;
        imported.retain(|counts| is_legal(counts.played));
        let has_answer = node.analysis.has_answer();

        let mut moves = Moves::default();
        for (played, finding) in node.analysis.findings() {
            let found = moves.entry(played);
            found.search = Some(finding.score);
            found.line = finding.line.to_vec();
            found.is_candidate = has_answer;
        }
        for record in node
            .games
            .moves
            .iter()
            .filter(|record| record.wdl.games() > 0)
        {
            let found = moves.entry(record.played);
            found.cluster = record.wdl;
            found.last_game = Some(record.last_game).filter(|&number| number > 0);
        }
        for counts in &imported {
            let found = moves.entry(counts.played);
            found.people = counts.wdl;
            found.average_rating = counts.average_rating;
        }
        let weighed = weigh_for_a_bot(
            self.summary,
            &self.rule,
            node,
            &Practice::of(key, &self.without_bots(position, &imported)?),
            setbacks,
        );
        for weighed in &weighed {
            let found = moves.entry(weighed.played);
            found.weight = weighed.weight;
            found.expected = Some(weighed.expected());
            found.reason = Some(weighed.reason);
            let evidence = node.games.evidence_of(self.summary.era, weighed.played);
            found.short_games = evidence.map_or(0, |evidence| evidence.short.games);
        }
        let chosen = archive.weights(self.store, position)?;
        let total: u64 = chosen.iter().map(|(_, weight)| weight).sum();
        for (played, weight) in chosen {
            let found = moves.entry(played);
            if weighed.is_empty() && total > 0 {
                found.weight = weight as f64 / total as f64;
                found.reason = Some(Reason::Chosen);
            }
        }

        let mut moves =
            Vec::from_iter(moves.0.into_values().filter(|found| is_legal(found.played)));
        for found in &mut moves {
            found.correction = node.analysis.correction(found.played);
            if has_answer && found.search.is_none() {
                found.reason = Some(Reason::Unsearched);
            }
        }
        let centipawns = |found: &BookMove| {
            let search = found.search.filter(|_| found.weight == 0.0);
            search.map(Score::centipawns)
        };
        let expected = |found: &BookMove| match found.expected {
            Some(expected) if found.is_candidate => expected.mean,
            _ => 0.0,
        };
        moves.sort_by(|one, other| {
            let by_weight = other.weight.total_cmp(&one.weight);
            let by_games = other.wdl().games().cmp(&one.wdl().games());
            let by_expected = expected(other).total_cmp(&expected(one));
            by_weight
                .then(by_expected)
                .then(by_games)
                .then(centipawns(other).cmp(&centipawns(one)))
        });
        Ok(moves)
    }
}

#[derive(Default)]
struct Moves(BTreeMap<Move, BookMove>);

impl Moves {
    fn entry(&mut self, played: Move) -> &mut BookMove {
        self.0.entry(played).or_insert(BookMove::unknown(played))
    }
}

impl BookMove {
    /// People's games and the cluster's together.
    pub fn wdl(&self) -> Wdl {
        let mut all = self.people;
        all += self.cluster;
        all
    }

    /// Whether nobody plays it, and it is known only from a search that was made for another purpose.
    pub(crate) fn is_only_scored(&self) -> bool {
        self.search.is_some() && !self.is_candidate && self.weight == 0.0 && self.wdl().games() == 0
    }

    pub fn is_unsound(&self) -> bool {
        matches!(self.reason, Some(Reason::Unsound(_)))
    }

    /// A move of which the book knows nothing.
    pub fn unknown(played: Move) -> BookMove {
        BookMove {
            played,
            weight: 0.0,
            expected: None,
            reason: None,
            search: None,
            line: Vec::new(),
            is_candidate: false,
            correction: None,
            people: Wdl::default(),
            average_rating: None,
            cluster: Wdl::default(),
            short_games: 0,
            last_game: None,
        }
    }
}
