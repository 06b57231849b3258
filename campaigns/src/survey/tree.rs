//! The lines that a player plays most, and those that score worst.

use std::{cmp::Reverse, ops::Range};

use evobook_game::{Move, Wdl, names, notation};
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Color, Position};

use super::OwnGame;

const MIN_GAMES: usize = 4;
/// A line is followed for as long as it has this share of its colour's games.
const USUAL_SHARE: f64 = 0.06;
const USUAL_LINES: usize = 6;
const WORST_LINES: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub color: String,
    /// The line's moves, in numbered SAN.
    pub moves: String,
    pub opening: Option<String>,
    pub games: u64,
    /// The line's share of the player's games with this colour.
    pub share: f64,
    /// The player's share of the points, its 95% interval, and their share in all games with this colour.
    pub score: f64,
    pub low: f64,
    pub high: f64,
    pub usual: f64,
    /// Whether it is too far below `usual` to be the unluckiest of so many lines.
    pub is_beyond_luck: bool,
}

/// The games that begin alike, as far as they do.
struct Branch {
    /// The range of the branch's games among the sorted games.
    games: Range<usize>,
    plies: usize,
    wdl: Wdl,
}

/// The most played lines, and the worst ones.
pub(super) fn lines(all: &[OwnGame]) -> (Vec<Line>, Vec<Line>) {
    let mut usual_lines = Vec::new();
    let mut worst_lines = Vec::new();
    for color in Color::ALL {
        let mut games = Vec::from_iter(all.iter().filter(|game| game.color == color));
        games.sort_by_key(|game| &game.moves);
        let Some(usual) = total(&games).score(color).map(|score| score.share) else {
            continue;
        };
        let mut branches = Vec::new();
        branch_out(&games, 0, 0, &mut branches);
        // A normal tail is below exp(-z²/2), so one player in twenty has any line beyond this by chance.
        let luck = (2.0 * libm::log(2.0 * branches.len() as f64 / 0.05)).sqrt();
        let line = |branch: &Branch| {
            let score = branch.wdl.score(color)?;
            let (moves, _) = Move::legal_line(
                &Chess::default(),
                &games[branch.games.start].moves[..branch.plies],
            );
            Some(Line {
                color: color.to_string(),
                moves: notation::line(&Chess::default(), &moves),
                opening: opening(&moves),
                games: branch.wdl.games(),
                share: branch.games.len() as f64 / games.len() as f64,
                score: score.share,
                low: (score.middle - 1.96 * score.error).max(0.0),
                high: (score.middle + 1.96 * score.error).min(1.0),
                usual,
                is_beyond_luck: score.middle + luck * score.error < usual,
            })
        };

        // A branch comes just before those within it.
        let often = Vec::from_iter(
            branches
                .iter()
                .filter(|branch| branch.games.len() as f64 >= USUAL_SHARE * games.len() as f64),
        );
        let is_end = |index: &usize| {
            often
                .get(index + 1)
                .is_none_or(|next| !often[*index].meets(next))
        };
        let mut ends = Vec::from_iter((0..often.len()).filter(is_end).map(|index| often[index]));
        ends.sort_by_key(|branch| Reverse(branch.games.len()));
        usual_lines.extend(ends.into_iter().take(USUAL_LINES).filter_map(line));

        let deficit = |branch: &Branch| {
            branch.wdl.score(color).map_or(0.0, |score| {
                (usual - score.share.max(score.middle)) / score.error
            })
        };
        branches.sort_by(|one, other| deficit(other).total_cmp(&deficit(one)));
        let mut worst: Vec<&Branch> = Vec::new();
        for branch in branches.iter().take_while(|branch| deficit(branch) > 0.0) {
            if worst.len() < WORST_LINES && !worst.iter().any(|taken| taken.meets(branch)) {
                worst.push(branch);
            }
        }
        worst_lines.extend(
            worst
                .into_iter()
                .filter_map(|branch| Some((deficit(branch), line(branch)?))),
        );
    }
    worst_lines.sort_by(|one, other| other.0.total_cmp(&one.0));
    (
        usual_lines,
        worst_lines
            .into_iter()
            .take(WORST_LINES)
            .map(|(_, line)| line)
            .collect(),
    )
}

/// `games` share their first `plies`, and begin at `first` among all.
fn branch_out(games: &[&OwnGame], mut first: usize, plies: usize, branches: &mut Vec<Branch>) {
    for same in games.chunk_by(|one, other| one.moves.get(plies) == other.moves.get(plies)) {
        let shared = same[0]
            .moves
            .iter()
            .zip(&same[same.len() - 1].moves)
            .take_while(|(one, other)| one == other)
            .count();
        if same.len() >= MIN_GAMES && shared > plies {
            branches.push(Branch {
                games: first..first + same.len(),
                plies: shared,
                wdl: total(same),
            });
            branch_out(same, first, shared, branches);
        }
        first += same.len();
    }
}

impl Branch {
    fn meets(&self, other: &Branch) -> bool {
        self.games.start < other.games.end && other.games.start < self.games.end
    }
}

fn total(games: &[&OwnGame]) -> Wdl {
    let mut wdl = Wdl::default();
    for game in games.iter() {
        wdl += game.outcome.into();
    }
    wdl
}

fn opening(moves: &[shakmaty::Move]) -> Option<String> {
    let mut position = Chess::default();
    let mut last = None;
    for &played in moves {
        position.play_unchecked(played);
        last = names::opening(&position).or(last);
    }
    last.map(|found| found.name.into())
}
