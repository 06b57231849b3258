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
    /// By role.
    MATERIAL = [(82, 108), (335, 335), (345, 352), (455, 600), (1000, 1100), (0, 0)];
    /// By role, then rank, then file from the nearer edge: two ranks to a line.
    PIECE_SQUARE = [
        // Pawn
        (0, 0), (0, 0), (0, 0), (0, 0), (-12, 2), (-1, 2), (1, -1), (-10, -2),
        (-12, 0), (-6, 0), (-4, -3), (0, -4), (-10, 2), (-8, 2), (6, -1), (14, -2),
        (-4, 10), (2, 10), (8, 7), (20, 6), (6, 24), (12, 24), (14, 21), (24, 20),
        (22, 47), (28, 47), (30, 44), (32, 43), (0, 0), (0, 0), (0, 0), (0, 0),
        // Knight
        (-36, -36), (-20, -24), (-11, -15), (-6, -9), (-29, -25), (-13, -13), (-4, -4), (4, 2),
        (-22, -17), (-6, -5), (6, 4), (8, 10), (-14, -8), (2, 4), (11, 13), (16, 19),
        (-6, -6), (10, 6), (19, 15), (24, 21), (-4, -13), (12, -1), (21, 8), (26, 14),
        (-18, -23), (-2, -11), (7, -2), (12, 4), (-57, -38), (-41, -26), (-32, -17), (-27, -11),
        // Bishop
        (-12, -15), (-4, -10), (-5, -6), (-5, -4), (-3, -11), (12, -6), (4, -2), (4, 0),
        (-1, -6), (7, -1), (6, 3), (6, 5), (-2, -4), (6, 1), (5, 5), (5, 7),
        (-2, -2), (6, 3), (5, 7), (5, 9), (0, -4), (8, 1), (7, 5), (7, 7),
        (-12, -8), (-4, -3), (-5, 1), (-5, 3), (-22, -12), (-14, -7), (-15, -3), (-15, -1),
        // Rook
        (-6, -5), (-4, -4), (2, -3), (7, -4), (-16, -5), (-14, -4), (-8, -3), (-3, -4),
        (-14, -4), (-12, -3), (-6, -2), (-1, -3), (-13, 0), (-11, 1), (-5, 2), (0, 1),
        (-6, 3), (-4, 4), (2, 5), (7, 4), (0, 4), (2, 5), (8, 6), (13, 5),
        (4, 8), (6, 9), (12, 10), (17, 9), (2, 6), (4, 7), (10, 8), (15, 7),
        // Queen
        (-3, -32), (-1, -24), (1, -16), (2, -11), (1, -25), (3, -17), (5, -9), (6, -4),
        (-2, -14), (0, -6), (2, 2), (3, 7), (-5, -4), (-3, 4), (-1, 12), (0, 17),
        (-5, 1), (-3, 9), (-1, 17), (0, 22), (-3, 0), (-1, 8), (1, 16), (2, 21),
        (-9, -2), (-7, 6), (-5, 14), (-4, 19), (-5, -8), (-3, 0), (-1, 8), (0, 13),
        // King
        (24, -54), (36, -34), (6, -24), (-8, -20), (12, -32), (24, -12), (-4, -2), (-20, 2),
        (-12, -20), (0, 0), (-28, 10), (-44, 14), (-29, -10), (-17, 10), (-45, 20), (-61, 24),
        (-39, -2), (-27, 18), (-55, 28), (-71, 32), (-44, 0), (-32, 20), (-60, 30), (-76, 34),
        (-49, -12), (-37, 8), (-65, 18), (-81, 22), (-54, -38), (-42, -18), (-70, -8), (-86, -4),
    ];
    /// For the side to move.
    TEMPO = [(16, 10)];

    /// By the number of squares reached that hold no own pawn or king and that no enemy pawn attacks.
    KNIGHT_MOBILITY = [
        (-32, -40), (-21, -26), (-13, -16), (-6, -7), (0, 0), (5, 7), (10, 13), (15, 18),
        (19, 23),
    ];
    BISHOP_MOBILITY = [
        (-39, -53), (-28, -39), (-21, -28), (-15, -20), (-9, -13), (-4, -6), (0, 0), (4, 6),
        (8, 11), (12, 16), (15, 20), (18, 25), (21, 29), (24, 33),
    ];
    ROOK_MOBILITY = [
        (-23, -49), (-17, -36), (-12, -26), (-9, -19), (-5, -12), (-3, -6), (0, 0), (2, 5),
        (5, 10), (7, 15), (9, 19), (11, 23), (13, 27), (14, 31), (16, 35),
    ];
    QUEEN_MOBILITY = [
        (-30, -71), (-25, -59), (-21, -50), (-18, -43), (-15, -36), (-13, -31), (-11, -25), (-9, -21),
        (-7, -16), (-5, -12), (-3, -8), (-2, -4), (0, 0), (2, 4), (3, 7), (4, 10),
        (6, 14), (7, 17), (8, 20), (10, 23), (11, 26), (12, 28), (13, 31), (14, 34),
        (15, 37), (17, 39), (18, 42), (19, 44),
    ];

    DOUBLED_PAWN = [(-8, -20)];
    ISOLATED_PAWN = [(-9, -11)];
    BACKWARD_PAWN = [(-6, -8)];
    /// Defended by a pawn, by rank.
    PROTECTED_PAWN = [(0, 0), (0, 0), (9, 7), (8, 6), (11, 12), (22, 28), (45, 40), (0, 0)];
    /// Beside a pawn, by rank.
    ABREAST_PAWN = [(0, 0), (2, 0), (4, 2), (7, 5), (15, 16), (32, 45), (60, 80), (0, 0)];
    /// By rank.
    PASSED_PAWN = [(0, 0), (-2, 5), (-4, 9), (-2, 24), (12, 44), (30, 80), (55, 115), (0, 0)];
    /// Times the distance from each king to the square ahead of a passed pawn, by rank.
    PASSER_OWN_KING = [(0, 0), (0, 0), (0, -1), (0, -5), (0, -9), (0, -12), (0, -12), (0, 0)];
    PASSER_ENEMY_KING = [(0, 0), (0, 0), (0, 1), (0, 6), (0, 13), (0, 21), (0, 25), (0, 0)];
    /// The square ahead is occupied; or it is empty and not attacked. By rank.
    PASSER_BLOCKED = [(0, 0), (0, 0), (-2, -2), (-4, -8), (-6, -16), (-10, -32), (-20, -55), (0, 0)];
    PASSER_FREE = [(0, 0), (0, 0), (0, 2), (0, 6), (4, 15), (10, 36), (25, 70), (0, 0)];
    /// No enemy man stands on or attacks any square ahead; we defend the next square. By rank.
    PASSER_CLEAR_PATH = [(0, 0), (0, 0), (0, 0), (0, 4), (0, 10), (0, 25), (0, 0), (0, 0)];
    PASSER_ESCORTED = [(0, 0), (0, 0), (0, 0), (2, 4), (4, 8), (8, 16), (12, 24), (0, 0)];
    /// The enemy has only pawns, and its king is outside the square of a passed pawn. Counted once.
    PASSER_UNSTOPPABLE = [(0, 380)];

    BISHOP_PAIR = [(26, 55)];
    /// For each own pawn on the bishop's colour.
    BISHOP_PAWNS = [(-2, -5)];
    /// No pawn hides the two centre squares of the bishop's long diagonal.
    BISHOP_OPEN_DIAGONAL = [(16, 4)];
    /// Defended by a pawn, on ranks 4 to 6, where no enemy pawn can ever attack. Knight, bishop.
    OUTPOST = [(26, 16), (20, 6)];
    ROOK_OPEN_FILE = [(30, 8)];
    ROOK_HALF_OPEN_FILE = [(13, 7)];
    /// A minor piece on its first rank; and again if the queen has left that rank before it.
    UNDEVELOPED_MINOR = [(-6, 0)];
    EARLY_QUEEN = [(-5, 0)];

    /// Enemy pieces attacked by a pawn; rooks and queens by a minor piece; queens by a rook.
    PAWN_THREAT = [(48, 34)];
    MINOR_THREAT = [(38, 24)];
    ROOK_THREAT = [(42, 16)];
    /// Enemy men attacked and not defended.
    HANGING = [(14, 16)];
    /// Minor pieces attacked by one of the other kind; pawns that no pawn defends, attacked by a piece.
    MINOR_EXCHANGE = [(15, 15)];
    WEAK_PAWN_THREAT = [(2, 10)];
    /// Enemy pieces that a pawn could attack by a safe step.
    PAWN_STEP_THREAT = [(15, 12)];
    /// Squares that the enemy attacks, though not with a pawn, and that we attack too.
    CONTESTED = [(3, 1)];

    /// On each of the three files at the king, by ranks up to the nearest own pawn: 0, 1, 2, more, none.
    KING_SHELTER = [(4, 0), (12, 0), (4, 0), (-8, 0), (-20, 0)];
    /// The same for the nearest enemy pawn.
    KING_STORM = [(0, 0), (2, 0), (-16, 0), (0, 0), (-7, 0)];
    /// Attacks on the squares round the enemy king, by knight, bishop, rook and queen.
    KING_ZONE_ATTACK = [(5, 0), (5, 0), (6, 0), (5, 2)];
    /// With a queen on the board, by the number of pieces that attack those squares.
    KING_ATTACKERS = [(0, 0), (0, 0), (16, 2), (48, 8), (95, 16), (140, 24)];
    /// Squares next to the enemy king that we attack and only that king defends.
    KING_WEAK_SQUARE = [(11, 0)];
    /// A check from an undefended square is available to a knight, bishop, rook or queen.
    SAFE_CHECK = [(48, 4), (20, 12), (52, 8), (30, 16)];
    /// With a queen on the board, by half the number of squares from which the lines to the enemy king are open.
    KING_EXPOSURE = [(-10, 0), (-5, 0), (0, 0), (6, 0), (12, 0), (20, 0), (30, 0), (40, 0)];
    /// With a queen on the board, by the number of squares next to the enemy king that we attack.
    KING_RING_ATTACKED = [(0, 0), (0, 0), (2, 0), (6, 0), (14, 0), (26, 0)];

    /// Against a bare king: its steps from the centre, the steps between the kings, and, with bishop and
    /// knight, how far it is from the long diagonal that the bishop cannot reach.
    BARE_KING_EDGE = [(22, 22)];
    BARE_KING_DISTANCE = [(-14, -14)];
    BARE_KING_CORNER = [(45, 45)];
}
