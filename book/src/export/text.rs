//! A book as a PGN repertoire, and as EPD.

use std::io::Write;

use evobook_game::{
    Wdl,
    pgn::{Movetext, write_tag},
};
use shakmaty::{Chess, EnPassantMode, Position, fen::Epd, san::SanPlus};

use super::{
    ExportError, Exported,
    tree::{Arrival, Tree},
};
use crate::{BookMove, BookView};

/// What is left to write of the repertoire. A stack of these stands in for recursion, because an
/// imported line can be thousands of moves long.
enum Step {
    /// Everything that follows a branch.
    Continue(u32),
    Move {
        before: Box<Chess>,
        played: shakmaty::Move,
        remark: String,
    },
    Open,
    Close,
}

pub fn write_pgn(book: &BookView, out: &mut impl Write) -> Result<Exported, ExportError> {
    let tree = Tree::of(book)?;
    write_tag(
        out,
        "Event",
        &format!("Evobook repertoire: {}", book.summary.name),
    )?;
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
    let mut movetext = Movetext::new(out)?;
    let mut stack = vec![Step::Continue(Tree::ROOT)];
    while let Some(step) = stack.pop() {
        match step {
            Step::Continue(branch) => {
                stack.extend(steps_after(book, &tree, branch)?.into_iter().rev())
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
    let exported = tree.exported();
    if exported.unreachable > 0 {
        movetext.comment(&format!(
            "positions that no line reaches, left out: {}",
            exported.unreachable
        ))?;
    }
    movetext.finish("*")?;
    Ok(exported)
}

pub fn write_epd(book: &BookView, out: &mut impl Write) -> Result<Exported, ExportError> {
    let tree = Tree::of(book)?;
    for branch in (0..tree.len()).filter(|&branch| tree.arrival(branch) == Arrival::Enters) {
        let position = tree.position(branch);
        let weighed = |found: BookMove| {
            let played = found
                .played
                .legal_in(&position)
                .filter(|_| found.weight > 0.0)?;
            Some((SanPlus::from_move(position.clone(), played), found.weight))
        };
        let moves: Vec<_> = book
            .moves(&position)?
            .into_iter()
            .filter_map(weighed)
            .collect();
        write!(
            out,
            "{}",
            Epd::from_position(&position, EnPassantMode::Legal)
        )?;
        if let Some(&(_, heaviest)) = moves.first() {
            let best: Vec<_> = moves
                .iter()
                .filter(|found| found.1 == heaviest)
                .map(|found| found.0.to_string())
                .collect();
            let shares: Vec<_> = moves
                .iter()
                .map(|(san, weight)| format!("{san} {}", percent(*weight)))
                .collect();
            write!(out, " bm {}; c0 \"{}\";", best.join(" "), shares.join(", "))?;
        }
        writeln!(
            out,
            " fmvn {}; hmvc {};",
            position.fullmoves(),
            position.halfmoves()
        )?;
    }
    Ok(tree.exported())
}

/// The heaviest move, each other move with its variation, and then the heaviest one's continuation.
fn steps_after(book: &BookView, tree: &Tree, branch: u32) -> Result<Vec<Step>, ExportError> {
    let mut children = tree.children(branch);
    let Some(main) = children.next() else {
        return Ok(Vec::new());
    };
    let position = tree.position(branch);
    let moves = book.moves(&position)?;
    let step = |child: u32| Step::Move {
        before: Box::new(position.clone()),
        played: tree.legal_move(child, &position),
        remark: remark(
            moves
                .iter()
                .find(|found| found.played == tree.played(child)),
            tree.arrival(child),
        ),
    };
    let mut steps = vec![step(main)];
    steps.extend(
        children.flat_map(|child| [Step::Open, step(child), Step::Continue(child), Step::Close]),
    );
    steps.push(Step::Continue(main));
    Ok(steps)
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
        parts.push(format!("weight {}", percent(known.weight)));
        parts.extend((wdl.games() > 0).then(|| format!("+{white} ={draws} -{black}")));
        parts.extend(known.search.map(|score| format!("search {score}")));
    }
    parts.extend((arrival == Arrival::Transposes).then(|| "transposes".to_owned()));
    parts.join(", ")
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
