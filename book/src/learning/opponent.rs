//! The model of the opponent: how often each reply is played, never how well it scores.

use evobook_game::Move;

use super::{
    Node, Practice,
    fitted::{
        FORESEEN_BY_THE_BEST, FORESEEN_BY_THE_LIST, HALF_SAY_GAMES, REPLY_CENTIPAWNS,
        SAY_OF_AMATEURS, SAY_OF_IMPORTS, SAY_OF_MASTERS, SAY_OF_NAMED_OPPONENTS, SAY_OF_THE_ENGINE,
        SAY_OF_USUAL_OPPONENTS,
    },
    practice::{self, add},
};
use crate::Summary;

pub(super) struct Replies {
    /// The chance of each reply. Their sum falls short of 1 by the share that nothing foresees.
    pub chances: Vec<(Move, f64)>,
    /// How much of that the engine would foresee, if it were asked for its best replies.
    pub foreseeable: f64,
}

impl Replies {
    pub fn of(book: &Summary, node: &Node, practice: &Practice) -> Replies {
        let mut met = Vec::new();
        for (played, evidence) in node.games.evidence(book.era) {
            if evidence.met > 0 {
                met.push((played, f64::from(evidence.met)));
            }
        }
        let opponents = if book.has_named_opponents() {
            SAY_OF_NAMED_OPPONENTS
        } else {
            SAY_OF_USUAL_OPPONENTS
        };
        let sources: [(f64, &[(Move, f64)]); 4] = [
            (opponents, &met),
            (SAY_OF_IMPORTS, &practice.games_of_imports()),
            (SAY_OF_MASTERS, practice.games_of_masters()),
            (SAY_OF_AMATEURS, &practice.games_of_amateurs()),
        ];
        let mut chances = Vec::new();
        let mut total = SAY_OF_THE_ENGINE;
        for (say, moves) in sources {
            let games = practice::total(moves);
            for &(played, own) in moves {
                add(&mut chances, played, say * own / (games + HALF_SAY_GAMES));
            }
            total += say * games / (games + HALF_SAY_GAMES);
        }
        // A book that has never trained is for meeting people, whatever has been searched in it.
        let mut foreseen = 0.0;
        if book.training.is_some() {
            foreseen = add_the_engines(&mut chances, node);
        }
        for (_, chance) in &mut chances {
            *chance /= total;
        }
        Replies {
            chances,
            foreseeable: SAY_OF_THE_ENGINE * (FORESEEN_BY_THE_LIST - foreseen) / total,
        }
    }
}

/// The opponent's replies with their chances, the likeliest first.
pub(crate) fn likeliest_replies(
    book: &Summary,
    node: &Node,
    practice: &Practice,
) -> Vec<(Move, f64)> {
    let mut chances = Replies::of(book, node, practice).chances;
    chances.sort_by(|one, other| other.1.total_cmp(&one.1));
    chances
}

/// Gives the share of an opponent's moves that these foresee.
fn add_the_engines(chances: &mut Vec<(Move, f64)>, node: &Node) -> f64 {
    let analysis = &node.analysis;
    let Some((_, best)) = analysis.best().filter(|_| analysis.is_complete()) else {
        return 0.0;
    };
    let foreseen = if analysis.width > 1 {
        FORESEEN_BY_THE_LIST
    } else {
        FORESEEN_BY_THE_BEST
    };
    let mut odds = Vec::new();
    for (played, finding) in analysis.findings() {
        let loss = f64::from(best.score.centipawns() - finding.score.centipawns());
        odds.push((played, libm::exp(-loss / REPLY_CENTIPAWNS)));
    }
    let total: f64 = odds.iter().map(|(_, odds)| odds).sum();
    for (played, odds) in odds {
        add(chances, played, SAY_OF_THE_ENGINE * foreseen * odds / total);
    }
    foreseen
}
