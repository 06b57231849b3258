//! The board, in SVG: 100 units to a square.

use evobook_game::notation;
use maud::{Markup, PreEscaped, html};
use shakmaty::{CastlingMode, Chess, Move, Position, Square, san::SanPlus, uci::UciMove};

const PIECES: &str = include_str!("../assets/pieces.svg");

pub struct Board<'a> {
    pub position: &'a Chess,
    pub is_flipped: bool,
    pub last_move: Option<Move>,
    /// The arrows to draw. The last one lies on top.
    pub arrows: &'a [Arrow],
    /// Whether the script draws its pieces from then on.
    pub is_scripted: bool,
}

pub struct Arrow {
    pub played: Move,
    /// The arrow's weight, from 0 to 1.
    pub weight: f64,
    pub class: &'static str,
}

/// The king's own two squares when it castles from its usual place.
fn squares(position: &Chess, played: Move) -> (Square, Square) {
    match played.to_uci(position.castles().mode()) {
        UciMove::Normal { from, to, .. } => (from, to),
        _ => (played.to(), played.to()),
    }
}

/// Names a move for the script, which ties arrows to rows by it.
pub fn key(played: Move) -> UciMove {
    played.to_uci(CastlingMode::Chess960)
}

/// What choosing a move does.
pub enum Choice {
    Link(String),
    /// Sends the form around it, with the move as `answer`.
    Answer,
}

/// The way to any move without a pointer or a script.
pub fn legal(position: &Chess, choice: impl Fn(Move) -> Choice) -> Markup {
    let named = |played| {
        (
            SanPlus::from_move(position.clone(), played).to_string(),
            played,
        )
    };
    let mut moves = Vec::from_iter(position.legal_moves().into_iter().map(named));
    moves.sort_by(|one, other| one.0.cmp(&other.0));
    html! {
        details.legal {
            summary { "Every legal move" }
            nav.chips aria-label="Legal moves" data-of-position {
                @for (san, played) in moves {
                    @match choice(played) {
                        Choice::Link(href) => a href=(href) rel="nofollow" { (san) },
                        Choice::Answer => button name="answer" value=(san) { (san) },
                    }
                }
            }
        }
    }
}

impl Board<'_> {
    pub fn draw(&self) -> Markup {
        let position = self.position;
        let last_move = self.last_move.map(|played| squares(position, played));
        let checked = position
            .board()
            .king_of(position.turn())
            .filter(|_| position.is_check());
        html! {
            svg.board viewBox="0 0 800 800" role="img" data-flipped[self.is_flipped]
                aria-label={ "Board, " (position.turn()) " to move: " (notation::fen(position)) } {
                (PreEscaped(PIECES))
                rect.light width="800" height="800" {}
                path.dark d=(self.dark_squares()) {}
                g.lights data-own[self.is_scripted] {
                    @for (x, y) in last_move.into_iter().flat_map(|(from, to)| [from, to]).map(|square| self.corner(square)) {
                        rect.last x=(x) y=(y) width="100" height="100" {}
                    }
                    @if let Some((x, y)) = checked.map(|square| self.corner(square)) {
                        circle cx=(x + 50) cy=(y + 50) r="58" fill="url(#check)" {}
                    }
                }
                (self.coordinates())
                g.marks data-own[self.is_scripted] {}
                g.pieces data-own[self.is_scripted] {
                    @for (square, piece) in position.board().clone() {
                        @let (x, y) = self.corner(square);
                        use.(piece.color) href={ "#piece-" (piece.role.char()) } x=(x) y=(y) data-square=(square) {}
                    }
                }
                g.arrows { @for arrow in self.arrows { (self.arrow(arrow)) } }
                g.promotion data-own[self.is_scripted] {}
            }
        }
    }

    fn corner(&self, square: Square) -> (i32, i32) {
        let square = if self.is_flipped {
            square.rotate_180()
        } else {
            square
        };
        (square.file() as i32 * 100, 700 - square.rank() as i32 * 100)
    }

    fn dark_squares(&self) -> String {
        let corners = Square::ALL
            .into_iter()
            .filter(|square| square.is_dark())
            .map(|square| self.corner(square));
        corners
            .map(|(x, y)| format!("M{x} {y}h100v100h-100z"))
            .collect()
    }

    fn coordinates(&self) -> Markup {
        html! {
            g.coordinates {
                @for square in Square::ALL {
                    @let (x, y) = self.corner(square);
                    @let class = if square.is_dark() { "light" } else { "dark" };
                    @if x == 0 { text.(class) x="4" y=(y + 19) { (square.rank()) } }
                    @if y == 700 { text.(class) x=(x + 86) y="795" { (square.file()) } }
                }
            }
        }
    }

    /// Drawn along the x axis, and then turned into place.
    fn arrow(&self, arrow: &Arrow) -> Markup {
        const CLEAR_OF_THE_PIECE: f64 = 26.0;
        let (from, to) = squares(self.position, arrow.played);
        let (x, y) = self.corner(from);
        let (to_x, to_y) = self.corner(to);
        let across = f64::from(to_x - x);
        let down = f64::from(to_y - y);
        let tip = across.hypot(down) + 6.0;
        let shaft = 3.0 + 13.0 * arrow.weight.sqrt();
        let wing = shaft * 1.5 + 9.0;
        let neck = tip - shaft * 1.7 - 17.0;
        let outline = format!(
            "M{CLEAR_OF_THE_PIECE} -{shaft:.1}H{neck:.1}V-{wing:.1}L{tip:.1} 0 {neck:.1} {wing:.1}V{shaft:.1}H{CLEAR_OF_THE_PIECE}z"
        );
        let place = format!(
            "translate({} {}) rotate({:.1})",
            x + 50,
            y + 50,
            down.atan2(across).to_degrees()
        );
        html! { path.(arrow.class).unplayed[arrow.weight == 0.0] d=(outline) transform=(place) data-move=(key(arrow.played)) {} }
    }
}
