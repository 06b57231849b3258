//! The conversation with the GUI. Every line goes to the engine, but for a `go` that the book answers.

use std::time::Duration;

use anyhow::{Result, bail};
use evobook_api::request;
use evobook_game::Rng;
use shakmaty::{CastlingMode, Chess, Position};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    sync::mpsc,
    time::timeout,
};

use super::{Coordinator, Settings, Shared, engine::Engine, game::Game};
use crate::output;

/// The book gets this part of the time on the clock, or of a move's time.
const CLOCK_PARTS: u64 = 100;
const MOVETIME_PARTS: u64 = 5;
const MAX_WAIT: Duration = Duration::from_millis(500);
/// After this many positions without a move, a game will not transpose back.
const MAX_MISSES: u32 = 3;
/// Later positions are not worth a place in the book.
const MAX_LEARNED_MOVES: u32 = 20;
/// A new game waits so long for the lessons of the last. python-chess gives an engine ten seconds to be ready.
const LESSONS_PATIENCE: Duration = Duration::from_secs(8);
/// The values of `UCI_Variant` under which the book's moves make sense.
const USUAL_RULES: [&str; 5] = ["chess", "standard", "normal", "chess960", "fischerandom"];
const QUIT_PATIENCE: Duration = Duration::from_secs(2);

pub struct Relay<'a> {
    engine: Engine,
    settings: &'a Settings,
    shared: &'a Shared,
    to_search: mpsc::Sender<Chess>,
    /// The game so far. It is `None` after a position that only the engine may understand.
    game: Option<Game>,
    is_chess960: bool,
    is_variant: bool,
    /// Whether this game has yet to wait for the lessons of the last.
    is_new_game: bool,
    misses: u32,
    /// A book that learns from a bot is asked at every move, since a game can go wrong at any move.
    book_has_bot: bool,
    /// The answers that the engine still owes, which a book move must not overtake.
    owed: usize,
    book_move: Option<String>,
    is_pondering: bool,
    rng: Rng,
}

