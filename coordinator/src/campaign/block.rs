use evobook_game::job::Side;

use crate::{
    api::{Duel, Match},
    stats::{Model, Verdict},
};

/// The summary that authors paste into a pull request.
pub(super) fn block(plan: &Match, duel: &Duel) -> String {
    let Duel { wins, draws, losses, pentanomial, estimate } = duel;
    // With one occupied cell there is no variance, and a figure from it would be an artefact.
    let measured = |value: f64, half_width: Option<f64>| match half_width {
        Some(half_width) => format!("{value:.2} +- {half_width:.2} (95%)"),
        None => "undefined: every pair ended alike".to_owned(),
    };
    let mut setups: Vec<String> = plan.players.iter().map(setup).collect();
    setups.dedup();
    let mut lines = vec![
        format!("Elo   | {}", measured(estimate.elo, estimate.elo95)),
        format!("nElo  | {}", measured(estimate.nelo, estimate.nelo95)),
        format!("{} | {}", if plan.sprt.is_some() { "SPRT " } else { "Conf " }, setups.join(" vs ")),
    ];
    if let Some(sprt) = plan.sprt {
        let (llr, (lower, upper)) = (sprt.llr(pentanomial), sprt.bounds());
        let model = if sprt.model == Model::Logistic { "logistic" } else { "normalized" };
        let verdict = match sprt.verdict(llr) {
            Verdict::Pass => "pass",
            Verdict::Fail => "fail",
            Verdict::Undecided => "undecided",
        };
        lines.push(format!(
            "LLR   | {llr:.2} ({lower:.2}, {upper:.2}) [{:.2}, {:.2}] {model}: {verdict}",
            sprt.elo0, sprt.elo1
        ));
    }
    lines.push(format!("Games | N: {} W: {wins} L: {losses} D: {draws}", wins + draws + losses));
    lines.push(format!("Penta | {:?}", pentanomial.0));
    lines.join("\n")
}

fn setup(side: &Side) -> String {
    let hash = side.engine.option("Hash").map_or("default".to_owned(), |megabytes| format!("{megabytes}MB"));
    format!("{} Threads={} Hash={hash}", side.limit, side.engine.threads())
}
