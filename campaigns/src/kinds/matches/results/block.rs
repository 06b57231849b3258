use evobook_game::job::Side;

use super::{Duel, Match, caveats};
use crate::{
    kinds::SoFar,
    numbers::hundredths,
    stats::{Figure, Verdict},
};

/// The summary that authors paste into a pull request.
pub(super) fn block(plan: &Match, duel: &Duel, verdict: Option<Verdict>, so_far: SoFar) -> String {
    let Duel {
        wins,
        draws,
        losses,
        pentanomial,
        estimate,
        ..
    } = duel;
    let evidence = duel.evidence(plan.sprt);
    let figure = Figure::of(estimate, pentanomial, evidence.repetition());
    let (elo, nelo) = match (figure, estimate.nelo95) {
        (elo @ Figure::Measured(..), Some(half_width)) => (
            format!("{elo} (95%)"),
            format!("{} (95%)", Figure::Measured(estimate.nelo, half_width)),
        ),
        (bound @ (Figure::Above(_) | Figure::Below(_)), _) => {
            (format!("{bound} (95%)"), "too one-sided".into())
        }
        (unknown, _) => (unknown.to_string(), unknown.to_string()),
    };
    let mut setups: Vec<String> = plan.players.iter().map(setup).collect();
    setups.dedup();
    let mut lines = vec![
        format!("Elo   | {elo}"),
        format!("nElo  | {nelo}"),
        format!(
            "{} | {}",
            if plan.sprt.is_some() {
                "SPRT "
            } else {
                "Conf "
            },
            setups.join(" vs ")
        ),
    ];
    if let (Some(sprt), Some(llr), Some(verdict)) = (plan.sprt, evidence.llr(), verdict) {
        let (lower, upper) = sprt.bounds();
        let test = format!(
            "[{:.2}, {:.2}] {}: {}",
            sprt.elo0, sprt.elo1, sprt.model, verdict
        );
        lines.push(format!(
            "LLR   | {} ({lower:.2}, {upper:.2}) {test}",
            hundredths(llr)
        ));
    }
    lines.push(format!(
        "Games | N: {} W: {wins} L: {losses} D: {draws}",
        wins + draws + losses
    ));
    lines.push(format!("Penta | {:?}", pentanomial.0));
    if duel.twins > 0 {
        let games = 2.0 * evidence.effective_pairs();
        lines.push(format!("Worth | {games:.0} games, since some repeat"));
    }
    if let Some(stage) = caveats::later_stage(plan) {
        lines.push(format!("Stage | {stage}"));
    }
    if let Some(first) = so_far.previous {
        lines.push(format!("Stage | the second, after campaign {first}"));
    }
    if let Some(faults) = caveats::faults(&plan.players, duel) {
        lines.push(format!("Fault | {faults}"));
    }
    for difference in caveats::differences(&plan.players) {
        lines.push(format!("Diff  | {difference}"));
    }
    for notice in so_far.notices {
        lines.push(format!("Note  | {notice}"));
    }
    // A line of a user's own could close the fence that the block is pasted into.
    let lines = lines.iter().map(|line| line.replace(char::is_control, " "));
    Vec::from_iter(lines).join("\n")
}

fn setup(side: &Side) -> String {
    let hash = side
        .engine
        .option("Hash")
        .map_or("default".to_owned(), |megabytes| format!("{megabytes}MB"));
    format!(
        "{} Threads={} Hash={hash}",
        side.limit,
        side.engine.threads()
    )
}
