//! The results of each kind of campaign.

use console::style;
use evobook_coordinator::{
    api::{AnalyseResults, Analysed, Results, Standing, TrialResult, TuneResults},
    stats::Verdict,
};

use crate::output::{
    self, Cell, Table,
    numbers::{count, counted, elo, percent},
};

pub fn in_words(results: &Results) -> String {
    match results {
        Results::Evolve { .. } => String::new(),
        Results::Match(contest) => match &contest.block {
            Some(block) => format!("{}\n{}", standings(&contest.standings), output::lines(block)),
            None => standings(&contest.standings),
        },
        Results::Test(test) => {
            let word = style(verdict(test.verdict)).bold();
            let word = match test.verdict {
                Verdict::Pass => word.green(),
                Verdict::Fail => word.red(),
                Verdict::Undecided => word.yellow(),
            };
            format!("{}\n\nVerdict: {word}", output::lines(&test.block).trim_end())
        }
        Results::Tune(tune) => tuned(tune),
        Results::Selfplay { positions } => format!("{} with scores", counted(*positions, "position")),
        Results::Analyse(analysis) => match &analysis.positions[..] {
            [only] if only.solved.is_none() => lines(only),
            _ => suite(analysis),
        },
        Results::Prove { results, .. } => trials(results),
    }
}

pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "fail",
        Verdict::Undecided => "undecided",
    }
}

/// Two engines keep their order; more are ranked, with a cross table of wins, draws and losses.
fn standings(standings: &[Standing]) -> String {
    let is_duel = standings.len() == 2;
    let mut order: Vec<usize> = (0..standings.len()).collect();
    if !is_duel {
        order.sort_by(|&a, &b| standings[b].elo.total_cmp(&standings[a].elo));
    }
    let titles = [">#", "Engine", ">Elo", ">Games", ">Points", ">Score"].map(String::from).into_iter();
    let mut table =
        Table::new(&titles.chain((1..=order.len()).map(|rank| format!(">vs {rank}"))).collect::<Vec<_>>());
    for (rank, standing) in order.iter().map(|&index| &standings[index]).enumerate() {
        let facts = [
            (rank + 1).to_string(),
            standing.name.clone(),
            if is_duel { String::new() } else { elo(standing.elo, standing.elo95) },
            count(standing.games),
            format!("{:.1}", standing.points),
            percent(standing.points / standing.games.max(1) as f64),
        ];
        let against = order.iter().map(|&opponent| match standing.against.get(opponent) {
            None | Some([0, 0, 0]) => String::new(),
            Some(_) if is_duel => String::new(),
            Some([wins, draws, losses]) => format!("+{wins} ={draws} -{losses}"),
        });
        table.row(facts.into_iter().chain(against));
    }
    table.to_string()
}

fn tuned(tune: &TuneResults) -> String {
    let mut table = Table::new(&["Parameter", ">Start", ">Tuned", ">Change"]);
    for parameter in &tune.parameters {
        let digits = if parameter.start.abs().max(parameter.value.abs()) < 10.0 { 4 } else { 2 };
        table.row([
            parameter.name.clone(),
            parameter.start.to_string(),
            format!("{:.digits$}", parameter.value),
            format!("{:+.digits$}", parameter.value - parameter.start),
        ]);
    }
    let taint =
        if tune.tainted { "\nTainted: games of an excluded contributor steered this run." } else { "" };
    format!("{table}{taint}")
}

fn lines(position: &Analysed) -> String {
    let mut table = Table::new(&[">Score", ">Depth", "Line"]);
    for line in &position.lines {
        table.row([
            line.score.map(|score| score.to_string()).unwrap_or_default(),
            line.depth.to_string(),
            line.san.clone(),
        ]);
    }
    let found = if position.lines.is_empty() { "No move was found.".into() } else { table.to_string() };
    format!("{}\n{found}", output::one_line(&position.fen))
}

fn suite(analysis: &AnalyseResults) -> String {
    let mut table = Table::new(&["Position", "Answer", ">Score", ">Depth", "Line"]);
    for (index, position) in analysis.positions.iter().enumerate() {
        let mut name = position.id.clone().unwrap_or_else(|| (index + 1).to_string());
        let mut answer =
            position.solved.map(|solved| if solved { style("right").green() } else { style("wrong").red() });
        for line in &position.lines {
            table.row([
                std::mem::take(&mut name).into(),
                answer.take().map_or(Cell::styled(""), Cell::styled),
                line.score.map(|score| score.to_string()).unwrap_or_default().into(),
                line.depth.to_string().into(),
                beginning(&line.san).into(),
            ]);
        }
    }
    match analysis.scored {
        0 => table.to_string(),
        scored => format!(
            "{table}\nSolved {} of {scored} ({})",
            analysis.solved,
            percent(analysis.solved as f64 / scored as f64)
        ),
    }
}

fn beginning(line: &str) -> String {
    const WORDS: usize = 12;
    let mut words: Vec<_> = line.split(' ').take(WORDS).collect();
    words.pop_if(|word| word.ends_with('.'));
    words.join(" ")
}

fn trials(results: &[TrialResult]) -> String {
    let mut table = Table::new(&[
        "Opponent",
        "Held out",
        "Limit",
        ">Games",
        ">Gain in Elo",
        ">With",
        ">Without",
        ">Distinct",
    ]);
    for trial in results {
        table.row([
            trial.opponent.clone(),
            if trial.held_out { "yes" } else { "no" }.into(),
            trial.limit.clone(),
            count(trial.games),
            elo(trial.elo, trial.elo95),
            format!("{:+.0}", trial.elo_with),
            format!("{:+.0}", trial.elo_without),
            percent(trial.distinct),
        ]);
    }
    format!(
        "{table}\nThe gain is the Elo with the book less the Elo without it, over as many games; intervals are 95%."
    )
}
