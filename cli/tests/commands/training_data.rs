//! What `selfplay` writes, read back by the crates that trainers use.

use std::{fs, io::BufReader};

use bulletformat::{BulletFormat, ChessBoard};
use viriformat::dataformat::{Filter, Game};

use crate::support::User;

fn bullet_bytes(boards: &[ChessBoard]) -> &[u8] {
    ChessBoard::as_bytes_slice(boards)
}

fn games(user: &User, name: &str) -> Vec<Game> {
    let mut file = BufReader::new(fs::File::open(user.path(name)).unwrap());
    std::iter::from_fn(|| Game::deserialise_from(&mut file, Vec::new()).ok()).collect()
}

#[test]
fn the_three_formats_hold_the_same_positions() {
    let user = User::new();
    // Castling on both wings, en passant and promotions.
    user.write("starts.epd", "r3k2r/pppq1ppp/2npbn2/2b1p3/2B1P3/2NPBN2/PPPQ1PPP/R3K2R w KQkq -\n4k3/1P4p1/8/3pP3/8/8/1p4P1/4K3 w - d6\n");
    let played = user.json("selfplay --nodes 300 --games 12 --openings starts.epd --random-plies 0 --out data.vf --format viriformat");
    for flags in [
        "text --out all.txt --keep-noisy",
        "text --out quiet.txt",
        "bullet --out quiet.bin",
        "text --out late.txt --min-ply 40",
    ] {
        user.text(&format!("campaign export --format {flags}"));
    }
    let all = user.read("all.txt");
    let quiet = user.read("quiet.txt");
    let games = games(&user, "data.vf");
    assert_eq!(
        (
            games.len(),
            games.iter().map(Game::len).sum::<usize>() as u64
        ),
        (12, played["positions"].as_u64().unwrap())
    );

    let from_text: Vec<ChessBoard> = quiet.lines().map(|line| line.parse().unwrap()).collect();
    assert!(
        from_text.len() > 200
            && fs::read(user.path("quiet.bin")).unwrap() == bullet_bytes(&from_text)
    );

    let usual = Filter {
        filter_tactical: true,
        filter_check: true,
        max_eval: 10_001,
        ..Filter::UNRESTRICTED
    };
    let mut from_games = Vec::new();
    for game in &games {
        let keep = |board| {
            from_games.push(board);
            Ok(())
        };
        game.splat_to_bulletformat(keep, &usual).unwrap();
    }
    assert!(bullet_bytes(&from_games) == bullet_bytes(&from_text));

    assert!(all.lines().count() > quiet.lines().count());
    let number = |line: &str| line.split(' ').nth(5).unwrap().parse::<u32>().unwrap();
    assert_eq!(user.read("late.txt").lines().map(number).min(), Some(21));
    user.is_refused(
        "campaign export --out x.vf --format viriformat --min-ply 8",
        "whole games",
    );
}

#[test]
#[cfg(unix)]
fn games_open_from_the_positions_of_genfens() {
    const FEN: &str = "4k3/pppp4/8/8/8/8/4PPPP/4K3 w - - 0 1";
    let user = User::new();
    user.script("engine", &format!("case $1 in genfens*) echo \"$1|$2\" > asked; yes 'info string genfens {FEN}' | head -3; exit; esac\nexec \"$ENGINE\" uci"));
    user.text("selfplay --engine ./engine --nodes 20 --games 3 --genfens=plies=8 --out games.pgn");
    assert_eq!(user.read("games.pgn").matches(FEN).count(), 3);
    let asked = user.read("asked");
    assert!(
        asked.starts_with("genfens 3 seed ") && asked.ends_with(" book None plies=8|quit\n"),
        "{asked}"
    );
    user.is_refused(
        "selfplay --engine ./engine --nodes 20 --games 4 --genfens --out more.pgn",
        "gave 3 of 4 openings",
    );
}
