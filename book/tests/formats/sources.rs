//! Sources and filters, against plain counts over the same games.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use evobook_book::archive::{FilterText, Importer, Manifest, Wanted};
use evobook_book_store::{Reader, Space};
use evobook_game::{Move, Outcome, Rng, Wdl, notation};
use serde_json::json;
use shakmaty::Chess;

use crate::{Imported, as_pgn, importer, random_games};

const PLAYERS: [&str; 3] = ["Ann", "Bob", "Éva"];
const CLOCKS: [(&str, &str); 4] = [
    ("60+0", "bullet"),
    ("180+2", "blitz"),
    ("600+5", "rapid"),
    ("1/86400", "correspondence"),
];

struct Tagged {
    moves: Vec<shakmaty::Move>,
    outcome: Outcome,
    players: [usize; 2],
    ratings: [u64; 2],
    month: u64,
    clock: usize,
    round: usize,
}

fn tagged_games(seed: u64, count: usize) -> Vec<Tagged> {
    let mut rng = Rng::new(seed);
    let tag = |(round, (moves, outcome))| {
        let white = rng.below(3) as usize;
        let players = [white, (white + 1 + rng.below(2) as usize) % 3];
        let ratings = [(); 2].map(|()| 1_200 + 2 * rng.below(400));
        Tagged {
            moves,
            outcome,
            players,
            ratings,
            month: 1 + rng.below(12),
            clock: rng.below(4) as usize,
            round,
        }
    };
    random_games(seed, count)
        .into_iter()
        .enumerate()
        .map(tag)
        .collect()
}

fn pgn(games: &[Tagged]) -> Vec<u8> {
    let write = |Tagged {
                     moves,
                     outcome,
                     players,
                     ratings: [white_elo, black_elo],
                     month,
                     clock,
                     round,
                 }: &Tagged| {
        let [white, black] = players.map(|index| PLAYERS[index]);
        let clock = CLOCKS[*clock].0;
        format!(
            "[White \"{white}\"]\n[Black \"{black}\"]\n[WhiteElo \"{white_elo}\"]\n[BlackElo \"{black_elo}\"]\n[Round \"{round}\"]\n\
             [Date \"2024.{month:02}.15\"]\n[TimeControl \"{clock}\"]\n\n{} {outcome}\n\n",
            notation::line(&Chess::default(), moves)
        )
    };
    games.iter().map(write).collect::<String>().into_bytes()
}

#[test]
fn a_filter_gives_the_games_that_a_plain_search_finds() {
    let games = tagged_games(1, 900);
    let mut book = Imported::default();
    let mut rng = Rng::new(2);
    for part in games.chunks(400) {
        book.import(&pgn(part));
    }
    let mut found_any = 0;
    for _ in 0..200 {
        let mut draw = |choices| {
            rng.below(2 * choices)
                .checked_sub(choices)
                .map(|drawn| drawn as usize)
        };
        let player = draw(3);
        let least = draw(500);
        let since = draw(12);
        let clock = draw(4);
        let color = draw(2).filter(|_| player.is_some());
        let text = FilterText {
            player: player.map_or(String::new(), |index| PLAYERS[index].to_uppercase()),
            color: color.map_or("", |index| ["white", "black"][index]).into(),
            min_rating: least.map_or(String::new(), |more| (1_300 + more).to_string()),
            since: since.map_or(String::new(), |month| format!("2024-{}", month + 1)),
            speed: clock.map_or("", |index| CLOCKS[index].1).into(),
            ..FilterText::default()
        };
        let mut expected: BTreeMap<Move, Wdl> = BTreeMap::new();
        for game in &games {
            let passes = player.is_none_or(|player| {
                color.map_or(game.players.contains(&player), |color| {
                    game.players[color] == player
                })
            }) && least
                .is_none_or(|more| (game.ratings[0] + game.ratings[1]) / 2 >= 1_300 + more as u64)
                && since.is_none_or(|month| game.month > month as u64)
                && clock.is_none_or(|clock| game.clock == clock);
            if passes {
                *expected.entry(game.moves[0].into()).or_default() += Wdl::from(game.outcome);
            }
        }
        let selection = book
            .archive
            .select(
                book.store(),
                &Chess::default(),
                &text.read().unwrap(),
                Wanted::default(),
            )
            .unwrap();
        assert_eq!(
            BTreeMap::from_iter(
                selection
                    .moves
                    .iter()
                    .map(|found| (found.played, found.wdl))
            ),
            expected,
            "{text:?}"
        );
        found_any += usize::from(!expected.is_empty());
    }
    assert!(found_any > 150);
}

#[test]
fn overlapping_exports_count_each_game_once_whichever_is_removed() {
    let games = tagged_games(3, 500);
    let digest_of = |games| Imported::of(&pgn(games)).archive.digest();
    let mut book = Imported::of(&pgn(&games[..300]));
    let mut later = importer(&book.archive);
    later.add("-", &pgn(&games[200..])[..], |_| {}).unwrap();
    let added = book.commit(later);
    assert_eq!(
        (added.games, added.duplicates, book.archive.digest()),
        (200, 100, digest_of(&games))
    );
    for (source, left) in [(1, &games[200..]), (2, &games[..300])] {
        let id = book.fresh_id();
        let archive = book.archive.without(book.store(), source, id).unwrap();
        archive.verify(book.store()).unwrap();
        assert_eq!((archive.digest(), archive.games()), (digest_of(left), 300));
    }
    for source in [1, 2] {
        let id = book.fresh_id();
        book.archive = book.archive.without(book.store(), source, id).unwrap();
    }
    crate::archive::sweep(book.store(), &book.archive);
    assert!(
        [Space::Games, Space::Runs].iter().all(|&space| book
            .store
            .scan(space, &[], &[], 1)
            .unwrap()
            .is_empty())
    );
}

