//! The learning rule, on searches and games that are written by hand.

mod expected;
mod growth;
mod search;
mod setbacks;

use std::sync::Arc;

use evobook_book_store::{Batch, MemoryStore, Reader, Store};
use evobook_game::{
    Adjudication, Ending, GameRecord, Limit, Move, Opening, Outcome, Ply, Score, Verdict,
    job::{Book, Engine, EngineId, Game, Line, Search, Side, Task},
    notation::{self, parse_moves},
    slice::{Layer, Slice},
};
use shakmaty::{Chess, Position};

use super::*;
use crate::{BookId, BookMove, BookView, Summary, Training};

struct Fixture {
    store: Arc<dyn Store>,
    writer: BookWriter,
    /// Makes each game differ from the last, beyond the moves that the book looks at.
    games: u16,
}

fn engine(name: &str) -> Engine {
    Engine::new(EngineId::Builtin(name.into()))
}

fn training(nodes: u64, rule: Rule) -> Training {
    Training {
        engine: engine("test"),
        program_name: None,
        limit: Limit::Nodes(nodes),
        rule,
        against: vec![],
    }
}

fn line(text: &str) -> Opening {
    let moves = parse_moves(&Chess::default(), text).unwrap();
    Opening::default().extended(moves.into_iter().map(Move::from))
}

/// A search of the position after `before`, which lists these lines.
fn search(before: &str, lines: &[(&str, i16)], nodes: u64) -> (Search, Vec<Line>) {
    let opening = line(before);
    let found = lines.iter().map(|&(text, centipawns)| Line {
        moves: line(&format!("{before} {text}")).moves[opening.moves.len()..].to_vec(),
        score: Some(Score::Cp(centipawns)),
        depth: 5,
    });
    let found = Vec::from_iter(found);
    let search = Search {
        opening,
        engine: engine("test"),
        limit: Limit::Nodes(nodes * lines.len() as u64),
        multipv: lines.len() as u16,
        only: Vec::new(),
    };
    (search, found)
}

fn game(opening: Opening) -> Game {
    let Training { engine, limit, .. } = training(1_000, Rule::default());
    let plain = Side::new("any", engine, limit);
    let slice = evobook_game::Hash([0; 32]);
    Game {
        seed: 0,
        opening,
        white: Side {
            book: Some(Book::Learning { slice, plies: 32 }),
            ..plain.clone()
        },
        black: plain,
        white_is_subject: true,
        vary: false,
        unscaled_clocks: false,
        counts_nodes: false,
        depths: Vec::new(),
        adjudication: Adjudication::TRAINING,
    }
}

fn record(plies: Vec<Ply>, outcome: Outcome, ending: Ending) -> GameRecord {
    GameRecord {
        plies,
        verdict: Verdict { outcome, ending },
        transcript: None,
        clock_percent: None,
        nodes: Vec::new(),
    }
}

impl Fixture {
    fn new(rule: Rule) -> Fixture {
        let store: Arc<dyn Store> = Arc::new(MemoryStore::default());
        let summary = Summary::new(BookId(1), "main", 1);
        let mut writer = BookWriter::new(store.clone(), summary, Replayed::No);
        writer.train(training(1_000, rule));
        Fixture {
            store,
            writer,
            games: 0,
        }
    }

    fn answer(&mut self, before: &str, lines: &[(&str, i16)]) {
        self.take(search(before, lines, 10_000), Purpose::Answer);
    }

    fn take(&mut self, (search, lines): (Search, Vec<Line>), purpose: Purpose) {
        self.writer
            .learn()
            .search(&search, purpose, &lines)
            .unwrap();
    }

    /// A game that begins with `text` and is like no earlier one.
    fn fresh_record(&mut self, text: &str, outcome: Outcome) -> GameRecord {
        self.games += 1;
        let opening = line(text);
        let mut position = opening.position().unwrap();
        let mut plies = Vec::from_iter(opening.moves.into_iter().map(Ply::from_book));
        let mut rng = evobook_game::Rng::new(self.games.into());
        for _ in 0..6 {
            let legal = position.legal_moves();
            let Some(&played) = legal.get(rng.below(legal.len().max(1) as u64) as usize) else {
                break;
            };
            position.play_unchecked(played);
            plies.push(Ply::from_book(played.into()));
        }
        record(plies, outcome, Ending::Resignation)
    }

    /// The learner is White.
    fn play(&mut self, text: &str, outcome: Outcome) {
        let record = self.fresh_record(text, outcome);
        self.replay(&record);
    }

    fn replay(&mut self, record: &GameRecord) {
        let game = game(Opening::default());
        self.writer.learn().training_game(1, &game, record).unwrap();
    }

    /// A short game after White's last move of `text`, at whose end both engines see White so far ahead.
    fn play_short(&mut self, text: &str, centipawns: i16) {
        let opening = line(text);
        let mut plies = self.fresh_record(text, Outcome::Draw).plies;
        plies.drain(..opening.moves.len());
        for (ply, sign) in plies.iter_mut().zip([-1, 1].into_iter().cycle()) {
            ply.score = Some(Score::Cp(sign * centipawns));
        }
        let record = record(plies, Outcome::Draw, Ending::MoveCap);
        self.writer
            .learn()
            .short_game(&game(opening), &record)
            .unwrap();
    }

    fn end_generation(&mut self) {
        let mut batch = Batch::default();
        self.writer.end_generation(&mut batch).unwrap();
        self.store.commit(batch).unwrap();
    }

    fn slice(&self) -> Slice {
        let mut slice = Slice::default();
        let mut next = self.writer.summary().slice;
        while let Some(hash) = next {
            let store: &dyn Reader = &*self.store;
            let layer = Layer::from_bytes(&store.blob(hash).unwrap().unwrap()).unwrap();
            next = layer.below();
            slice.0.push(layer.into());
        }
        slice
    }

    /// The stored book's moves after `text`.
    fn table(&mut self, text: &str) -> Vec<BookMove> {
        self.end_generation();
        let summary = Summary::load(&*self.store, "main").unwrap().unwrap();
        assert!(summary.matches_its_positions(&*self.store).unwrap());
        let view = BookView::of(&*self.store, &summary);
        view.moves(&line(text).position().unwrap()).unwrap()
    }

    /// What the stored book says of the last move of `text`.
    fn row(&mut self, text: &str) -> BookMove {
        let (before, _) = text.rsplit_once(' ').unwrap_or_default();
        let played = line(text).moves.pop();
        let mut table = self.table(before).into_iter();
        let found = table.find(|found| Some(found.played) == played);
        found.unwrap_or_else(|| panic!("the book has no {text}"))
    }

    /// The score of that move, and its line.
    fn search_of(&mut self, text: &str) -> String {
        let row = self.row(text);
        let start = line(text).position().unwrap();
        let mut position = start.clone();
        let mut moves = Vec::new();
        for played in &row.line {
            moves.push(played.legal_in(&position).unwrap());
            position.play_unchecked(moves[moves.len() - 1]);
        }
        format!("{} {}", row.search.unwrap(), notation::line(&start, &moves))
    }
}
