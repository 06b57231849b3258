use super::{Duel, HistoryPoint, MatchOrTest, MatchResults, Standing, TestResults};
use crate::{
    numbers::{NONE, count, counted, hundredths, percent},
    section::{Cell, Chart, Section, Table, Tone},
};

/// A wider interval, in Elo, comes of too few games or too one-sided ones, and would flatten a chart.
const WIDEST_CHARTED: f64 = 300.0;

pub(super) fn summary(results: &MatchOrTest) -> Cell {
    match results {
        MatchOrTest::Test(test) => {
            let elo = Cell::from(test.duel.evidence(Some(test.sprt)).elo());
            let llr = llr(test).labelled("LLR");
            Cell {
                note: format!("{} · Elo {elo}", llr.note),
                ..llr
            }
        }
        MatchOrTest::Match(MatchResults {
            duel: Some(duel), ..
        }) => Cell::from(duel.evidence(None).elo()).labelled("Elo"),
        MatchOrTest::Match(MatchResults { standings, .. }) => {
            let leader = standings
                .iter()
                .filter(|found| found.games > 0)
                .max_by(|a, b| a.elo.total_cmp(&b.elo));
            leader
                .map(|leader| format!("{} leads", leader.name).into())
                .unwrap_or_default()
        }
    }
}

pub(super) fn sections(results: &MatchOrTest) -> Vec<Section> {
    match results {
        MatchOrTest::Test(test) => duel(&test.duel, &test.history, &test.block, Some(test)),
        MatchOrTest::Match(MatchResults {
            duel: Some(found),
            history,
            block: Some(block),
            ..
        }) => duel(found, history, block, None),
        MatchOrTest::Match(results) => vec![Section::Table(cross_table(&results.standings))],
    }
}

fn duel(
    duel: &Duel,
    history: &[HistoryPoint],
    block: &str,
    test: Option<&TestResults>,
) -> Vec<Section> {
    let mut facts = Vec::from_iter(test.map(|test| ("LLR", llr(test))));
    let evidence = duel.evidence(test.map(|test| test.sprt));
    facts.push(("Elo, 95% interval", evidence.elo().into()));
    facts.push((
        "Likely stronger",
        evidence.los().map_or(NONE.into(), percent).into(),
    ));
    if duel.twins > 0 {
        let games = (2.0 * evidence.effective_pairs()).round() as u64;
        facts.push(("Worth, without repeats", counted(games, "game").into()));
    }
    let mut sections = vec![Section::Facts(facts)];
    sections.extend(
        test.map(llr_chart)
            .into_iter()
            .chain([elo_chart(history)])
            .map(Section::Chart),
    );
    sections.push(Section::Table(pairs(duel)));
    sections.push(Section::Text {
        title: "For a pull request",
        text: block.to_owned(),
    });
    sections
}

/// The cell that shows a test's LLR. Its bar grows from 0 towards the bound that the test is heading for.
fn llr(test: &TestResults) -> Cell {
    let (lower, upper) = test.llr_bounds;
    let [zero, now] = [0.0, test.llr].map(|llr| ((llr - lower) / (upper - lower)).clamp(0.0, 1.0));
    Cell {
        bar: Some((zero, now)),
        tone: if test.llr < 0.0 {
            Tone::Bad
        } else {
            Tone::Good
        },
        ..Cell::noted(hundredths(test.llr), format!("({lower:.2}, {upper:.2})"))
    }
}

fn llr_chart(test: &TestResults) -> Chart {
    let measured = test
        .history
        .iter()
        .filter_map(|point| Some((point.games as f64, point.llr?)));
    let points: Vec<_> = [(0.0, 0.0)].into_iter().chain(measured).collect();
    let tip = |&(games, llr): &(f64, f64)| {
        (
            games,
            format!("{}: LLR {llr:.2}", counted(games as u64, "game")),
        )
    };
    let (lower, upper) = test.llr_bounds;
    Chart {
        title: "Log-likelihood ratio",
        tips: points.iter().map(tip).collect(),
        lines: vec![(String::new(), points)],
        levels: vec![
            (upper, format!("pass at {upper:.2}"), Tone::Good),
            (lower, format!("fail at {lower:.2}"), Tone::Bad),
        ],
        ..Chart::default()
    }
}

fn elo_chart(history: &[HistoryPoint]) -> Chart {
    let measured = history
        .iter()
        .filter_map(|point| Some((point.games as f64, point.elo, point.elo95?)));
    let points: Vec<_> = measured
        .filter(|&(.., width)| width < WIDEST_CHARTED)
        .collect();
    let tip = |&(games, elo, width): &(f64, f64, f64)| {
        (
            games,
            format!(
                "{}: {} Elo",
                counted(games as u64, "game"),
                Cell::elo(elo, Some(width))
            ),
        )
    };
    Chart {
        title: "Elo, with its 95% interval",
        lines: vec![(
            String::new(),
            points.iter().map(|&(games, elo, _)| (games, elo)).collect(),
        )],
        band: points
            .iter()
            .map(|&(games, elo, width)| (games, elo - width, elo + width))
            .collect(),
        levels: vec![(0.0, String::new(), Tone::Plain)],
        tips: points.iter().map(tip).collect(),
        ..Chart::default()
    }
}

fn pairs(duel: &Duel) -> Table {
    let names = [
        "Both lost",
        "Loss and draw",
        "Level",
        "Win and draw",
        "Both won",
    ];
    let tones = [Tone::Bad, Tone::Bad, Tone::Plain, Tone::Good, Tone::Good];
    let most = duel.pentanomial.0.into_iter().fold(1, u64::max);
    let rows = names
        .into_iter()
        .zip(tones)
        .zip(duel.pentanomial.0)
        .map(|((name, tone), pairs)| {
            let bar = Cell {
                bar: Some((0.0, pairs as f64 / most as f64)),
                tone,
                ..Cell::default()
            };
            vec![name.into(), bar, count(pairs).into()]
        });
    let note = format!(
        "{} won, {} drawn, {} lost",
        count(duel.wins),
        count(duel.draws),
        count(duel.losses)
    );
    Table {
        note,
        ..Table::new("Pairs of games", &["Outcome", "", ">Pairs"], rows)
    }
}

fn cross_table(standings: &[Standing]) -> Table {
    let mut order: Vec<usize> = (0..standings.len()).collect();
    order.sort_by(|&one, &other| standings[other].elo.total_cmp(&standings[one].elo));
    let rows = (1..).zip(&order).map(|(rank, &index): (u64, _)| {
        let standing = &standings[index];
        let facts = [
            count(rank).into(),
            standing.name.as_str().into(),
            Cell::elo(standing.elo, standing.elo95),
            count(standing.games).into(),
            format!("{:.1}", standing.points).into(),
            percent(standing.points / standing.games.max(1) as f64).into(),
        ];
        let against = order
            .iter()
            .map(|&opponent| match standing.against[opponent] {
                [0, 0, 0] => Cell::default(),
                [wins, draws, losses] => {
                    let tone = [Tone::Bad, Tone::Plain, Tone::Good]
                        [(wins.cmp(&losses) as i8 + 1) as usize];
                    Cell {
                        tone,
                        ..format!("+{wins} ={draws} -{losses}").into()
                    }
                }
            });
        facts.into_iter().chain(against).collect()
    });
    let mut table = Table::new(
        "Cross table",
        &[">#", "Engine", ">Elo", ">Games", ">Points", ">Score"],
        rows,
    );
    table
        .columns
        .extend((1..=order.len()).map(|rank| format!(">vs {rank}")));
    table
}
