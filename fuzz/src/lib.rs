//! One function for each family of parsers. None may panic, and whatever a parser accepts must be sound.
//!
//! `cargo test` runs each on its files in `fuzz/seeds`, which is where a finding goes.

use std::io::Read;

use evobook_book::archive::{self, FilterText, GameId, KeptGame};
use evobook_book_store::{
    MemoryStore, backup,
    store::{self, DATA_FORMAT},
};
use evobook_campaigns::{
    CampaignId, GameRef,
    engine_text::{EngineText, parse_count},
    stats::spsa,
};
use evobook_game::{
    Hash, TimeControl, epd,
    job::{Compiler, Task, TaskResult},
    notation::{check_git_url, fen, line, parse_fen, parse_moves},
    openings, packing, pgn, polyglot,
    slice::Layer,
};
use evobook_proto::{SyncReply, SyncRequest, v1};
use prost::Message;
use shakmaty::{Chess, Position};

/// What people type into a flag, a form or a small file.
pub fn typed(bytes: &[u8]) {
    let text = &*String::from_utf8_lossy(bytes);
    let start = Chess::default();
    if let Ok(position) = parse_fen(text) {
        assert_eq!(fen(&parse_fen(&fen(&position)).unwrap()), fen(&position));
    }
    if let Ok(moves) = parse_moves(&start, text) {
        assert_eq!(parse_moves(&start, &line(&start, &moves)).unwrap(), moves);
    }
    if let Ok(clock) = text.parse::<TimeControl>() {
        assert_eq!(clock.to_string().parse::<TimeControl>().unwrap(), clock);
    }
    let _ = (
        text.parse::<EngineText>(),
        text.parse::<Hash>(),
        parse_count::<u32>(text),
    );
    let _ = (
        text.parse::<CampaignId>(),
        text.parse::<GameRef>(),
        text.parse::<GameId>(),
    );
    let _ = (
        spsa::parse(text),
        Compiler::parse(text),
        check_git_url(text),
    );
    store::fuzz_postgres(text);
    let field = |index: usize| text.split('|').nth(index).unwrap_or_default().to_owned();
    let [player, color, min_rating, max_rating, since, until, speed] = std::array::from_fn(field);
    let _ = FilterText {
        player,
        color,
        min_rating,
        max_rating,
        since,
        until,
        speed,
    }
    .read();
}

/// PGN, EPD and opening files.
pub fn games(bytes: &[u8]) {
    for game in pgn::Reader::new(bytes)
        .with_scores()
        .map_while(Result::ok)
        .flatten()
    {
        game.moves
            .iter()
            .fold(game.start.clone(), |position, &played| {
                position.play(played).unwrap()
            });
        let _ = KeptGame::of(game).write_pgn(&mut Vec::new());
    }
    for record in epd::read(bytes).unwrap_or_default() {
        assert!(
            record
                .best
                .iter()
                .chain(&record.avoid)
                .all(|&played| record.position.is_legal(played))
        );
    }
    assert!(
        openings::read("", bytes)
            .unwrap_or_default()
            .iter()
            .all(|opening| opening.position().is_ok())
    );
}

/// Both directions of UCI, and bench counts.
pub fn uci(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    text.lines().for_each(evobook_engine::uci::fuzz);
    evobook_worker::fuzz(&text);
}

/// A call, its reply, and a task with its result, where the first byte is the task's length.
pub fn wire(bytes: &[u8]) {
    let _ = v1::SyncRequest::decode(bytes).map(SyncRequest::try_from);
    let _ = v1::SyncReply::decode(bytes).map(SyncReply::try_from);
    if let Some((&length, both)) = bytes.split_first()
        && let Some((task, result)) = both.split_at_checked(length.into())
        && let Ok(Ok(task)) = v1::Task::decode(task).map(Task::try_from)
        && let Ok(Ok(result)) = v1::Findings::decode(result).map(TaskResult::try_from)
        && result.verify(&task).is_ok()
    {
        result.fingerprint();
    }
}

/// Binary files, and the pages that a client uploads. Those with a checksum get a right one.
pub fn stored(bytes: &[u8]) {
    if let Ok(book) = polyglot::Book::from_bytes(bytes) {
        let start = Chess::default();
        assert!(
            book.moves(&start)
                .iter()
                .all(|&(played, _)| start.is_legal(played))
        );
    }
    if let Some(layer) = Layer::from_bytes(bytes) {
        assert_eq!(
            Layer::from_bytes(&layer.to_bytes()).unwrap().to_bytes(),
            layer.to_bytes()
        );
    }
    let _ = evobook_engine::training::Network::from_bytes(bytes);
    let _ =
        packing::unpacked("", bytes).map(|file| file.take(1 << 20).read_to_end(&mut Vec::new()));
    let packed = zstd::bulk::compress(bytes, 1).unwrap();
    archive::fuzz(bytes, &packed);
    for format in [1u32, 2] {
        let file = [&backup::MAGIC[..], &format.to_le_bytes(), &packed].concat();
        let _ = backup::read_into(&MemoryStore::default(), &file[..]);
    }
}

/// A ledger's entries, which are applied to books and campaigns as a restore would.
pub fn ledger(bytes: &[u8]) {
    let _ = evobook_coordinator::fuzz::ledger(DATA_FORMAT, bytes);
}

/// The same for the entries of an earlier format, whose number is the first byte. They are upgraded first.
pub fn migration(bytes: &[u8]) {
    if let Some((&format @ (1 | 2), entries)) = bytes.split_first() {
        let _ = evobook_coordinator::fuzz::ledger(format.into(), entries);
    }
}

/// What a prune leaves in place of the ledger: a line of JSON, and then the books' stored positions and histories.
/// It gives the number of moves that the books have at the start.
pub fn baseline(bytes: &[u8]) -> Option<usize> {
    let end = bytes.iter().position(|&byte| byte == b'\n')?;
    evobook_coordinator::fuzz::baseline(&bytes[..end], &bytes[end + 1..]).ok()
}

/// An `evobook.toml`, or an engine's file from OpenBench. It gives the flags of its presets.
pub fn project(bytes: &[u8]) -> Option<Vec<String>> {
    evobook::fuzz::project(&String::from_utf8_lossy(bytes)).ok()
}

/// The packs in which a data folder keeps a book's positions. It gives the number of keys that they hold.
pub fn packs(bytes: &[u8]) -> Option<usize> {
    store::fuzz_packs(bytes).ok()
}
