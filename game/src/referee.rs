use shakmaty::{Chess, Position, Role, attacks};

use crate::{
    Adjudication, Ending, GameRecord, Opening, Outcome, Ply, RuleError, Verdict,
    adjudication::ScoreStreaks,
};

/// Every game is drawn this many plies after its opening, which bounds the size of a report.
pub const MAX_PLIES: u32 = 2_000;

/// Follows one game and says when and how it ends. Draws need no claim.
#[derive(Clone, Debug)]
pub struct Referee {
    position: Chess,
    /// The earlier positions since the last capture or pawn move. To compare them costs less than to hash each one.
    repeatable: Vec<Chess>,
    adjudication: Adjudication,
    streaks: ScoreStreaks,
    plies: u32,
    verdict: Option<Verdict>,
}

impl Referee {
    pub fn new(opening: &Opening, adjudication: Adjudication) -> Result<Referee, RuleError> {
        let position = opening.root()?;
        let streaks = ScoreStreaks::default();
        let mut referee = Referee {
            position,
            repeatable: Vec::new(),
            adjudication,
            streaks,
            plies: 0,
            verdict: None,
        };
        for (ply, &played) in opening.moves.iter().enumerate() {
            referee.advance(
                played
                    .legal_in(&referee.position)
                    .ok_or(RuleError::Illegal { played, ply })?,
            );
        }
        referee.verdict = referee.for_lack_of_moves().or(referee.by_a_drawing_rule());
        Ok(referee)
    }

    /// Checks that `record` is a legal game from `opening` which ends as it says.
    pub fn replay(
        opening: &Opening,
        adjudication: Adjudication,
        record: &GameRecord,
    ) -> Result<(), RuleError> {
        let mut referee = Referee::new(opening, adjudication)?;
        for (index, ply) in record.plies.iter().enumerate() {
            referee.follow(ply, index + 1 < record.plies.len())?;
        }
        let Verdict { ending, .. } = record.verdict;
        let is_right = match referee.verdict {
            Some(verdict) => verdict == record.verdict,
            None if ending.is_fault() => referee.forfeit(ending) == record.verdict,
            None => ending == Ending::Tablebase && referee.is_in_tablebase(),
        };
        if is_right {
            Ok(())
        } else {
            Err(RuleError::WrongVerdict(record.verdict))
        }
    }

    pub fn position(&self) -> &Chess {
        &self.position
    }

