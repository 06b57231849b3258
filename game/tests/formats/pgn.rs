use std::io::{self, Read};

use evobook_game::job::Book;
use evobook_game::notation::{line, parse_moves};
use evobook_game::pgn::{MAX_LINE, MAX_NESTING, MAX_PLIES, MAX_TAGS, Reader, write_game};
use evobook_game::{Ending, GameRecord, Hash, Move, Opening, Outcome, Ply, Rng, Score, Verdict};
use shakmaty::{ByColor, Chess};

use crate::{CHESS960, assert_mentions, random_moves};

/// Each game as its moves and result, or as its error.
pub fn summaries(input: impl Read) -> Vec<String> {
    let summarise = |read: io::Result<_>| match read.unwrap() {
        Ok(evobook_game::pgn::Game {
            start,
            moves,
            outcome,
            ..
        }) => {
            format!(
                "{} {}",
                line(&start, &moves),
                outcome.map_or("*".into(), |outcome| outcome.to_string())
            )
        }
        Err(bad) => format!("{bad}"),
    };
    Reader::new(input).map(summarise).collect()
}

/// Reads a game between two others, whose text starts on line 7.
#[track_caller]
fn between_neighbours(game: &str) -> String {
    let text = format!(
        "[Event \"a\"]\n\n1. d4 1-0\n\n[Event \"b\"]\n\n{game}\n\n[Event \"c\"]\n\n1. c4 {{x}} 0-1\n"
    );
    let [before, game, after] = summaries(text.as_bytes()).try_into().unwrap();
    assert_eq!([before, after], ["1. d4 1-0", "1. c4 0-1"]);
    game
}

#[test]
fn a_bad_game_is_reported_and_spares_its_neighbours() {
    let many_tags: String = (0..MAX_TAGS)
        .map(|index| format!("[T{index} \"\"]"))
        .collect();
    for (game, complaint) in [
        ("1. e4 e5\n2. Sf3 Sc6 1-0", "line 8: `Sf3` is not a move"),
        (
            "1. e4 {never closed\ne5 1-0",
            "line 7: a comment opens here",
        ),
        (
            "1. e4 {lost e5 2. Nf3 {kept} Nc6 3. Bb5 1-0",
            "moves are missing before move 3",
        ),
        ("1. e4 (1. d4 d5\n1-0", "line 7: a variation opens here"),
        ("1. e4 ) e5 1-0", "closes no variation"),
        ("1. e4 } e5 1-0", "closes no comment"),
        ("1. e4 e5\n\n1. d4 d5 1-0", "line 9: move 1 comes again"),
        ("12. e4 e5 1-0", "starts at move 12"),
        ("[Result \"0-1\"]\n1. e4 1-0", "contradicts"),
        (
            "[Result \"0-1\"]\n[Result \"1-0\"]\n1. e4",
            "two different Result tags",
        ),
        (
            "[FEN \"8/8 w - -\"]\n1. e4 1-0",
            "line 5: bad FEN `8/8 w - -`",
        ),
        ("[SetUp \"1\"]\n1. e4 1-0", "no FEN tag"),
        ("[Variant Atomic]\n1. e4 1-0", "`Atomic`"),
        (
            "[Variant \"Atomic\"]\n[Site \"two\nlines\"]\n[Round \"1\"]\n1. e4 1-0",
            "line 9",
        ),
        (
            &format!("1. e4 {{{}}} e5 1-0", "x".repeat(MAX_LINE)),
            "line 7: the line is longer",
        ),
        (
            &format!("1. e4 {} 1-0", "(".repeat(MAX_NESTING as usize + 1)),
            "nest deeper",
        ),
        (
            &format!("{}e4 1-0", "Nf3 Nf6 Ng1 Ng8\n".repeat(MAX_PLIES / 4)),
            "20000 plies",
        ),
        (&many_tags, "256 tags"),
    ] {
        assert_mentions(between_neighbours(game), complaint);
    }
}

#[test]
fn odd_but_clear_text_reads_like_clean_text() {
    for game in [
        "1.e4e.p. e5 2.Nf3 1/2-1/2",
        "1. e2-e4 e7-e5 2. Ng1-f3 ½–½",
        "% skipped {\n1. e4$1 e5(1... c5 1-0)2. Nf3{a{b}1/2-1/2 {drawn}",
        "1. e4 {as in\n[Event \"quoted\"]\n[Site \"?\"]\n} e5 2. Nf3 1/2-1/2",
        "[Site \"C:\\games\\\"] \n[Round 3]\n[Result \"1/2 - 1/2\"] [Date \"?\"] 1.\u{a0}e4 e5 3. Nf3 *",
    ] {
        assert_eq!(
            between_neighbours(game),
            "1. e4 e5 2. Nf3 1/2-1/2",
            "{game}"
        );
    }
}

