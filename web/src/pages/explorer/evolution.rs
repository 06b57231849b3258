//! How a position's weights and the whole book changed over the generations.

use evobook_api::{BookProgress, BookStats, GenerationWeights, PositionView};
use evobook_book::history::Growth;
use evobook_campaigns::{
    CampaignState,
    kinds::KindResults,
    numbers::{count, counted},
};
use maud::{Markup, html};

use crate::{
    parts::{
        chart::{Axis, Chart, SERIES, thinned},
        text::ago,
        widgets::command,
    },
    viewer::Viewer,
};

const OTHER: &str = "other";
/// A band thinner than this has no room for its move's name.
const THINNEST_NAMED: f64 = 0.1;

/// The weights of one position through time.
pub struct Lineage {
    generations: Vec<u32>,
    /// The strands in the order of birth, so that a move keeps its colour as the weights change.
    strands: Vec<Strand>,
}

struct Strand {
    san: String,
    /// The move's weight at each of the generations. It is absent where the move was no candidate.
    weights: Vec<Option<f64>>,
    class: &'static str,
}

impl Lineage {
    pub fn of(mut history: Vec<GenerationWeights>, now: &PositionView, generation: u32) -> Lineage {
        let alive = now
            .moves
            .iter()
            .filter(|found| found.weight > 0.0 || found.search.is_some());
        let weights = alive
            .map(|found| (found.san.clone(), found.weight as f32))
            .collect();
        history.retain(|point| point.generation < generation && !point.weights.is_empty());
        history.push(GenerationWeights {
            generation,
            games: 0,
            weights,
        });
        let mut strands: Vec<Strand> = Vec::new();
        for (index, point) in history.iter().enumerate() {
            for (san, weight) in &point.weights {
                let known = strands
                    .iter()
                    .position(|strand| strand.san == *san)
                    .unwrap_or_else(|| {
                        strands.push(Strand {
                            san: san.clone(),
                            weights: vec![None; history.len()],
                            class: OTHER,
                        });
                        strands.len() - 1
                    });
                strands[known].weights[index] = Some(f64::from(*weight));
            }
        }
        let mut notable: Vec<usize> = (0..strands.len())
            .filter(|&index| strands[index].peak() > 0.0)
            .collect();
        let importance = |index: usize| strands[index].peak() + 10.0 * strands[index].now();
        notable.sort_by(|&one, &other| importance(other).total_cmp(&importance(one)));
        notable.truncate(SERIES.len());
        notable.sort_unstable();
        for (index, class) in notable.into_iter().zip(SERIES) {
            strands[index].class = class;
        }
        Lineage {
            generations: history.iter().map(|point| point.generation).collect(),
            strands,
        }
    }

    pub fn class(&self, san: &str) -> &'static str {
        self.strands
            .iter()
            .find(|strand| strand.san == san)
            .map_or(OTHER, |strand| strand.class)
    }

    /// The points are evenly spaced: they were recorded as the games grew by a fixed share, so the
    /// busy early generations get their room.
    fn chart(&self) -> Markup {
        let points: Vec<(usize, u32)> = self.generations.iter().copied().enumerate().collect();
        let last = points.len() - 1;
        let mut ticks = Vec::new();
        for &(index, generation) in thinned(&points, 6) {
            ticks.push((index as f64, count(generation.into())));
        }
        ticks.dedup_by(|(_, one), (_, other)| one == other);
        let shares =
            [0, 25, 50, 75, 100].map(|percent| (f64::from(percent) / 100.0, format!("{percent}%")));
        let mut chart = Chart::new(
            Axis {
                min: 0.0,
                max: last as f64,
                ticks,
            },
            Axis {
                min: 0.0,
                max: 1.0,
                ticks: shares.into(),
            },
        );
        let mut floor = vec![0.0; points.len()];
        for strand in self.played() {
            let stack = |(index, floor): (usize, &mut f64)| {
                let low = *floor;
                *floor += strand.at(index);
                (index as f64, low, *floor)
            };
            let band: Vec<_> = floor.iter_mut().enumerate().map(stack).collect();
            let middle = |index: usize| (index as f64, (band[index].1 + band[index].2) / 2.0);
            chart.band(&format!("strand {}", strand.class), &band);
            if let Some(birth) = strand.birth() {
                chart.dot("birth", middle(birth));
            }
            if let Some(death) = strand.death() {
                chart.label("death", middle(death), "×");
            }
            let room = |index: usize| {
                (index - 1..=index + 1)
                    .map(|near| strand.at(near))
                    .fold(1.0, f64::min)
            };
            let inner = (last / 12 + 1..last - last / 12)
                .max_by(|&one, &other| room(one).total_cmp(&room(other)));
            if let Some(index) = inner.filter(|&index| room(index) >= THINNEST_NAMED) {
                chart.label("strand-name", middle(index), &strand.san);
            }
        }
        chart.tips(&points, |&(index, generation)| {
            let alive = self.strands.iter().filter(|strand| strand.at(index) > 0.0);
            let weights =
                alive.map(|strand| format!("\n{} {:.0}%", strand.san, strand.at(index) * 100.0));
            (
                index as f64,
                format!("Generation {generation}{}", weights.collect::<String>()),
            )
        });
        html! {
            (chart.draw("The weight of each move over the generations", "Generation"))
            ul.legend {
                @for strand in self.played() {
                    li {
                        i.swatch.(strand.class) {} strong { (strand.san) }
                        @if let Some(birth) = strand.birth() { small { " born by " (self.generations[birth]) } }
                        @if let Some(death) = strand.death() {
                            small { (if strand.birth().is_some() { "," } else { "" }) " died out by " (self.generations[death]) }
                        }
                    }
                }
            }
        }
    }

    fn played(&self) -> impl Iterator<Item = &Strand> {
        self.strands.iter().filter(|strand| strand.peak() > 0.0)
    }
}

