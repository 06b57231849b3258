//! A lenient reader of what engines print: any field may be missing, and unknown ones are skipped.

use evobook_game::{Move, Score, job::Line};

use crate::player::Question;

/// Lines beyond this number are ignored.
const MAX_LINES: usize = 256;

/// The fields of one `info` line.
#[derive(Debug, Default, PartialEq, Eq)]
struct Info<'a> {
    depth: Option<u32>,
    multipv: Option<usize>,
    score: Option<Score>,
    is_bound: bool,
    nodes: Option<u64>,
    pv: &'a str,
}

/// What an engine has said about one search.
#[derive(Default)]
pub(super) struct Progress {
    /// The lines so far, by their `multipv` number.
    lines: Vec<Option<Draft>>,
    pub depth: u32,
    pub nodes: Option<u64>,
}

/// A line whose moves are read only if it is still the latest when the search ends.
#[derive(Default)]
struct Draft {
    score: Option<Score>,
    is_exact: bool,
    depth: u32,
    pv: String,
}

impl Progress {
    /// Takes in what follows the word `info`.
    pub fn observe(&mut self, fields: &str) {
        let info = Info::parse(fields);
        self.depth = info.depth.unwrap_or(self.depth);
        self.nodes = info.nodes.or(self.nodes);
        let index = info.multipv.unwrap_or(1).saturating_sub(1);
        if index >= MAX_LINES || info.score.is_none() && info.pv.is_empty() {
            return;
        }
        if self.lines.len() <= index {
            self.lines.resize_with(index + 1, || None);
        }
        let draft = self.lines[index].get_or_insert_default();
        if info.is_bound && draft.is_exact {
            return;
        }
        if info.score.is_some() {
            draft.score = info.score;
            draft.is_exact = !info.is_bound;
        }
        draft.depth = self.depth;
        if !info.pv.is_empty() {
            info.pv.clone_into(&mut draft.pv);
        }
    }

    /// The legal lines, led by one that begins with `best`.
    pub fn into_lines(self, best: Move, question: &Question) -> Vec<Line> {
        let read = |draft: Draft| Line {
            moves: question.legal_line(draft.pv.split_ascii_whitespace()),
            score: draft.score,
            depth: draft.depth.try_into().unwrap_or(u8::MAX),
        };
        let mut said: Vec<_> = self.lines.into_iter().flatten().map(read).collect();
        let first = match said
            .iter()
            .position(|line| line.moves.first() == Some(&best))
        {
            Some(index) => said.remove(index),
            None => {
                let (score, depth) = said
                    .first()
                    .map_or((None, 0), |line| (line.score, line.depth));
                Line {
                    moves: vec![best],
                    score,
                    depth,
                }
            }
        };
        let mut lines = vec![first];
        for line in said {
            let is_new = line.moves.first().is_some_and(|&first| {
                question.admits(first) && lines.iter().all(|earlier| earlier.moves[0] != first)
            });
            if is_new && lines.len() < question.multipv.unwrap_or(1).into() {
                lines.push(line);
            }
        }
        lines
    }
}

impl Info<'_> {
    fn parse(mut rest: &str) -> Info<'_> {
        let mut info = Info::default();
        let score = |text: &str| {
            text.parse::<i64>()
                .ok()
                .map(|n| n.clamp(-32_767, 32_767) as i16)
        };
        loop {
            match take_word(&mut rest) {
                "" | "string" | "refutation" | "currline" => return info,
                "depth" => info.depth = take_word(&mut rest).parse().ok(),
                "multipv" => info.multipv = take_word(&mut rest).parse().ok(),
                "nodes" => info.nodes = take_word(&mut rest).parse().ok(),
                "cp" => info.score = score(take_word(&mut rest)).map(Score::Cp),
                "mate" => info.score = score(take_word(&mut rest)).map(Score::Mate),
                "lowerbound" | "upperbound" => info.is_bound = true,
                "pv" => {
                    info.pv = rest.trim_ascii();
                    // The `pv` field usually comes last, but need not.
                    if info.score.is_some() {
                        return info;
                    }
                }
                _ => {}
            }
        }
    }
}

/// The score of the best move, if this line of an engine's output gives it exactly.
pub fn exact_score_in(mut line: &str) -> Option<Score> {
    if take_word(&mut line) != "info" {
        return None;
    }
    let info = Info::parse(line);
    let is_later_line = info.multipv.is_some_and(|number| number > 1);
    info.score.filter(|_| !info.is_bound && !is_later_line)
}

