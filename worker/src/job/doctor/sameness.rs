//! Whether two searches are the same: of one engine twice, or of two that should not differ.

use evobook_game::{Limit, Opening, job::Engine};
use shakmaty::Position;

use super::{Check, Finding, Health, MIDDLEGAME, Patient, from_fen};
use crate::{
    job::Standalone,
    player::{Answer, Go},
};

const STARTS: [&str; 6] = [
    MIDDLEGAME,
    "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
    "2r2rk1/pp1qbpp1/2n1pn1p/3p4/3P1B2/2PB1N1P/PP2QPP1/R3R1K1 b - - 5 16",
    "r3k2r/pp1n1ppp/2p1pn2/q2p2B1/1bPP4/2N1P3/PPQN1PPP/R3KB1R w KQkq - 3 9",
    "8/1p3pk1/p1r3p1/3R3p/1P5P/P4PP1/5K2/8 w - - 0 38",
    "8/2p2k2/1p1p2p1/pP1P1p1p/P1P2P1P/4KNP1/1b6/8 b - - 4 45",
];

/// The position and the answer of each search in a game.
type Searches = Vec<(String, Answer)>;

impl Standalone {
    /// Checks a claim of "no functional change", in games that last until they differ.
    pub fn compare(&mut self, engines: [(&str, &Engine); 2], limit: Limit) -> Check {
        const PLIES: usize = 80;
        let mut compare = || {
            let mut searches = 0;
            for start in STARTS {
                let [one, other] = engines.map(|(_, engine)| {
                    Patient {
                        pool: &mut self.0.pool,
                        engine,
                    }
                    .game(&from_fen(start), limit, PLIES)
                });
                searches += same(engines.map(|(name, _)| name), [one?, other?], start, limit)?;
            }
            Ok(format!(
                "{searches} searches at {limit} gave the same moves, scores, lines and nodes"
            ))
        };
        let fix = "The change is functional, unless `evobook doctor` finds that either engine does not repeat itself.";
        Check::of("same", compare(), Health::Problem, fix)
    }
}

impl Patient<'_> {
    pub(super) fn repeats_itself(&mut self, limit: Limit) -> Finding {
        const PLIES: usize = 12;
        let mut searches = 0;
        for (start, between) in STARTS.into_iter().zip(STARTS.into_iter().skip(1)).take(3) {
            self.pool.clear();
            let [first, _, again] =
                [start, between, start].map(|fen| self.game(&from_fen(fen), limit, PLIES));
            searches += same(
                ["a new process", "after `ucinewgame`"],
                [first?, again?],
                start,
                limit,
            )?;
            let [one, other] = [(); 2].map(|()| {
                self.pool.clear();
                self.game(&from_fen(start), limit, PLIES / 4)
            });
            searches += same(["one new process", "another"], [one?, other?], start, limit)?;
        }
        Ok(format!(
            "{searches} searches at {limit} came out the same twice"
        ))
    }

    fn game(&mut self, opening: &Opening, limit: Limit, plies: usize) -> Result<Searches, String> {
        let mut table = self.sit(opening, limit)?;
        let mut searches = Searches::new();
        while searches.len() < plies
            && !table.position.is_game_over()
            && table.position.halfmoves() < 100
        {
            let answer = table.think(Go::once(limit))?;
            searches.push((table.fen(), answer.clone()));
            table.play(answer.lines[0].moves[0]);
        }
        self.pool.give_back(table.seat);
        Ok(searches)
    }
}

/// The number of searches if both runs made them alike, or else a message about the first two that differ.
fn same(
    names: [&str; 2],
    [one, other]: [Searches; 2],
    start: &str,
    limit: Limit,
) -> Result<usize, String> {
    let differs = |(one, other): (&(_, Answer), &(_, Answer))| {
        (&one.1.lines, one.1.nodes) != (&other.1.lines, other.1.nodes)
    };
    let Some(ply) = one.iter().zip(&other).position(differs) else {
        return Ok(one.len());
    };
    let shown = |name: &str, Answer { lines, nodes, .. }: &Answer| {
        let score = lines[0].score.map(|score| score.to_string());
        let nodes = nodes.map(|nodes| nodes.to_string());
        let [score, nodes] = [score, nodes].map(|told| told.unwrap_or("?".into()));
        let line =
            Vec::from_iter(lines[0].moves.iter().take(10).map(ToString::to_string)).join(" ");
        format!(
            "{name}: score {score}, depth {}, {nodes} nodes, {line}",
            lines[0].depth
        )
    };
    let place = if ply == 0 {
        format!("in {start}")
    } else {
        format!("in {}, after {ply} equal ones from {start}", one[ply].0)
    };
    Err(format!(
        "searches at {limit} differ {place}\n{}\n{}",
        shown(names[0], &one[ply].1),
        shown(names[1], &other[ply].1)
    ))
}