impl Strand {
    fn at(&self, index: usize) -> f64 {
        self.weights[index].unwrap_or(0.0)
    }

    fn now(&self) -> f64 {
        self.at(self.weights.len() - 1)
    }

    fn peak(&self) -> f64 {
        self.weights.iter().flatten().copied().fold(0.0, f64::max)
    }

    /// The place of the generation in which the move became a candidate, unless it was one from the first.
    fn birth(&self) -> Option<usize> {
        self.weights
            .iter()
            .position(Option::is_some)
            .filter(|&index| index > 0)
    }

    /// The place of the generation since which the book has not played the move.
    fn death(&self) -> Option<usize> {
        let last_played = self
            .weights
            .iter()
            .rposition(|weight| weight.is_some_and(|weight| weight > 0.0))?;
        Some(last_played + 1).filter(|&index| index < self.weights.len())
    }
}

pub fn sections(
    viewer: &Viewer,
    book: &BookStats,
    lineage: &Lineage,
    growth: &[Growth],
    progress: &BookProgress,
) -> Markup {
    html! {
        div.stack {
            @if book.generation > 0 {
                section.card.evolution {
                    @let has_history = lineage.generations.len() > 1;
                    header {
                        h2 { "How this position evolved" }
                        @if has_history { span.muted { "● a move is born   × it dies out" } }
                    }
                    @if has_history { (lineage.chart()) } @else {
                        p.empty { "The learner has not had this position often enough for it to have a history." }
                    }
                }
            }
            @if book.positions > 0 { div.columns { (size(book, growth, progress)) (proof(viewer, book)) } }
        }
    }
}

fn size(book: &BookStats, growth: &[Growth], progress: &BookProgress) -> Markup {
    let sizes = growth
        .iter()
        .map(|point| (point.games as f64, 0.0, point.positions as f64));
    let area: Vec<_> = [(0.0, 0.0, 0.0)].into_iter().chain(sizes).collect();
    let heights = Axis::counting(area.iter().map(|point| point.2 * 1.05));
    let mut chart = Chart::new(Axis::counting(area.iter().map(|point| point.0)), heights);
    chart.band("band", &area);
    chart.line(
        "",
        area.iter().map(|&(games, _, positions)| (games, positions)),
    );
    chart.tips(growth, |point| {
        let games = counted(point.games, "game");
        let positions = counted(point.positions, "position");
        (
            point.games as f64,
            format!("Generation {}: {positions} after {games}", point.generation),
        )
    });
    html! {
        section.card {
            h2 { "The book's growth" }
            p.muted {
                (counted(book.positions, "position")) " from " (counted(book.games, "game"))
                @if book.imported_games > 0 { ", " (count(book.imported_games)) " of them imported" }
                @if book.generation > 0 { ", in generation " (count(book.generation.into())) } "."
            }
            @for sentence in progress.sentences() { p.muted { (sentence) } }
            @if !growth.is_empty() { (chart.draw("Learned positions against games played", "Games played by the cluster")) }
        }
    }
}

fn proof(viewer: &Viewer, shown: &BookStats) -> Markup {
    let campaigns = viewer.scope.campaigns.all();
    let latest = campaigns
        .iter()
        .map(|campaign| &campaign.view)
        .find_map(|view| match &view.results {
            KindResults::Prove(results)
                if results.book == shown.name && view.state == CampaignState::Finished =>
            {
                Some((view, results))
            }
            _ => None,
        });
    html! {
        section.card.proof {
            header {
                h2 { "Last proven gain" }
                @if let Some((view, _)) = latest { a href={ "/campaigns/" (view.id) } { "measured " (ago(view.started_at)) } }
            }
            @if let Some((_, results)) = latest { (crate::parts::sections::table(&results.table())) } @else {
                p.muted { "Not measured yet. This plays fresh games with the book and without it:" }
                (command(viewer, &format!("book prove --book={} --cores 2", shown.name)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_is_born_when_it_first_appears_and_dies_after_its_last_weight() {
        let life = |weights: &[Option<f64>]| {
            let strand = Strand {
                san: "e4".into(),
                weights: weights.into(),
                class: OTHER,
            };
            (strand.birth(), strand.death())
        };
        assert_eq!(life(&[Some(1.0), Some(0.0), Some(0.5)]), (None, None));
        assert_eq!(
            life(&[None, Some(0.0), Some(0.2), Some(0.0), None]),
            (Some(1), Some(3))
        );
    }
}