#[test]
fn games_stay_apart_without_blank_lines_or_moves() {
    let text = "My games\n[Event \"a\"]\n[Variant \"Atomic\"]\n\n[Event \"b\"]\n1. e4 1-0[Event \"c\"]\n1. d4 * 1. c4 0-1";
    let found = summaries(text.as_bytes());
    assert_mentions(&found[0], "line 1: `My`");
    assert_mentions(&found[1], "Atomic");
    assert_eq!(found[2..], ["1. e4 1-0", "1. d4 *", "1. c4 0-1"]);
}

#[test]
fn line_endings_and_encodings_change_nothing_wherever_a_buffer_ends() {
    let text = "[Event \"é\"]\n\n1. e4 ; note\ne5 1-0\n\n1. e5 0-1\n".repeat(4_000);
    let expected = summaries(text.as_bytes());
    assert_mentions(&expected[7_999], "line 24000:");
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for saved in [
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        utf16,
    ] {
        assert!(summaries(&saved[..]) == expected);
    }
}

#[test]
fn plies_past_the_cap_are_not_played_but_must_look_like_moves() {
    let mut games = Reader::new(&b"1. e4 e5 2. Ke8 1-0 1. e4 e5 2. Sf3 1-0"[..])
        .first_plies(2)
        .map(Result::unwrap);
    assert_eq!(games.next().unwrap().unwrap().moves.len(), 2);
    assert!(games.next().unwrap().is_err());
}

#[test]
fn an_endless_line_ends_the_file() {
    let mut games = Reader::new(io::repeat(b'a'));
    assert_mentions(games.next().unwrap().unwrap_err(), "64 MiB");
    assert!(games.next().is_none());
}

#[test]
fn a_game_is_written_with_scores_and_its_tags_stay_text() {
    let opening = Opening {
        moves: vec![Move(0x031c)],
        ..Opening::default()
    };
    let ply = Ply {
        played: Move(0x0d24),
        score: Some(Score::Cp(21)),
        depth: 12,
        millis: 345,
    };
    let verdict = Verdict {
        outcome: Outcome::Black,
        ending: Ending::Timeout,
    };
    let record = GameRecord {
        plies: vec![ply],
        verdict,
        transcript: None,
        clock_percent: None,
        nodes: Vec::new(),
    };
    let mut text = Vec::new();
    let tags = [
        ("Time Control", "1+0"),
        ("White", "a\"]\n[Result \"1-0\\"),
        ("Result", "*"),
    ];
    write_game(&mut text, &tags, &opening, &record, Default::default()).unwrap();
    let expected = r#"[Event "?"]
[Site "?"]
[Date "????.??.??"]
[Round "?"]
[White "a\"] [Result \"1-0\\"]
[Black "?"]
[Result "0-1"]
[Time_Control "1+0"]
[PlyCount "2"]
[Termination "time forfeit"]

1. e4 {book} 1... e5 {+0.21/12 0.345s} {timeout} 0-1

"#;
    assert_eq!(std::str::from_utf8(&text).unwrap(), expected);
    let game = Reader::new(&text[..]).next().unwrap().unwrap().unwrap();
    assert_eq!(game.tags.get("White"), Some("a\"] [Result \"1-0\\"));
    assert!(
        write_game(
            &mut text,
            &[],
            &Opening::default(),
            &record,
            Default::default()
        )
        .is_err()
    );
    assert_eq!(text.len(), expected.len());
}

/// Random games, half of them Chess960, as our writer gives them, and the moves of each.
pub fn written_games(count: usize) -> (Vec<u8>, Vec<Vec<shakmaty::Move>>) {
    let mut rng = Rng::new(1);
    let mut text = Vec::new();
    let write = |index: usize| {
        let chess960 = index % 2 == 1;
        let opening = Opening {
            fen: chess960.then(|| CHESS960.into()),
            chess960,
            moves: Vec::new(),
        };
        let moves = random_moves(&opening.root().unwrap(), &mut rng, 150);
        let plies = moves
            .iter()
            .map(|&played| Ply::from_book(played.into()))
            .collect();
        let verdict = Verdict {
            outcome: Outcome::Draw,
            ending: Ending::MoveCap,
        };
        write_game(
            &mut text,
            &[],
            &opening,
            &GameRecord {
                plies,
                verdict,
                transcript: None,
                clock_percent: None,
                nodes: Vec::new(),
            },
            Default::default(),
        )
        .unwrap();
        moves
    };
    let games = (0..count).map(write).collect();
    (text, games)
}

#[test]
fn written_games_are_wrapped_and_read_back() {
    let (text, games) = written_games(60);
    assert!(
        text.split(|&byte| byte == b'\n')
            .all(|line| line.len() < 80)
    );
    assert!(
        Reader::new(&text[..])
            .map(|game| game.unwrap().unwrap().moves)
            .eq(games)
    );
}

