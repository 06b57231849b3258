//! A book as a PGN repertoire, and as EPD.

use std::{
    fmt,
    io::{self, Write},
    mem,
};

use evobook_game::{
    Wdl, notation,
    pgn::{Movetext, write_tag},
};
use shakmaty::{Chess, EnPassantMode, Position, fen::Epd, san::SanPlus};

use super::{
    ExportError, Exported,
    tree::{Arrival, Tree},
};
use crate::{BookMove, BookView, view::Contents};

/// What is left to write of the repertoire. A stack of these stands in for recursion, because an
/// imported line can be thousands of moves long.
enum Step {
    /// Everything that follows a branch, which leads to this position.
    Continue(u32, Chess),
    Move {
        before: Chess,
        played: shakmaty::Move,
        remark: String,
    },
    Open,
    Close,
}

pub fn write_pgn(book: &BookView, out: &mut impl Write) -> Result<Exported, ExportError> {
    let contents = Contents::of(book)?;
    let book = &book.with_contents(&contents);
    // A variation is written before the lines that it may transpose into, so the whole tree is needed first.
    let tree = Tree::of(book, &contents, |_| Ok(()))?;
    let mut roots = Vec::from_iter(tree.roots());
    if roots.len() > 1 {
        roots.retain(|&(root, _)| tree.children(root).next().is_some());
    }
    let exported = tree.exported();
    for (place, &(root, start)) in roots.iter().enumerate() {
        write_tags(out, &book.summary.name, (root > 0).then_some(start))?;
        let mut movetext = Movetext::new(&mut *out)?;
        write_moves(&mut movetext, book, &tree, root, start)?;
        if place + 1 == roots.len()
            && let Some(note) = exported.omission()
        {
            movetext.comment(&note)?;
        }
        movetext.finish("*")?;
    }
    Ok(exported)
}

fn write_tags(out: &mut impl Write, book: &str, chess960: Option<&Chess>) -> io::Result<()> {
    write_tag(out, "Event", &format!("Evobook repertoire: {book}"))?;
    for (name, value) in [
        ("Site", "?"),
        ("Date", "????.??.??"),
        ("Round", "?"),
        ("White", "?"),
        ("Black", "?"),
        ("Result", "*"),
    ] {
        write_tag(out, name, value)?;
    }
    if let Some(start) = chess960 {
        write_tag(out, "Variant", "Chess960")?;
        write_tag(out, "SetUp", "1")?;
        write_tag(out, "FEN", &notation::fen(start))?;
    }
    Ok(())
}

fn write_moves<W: Write>(
    movetext: &mut Movetext<W>,
    book: &BookView,
    tree: &Tree,
    root: u32,
    start: &Chess,
) -> Result<(), ExportError> {
    let mut stack = vec![Step::Continue(root, start.clone())];
    while let Some(step) = stack.pop() {
        match step {
            Step::Continue(branch, position) => {
                let first = stack.len();
                add_steps(&mut stack, book, tree, branch, &position)?;
                stack[first..].reverse();
            }
            Step::Move {
                mut before,
                played,
                remark,
            } => {
                movetext.play(&mut before, played)?;
                if !remark.is_empty() {
                    movetext.comment(&remark)?;
                }
            }
            Step::Open => movetext.open_variation(),
            Step::Close => movetext.close_variation()?,
        }
    }
    Ok(())
}

pub fn write_epd(book: &BookView, out: &mut impl Write) -> Result<Exported, ExportError> {
    let contents = Contents::of(book)?;
    let book = &book.with_contents(&contents);
    // EPD has no comment lines, so a note must join the last record, whose line therefore stays open.
    let mut is_line_open = false;
    let tree = Tree::of(book, &contents, |position| {
        if mem::replace(&mut is_line_open, true) {
            writeln!(out)?;
        }
        write_record(book, position, out)
    })?;
    let exported = tree.exported();
    if let Some(note) = exported.omission() {
        if !mem::replace(&mut is_line_open, true) {
            write_record(book, &Chess::default(), out)?;
        }
        write!(out, " c1 \"{note}\";")?;
    }
    if is_line_open {
        writeln!(out)?;
    }
    Ok(exported)
}

fn write_record(
    book: &BookView,
    position: &Chess,
    out: &mut impl Write,
) -> Result<(), ExportError> {
    let mut moves = Vec::new();
    for found in book.moves(position)? {
        if found.weight > 0.0
            && let Some(legal) = found.played.legal_in(position)
        {
            moves.push((SanPlus::from_move(position.clone(), legal), found.weight));
        }
    }
    write!(
        out,
        "{}",
        Epd::from_position(position, EnPassantMode::Legal)
    )?;
    if let Some(&(_, heaviest)) = moves.first() {
        write!(out, " bm")?;
        for (san, _) in moves.iter().filter(|(_, weight)| *weight == heaviest) {
            write!(out, " {san}")?;
        }
        let mut before = "; c0 \"";
        for (san, weight) in &moves {
            write!(out, "{before}{san} {}", Percent(*weight))?;
            before = ", ";
        }
        write!(out, "\";")?;
    }
    let number = position.fullmoves();
    Ok(write!(
        out,
        " fmvn {number}; hmvc {};",
        position.halfmoves()
    )?)
}

/// The heaviest move, each other move with its variation, and then the heaviest one's continuation.
fn add_steps(
    steps: &mut Vec<Step>,
    book: &BookView,
    tree: &Tree,
    branch: u32,
    position: &Chess,
) -> Result<(), ExportError> {
    let mut children = Vec::from_iter(tree.children(branch));
    if children.is_empty() {
        return Ok(());
    }
    let moves = book.moves(position)?;
    let place_of = |child: u32| {
        moves
            .iter()
            .position(|found| found.played == tree.played(child))
    };
    children.sort_by_key(|&child| place_of(child).unwrap_or(usize::MAX));
    let move_and_rest = |child: u32| {
        let played = tree.legal_move(child, position);
        let known = place_of(child).map(|place| &moves[place]);
        let step = Step::Move {
            before: position.clone(),
            played,
            remark: remark(known, tree.arrival(child)),
        };
        let mut next = position.clone();
        next.play_unchecked(played);
        (step, Step::Continue(child, next))
    };
    let (main_move, main_rest) = move_and_rest(children[0]);
    steps.push(main_move);
    for &child in &children[1..] {
        let (other_move, other_rest) = move_and_rest(child);
        steps.extend([Step::Open, other_move, other_rest, Step::Close]);
    }
    steps.push(main_rest);
    Ok(())
}

fn remark(known: Option<&BookMove>, arrival: Arrival) -> String {
    let mut parts = Vec::new();
    if let Some(known) = known {
        let wdl = known.wdl();
        let Wdl {
            white,
            draws,
            black,
        } = wdl;
        parts.push(format!("weight {}", Percent(known.weight)));
        parts.extend((wdl.games() > 0).then(|| format!("+{white} ={draws} -{black}")));
        parts.extend(known.search.map(|score| format!("search {score}")));
    }
    parts.extend((arrival == Arrival::Transposes).then(|| "transposes".to_owned()));
    parts.join(", ")
}

/// A share, to a tenth of a percent.
struct Percent(f64);

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Whole numbers print several times faster.
        let tenths = (1_000.0 * self.0).round() as u32;
        write!(f, "{}.{}%", tenths / 10, tenths % 10)
    }
}
