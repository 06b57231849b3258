//! Files into a book and out again.

mod archive;
mod cases;
mod export;
mod peers;
mod sources;

use evobook_book::archive::{
    Archive, Counted, FileReport, Filter, Importer, Manifest, RunId, write_blocks,
};
use evobook_book_store::{MemoryStore, Store};
use evobook_game::{Outcome, PositionKey, Rng, notation};
use shakmaty::{Chess, Position};

/// A book that has only been imported into.
#[derive(Default)]
struct Imported {
    store: MemoryStore,
    archive: Archive,
    imports: u8,
}

impl Imported {
    fn of(file: &[u8]) -> Imported {
        let mut book = Imported::default();
        book.import(file);
        book
    }

    fn import(&mut self, file: &[u8]) -> FileReport {
        let mut importer = importer(&self.archive);
        let report = importer.add("-", file, |_| {}).unwrap();
        self.commit(importer);
        report
    }

    fn commit(&mut self, importer: Importer) -> Counted {
        let id = self.fresh_id();
        let (manifest, blocks) = importer.finish();
        write_blocks(&self.store, id, &Vec::from_iter(blocks.map(Result::unwrap))).unwrap();
        let (archive, _, added) = self.archive.with(&self.store, id, manifest, "ann").unwrap();
        self.archive = archive;
        added
    }

    fn fresh_id(&mut self) -> RunId {
        self.imports += 1;
        RunId([self.imports; 16])
    }

    fn store(&self) -> &dyn Store {
        &self.store
    }

    fn games_after(&self, line: &str) -> u64 {
        let counts = self
            .archive
            .counts(&self.store, PositionKey::of(&after(line)))
            .unwrap();
        counts.iter().map(|(_, wdl)| wdl.games()).sum()
    }
}

fn importer(archive: &Archive) -> Importer {
    Importer::new(
        Manifest {
            plies: 20,
            ..Manifest::default()
        },
        Filter::default(),
        archive.files(),
    )
    .unwrap()
}

fn after(line: &str) -> Chess {
    let moves = notation::parse_moves(&Chess::default(), line).unwrap();
    moves
        .into_iter()
        .fold(Chess::default(), |position, played| {
            position.play(played).unwrap()
        })
}

/// Games of 14 plies that share their first moves and often transpose.
fn random_games(seed: u64, count: usize) -> Vec<(Vec<shakmaty::Move>, Outcome)> {
    let mut rng = Rng::new(seed);
    let game = |_| {
        let mut position = Chess::default();
        let ply = |ply: u64| {
            let legal = position.legal_moves();
            let played = *legal.get(rng.below((2 + 3 * ply).min(legal.len() as u64)) as usize)?;
            position.play_unchecked(played);
            Some(played)
        };
        let moves = (0..14).map_while(ply).collect();
        (
            moves,
            [Outcome::White, Outcome::Draw, Outcome::Black][rng.below(3) as usize],
        )
    };
    (0..count).map(game).collect()
}

fn as_pgn(games: &[(Vec<shakmaty::Move>, Outcome)]) -> Vec<u8> {
    let write = |(moves, outcome): &(Vec<_>, _)| {
        format!(
            "[Event \"?\"]\n[Result \"{outcome}\"]\n\n{} {outcome}\n\n",
            notation::line(&Chess::default(), moves)
        )
    };
    games.iter().map(write).collect::<String>().into_bytes()
}
