//! The terms that need attack sets: mobility, placement, threats, king safety and the passed pawns' path.

use super::findings::{Attacks, Reach};
use super::pawns::fill_forward;
use super::{TermSink, endgame};
use crate::board::geometry::{king_attacks, knight_attacks};
use crate::board::{
    Bitboard, Board, Color, LIGHT_SQUARES, RANK_1, RANK_8, Role, Squares, count, several,
};
use crate::cpu::Cpu;
use crate::weights::*;

const CENTRE: Bitboard = 0x0000_0018_1800_0000;
const RANKS_4_TO_6: Bitboard = 0x0000_ffff_ff00_0000;

#[inline(always)]
pub(super) fn add_terms(
    cpu: impl Cpu,
    board: &Board,
    passed: Bitboard,
    sink: &mut impl TermSink,
) -> [Attacks; 2] {
    sink.add(board.turn, TEMPO, 1);
    let white = activity(cpu, board, Color::White, sink);
    let black = activity(cpu, board, Color::Black, sink);
    side(cpu, board, Color::White, (&white, &black), passed, sink);
    side(cpu, board, Color::Black, (&black, &white), passed, sink);
    [white, black]
}

/// White's and Black's attacks, without any term.
#[inline(always)]
pub(super) fn attacks(cpu: impl Cpu, board: &Board, reach: &mut Reach) -> [Attacks; 2] {
    [
        activity(cpu, board, Color::White, reach),
        activity(cpu, board, Color::Black, reach),
    ]
}

#[inline(always)]
fn side(
    cpu: impl Cpu,
    board: &Board,
    us: Color,
    (ours, theirs): (&Attacks, &Attacks),
    passed: Bitboard,
    sink: &mut impl TermSink,
) {
    posts(board, us, ours, theirs, sink);
    threats(board, us, ours, theirs, sink);
    king_attack(cpu, board, us, ours, theirs, sink);
    passers(board, us, passed & board.side(us), ours, theirs, sink);
    endgame::add_terms(board, us, passed, sink);
}

#[inline(always)]
fn activity(cpu: impl Cpu, board: &Board, us: Color, sink: &mut impl TermSink) -> Attacks {
    let pawns = board.pieces(us, Role::Pawn);
    let king = board.king(us);
    let open = !(pawns | king.bit() | (!us).pawn_attacks(board.pieces(!us, Role::Pawn)));
    let ring = king_attacks(board.king(!us));
    let zone = ring
        | if us == Color::White {
            ring >> 8
        } else {
            ring << 8
        };
    let mut by_role = [us.pawn_attacks(pawns), 0, 0, 0, 0];
    let mut king_attackers = 0;

    // A macro, so that each role gets a loop of its own with constant indexes.
    macro_rules! each {
        ($role:expr, $mobility:expr, |$from:ident| $attacks:expr) => {
            for $from in Squares(board.pieces(us, $role)) {
                let attacks = $attacks;
                sink.note_reach($from, attacks);
                by_role[$role as usize] |= attacks;
                king_attackers += usize::from(attacks & zone != 0);
                sink.add(us, $mobility + count(attacks & open) as usize, 1);
                sink.add(
                    us,
                    KING_ZONE_ATTACK + $role as usize - 1,
                    count(attacks & zone),
                );
            }
        };
    }
    // Bishops and rooks see through their own queen, and rooks through each other.
    let occupied = board.occupied();
    let without_queens = occupied ^ board.pieces(us, Role::Queen);
    let without_majors = without_queens ^ board.pieces(us, Role::Rook);
    each!(Role::Knight, KNIGHT_MOBILITY, |from| knight_attacks(from));
    each!(Role::Bishop, BISHOP_MOBILITY, |from| {
        let shade = if from.bit() & LIGHT_SQUARES != 0 {
            LIGHT_SQUARES
        } else {
            !LIGHT_SQUARES
        };
        let long_view = several(cpu.bishop_attacks(from, board.role(Role::Pawn)) & CENTRE);
        sink.add(us, BISHOP_PAWNS, count(pawns & shade));
        sink.add(us, BISHOP_OPEN_DIAGONAL, long_view.into());
        cpu.bishop_attacks(from, without_queens)
    });
    each!(Role::Rook, ROOK_MOBILITY, |from| cpu
        .rook_attacks(from, without_majors));
    each!(Role::Queen, QUEEN_MOBILITY, |from| cpu
        .bishop_attacks(from, occupied)
        | cpu.rook_attacks(from, occupied));

    let without_king = by_role[0] | by_role[1] | by_role[2] | by_role[3] | by_role[4];
    Attacks {
        by_role,
        without_king,
        all: without_king | king_attacks(king),
        king_attackers,
    }
}