#[test]
fn scores_are_read_from_the_comment_after_their_move() {
    use evobook_game::Score::{Cp, Mate};
    let text = "{+9.00/1} 1. e4 {book} e5 {-0.29/12 0.5s} {+5.00/1} 2. Nf3 (2. f4 {+1.00/3}) Nc6 {\n+M3/9}\n\
                3. Bb5 {1/2 of games} a6 $1 {-M2/40} 4. Ba4 {0.00/7} Nf6 *";
    let game = evobook_game::pgn::Reader::new(text.as_bytes())
        .with_scores()
        .next()
        .unwrap()
        .unwrap()
        .unwrap();
    assert_eq!(
        game.scores,
        [
            None,
            Some(Cp(-29)),
            None,
            Some(Mate(3)),
            None,
            Some(Mate(-2)),
            Some(Cp(0))
        ]
    );
}

#[test]
fn a_result_is_read_however_it_is_spaced_or_spelt() {
    let spellings: [(&[u8], &str); 10] = [
        (b"1-0", "1-0"),
        (b"0-1", "0-1"),
        (b"1 - 0", "1-0"),
        (b"0 : 1", "0-1"),
        (b"1\x960", "1-0"),
        (b"1/2-1/2", "1/2-1/2"),
        (b"1/2 - 1/2", "1/2-1/2"),
        (b"\xbd-\xbd", "1/2-1/2"),
        ("½ – ½".as_bytes(), "1/2-1/2"),
        (b"0.5-0.5", "1/2-1/2"),
    ];
    for (spelling, result) in spellings {
        for moves in [
            "1. e4 e5 2. Nf3 Nc6",
            "1.e4",
            "1. e4 f5 2. Qh5+",
            "1. e4 e5 2. Nf3 d6 3. Be2 d5 4. 0-0",
        ] {
            let clean = summaries(format!("{moves} {result}\n1. d4 0-1").as_bytes());
            assert!(clean[0].ends_with(result), "{clean:?}");
            let moves = moves.as_bytes();
            for game in [
                [moves, b" ", spelling].concat(),
                [moves, spelling].concat(),
                [b"[Result \"", spelling, b"\"]\n\n", moves, b" *"].concat(),
            ] {
                assert_eq!(
                    summaries(&[&game[..], b"\n1. d4 0-1"].concat()[..]),
                    clean,
                    "{}",
                    game.escape_ascii()
                );
            }
        }
    }
}

#[test]
fn only_moves_of_the_opening_or_a_book_are_marked_as_such() {
    let moves = parse_moves(&Chess::default(), "e4 e5 Nf3 Nc6 Bb5 a6").unwrap();
    let opening = Opening {
        moves: vec![moves[0].into()],
        ..Opening::default()
    };
    let mut plies: Vec<_> = moves[1..]
        .iter()
        .map(|&played| Ply::from_book(played.into()))
        .collect();
    plies[2].millis = 1;
    let verdict = Verdict {
        outcome: Outcome::Draw,
        ending: Ending::MoveCap,
    };
    let record = GameRecord {
        plies,
        verdict,
        transcript: None,
        clock_percent: None,
        nodes: Vec::new(),
    };
    let marked = |white, black| {
        let mut text = Vec::new();
        write_game(&mut text, &[], &opening, &record, ByColor { white, black }).unwrap();
        let text = String::from_utf8(text).unwrap();
        let words: Vec<_> = text.split_whitespace().collect();
        words
            .windows(2)
            .filter(|pair| pair[1] == "{book}")
            .map(|pair| pair[0])
            .collect::<Vec<_>>()
            .join(" ")
    };
    let learning = |plies| {
        Some(Book::Learning {
            slice: Hash::of(b""),
            plies,
        })
    };
    assert_eq!(marked(None, None), "e4");
    assert_eq!(marked(learning(2), learning(9)), "e4 e5 Nf3");
    assert_eq!(
        marked(None, Some(Book::Polyglot(Hash::of(b"")))),
        "e4 e5 a6"
    );
}

/// The reader looks up plain words between spaces, and reads those between tabs letter by letter.
#[test]
fn words_read_the_same_between_spaces_and_between_tabs() {
    let words = "1. 2. 1... 3 1.e4 2.Nf3 2...Nc6 e4 e5 Nf3 Nc6 Bb5+ a6? Nf6! Bc4?! d4 exd4 O-O 0-0 e8=Q Ke7 -- \
        $2 1-0 1 - 0 0.5 0.5-0.5 1.0-0 2.Zz 1/2 * ( ) { } ; e4{ 2.( 00 . 4.. x e.p.";
    let words = Vec::from_iter(words.split(' '));
    let mut rng = evobook_game::Rng::new(1);
    let read = |text: String| {
        let games = evobook_game::pgn::Reader::new(text.as_bytes()).first_plies(2);
        format!("{:?}", Vec::from_iter(games))
    };
    for _ in 0..3_000 {
        let mut chosen = vec!["1.", "e4"];
        chosen.extend((0..12).map(|_| words[rng.below(words.len() as u64) as usize]));
        assert_eq!(
            read(chosen.join(" ")),
            read(chosen.join("\t")),
            "{chosen:?}"
        );
    }
}
