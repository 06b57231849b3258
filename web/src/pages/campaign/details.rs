//! How a campaign is set up, who played its games, and what went wrong in them.

use evobook_api::ApiError;
use evobook_campaigns::{CampaignView, kinds::Kind, numbers::counted, parts::Conditions};
use evobook_game::{Limit, Outcome, Verdict as GameVerdict, job::Engine};
use maud::{Markup, html};

use crate::{pages::game, viewer::Viewer};

const SHOWN_GAMES: usize = 6;
const SHOWN_FAULTS: usize = 10;

pub fn sections(viewer: &Viewer, view: &CampaignView) -> Result<Markup, ApiError> {
    let scope = &viewer.scope;
    let pruned = scope.games.pruned_through()?;
    let recent: Vec<_> = view
        .recent_games
        .iter()
        .filter(|at| at.entry > pruned)
        .take(SHOWN_GAMES)
        .collect();
    Ok(html! {
        @if scope.games.is_pruned(view.id)? {
            p.notice { "The operator has pruned its older games. They still count, but can no longer be viewed or downloaded." }
        }
        div.columns {
            section.card { h2 { "Setup" } (setup(view)) }
            @if !recent.is_empty() {
                section.card {
                    header { h2 { "Latest games" } a href={ "/campaigns/" (view.id) "/games" } { "All games" } }
                    ul.games {
                        @for &at in recent { (game::entry(&scope.games.get(at)?, None)) }
                    }
                }
            }
        }
        @if view.fault_count > 0 { (faults(viewer, view, pruned)?) }
    })
}

fn setup(view: &CampaignView) -> Markup {
    let spec = &view.spec;
    let needs = view.spec.plan.needs();
    let settings = spec
        .plan
        .settings()
        .into_iter()
        .chain(needs.conditions.into_iter().flat_map(Conditions::settings));
    html! {
        @if !spec.notes.is_empty() { p.notes { (spec.notes) } }
        dl.facts {
            @if let Some((own, limit)) = needs.engine { dt { "Engine" } dd { (engine(own, limit)) } }
            @for (index, side) in needs.sides.iter().enumerate() {
                @if !needs.sides[..index].contains(side) {
                    dt { (side.name) }
                    dd {
                        (engine(&side.engine, side.limit))
                        @if side.book.is_some() { ", with a book" }
                        @if side.opener.is_some() { ", with an opener" }
                    }
                }
            }
            @if let Some(origin) = spec.origin.as_ref().filter(|origin| !origin.preset.is_empty()) { dt { "Preset" } dd { (origin.preset) } }
            @for (title, value) in settings { dt { (title) } dd { (value) } }
            @if let [only] = &view.by_contributor[..] { dt { "Played by" } dd { (only.name) } }
            dt { "Scheduling" }
            dd { "priority " (spec.priority) ", share " (spec.share) @if spec.allow_untrusted { ", untrusted contributors allowed" } }
            dt { "Seed" } dd { (spec.seed) }
        }
    }
}

fn engine(engine: &Engine, limit: Limit) -> Markup {
    html! {
        code { (engine.id) } " at " (limit)
        @if let Some(millis) = engine.time_margin { ", timemargin=" (millis) }
        @if engine.restarts { ", restart=on" }
        @for (name, value) in &engine.options { ", " (name) "=" (value) }
        @for (name, blob) in &engine.files { ", " (name) "=" code { (blob.abbreviated()) } }
    }
}

fn faults(viewer: &Viewer, view: &CampaignView, pruned: u64) -> Result<Markup, ApiError> {
    Ok(html! {
        section.card {
            header { h2 { "Faults" } span.muted { (counted(view.fault_count, "game")) " in all; the latest first" } }
            @for fault in view.faults.iter().filter(|fault| fault.game.entry > pruned).take(SHOWN_FAULTS) {
                @let game = viewer.scope.games.get(fault.game)?;
                details.fault id={ "fault-" (fault.game) } {
                    summary {
                        strong { (fault.engine) } ": " (GameVerdict { outcome: Outcome::White, ending: fault.ending })
                        small { " on a worker of " (game.contributor) }
                    }
                    @if let Some(transcript) = &game.record.transcript { pre.transcript tabindex="0" { (transcript) } }
                    p { a href={ "/games/" (fault.game) } { "View the game" } ", or replay it: " code { "evobook doctor --replay " (fault.game) " --server " (viewer.origin) } }
                }
            }
        }
    })
}