impl<'a> Relay<'a> {
    pub fn new(
        engine: Engine,
        settings: &'a Settings,
        shared: &'a Shared,
        to_search: mpsc::Sender<Chess>,
    ) -> Relay<'a> {
        Relay {
            engine,
            settings,
            shared,
            to_search,
            game: Some(Game::default()),
            is_chess960: false,
            is_variant: false,
            is_new_game: true,
            misses: 0,
            book_has_bot: false,
            owed: 0,
            book_move: None,
            is_pondering: false,
            rng: Rng::new(uuid::Uuid::new_v4().as_u64_pair().0),
        }
    }

    pub async fn run(mut self) -> Result<()> {
        let mut input = BufReader::new(tokio::io::stdin()).split(b'\n');
        loop {
            tokio::select! {
                line = input.next_segment(), if self.book_move.is_none() || self.is_pondering => match line? {
                    Some(line) if line.trim_ascii() == b"quit" => {
                        self.engine.send("quit").await;
                        return timeout(QUIT_PATIENCE, self.drain()).await.unwrap_or(Ok(()));
                    }
                    Some(line) => self.hear(String::from_utf8_lossy(&line).trim()).await,
                    None => return self.drain().await,
                },
                line = self.engine.next_line() => match line {
                    Some(line) => self.pass_on(&line)?,
                    None => bail!("the engine has ended: {}", self.engine.how_it_ended().await),
                },
            }
            if let Some(played) = self
                .book_move
                .take_if(|_| self.owed == 0 && !self.is_pondering)
            {
                output::print(&format!("info string book move\nbestmove {played}"))?;
            }
        }
    }

    async fn drain(&mut self) -> Result<()> {
        self.engine.end_input();
        while let Some(line) = self.engine.next_line().await {
            self.pass_on(&line)?;
        }
        Ok(())
    }

    fn pass_on(&mut self, line: &str) -> Result<()> {
        if matches!(line.split_whitespace().next(), Some("uciok" | "readyok")) {
            self.owed = self.owed.saturating_sub(1);
        }
        output::print(line)
    }

    async fn hear(&mut self, line: &str) {
        let words = Vec::from_iter(line.split_whitespace());
        match words[..] {
            ["uci"] => self.owed += 1,
            ["isready"] => {
                self.owed += 1;
                self.await_lessons(LESSONS_PATIENCE).await;
            }
            ["ucinewgame"] => self.begin_game(),
            ["setoption", "name", ref rest @ ..] => {
                if let Some(at) = rest.iter().position(|&word| word == "value") {
                    self.note_option(&rest[..at].join(" "), &rest[at + 1..].join(" "));
                }
            }
            ["position", ref rest @ ..] => self.follow(Game::read(rest)),
            ["stop" | "ponderhit"] if self.is_pondering => return self.is_pondering = false,
            ["go", ref limits @ ..] => {
                self.book_move = self.look_up(limits).await;
                self.is_new_game = false;
                self.is_pondering = self.book_move.is_some() && limits.contains(&"ponder");
                if self.book_move.is_none() {
                    let limit = if limits.contains(&"infinite") {
                        ""
                    } else {
                        &self.engine.limit
                    };
                    self.engine.send(&format!("{line}{limit}")).await;
                }
                return;
            }
            _ => {}
        }
        self.engine.send(line).await;
        if line == "uci" {
            for (name, value) in self.engine.options.clone() {
                self.note_option(&name, &value);
                self.engine.set(&name, &value).await;
            }
        }
    }

    fn note_option(&mut self, name: &str, value: &str) {
        if name.eq_ignore_ascii_case("UCI_Chess960") {
            self.is_chess960 = value.eq_ignore_ascii_case("true");
        }
        if name.eq_ignore_ascii_case("UCI_Variant") {
            self.is_variant = !USUAL_RULES.contains(&&*value.to_lowercase());
        }
        self.shared.setup.send_modify(|setup| {
            let options = &mut setup.options;
            options.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
            options.push((name.to_owned(), value.to_owned()));
        });
    }

    fn follow(&mut self, game: Option<Game>) {
        let number = |game: &Option<Game>| game.as_ref().map(|it| it.position.fullmoves());
        // Not every GUI announces a new game.
        match number(&self.game).zip(number(&game)) {
            Some((before, now)) if now > before => {}
            Some((before, now)) if now < before && now.get() == 1 => {
                self.begin_game();
            }
            _ => self.misses = 0,
        }
        self.game = game;
    }

    fn begin_game(&mut self) {
        self.misses = 0;
        self.is_new_game = true;
        self.game = Some(Game::default());
        self.shared.games_begun.send_modify(|games| *games += 1);
    }

    /// An opponent may replay the game that it has just won, so that game is learned first. A game waits only once.
    async fn await_lessons(&mut self, patience: Duration) {
        self.shared
            .setup
            .send_modify(|setup| setup.is_complete = true);
        if !std::mem::take(&mut self.is_new_game) || self.settings.games.is_none() {
            return;
        }
        let game = *self.shared.games_begun.borrow();
        let mut prepared = self.shared.games_prepared.subscribe();
        let _ = timeout(patience, prepared.wait_for(|&prepared| prepared >= game)).await;
    }

    async fn look_up(&mut self, limits: &[&str]) -> Option<String> {
        let is_analysis = limits
            .iter()
            .any(|word| ["infinite", "searchmoves", "mate", "perft"].contains(word));
        if is_analysis || self.is_variant || self.misses >= MAX_MISSES && !self.book_has_bot {
            return None;
        }
        if let Some(nodes) = number_after(limits, "nodes") {
            self.shared.setup.send_modify(|it| it.nodes = Some(nodes));
        }
        let position = self.game.as_ref()?.position.clone();
        let allowed = share_of_the_clock(limits, &position);
        self.await_lessons(allowed.map_or(LESSONS_PATIENCE, |allowed| allowed / 2))
            .await;
        let Coordinator::At(caller) = self.shared.coordinator.borrow().clone() else {
            return None;
        };
        let asked = caller.call(request::BotMoves(self.settings.query(&position)));
        let Ok(Ok(choices)) = timeout(allowed.unwrap_or(MAX_WAIT), asked).await else {
            // No more time is spent on it until the link has had an answer.
            self.shared.coordinator.send_replace(Coordinator::Away);
            return None;
        };
        self.book_has_bot = choices.has_bot;
        if choices.moves.is_empty() {
            self.note_miss(position);
            return None;
        }
        let game = self.game.as_ref()?;
        let mut moves = Vec::new();
        for (played, weight) in choices.moves {
            if let Some(legal) = played.legal_in(&position)
                && !game.is_repeated_by(legal)
            {
                moves.push((legal, weight));
            }
        }
        let drawn = self
            .rng
            .by_shares(moves.iter().map(|(_, weight)| *weight))?;
        let mode = if self.is_chess960 {
            CastlingMode::Chess960
        } else {
            position.castles().mode()
        };
        Some(moves[drawn].0.to_uci(mode).to_string())
    }

    fn note_miss(&mut self, position: Chess) {
        let is_early = position.fullmoves().get() <= MAX_LEARNED_MOVES;
        if self.settings.learn && self.misses == 0 && is_early {
            let _ = self.to_search.try_send(position);
        }
        self.misses += 1;
    }
}

fn number_after(limits: &[&str], name: &str) -> Option<u64> {
    let pair = limits.windows(2).find(|pair| pair[0] == name)?;
    Some(pair[1].parse().unwrap_or(0))
}

/// The time that the book may take, if a clock runs.
fn share_of_the_clock(limits: &[&str], position: &Chess) -> Option<Duration> {
    let clock = number_after(limits, position.turn().fold_wb("wtime", "btime"));
    let of_the_clock = clock.map(|millis| millis / CLOCK_PARTS);
    let of_the_move = number_after(limits, "movetime").map(|millis| millis / MOVETIME_PARTS);
    let millis = of_the_clock.into_iter().chain(of_the_move).min()?;
    Some(Duration::from_millis(millis).min(MAX_WAIT))
}