    /// How the game ended, once it has.
    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict
    }

    pub fn play(&mut self, ply: &Ply) -> Result<shakmaty::Move, RuleError> {
        self.follow(ply, false)
    }

    /// A ply that `has_a_reply` needs no search for a legal move, since that reply will be checked.
    fn follow(&mut self, ply: &Ply, has_a_reply: bool) -> Result<shakmaty::Move, RuleError> {
        if let Some(verdict) = self.verdict {
            return Err(RuleError::PlayedOn(verdict));
        }
        let illegal = RuleError::Illegal {
            played: ply.played,
            ply: self.plies as usize,
        };
        let legal = ply.played.legal_in(&self.position).ok_or(illegal)?;
        let mover = self.position.turn();
        let move_number = self.position.fullmoves().get();
        self.advance(legal);
        self.plies += 1;
        let by_scores = self
            .streaks
            .observe(&self.adjudication, mover, move_number, ply.score);
        let cap = self
            .adjudication
            .max_plies
            .unwrap_or(MAX_PLIES)
            .min(MAX_PLIES);
        let is_long_enough = self.plies >= cap || self.streaks.is_long_enough(&self.adjudication);
        let by_length = is_long_enough.then_some(Verdict {
            outcome: Outcome::Draw,
            ending: Ending::MoveCap,
        });
        let stuck = if has_a_reply {
            None
        } else {
            self.for_lack_of_moves()
        };
        self.verdict = stuck
            .or(self.by_a_drawing_rule())
            .or(by_scores)
            .or(by_length);
        Ok(legal)
    }

    /// The verdict when the side to move fails by `fault`.
    pub fn forfeit(&self, fault: Ending) -> Verdict {
        let opponent = !self.position.turn();
        let cannot_win =
            fault == Ending::Timeout && self.position.has_insufficient_material(opponent);
        Verdict {
            outcome: if cannot_win {
                Outcome::Draw
            } else {
                Outcome::won_by(opponent)
            },
            ending: fault,
        }
    }

    /// Whether Syzygy tables are to decide the game now. They are asked only when the fifty-move
    /// count is zero, since that is what their win, draw or loss assumes.
    pub fn is_in_tablebase(&self) -> bool {
        self.position.board().occupied().count() <= self.adjudication.tablebase_men.into()
            && self.position.halfmoves() == 0
            && self.position.castles().is_empty()
    }

    /// Whether `candidate` returns to a position that this game has already seen.
    pub fn would_repeat(&self, candidate: shakmaty::Move) -> bool {
        let mut next = self.position.clone();
        next.play_unchecked(candidate);
        self.repeatable.contains(&next)
    }

    fn advance(&mut self, legal: shakmaty::Move) {
        if legal.is_zeroing() {
            self.repeatable.clear();
        } else {
            self.repeatable.push(self.position.clone());
        }
        self.position.play_unchecked(legal);
    }

    fn for_lack_of_moves(&self) -> Option<Verdict> {
        let position = &self.position;
        if has_free_pawn(position) || has_free_king(position) || !position.legal_moves().is_empty()
        {
            return None;
        }
        Some(if position.is_check() {
            Verdict {
                outcome: Outcome::won_by(!position.turn()),
                ending: Ending::Checkmate,
            }
        } else {
            Verdict {
                outcome: Outcome::Draw,
                ending: Ending::Stalemate,
            }
        })
    }

    fn by_a_drawing_rule(&self) -> Option<Verdict> {
        let position = &self.position;
        let same_side = self.repeatable.iter().rev().skip(1).step_by(2);
        let ending = if position.board().pawns().is_empty() && position.is_insufficient_material() {
            Ending::InsufficientMaterial
        } else if position.halfmoves() >= 100 {
            Ending::FiftyMoves
        } else if same_side.filter(|&earlier| earlier == position).count() >= 2 {
            Ending::Repetition
        } else {
            return None;
        };
        Some(Verdict {
            outcome: Outcome::Draw,
            ending,
        })
    }
}

/// Whether a pawn can certainly advance. That settles most positions without generating their
/// moves, which is otherwise the larger part of a replay.
fn has_free_pawn(position: &Chess) -> bool {
    let board = position.board();
    let mover = position.turn();
    let Some(king) = board.king_of(mover) else {
        return false;
    };
    let unpinned = position.our(Role::Pawn) & !attacks::queen_attacks(king, board.occupied());
    (unpinned.shift(mover.fold_wb(8, -8)) & !board.occupied()).any() && !position.is_check()
}

/// Whether the king can certainly make a step. That settles most checks and endings without generating their moves.
fn has_free_king(position: &Chess) -> bool {
    let board = position.board();
    let mover = position.turn();
    let Some(king) = board.king_of(mover) else {
        return false;
    };
    let others = board.occupied().without(king);
    let mut steps = (attacks::king_attacks(king) & !position.us()).into_iter();
    steps.any(|square| board.attacks_to(square, !mover, others).is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{PositionKey, Rng};

    #[test]
    fn its_shortcuts_agree_with_shakmaty_in_random_games() {
        let mut rng = Rng::new(1);
        let mut without_moves = 0;
        let mut repetitions = 0;
        for _ in 0..300 {
            let mut referee = Referee::new(&Opening::default(), Adjudication::default()).unwrap();
            let mut keys = vec![PositionKey::of(referee.position())];
            while referee.verdict().is_none() {
                let moves = referee.position().legal_moves();
                let legal = moves[rng.below(moves.len() as u64) as usize];
                let updated = keys[keys.len() - 1].after(referee.position(), legal);
                referee.play(&Ply::from_book(legal.into())).unwrap();
                let key = PositionKey::of(referee.position());
                assert!(updated.is_none_or(|updated| updated == key));
                keys.push(key);
                let times = keys.iter().filter(|&key| Some(key) == keys.last()).count();
                let ending = referee.verdict().map(|verdict| verdict.ending);
                assert_eq!(ending == Some(Ending::Repetition), times == 3);
                repetitions += u32::from(times == 3);
                let is_stuck = referee.position().legal_moves().is_empty();
                assert!(!(is_stuck && has_free_pawn(referee.position())));
                assert!(!(is_stuck && has_free_king(referee.position())));
                without_moves += u32::from(is_stuck);
            }
        }
        assert!(without_moves > 30 && repetitions > 0);
    }
}