#[test]
fn a_book_holds_the_games_of_its_remaining_sources_whatever_they_share() {
    let games = tagged_games(5, 900);
    // Some files overlap, and the first takes two blocks.
    let files = [0..300, 300..400, 350..500, 500..510, 500..900];
    for seed in 0..4 {
        let mut rng = Rng::new(seed);
        let mut book = Imported::default();
        let mut brought: BTreeMap<u32, BTreeSet<usize>> = BTreeMap::new();
        for step in 0..10 {
            let ids = Vec::from_iter(brought.keys().copied());
            if ids.len() > 1 && rng.below(5) < 2 {
                let source = ids[rng.below(2) as usize];
                let id = book.fresh_id();
                book.archive = book.archive.without(book.store(), source, id).unwrap();
                brought.remove(&source);
            } else {
                let manifest = Manifest {
                    name: format!("import {step}"),
                    plies: 20,
                    ..Manifest::default()
                };
                let held = book.archive.files();
                let mut importer = Importer::new(manifest, Default::default(), held).unwrap();
                let mut numbers = BTreeSet::new();
                for _ in 0..=rng.below(3) {
                    let file = files[rng.below(5) as usize].clone();
                    let text = pgn(&games[file.clone()]);
                    importer.add("-", &text[..], |_| {}).unwrap();
                    numbers.extend(file);
                }
                book.commit(importer);
                brought.insert(book.archive.sources().last().unwrap().id, numbers);
            }
            let all = BTreeSet::from_iter(brought.values().flatten());
            assert_eq!(book.archive.games(), all.len() as u64, "seed {seed}");
        }
        let all = BTreeSet::from_iter(brought.values().flatten());
        let text = Vec::from_iter(all.iter().flat_map(|&&n| pgn(&games[n..=n])));
        assert_eq!(book.archive.digest(), Imported::of(&text).archive.digest());
        book.archive.verify(book.store()).unwrap();
    }
}

/// A book of this file that has only its counts, and the file's hash.
fn with_only_counts(file: &[u8]) -> Imported {
    let mut book = Imported::of(file);
    let mut stored = serde_json::to_value(&book.archive).unwrap();
    let source = &mut stored["sources"][0];
    source["has_only_counts"] = json!(true);
    source["manifest"]["blocks"] = json!(0);
    source["parts"] = json!([]);
    book.archive = serde_json::from_value(stored).unwrap();
    book
}

#[test]
fn games_of_which_only_counts_are_kept_are_not_counted_again() {
    let rated = |games: Range<usize>| pgn(&tagged_games(6, 700)[games]);
    let unrated = |games: Range<usize>| as_pgn(&random_games(6, 700)[games]);
    for file in [&rated as &dyn Fn(Range<usize>) -> Vec<u8>, &unrated] {
        for (again, all) in [
            (100..400, 100..400),
            (100..401, 100..401),
            (0..700, 0..700),
            (350..500, 100..500),
            (200..203, 100..400),
            (400..700, 100..700),
        ] {
            let mut book = with_only_counts(&file(100..400));
            book.import(&file(again.clone()));
            let expected = Imported::of(&file(all)).archive;
            assert_eq!(book.archive.games(), expected.games(), "{again:?}");
            assert_eq!(book.archive.digest(), expected.digest(), "{again:?}");

            let id = book.fresh_id();
            let left = book.archive.without(book.store(), 1, id).unwrap();
            assert_eq!(left.digest(), Imported::of(&file(again)).archive.digest());
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_export_that_has_grown_since_it_was_counted_adds_only_its_new_games() {
    let path = "/../../shared/data/pgn/lichess-user-export.pgn";
    let text = std::fs::read_to_string(env!("CARGO_MANIFEST_DIR").to_owned() + path).unwrap();
    let starts = Vec::from_iter(text.match_indices("[Event ").map(|(start, _)| start));
    assert_eq!(starts.len(), 289);
    for new_games in [1, 100, 280] {
        // The site lists the newest games first.
        let mut book = with_only_counts(&text.as_bytes()[starts[new_games]..]);
        book.import(text.as_bytes());
        assert_eq!(
            book.archive.digest(),
            Imported::of(text.as_bytes()).archive.digest()
        );
    }
}

#[test]
fn a_source_counted_deeper_is_as_if_imported_so() {
    let text = pgn(&tagged_games(4, 100));
    let mut book = Imported::default();
    let deep = Imported::of(&text);
    let mut shallow = Importer::new(
        Manifest {
            plies: 4,
            ..Manifest::default()
        },
        Default::default(),
        [],
    )
    .unwrap();
    shallow.add("-", &text[..], |_| {}).unwrap();
    book.commit(shallow);
    assert!(book.archive.positions() < deep.archive.positions() / 5);
    let id = book.fresh_id();
    assert_eq!(
        book.archive
            .with_plies(book.store(), 1, 20, id)
            .unwrap()
            .digest(),
        deep.archive.digest()
    );
}
