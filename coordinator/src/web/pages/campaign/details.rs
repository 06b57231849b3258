//! How a campaign is set up, who played its games, and what went wrong in them.

use evobook_game::{
    Adjudication, Limit, Outcome, Verdict as GameVerdict,
    job::{Engine, Side},
};
use maud::{Markup, html};

use crate::{
    api::{ApiError, CampaignView, Conditions, Plan, Results},
    service::Service,
    stats::{Model, Verdict},
    web::{
        pages::game,
        parts::{
            text::{count, counted, elo, hundredths},
            widgets::table,
        },
    },
};

const SHOWN_GAMES: usize = 6;
const SHOWN_FAULTS: usize = 10;

pub fn sections(service: &Service, view: &CampaignView) -> Result<Markup, ApiError> {
    Ok(html! {
        div.columns {
            section.card { h2 { "Setup" } (setup(view)) }
            @if !view.recent_games.is_empty() {
                section.card {
                    h2 { "Latest games" }
                    ul.games {
                        @for &at in view.recent_games.iter().rev().take(SHOWN_GAMES) { (game::entry(&service.game(at)?, None)) }
                    }
                }
            }
        }
        @if !view.by_contributor.is_empty() { section.card { h2 { "By contributor" } (contributions(view)) } }
        @if view.fault_count > 0 { (faults(service, view)?) }
    })
}

fn setup(view: &CampaignView) -> Markup {
    let spec = &view.spec;
    html! {
        @if !spec.notes.is_empty() { p.notes { (spec.notes) } }
        dl.facts {
            @match &spec.plan {
                Plan::Match(plan) => {
                    @for player in &plan.players { (side(player)) }
                    @if let Some(sprt) = plan.sprt {
                        dt { "SPRT" }
                        dd {
                            "[" (sprt.elo0) ", " (sprt.elo1) "] "
                            (if sprt.model == Model::Logistic { "logistic" } else { "normalized" })
                            " Elo, α " (sprt.alpha) ", β " (sprt.beta)
                        }
                    }
                    @if let Some(limit) = plan.then { dt { "After a pass" } dd { "again at " (limit) } }
                    @if let Some(games) = plan.games { dt { "Length" } dd { "up to " (counted(games, "game")) } }
                }
                Plan::Tune(plan) => (side(&plan.player)),
                Plan::Selfplay(plan) => (side(&plan.player)),
                Plan::Evolve(plan) => { dt { "Learner" } dd { (engine(&plan.training.engine, plan.training.limit)) }
                    @for opponent in &plan.training.against { (side(opponent)) }
                }
                Plan::Analyse(plan) => { dt { "Engine" } dd { (engine(&plan.engine, plan.limit)) } }
                Plan::Prove(plan) => @for trial in &plan.trials { (side(&trial.opponent)) },
            }
            @if let Some(found) = spec.plan.conditions() { (conditions(found)) }
            dt { "Scheduling" }
            dd { "priority " (spec.priority) ", share " (spec.share) @if spec.allow_untrusted { ", untrusted contributors allowed" } }
            dt { "Seed" } dd { (spec.seed) }
        }
    }
}

fn side(side: &Side) -> Markup {
    html! {
        dt { (side.name) }
        dd {
            (engine(&side.engine, side.limit))
            @if side.book.is_some() { ", with a book" }
            @if side.opener.is_some() { ", with an opener" }
        }
    }
}

fn engine(engine: &Engine, limit: Limit) -> Markup {
    html! {
        code { (engine.id) } " at " (limit)
        @for (name, value) in &engine.options { ", " (name) "=" (value) }
        @for (name, blob) in &engine.files { ", " (name) "=" code { (blob.abbreviated()) } }
    }
}

fn conditions(conditions: &Conditions) -> Markup {
    let rules = conditions.adjudication;
    let parts = [
        rules.resign.map(|rule| format!("resign at {} cp for {} plies", rule.centipawns, rule.plies)),
        rules.draw.map(|rule| {
            format!(
                "draw within {} cp for {} plies from move {}",
                rule.centipawns, rule.plies, rule.from_move
            )
        }),
        rules.max_plies.map(|plies| format!("draw after {plies} plies")),
        (rules.tablebase_men > 0).then(|| format!("{}-man tables", rules.tablebase_men)),
        (rules == Adjudication::default()).then(|| "none".to_owned()),
    ];
    html! {
        dt { "Openings" }
        dd {
            @match &conditions.openings {
                Some(set) => (set.name),
                None if conditions.chess960 => "Chess960",
                None => "the built-in set",
            }
            @if conditions.random_plies > 0 { ", then " (counted(conditions.random_plies.into(), "random move")) }
            @if conditions.vary { ", with varied searches" }
        }
        dt { "Adjudication" } dd { (parts.into_iter().flatten().collect::<Vec<_>>().join("; ")) }
    }
}

fn contributions(view: &CampaignView) -> Markup {
    let verdict = if let Results::Test(test) = &view.results { Some(test.verdict) } else { None };
    let has_pairs = view.by_contributor.iter().any(|part| part.pentanomial.is_some());
    table(
        "",
        html! {
            tr {
                th { "Name" } th.number { "Games" } th.number title="Games that someone else has replayed" { "Audited" }
                @if has_pairs { th.number { "Pairs" } th.number { "Elo" } }
                @if verdict.is_some() { th.number title="Where the test would stand without these games" { "LLR without" } }
            }
            @for part in &view.by_contributor {
                tr {
                    td.name { (part.name) }
                    td.number { (count(part.games)) }
                    td.number { (count(part.audited)) }
                    @if let Some(pairs) = part.pentanomial {
                        @let estimate = pairs.estimate();
                        td.number { (format!("{:?}", pairs.0)) }
                        td.number { (elo(estimate.elo, estimate.elo95)) }
                    }
                    @if let Some(llr) = part.llr_without {
                        td.number {
                            @if verdict != Some(Verdict::Undecided) && part.verdict_without != verdict && view.by_contributor.len() > 1 {
                                span.badge.warn title="The verdict rests on these games" { "decisive" } " "
                            }
                            (hundredths(llr))
                        }
                    }
                }
            }
        },
    )
}

fn faults(service: &Service, view: &CampaignView) -> Result<Markup, ApiError> {
    Ok(html! {
        section.card {
            header { h2 { "Faults" } span.muted { (counted(view.fault_count, "game")) " in all; the latest first" } }
            @for fault in view.faults.iter().rev().take(SHOWN_FAULTS) {
                @let game = service.game(fault.game)?;
                details.fault id={ "fault-" (fault.game) } {
                    summary {
                        strong { (fault.engine) } ": " (GameVerdict { outcome: Outcome::White, ending: fault.ending })
                        small { " on a worker of " (game.contributor) }
                    }
                    @if let Some(transcript) = &game.record.transcript { pre.transcript tabindex="0" { (transcript) } }
                    a href={ "/games/" (fault.game) } { "View the game" }
                }
            }
        }
    })
}