/// Removes the first word from `text`; empty when there is none.
pub(super) fn take_word<'a>(text: &mut &'a str) -> &'a str {
    let trimmed = text.trim_ascii_start();
    let word;
    (word, *text) = trimmed.split_at(
        trimmed
            .bytes()
            .position(|b| b.is_ascii_whitespace())
            .unwrap_or(trimmed.len()),
    );
    word
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use evobook_game::{
        Limit, Opening, Rng,
        job::{Engine, EngineId, Search, Task, TaskResult},
    };
    use shakmaty::Chess;

    use super::*;
    use crate::player::{Go, uci::options::Declared};

    const E4: Move = Move(12 << 6 | 28);

    fn lines_after<'a>(infos: impl IntoIterator<Item = &'a str>) -> Vec<Line> {
        let position = Chess::default();
        let stop = AtomicBool::new(false);
        let plain = Question::new(&[], &position, Go::Depth(1), &stop);
        let mut progress = Progress::default();
        for info in infos {
            progress.observe(info);
        }
        progress.into_lines(
            E4,
            &Question {
                multipv: Some(3),
                whole_lines: true,
                ..plain
            },
        )
    }

    fn summary<'a>(infos: impl IntoIterator<Item = &'a str>) -> String {
        let show = |line: &Line| {
            format!(
                "{:?} {} d{}",
                line.moves,
                line.score.map_or("-".into(), |s| s.to_string()),
                line.depth
            )
        };
        lines_after(infos)
            .iter()
            .map(show)
            .collect::<Vec<_>>()
            .join("; ")
    }

    #[test]
    fn only_the_exact_score_of_the_best_line_is_read() {
        for (line, score) in [
            (
                "info depth 9 multipv 1 score cp -13 pv e2e4",
                Some(Score::Cp(-13)),
            ),
            ("info score mate -2", Some(Score::Mate(-2))),
            ("info multipv 2 score cp 5", None),
            ("info score cp 5 lowerbound", None),
            ("info string score cp 5", None),
            ("bestmove e2e4 score cp 5", None),
        ] {
            assert_eq!(exact_score_in(line), score, "{line}");
        }
    }

    #[test]
    fn engines_are_read_as_they_really_write() {
        let exact = "depth 9 seldepth 12 multipv 1 score cp 31 wdl 50 900 50 nodes 7 pv e2e4 e7e5";
        assert_eq!(summary([]), "[e2e4] - d0");
        assert_eq!(
            summary([exact, "depth 10", "string score cp 999 pv d2d4"]),
            "[e2e4, e7e5] +0.31 d9"
        );
        assert_eq!(
            summary([exact, "depth 10 score cp 80 lowerbound pv e2e4"]),
            "[e2e4, e7e5] +0.31 d9"
        );
        assert_eq!(
            summary(["depth 3", "pv e2e4 e2e4 d7d5\tscore  mate -2"]),
            "[e2e4] -M2 d3"
        );
        assert_eq!(
            summary(["depth 999 score cp +99999999"]),
            "[e2e4] +327.67 d255"
        );
        assert_eq!(
            summary([
                "depth 2 multipv 1 score cp 5 pv d2d4",
                "multipv 2 score cp 4 pv e2e4",
                "multipv 3 pv d2d4"
            ]),
            "[e2e4] +0.04 d2; [d2d4] +0.05 d2"
        );
    }

    #[test]
    fn any_output_gives_lines_that_verify() {
        const WORDS: &str = "depth multipv multipv score cp mate pv pv pv nodes string lowerbound 0 1 2 3 -1 257 \
            99999999999999999999 e2e4 e7e5 d2d4 g1f3 e1g1 0000 (none) a1a1 e7e8q Q@e4 é \u{a0} \u{fffd} \t \
            name type spin check combo button default min max var";
        let words: Vec<_> = WORDS.split(' ').collect();
        let engine = Engine::new(EngineId::Builtin(String::new()));
        let search = Search {
            opening: Opening::default(),
            engine,
            limit: Limit::Depth(1),
            multipv: 3,
            only: vec![],
        };
        let task = Task::Search(search);
        let mut rng = Rng::new(1);
        let mut with_several = 0;
        for _ in 0..3_000 {
            let mut line = || {
                (0..12)
                    .map(|_| words[rng.below(words.len() as u64) as usize])
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            let infos: Vec<_> = (0..20).map(|_| line()).collect();
            for declared in infos
                .iter()
                .filter_map(|text| Declared::parse(&format!("name {text}")))
            {
                assert!(!declared.name.is_empty());
                let _ = declared.check("1");
            }
            let lines = lines_after(infos.iter().map(String::as_str));
            with_several += u32::from(lines.len() > 1);
            assert_eq!(lines[0].moves[0], E4);
            assert_eq!(TaskResult::Search(lines).verify(&task), Ok(()), "{infos:?}");
        }
        assert!(with_several > 10, "{with_several}");
    }
}
