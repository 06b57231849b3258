use super::rounds::{Phase, Round, Rounds};
use crate::{
    CampaignId,
    numbers::{count, counted, duration},
    section::{Cell, Chart, Link, Section, Table, Tone},
    stats::measure,
};

/// The word for a step that has no result. It must also be true of a campaign that is paused or stopped.
const UNFINISHED: &str = "unfinished";

/// Where the training stood after a round.
#[derive(Clone, Copy, Default)]
struct Point {
    elo: f64,
    half_width: f64,
    core_seconds: u64,
}

pub fn summary(rounds: &Rounds) -> Cell {
    let last = *curve(rounds).last().expect("it has the start");
    let kept = rounds
        .rounds
        .iter()
        .filter(|round| round.has_passed())
        .count() as u64;
    if kept == 0 {
        return format!(
            "no network kept in {}",
            counted(rounds.ended().count() as u64, "round")
        )
        .into();
    }
    if last.half_width == 0.0 {
        return format!("{} kept", counted(kept, "network")).into();
    }
    Cell::elo(last.elo, Some(last.half_width))
        .labelled(&format!("{} kept, Elo", counted(kept, "network")))
}

pub fn sections(rounds: &Rounds) -> Vec<Section> {
    let curve = curve(rounds);
    let linked = |id: CampaignId, cell: Cell| Cell {
        link: Some(Link::Campaign(id)),
        ..cell
    };
    let rows = (1..)
        .zip(&rounds.rounds)
        .map(|(number, round): (u32, &Round)| {
            let games = round
                .played
                .map_or(UNFINISHED.into(), |played| count(played.games));
            let test = round.outcome.map_or(UNFINISHED.into(), |outcome| Cell {
                tone: if round.has_passed() {
                    Tone::Good
                } else {
                    Tone::Bad
                },
                ..outcome.verdict.to_string().into()
            });
            let core_seconds = round.efforts().map(|effort| effort.core_seconds).sum();
            let cpu = round.played.map(|_| duration(core_seconds));
            vec![
                number.to_string().into(),
                linked(round.selfplay, games.into()),
                round
                    .candidate
                    .map(|it| count(it.positions))
                    .unwrap_or_default()
                    .into(),
                round
                    .candidate
                    .map(|it| format!("{:.6}", it.validation_loss))
                    .unwrap_or_default()
                    .into(),
                round.test.map(|id| linked(id, test)).unwrap_or_default(),
                round
                    .outcome
                    .map(|it| it.evidence().elo().into())
                    .unwrap_or_default(),
                round
                    .outcome
                    .map(|it| count(it.effort.games))
                    .unwrap_or_default()
                    .into(),
                cpu.unwrap_or_default().into(),
            ]
        });
    let columns = [
        ">Round",
        ">Games",
        ">Positions",
        ">Validation loss",
        "Test",
        ">Elo",
        ">Test games",
        ">CPU",
    ];
    let note = "Each Elo is over the best network before it. Their total is less the luck that helped networks to pass.";
    let mut sections = vec![Section::Facts(vec![("So far", summary(rounds))])];
    if rounds.phase() == Phase::Training {
        sections.push(Section::Facts(vec![(
            "Waits for",
            "training, in the command that follows this campaign".into(),
        )]));
    }
    if curve.len() > 1 {
        sections.push(chart("Elo by round", "Rounds", &curve, |round, _| {
            round as f64
        }));
        sections.push(chart("Elo by CPU", "Core-hours", &curve, |_, point| {
            point.core_seconds as f64 / 3_600.0
        }));
    }
    sections.push(Section::Table(Table {
        note: note.into(),
        ..Table::new("Rounds", &columns, rows)
    }));
    sections
}

/// The start, and the end of each round. The tests are independent, so their variances add.
fn curve(rounds: &Rounds) -> Vec<Point> {
    let outcomes = rounds.rounds.iter().filter_map(|round| round.outcome);
    let tests = Vec::from_iter(outcomes.map(|outcome| outcome.evidence()));
    let mut point = Point::default();
    let mut points = vec![point];
    for (round, measurement) in rounds.ended().zip(measure(&tests)) {
        for effort in round.efforts() {
            point.core_seconds += effort.core_seconds;
        }
        if round.has_passed()
            && let Some((elo, half_width)) = measurement.elo()
        {
            point.elo += elo;
            point.half_width = point.half_width.hypot(half_width);
        }
        points.push(point);
    }
    points
}

fn chart(
    title: &'static str,
    across: &'static str,
    curve: &[Point],
    x: fn(usize, &Point) -> f64,
) -> Section {
    let points = curve
        .iter()
        .enumerate()
        .map(|(round, point)| (round, x(round, point), point));
    let tip = |round, point: &Point| {
        format!(
            "Round {round}: {} Elo",
            Cell::elo(point.elo, Some(point.half_width))
        )
    };
    Section::Chart(Chart {
        title,
        note: "of the best network over the first, with 95% intervals",
        across: Some(across),
        lines: vec![(
            String::new(),
            points.clone().map(|(_, x, point)| (x, point.elo)).collect(),
        )],
        band: points
            .clone()
            .map(|(_, x, at)| (x, at.elo - at.half_width, at.elo + at.half_width))
            .collect(),
        levels: vec![(0.0, String::new(), Tone::Plain)],
        tips: points
            .map(|(round, x, point)| (x, tip(round, point)))
            .collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds::train::Outcome,
        parts::Effort,
        stats::{Pentanomial, Verdict},
    };

    fn total(tests: &[(Verdict, [u64; 5])]) -> f64 {
        let mut rounds = Rounds::default();
        for &(verdict, counts) in tests {
            let outcome = Outcome {
                verdict,
                pentanomial: Pentanomial(counts),
                twins: 0,
                effort: Effort::default(),
            };
            assert_eq!(outcome.evidence().verdict(), Some(verdict));
            rounds.rounds.push(Round {
                selfplay: CampaignId(1),
                played: None,
                candidate: None,
                test: None,
                outcome: Some(outcome),
            });
        }
        curve(&rounds).last().unwrap().elo
    }

    #[test]
    fn a_round_without_its_games_claims_neither_play_nor_a_cost() {
        let round = Round {
            selfplay: CampaignId(2),
            played: None,
            candidate: None,
            test: None,
            outcome: None,
        };
        let rounds = Rounds {
            rounds: vec![round],
        };
        let Some(Section::Table(table)) = sections(&rounds).pop() else {
            panic!("the table of rounds comes last");
        };
        let texts = Vec::from_iter(table.rows[0].iter().map(|cell| cell.text.as_str()));
        assert_eq!(texts, ["1", "unfinished", "", "", "", "", "", ""]);
    }

    #[test]
    fn a_pass_counts_for_less_than_its_score_and_for_less_still_beside_a_near_miss() {
        let pass = (Verdict::Pass, [50, 210, 400, 280, 67]);
        let near_miss = (Verdict::Undecided, [100, 440, 840, 500, 120]);
        let plain = Pentanomial(pass.1).estimate().elo;
        let alone = total(&[pass]);
        let beside = total(&[near_miss, pass]);
        assert!(0.0 < beside && beside < alone - 1.0, "{beside} {alone}");
        assert!(alone < plain - 1.0, "{alone} {plain}");
    }
}
