//! A repertoire as PGN: a chapter for each opening.

use std::{
    collections::{BTreeMap, HashSet},
    io::{self, Write},
};

use evobook_game::{
    names::{self, OpeningName},
    notation,
    pgn::{Movetext, write_tag},
};
use shakmaty::{Chess, Position};

use super::Repertoire;

/// The most chapters of a repertoire, which is as many as a lichess study takes.
const MAX_CHAPTERS: usize = 64;
/// An opening with more lines is split by its variations.
const LINES_A_CHAPTER: usize = 12;
const OTHER_LINES: &str = "Other lines";

struct Chapter {
    name: String,
    eco: &'static str,
    line_ends: Vec<usize>,
}

impl Repertoire {
    pub fn write_pgn(&self, book: &str, out: &mut impl Write) -> io::Result<()> {
        let study = format!("{book}, as {}", self.color.fold_wb("White", "Black"));
        let mut round = 0;
        for chapter in self.chapters() {
            round += 1;
            self.write_chapter(&study, round, &chapter, out)?;
        }
        for (name, tree) in &self.unreached {
            round += 1;
            let chapter = Chapter {
                name: if name.is_empty() { OTHER_LINES } else { name }.to_owned(),
                eco: "?",
                line_ends: tree.line_ends().collect(),
            };
            tree.write_chapter(&study, round, &chapter, out)?;
        }
        Ok(())
    }

    fn write_chapter(
        &self,
        study: &str,
        round: u32,
        chapter: &Chapter,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let Chapter {
            name,
            eco,
            line_ends,
        } = chapter;
        // ChessBase lists games by their players, and lichess names a chapter by `ChapterName`.
        for (tag, value) in [
            ("Event", &*format!("{study}: {name}")),
            ("Site", "?"),
            ("Date", "????.??.??"),
            ("Round", &round.to_string()),
            ("White", name),
            ("Black", study),
            ("Result", "*"),
            ("ECO", eco),
            ("Opening", name),
            ("ChapterName", name),
            ("Orientation", self.color.fold_wb("white", "black")),
        ] {
            write_tag(out, tag, value)?;
        }
        let start = &self.steps[0].position;
        if *start != Chess::default() {
            write_tag(out, "SetUp", "1")?;
            write_tag(out, "FEN", &notation::fen(start))?;
        }
        let steps: HashSet<usize> = line_ends.iter().flat_map(|&end| self.way_up(end)).collect();
        let mut text = Movetext::new(&mut *out)?;
        self.write_after(0, &steps, &mut text)?;
        text.finish("*")
    }

    /// The repertoire's chapters, the most often met first.
    fn chapters(&self) -> Vec<Chapter> {
        let mut openings: Vec<Option<OpeningName>> = Vec::new();
        for step in &self.steps {
            openings.push(
                names::opening(&step.position).or(openings.get(step.parent).copied().flatten()),
            );
        }
        let name = |end: usize, cut: char| {
            openings[end]
                .and_then(|found| found.name.split(cut).next())
                .unwrap_or(OTHER_LINES)
        };
        let mut family_lines = BTreeMap::new();
        for end in self.line_ends() {
            *family_lines.entry(name(end, ':')).or_insert(0) += 1;
        }
        let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for end in self.line_ends() {
            let cut = if family_lines[name(end, ':')] > LINES_A_CHAPTER {
                ','
            } else {
                ':'
            };
            by_name.entry(name(end, cut)).or_default().push(end);
        }
        let reach = |ends: &[usize]| ends.iter().map(|&end| self.steps[end].reach).sum::<f64>();
        let mut chapters = Vec::from_iter(by_name.into_iter().map(|(name, line_ends)| Chapter {
            name: name.into(),
            eco: openings[line_ends[0]].map_or("?", |found| found.eco),
            line_ends,
        }));
        chapters.sort_by(|one, other| reach(&other.line_ends).total_cmp(&reach(&one.line_ends)));
        if chapters.len() > MAX_CHAPTERS {
            let line_ends = chapters
                .drain(MAX_CHAPTERS - 1..)
                .flat_map(|rare| rare.line_ends)
                .collect();
            chapters.push(Chapter {
                name: OTHER_LINES.into(),
                eco: "?",
                line_ends,
            });
        }
        chapters
    }

    /// The likeliest move, each other one with its variation, and then the likeliest one's continuation.
    fn write_after(
        &self,
        mut parent: usize,
        steps: &HashSet<usize>,
        text: &mut Movetext<impl Write>,
    ) -> io::Result<()> {
        loop {
            let mut children = self.steps[parent]
                .children
                .iter()
                .copied()
                .filter(|child| steps.contains(child));
            let Some(main) = children.next() else {
                return Ok(());
            };
            self.write_move(main, text)?;
            for child in children {
                text.open_variation();
                self.write_move(child, text)?;
                self.write_after(child, steps, text)?;
                text.close_variation()?;
            }
            parent = main;
        }
    }

    fn write_move(&self, index: usize, text: &mut Movetext<impl Write>) -> io::Result<()> {
        let step = &self.steps[index];
        let parent = &self.steps[self.steps[index].parent];
        step.played.map_or(Ok(()), |played| {
            text.play(&mut parent.position.clone(), played)
        })?;
        let search = step
            .own
            .as_ref()
            .and_then(|own| own.search)
            .filter(|_| step.children.is_empty());
        let remarks = [
            (parent.position.turn() != self.color && parent.children.len() > 1).then(|| {
                format!(
                    "a {:.0}% chance here",
                    (100.0 * step.reach / parent.reach).max(1.0)
                )
            }),
            step.own
                .as_ref()
                .map(|own| own.remarks.join(", "))
                .filter(|remarks| !remarks.is_empty()),
            search.map(|score| format!("search {score}")),
            step.transposes.then(|| "transposes".into()),
        ];
        match Vec::from_iter(remarks.into_iter().flatten()).join(", ") {
            remark if remark.is_empty() => Ok(()),
            remark => text.comment(&remark),
        }
    }
}
