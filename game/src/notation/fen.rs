use shakmaty::{
    CastlingMode, Chess, Color, EnPassantMode, Position, PositionError, PositionErrorKinds,
    fen::Fen,
};

use super::excerpt;

/// Text that is not the FEN of a legal position.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("bad FEN `{fen}`: {cause}")]
pub struct FenError {
    pub fen: String,
    pub cause: String,
}

/// Reads a FEN with or without its move counters.
///
/// Chess960 is recognised by its castling rights. A right without its rook and an en passant
/// square without its pawn are dropped, since they allow no move.
pub fn parse_fen(text: &str) -> Result<Chess, FenError> {
    let refuse = |cause: String| FenError {
        fen: excerpt(text.trim().as_bytes()),
        cause,
    };
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '_' | '"' | '\u{feff}');
    let fields: Vec<&str> = text
        .split(is_gap)
        .filter(|field| !field.is_empty())
        .take(7)
        .collect();
    if !(4..=6).contains(&fields.len()) {
        return Err(refuse(
            "expected board, side to move, castling rights and en passant square, then at most two counters"
                .into(),
        ));
    }
    let parsed =
        Fen::from_ascii(fields.join(" ").as_bytes()).map_err(|error| refuse(error.to_string()))?;
    let setup = parsed.into_setup();
    if setup.pockets.is_some() || setup.remaining_checks.is_some() {
        return Err(refuse(
            "it has a ninth rank, or the pockets or check counts of a chess variant".into(),
        ));
    }
    let mode = CastlingMode::detect(&setup);
    setup
        .position(mode)
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)
        .map_err(|error: PositionError<Chess>| refuse(explain(error.kinds()).into()))
}

/// The six-field FEN, with an en passant square only where the capture is legal.
pub fn fen(position: &Chess) -> String {
    Fen::from_position(position, EnPassantMode::Legal).to_string()
}

/// As [`fen`], with each castling right named by its rook's file. Every Chess960 engine reads this form,
/// while some take `KQkq` for the rooks in the corners.
///
/// ```
/// use evobook_game::notation::shredder_fen;
///
/// assert!(shredder_fen(&shakmaty::Chess::default()).ends_with(" w HAha - 0 1"));
/// ```
pub fn shredder_fen(position: &Chess) -> String {
    let rights_of = |color: Color| {
        let rooks = (position.castles().castling_rights() & color.backrank())
            .into_iter()
            .rev();
        rooks.map(move |rook| color.fold_wb(rook.file().upper_char(), rook.file().char()))
    };
    let usual = fen(position);
    let rights = String::from_iter(Color::ALL.into_iter().flat_map(rights_of));
    let mut fields: Vec<&str> = usual.split(' ').collect();
    if !rights.is_empty() {
        fields[2] = &rights;
    }
    fields.join(" ")
}

fn explain(kinds: PositionErrorKinds) -> &'static str {
    [
        (PositionErrorKinds::EMPTY_BOARD, "the board is empty"),
        (PositionErrorKinds::MISSING_KING, "a king is missing"),
        (
            PositionErrorKinds::TOO_MANY_KINGS,
            "a side has more than one king",
        ),
        (
            PositionErrorKinds::PAWNS_ON_BACKRANK,
            "a pawn stands on the first or last rank",
        ),
        (
            PositionErrorKinds::OPPOSITE_CHECK,
            "the side that is not to move is in check",
        ),
        (
            PositionErrorKinds::IMPOSSIBLE_CHECK,
            "no move could have given this check",
        ),
        (
            PositionErrorKinds::TOO_MUCH_MATERIAL,
            "a side has more pieces than promotions allow",
        ),
    ]
    .into_iter()
    .find_map(|(kind, cause)| kinds.contains(kind).then_some(cause))
    .unwrap_or("the position cannot arise in a game")
}
