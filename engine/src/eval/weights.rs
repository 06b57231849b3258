//! Every weight of the evaluation, in one table of (middlegame, endgame) centipawns.
//!
//! Before tapering and scaling, a position's value is the sum of each weight times a count, White's less
//! Black's. Each name below is the index of its first weight. Ranks count from the owner's side.

use super::Pair;

macro_rules! weights {
    ($($(#[$doc:meta])* $name:ident = [$(($middlegame:expr, $endgame:expr)),+ $(,)?];)+) => {
        pub const COUNT: usize = [$($($middlegame),+),+].len();
        pub static WEIGHTS: [Pair; COUNT] = [$($(Pair::new($middlegame, $endgame)),+),+];
        weights!(@indexes 0; $($(#[$doc])* $name [$($middlegame),+])+);
    };
    (@indexes $at:expr; $(#[$doc:meta])* $name:ident [$($value:expr),+] $($rest:tt)*) => {
        $(#[$doc])*
        pub const $name: usize = $at;
        weights!(@indexes $name + [$($value),+].len(); $($rest)*);
    };
    (@indexes $at:expr;) => {};
}

weights! {
    /// The worth of a man, by role.
    MATERIAL = [(71, 108), (312, 352), (329, 368), (430, 619), (971, 1115), (0, 0)];
    /// The worth of a man's square, by role, then rank, then file from the nearer edge. Each line has two ranks.
    PIECE_SQUARE = [
        // Pawn
        (0, 0), (0, 0), (0, 0), (0, 0), (-9, 2), (4, 1), (-2, 6), (-13, 3),
        (-11, -2), (-4, -4), (-7, -3), (-7, 0), (-12, 1), (-12, 3), (2, 0), (10, -1),
        (-1, 9), (2, 9), (5, 4), (16, -1), (16, 21), (16, 21), (17, 23), (20, 23),
        (30, 31), (23, 56), (28, 51), (29, 48), (0, 0), (0, 0), (0, 0), (0, 0),
        // Knight
        (-36, -29), (-17, -24), (-9, -16), (-7, -13), (-23, -27), (-28, -7), (-6, -12), (0, 1),
        (-19, -7), (8, -2), (8, 3), (9, 14), (-6, 2), (13, 6), (20, 7), (18, 22),
        (10, 5), (11, 8), (23, 16), (32, 26), (-1, -18), (-5, -10), (25, 0), (20, 17),
        (-48, -22), (-15, 5), (-12, 2), (12, 4), (-87, -47), (-46, -31), (-38, -21), (-34, -15),
        // Bishop
        (9, -15), (0, -9), (-10, -5), (-5, -6), (14, -24), (16, -15), (18, -18), (5, -6),
        (5, 2), (16, -4), (6, 0), (9, 10), (0, -10), (-2, 13), (10, 11), (13, 10),
        (0, 4), (16, 6), (5, 16), (11, 13), (7, -8), (5, 1), (-4, 3), (-2, 7),
        (-40, -13), (-25, -3), (-17, 7), (-23, 10), (-31, -14), (-26, 12), (-27, 0), (-24, 0),
        // Rook
        (-9, -13), (-9, -6), (-5, -7), (-1, -10), (-21, -7), (-12, -4), (-24, -6), (1, -10),
        (-32, 6), (-8, 2), (-20, 5), (5, -3), (-17, 4), (-7, 9), (-3, 7), (1, 8),
        (-17, 7), (8, 7), (14, 3), (9, 4), (-4, 7), (9, 1), (13, 4), (18, 1),
        (-6, 13), (2, 13), (10, 6), (32, 4), (18, 3), (4, 12), (8, 15), (12, 14),
        // Queen
        (-2, -27), (-15, -32), (-15, -33), (-10, -40), (-3, -28), (8, -19), (3, -31), (-3, -15),
        (0, -12), (1, -2), (-4, 5), (-1, -6), (-7, -16), (-4, 21), (-3, 17), (-5, 33),
        (4, 4), (8, 15), (4, 18), (-4, 34), (0, -8), (11, 16), (6, 22), (7, 32),
        (-13, 1), (-29, 14), (1, 23), (0, 36), (10, -5), (2, -3), (-6, 7), (3, 20),
        // King
        (18, -56), (30, -39), (1, -27), (1, -31), (9, -33), (19, -18), (-5, -5), (-27, -3),
        (-24, -18), (8, -7), (-26, 4), (-30, 7), (-36, -13), (-24, 4), (-33, 15), (-46, 13),
        (-43, 1), (-23, 19), (-57, 22), (-71, 26), (-45, 9), (-33, 42), (-54, 45), (-80, 43),
        (-51, -21), (-41, 26), (-60, 31), (-79, 37), (-57, -49), (-40, -2), (-66, 6), (-87, -18),
    ];
    /// The bonus for the side to move.
    TEMPO = [(17, 9)];

    /// Mobility is indexed by the number of squares reached that hold no own pawn or king and that no
    /// enemy pawn attacks.
    KNIGHT_MOBILITY = [
        (-30, -41), (-21, -30), (-12, -5), (-6, -2), (-2, 9), (-1, 17), (2, 21), (5, 20),
        (14, 5),
    ];
    BISHOP_MOBILITY = [
        (-44, -47), (-29, -21), (-16, -21), (-13, -10), (-8, -2), (-6, 7), (-1, 9), (-1, 10),
        (6, 14), (4, 9), (12, 7), (23, 7), (17, 21), (11, 18),
    ];
    ROOK_MOBILITY = [
        (-53, -66), (-15, -49), (-4, -25), (-5, -11), (-2, -2), (-5, 8), (-4, 14), (1, 12),
        (5, 11), (5, 16), (9, 22), (9, 25), (6, 28), (13, 25), (14, 24),
    ];
    QUEEN_MOBILITY = [
        (-30, -71), (-15, -59), (-15, -54), (-12, -44), (-12, -44), (-13, -40), (-11, -27), (-10, -20),
        (-8, -13), (-7, -7), (-5, 2), (-3, 3), (-1, 7), (-2, 12), (-3, 17), (1, 10),
        (-3, 24), (3, 20), (4, 20), (10, 22), (11, 27), (9, 27), (12, 31), (12, 25),
        (15, 36), (13, 30), (17, 40), (18, 42),
    ];

    DOUBLED_PAWN = [(-5, -15)];
    ISOLATED_PAWN = [(-7, -12)];
    BACKWARD_PAWN = [(0, -9)];
    /// A pawn that is defended by a pawn, by rank.
    PROTECTED_PAWN = [(0, 0), (0, 0), (10, 6), (10, 6), (13, 9), (18, 50), (63, 64), (0, 0)];
    /// A pawn that stands beside a pawn, by rank.
    ABREAST_PAWN = [(0, 0), (3, -3), (4, 2), (8, 6), (13, 28), (35, 61), (59, 80), (0, 0)];
    /// A passed pawn, by rank.
    PASSED_PAWN = [(0, 0), (0, 30), (4, 27), (-16, 47), (0, 67), (33, 77), (54, 119), (0, 0)];
    /// These count once for each step from a king to the square ahead of a passed pawn, by rank.
    PASSER_OWN_KING = [(0, 0), (-6, 0), (-3, -4), (4, -12), (4, -17), (4, -25), (0, -29), (0, 0)];
    PASSER_ENEMY_KING = [(0, 0), (3, -5), (-1, -1), (-2, 9), (-8, 20), (-15, 42), (-5, 50), (0, 0)];
    /// The square ahead is occupied; or it is empty and not attacked. By rank.
    PASSER_BLOCKED = [(0, 0), (3, -2), (-1, 0), (-15, -5), (-13, -9), (-19, -12), (-23, -49), (0, 0)];
    PASSER_FREE = [(0, 0), (7, 0), (-10, 2), (-4, 5), (-1, 12), (3, 36), (31, 81), (0, 0)];
    /// No enemy man stands on or attacks any square ahead; we defend the next square. By rank.
    PASSER_CLEAR_PATH = [(0, 0), (-6, 13), (-28, 14), (-49, 23), (-24, 30), (1, 30), (8, 15), (0, 0)];
    PASSER_ESCORTED = [(0, 0), (1, -5), (9, 0), (5, 5), (4, 9), (27, 20), (33, 75), (0, 0)];
    /// The enemy has only pawns, and its king is outside the square of a passed pawn. Counted once.
    PASSER_UNSTOPPABLE = [(0, 357)];

    BISHOP_PAIR = [(16, 54)];
    /// This counts for each own pawn on the bishop's colour.
    BISHOP_PAWNS = [(-2, -4)];
    /// No pawn hides the two centre squares of the bishop's long diagonal.
    BISHOP_OPEN_DIAGONAL = [(9, 14)];
    /// A knight or a bishop that a pawn defends, on ranks 4 to 6, where no enemy pawn can ever attack it.
    OUTPOST = [(25, 15), (23, 10)];
    ROOK_OPEN_FILE = [(31, 11)];
    ROOK_HALF_OPEN_FILE = [(17, 5)];
    /// A minor piece on its first rank; and again if the queen has left that rank before it.
    UNDEVELOPED_MINOR = [(3, 2)];
    EARLY_QUEEN = [(-8, -11)];

    /// Enemy pieces attacked by a pawn; rooks and queens by a minor piece; queens by a rook.
    PAWN_THREAT = [(58, 29)];
    MINOR_THREAT = [(53, 23)];
    ROOK_THREAT = [(63, 10)];
    /// Enemy men attacked and not defended.
    HANGING = [(15, 27)];
    /// Minor pieces attacked by one of the other kind; pawns that no pawn defends, attacked by a piece.
    MINOR_EXCHANGE = [(21, 32)];
    WEAK_PAWN_THREAT = [(0, 15)];
    /// Enemy pieces that a pawn could attack by a safe step.
    PAWN_STEP_THREAT = [(15, 15)];
    /// Squares that the enemy attacks, though not with a pawn, and that we attack too.
    CONTESTED = [(3, 0)];

    /// The shelter on each of the three files at the king, by the ranks up to the nearest own pawn: 0,
    /// 1, 2, more, none.
    KING_SHELTER = [(2, 2), (12, -1), (3, 1), (-5, -2), (-20, 1)];
    /// The storm on each of those files, by the ranks up to the nearest enemy pawn.
    KING_STORM = [(24, 13), (5, -2), (-15, -3), (-4, -4), (-15, -2)];
    /// Attacks on the squares round the enemy king, by knight, bishop, rook and queen.
    KING_ZONE_ATTACK = [(2, -3), (3, -1), (7, -2), (3, 9)];
    /// The attack on the enemy king with a queen on the board, by the number of pieces that attack the
    /// squares round it.
    KING_ATTACKERS = [(13, -15), (9, -4), (13, 17), (31, 30), (61, 16), (131, 23)];
    /// Squares next to the enemy king that we attack and only that king defends.
    KING_WEAK_SQUARE = [(12, -4)];
    /// A check from an undefended square is available to a knight, bishop, rook or queen.
    SAFE_CHECK = [(50, 1), (13, 24), (63, 3), (23, 55)];
    /// The enemy king's exposure with a queen on the board, by half the number of squares from which
    /// the lines to it are open.
    KING_EXPOSURE = [(0, -25), (-1, -13), (1, 7), (1, 12), (5, 0), (7, 16), (12, 12), (40, 6)];
    /// The pressure on the enemy king with a queen on the board, by the number of squares next to it that we attack.
    KING_RING_ATTACKED = [(3, 1), (-1, 0), (-9, 3), (-6, 9), (7, 4), (32, -2)];

    /// Against a bare king: its steps from the centre, the steps between the kings, and, with bishop and
    /// knight, how far it is from the long diagonal that the bishop cannot reach.
    BARE_KING_EDGE = [(22, 20)];
    BARE_KING_DISTANCE = [(-14, -13)];
    BARE_KING_CORNER = [(45, 43)];
}
