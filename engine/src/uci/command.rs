//! Reading a line of UCI.

use std::time::Duration;

use crate::board::{Board, Color, START_FEN};
use crate::{Clock, Limits, Position, perft};

pub enum Command {
    Uci,
    IsReady,
    NewGame,
    SetOption {
        name: String,
        value: String,
    },
    /// The words after `position`, which are read once the options before them have been set.
    Position(String),
    Go(Go),
    Perft(u32),
    Bench,
    Stop,
    PonderHit,
    Quit,
    /// Something to tell the user in an `info string`.
    Complain(String),
}

#[derive(Default)]
pub struct Go {
    limits: Limits,
    /// `remaining` and `increment` are indexed by colour.
    remaining: [Option<Duration>; 2],
    increment: [Duration; 2],
    moves_to_go: Option<u32>,
    pub infinite: bool,
    pub ponder: bool,
    /// A complaint for each part of the command that could not be read.
    pub complaints: Vec<String>,
}

const GO_WORDS: [&str; 12] = [
    "searchmoves",
    "ponder",
    "wtime",
    "btime",
    "winc",
    "binc",
    "movestogo",
    "depth",
    "nodes",
    "mate",
    "movetime",
    "infinite",
];

impl Command {
    /// As the protocol asks, unknown words before a command are skipped.
    pub fn parse(line: &str) -> Option<Command> {
        let line = line.trim_start_matches('\u{feff}').trim();
        let mut rest = line;
        while !rest.is_empty() {
            let word;
            (word, rest) = split_word(rest);
            return Some(match word {
                "uci" => Command::Uci,
                "isready" => Command::IsReady,
                "ucinewgame" => Command::NewGame,
                "setoption" => parse_option(rest),
                "position" => Command::Position(rest.to_owned()),
                "go" if split_word(rest).0 == "perft" => parse_perft(split_word(rest).1),
                "go" => Command::Go(Go::parse(rest)),
                "bench" => Command::Bench,
                "stop" => Command::Stop,
                "ponderhit" => Command::PonderHit,
                "quit" => Command::Quit,
                "debug" | "register" => return None,
                _ => continue,
            });
        }
        (!line.is_empty())
            .then(|| Command::Complain(format!("unknown command {:?}", excerpt(line))))
    }
}

impl Go {
    /// If only the other side's clock was given, ours is taken to be the same.
    pub fn limits(&self, turn: Color) -> Limits {
        let remaining = self.remaining[turn as usize].or(self.remaining[!turn as usize]);
        let increment = self.increment[turn as usize];
        let moves_to_go = self.moves_to_go;
        let clock = remaining.map(|remaining| Clock {
            remaining,
            increment,
            moves_to_go,
        });
        Limits {
            clock: clock.filter(|_| !self.infinite),
            ..self.limits.clone()
        }
    }

    fn parse(text: &str) -> Go {
        let mut go = Go::default();
        let mut words = text.split_whitespace().peekable();
        while let Some(word) = words.next() {
            let mut value = || words.next_if(|next| !GO_WORDS.contains(next));
            match word {
                "infinite" => go.infinite = true,
                "ponder" => go.ponder = true,
                "searchmoves" => go
                    .limits
                    .searchmoves
                    .extend(std::iter::from_fn(value).map(str::to_owned)),
                _ if GO_WORDS.contains(&word) => {
                    // Whoever mistypes a limit still wants the search to end.
                    let number = value()
                        .and_then(|text| text.parse::<f64>().ok())
                        .filter(|n| !n.is_nan());
                    if number.is_none() {
                        go.complaints
                            .push(format!("go {word} needs a number; taking 0"));
                    }
                    go.set(word, number.unwrap_or(0.0));
                }
                _ => go
                    .complaints
                    .push(format!("go has no parameter {:?}", excerpt(word))),
            }
        }
        go.complaints.truncate(8);
        let unlimited = Limits {
            searchmoves: Vec::new(),
            ..go.limits(Color::White)
        } == Limits::default();
        go.infinite |= unlimited && !go.ponder;
        go
    }

    /// The casts saturate: a clock below zero, which GUIs do send, is an empty one.
    fn set(&mut self, word: &str, number: f64) {
        let time = Duration::from_millis(number as u64);
        match word {
            "wtime" => self.remaining[0] = Some(time),
            "btime" => self.remaining[1] = Some(time),
            "winc" => self.increment[0] = time,
            "binc" => self.increment[1] = time,
            "movestogo" => self.moves_to_go = Some(number as u32),
            "depth" => self.limits.depth = Some(number as u32),
            "nodes" => self.limits.nodes = Some(number as u64),
            "mate" => self.limits.mate = Some(number as u32),
            _ => self.limits.movetime = Some(time),
        }
    }
}

/// Reads what follows `position`. Also returns a warning, if there is one.
pub fn parse_position(
    text: &str,
    chess960: bool,
) -> Result<(Position, Option<&'static str>), String> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let (setup, moves) = words.split_at(
        words
            .iter()
            .position(|&word| word == "moves")
            .unwrap_or(words.len()),
    );
    let fen = match setup {
        ["startpos"] => START_FEN.to_owned(),
        ["fen", fields @ ..] => fields.join(" "),
        _ => {
            return Err(
                "write position startpos or position fen FEN, and then moves e2e4 ... if any"
                    .to_owned(),
            );
        }
    };
    let mut board = Board::from_fen(&fen).map_err(|error| error.to_string())?;
    // Rights that name a file can only mean Chess960; KQkq with the king or rook elsewhere may just be stale.
    let names_files = setup
        .get(3)
        .is_some_and(|rights| rights.contains(|c| !"KQkq-".contains(c)));
    let warning = (!chess960 && !names_files && board.drop_chess960_castling()).then_some(
        "dropped castling rights that standard chess cannot have; set UCI_Chess960 to keep them",
    );
    let mut position = Position::from_board(board);
    for mv in moves.iter().skip(1) {
        position.play(mv).map_err(|error| error.to_string())?;
    }
    Ok((position, warning))
}

fn parse_option(text: &str) -> Command {
    let ("name", mut rest) = split_word(text) else {
        return Command::Complain("write setoption name NAME value VALUE".to_owned());
    };
    let mut name = Vec::new();
    // The value is kept as typed, since a path may hold runs of spaces.
    while !rest.is_empty() {
        let word;
        (word, rest) = split_word(rest);
        if word == "value" {
            break;
        }
        name.push(word);
    }
    Command::SetOption {
        name: name.join(" "),
        value: rest.to_owned(),
    }
}

fn parse_perft(text: &str) -> Command {
    match text.parse() {
        Ok(depth @ ..=perft::MAX_DEPTH) => Command::Perft(depth),
        _ => Command::Complain(format!(
            "go perft needs a depth from 0 to {}",
            perft::MAX_DEPTH
        )),
    }
}

fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

fn excerpt(text: &str) -> String {
    text.chars().take(40).collect()
}