#[inline(always)]
fn posts(board: &Board, us: Color, ours: &Attacks, theirs: &Attacks, sink: &mut impl TermSink) {
    let knights = board.pieces(us, Role::Knight);
    let bishops = board.pieces(us, Role::Bishop);
    let outposts = us.view(RANKS_4_TO_6) & ours.by_role[0] & !fill_forward(!us, theirs.by_role[0]);
    sink.add(us, OUTPOST, count(knights & outposts));
    sink.add(us, OUTPOST + 1, count(bishops & outposts));
    sink.add(us, BISHOP_PAIR, several(bishops).into());

    let unblocked_rooks =
        board.pieces(us, Role::Rook) & !fill_forward(!us, board.pieces(us, Role::Pawn));
    let facing_pawns = fill_forward(!us, board.pieces(!us, Role::Pawn));
    sink.add(us, ROOK_OPEN_FILE, count(unblocked_rooks & !facing_pawns));
    sink.add(
        us,
        ROOK_HALF_OPEN_FILE,
        count(unblocked_rooks & facing_pawns),
    );

    let undeveloped = count((knights | bishops) & us.view(RANK_1));
    let queen_out = board.pieces(us, Role::Queen) & !us.view(RANK_1) != 0;
    sink.add(us, UNDEVELOPED_MINOR, undeveloped);
    sink.add(us, EARLY_QUEEN, undeveloped * i32::from(queen_out));
}

#[inline(always)]
fn threats(board: &Board, us: Color, ours: &Attacks, theirs: &Attacks, sink: &mut impl TermSink) {
    let [by_pawn, by_knight, by_bishop, by_rook, _] = ours.by_role;
    let queens = board.pieces(!us, Role::Queen);
    sink.add(us, PAWN_THREAT, count(by_pawn & board.officers(!us)));
    sink.add(
        us,
        MINOR_THREAT,
        count((by_knight | by_bishop) & (queens | board.pieces(!us, Role::Rook))),
    );
    sink.add(us, ROOK_THREAT, count(by_rook & queens));
    sink.add(
        us,
        HANGING,
        count(board.side(!us) & !board.role(Role::King) & ours.all & !theirs.all),
    );
    let knights = board.pieces(!us, Role::Knight);
    let bishops = board.pieces(!us, Role::Bishop);
    sink.add(
        us,
        MINOR_EXCHANGE,
        count(by_knight & bishops | by_bishop & knights),
    );
    let uncovered = !theirs.by_role[0];
    let weak_pawns = board.pieces(!us, Role::Pawn) & uncovered;
    sink.add(
        us,
        WEAK_PAWN_THREAT,
        count(weak_pawns & (by_knight | by_bishop | by_rook)),
    );
    let safe = !board.occupied() & uncovered & (ours.all | !theirs.all) & !us.view(RANK_8);
    let steps = us.advance(board.pieces(us, Role::Pawn)) & safe;
    sink.add(
        us,
        PAWN_STEP_THREAT,
        count(us.pawn_attacks(steps) & board.officers(!us)),
    );
    sink.add(us, CONTESTED, count(ours.all & theirs.all & uncovered));
}

#[inline(always)]
fn king_attack(
    cpu: impl Cpu,
    board: &Board,
    us: Color,
    ours: &Attacks,
    theirs: &Attacks,
    sink: &mut impl TermSink,
) {
    let king = board.king(!us);
    let has_queen = board.pieces(us, Role::Queen) != 0;
    sink.add(
        us,
        KING_ATTACKERS + ours.king_attackers.min(5),
        has_queen.into(),
    );
    sink.add(
        us,
        KING_WEAK_SQUARE,
        count(king_attacks(king) & ours.all & !theirs.without_king),
    );

    let safe = !(theirs.all | board.side(us));
    let diagonal = cpu.bishop_attacks(king, board.occupied());
    let straight = cpu.rook_attacks(king, board.occupied());
    let exposure = count((diagonal | straight) & !board.side(!us)) as usize / 2;
    sink.add(us, KING_EXPOSURE + exposure.min(7), has_queen.into());
    sink.add(
        us,
        KING_RING_ATTACKED + (count(king_attacks(king) & ours.all) as usize).min(5),
        has_queen.into(),
    );
    let diagonal = diagonal & safe;
    let straight = straight & safe;
    sink.add(
        us,
        SAFE_CHECK,
        (ours.by_role[1] & knight_attacks(king) & safe != 0).into(),
    );
    sink.add(us, SAFE_CHECK + 1, (ours.by_role[2] & diagonal != 0).into());
    sink.add(us, SAFE_CHECK + 2, (ours.by_role[3] & straight != 0).into());
    sink.add(
        us,
        SAFE_CHECK + 3,
        (ours.by_role[4] & (diagonal | straight) != 0).into(),
    );
}

#[inline(always)]
fn passers(
    board: &Board,
    us: Color,
    passed: Bitboard,
    ours: &Attacks,
    theirs: &Attacks,
    sink: &mut impl TermSink,
) {
    for pawn in Squares(passed) {
        let rank = pawn.relative(us).rank();
        let ahead = us.advance(pawn.bit());
        sink.add(
            us,
            PASSER_BLOCKED + usize::from(rank),
            (ahead & board.occupied() != 0).into(),
        );
        sink.add(
            us,
            PASSER_FREE + usize::from(rank),
            (ahead & (board.occupied() | theirs.all) == 0).into(),
        );
        let path = fill_forward(us, ahead);
        sink.add(
            us,
            PASSER_CLEAR_PATH + usize::from(rank),
            (path & (board.side(!us) | theirs.all) == 0).into(),
        );
        sink.add(
            us,
            PASSER_ESCORTED + usize::from(rank),
            (ahead & ours.all != 0).into(),
        );
    }
}
