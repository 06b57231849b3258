//! The form that starts a test.

pub mod branch;
mod draft;
mod latest;
mod lookup;

use axum::{
    Extension, Form,
    extract::{Query, State},
    response::{Html, IntoResponse, Response},
};
use draft::{BOUNDS, Draft, LIMITS, OTHER, Preset, opening_sets};
pub use draft::{bounds, new_seed};
use evobook_api::{ApiError, Profile, Role};
use evobook_campaigns::engine_text::offered_names;
use evobook_coordinator::services::Services;
pub use latest::Latest;
use maud::{Markup, html};
use serde::Deserialize;

use super::Answer;
use crate::{
    Shared,
    parts::{layout::Page, mistake::Mistake, text::address},
    viewer::Viewer,
};

/// Stands for the form that takes any two engines. No engine has this name.
const ANY: &str = "*";

#[derive(Deserialize)]
pub struct Chosen {
    engine: Option<String>,
}

pub async fn show(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Query(chosen): Query<Chosen>,
) -> Answer {
    viewer.visitor.with_role(Role::Submitter)?;
    let draw = services.read(move |services| {
        let is_chosen = |profile: &Profile| {
            !profile.presets.is_empty()
                && chosen
                    .engine
                    .as_ref()
                    .is_none_or(|name| *name == profile.name)
        };
        match services.profiles()?.into_iter().find(is_chosen) {
            Some(profile) => branch::page(
                services,
                &viewer,
                &profile,
                &branch::Draft::default(),
                &Mistake::default(),
            ),
            None => Ok(page(
                services,
                &viewer,
                &Draft::default(),
                &Mistake::default(),
            )),
        }
    });
    draw.await
}

pub async fn start(
    State(services): Shared,
    Extension(viewer): Extension<Viewer>,
    Extension(latest): Extension<Latest>,
    Form(draft): Form<Draft>,
) -> Result<Response, ApiError> {
    let author = viewer.visitor.with_role(Role::Submitter)?;
    let start = async {
        viewer.check_key(&draft.key)?;
        let spec = draft.spec(&services, &viewer.scope).await?;
        latest.start(&viewer, author, spec).await
    };
    Ok(match start.await {
        Ok(redirect) => redirect.into_response(),
        Err(error) => (
            error.http_status(),
            page(&services, &viewer, &draft, &Mistake::of(&error)),
        )
            .into_response(),
    })
}

fn page(services: &Services, viewer: &Viewer, draft: &Draft, mistake: &Mistake) -> Html<String> {
    let offered = offered_names(&services.cluster.view().offers());
    let switch = |name: &str, is_on: bool, label: &str| {
        html! {
            label.switch { input type="checkbox" name=(name) value="true" checked[is_on]; (label) }
        }
    };
    let content = html! {
        form.card.fields.medium method="post" action="/campaigns/new" {
            h1 { "New test" }
            (engine_chips(&services.profiles().unwrap_or_default(), ANY))
            (mistake.summary())
            (viewer.key_field())
            datalist #engines { @for name in &offered { option value=(name) {} } }
            div.columns { (mistake.field("Changed engine", "dev", &draft.dev, "")) (mistake.field("Base engine", "base", &draft.base, "")) }
            p.muted {
                "An engine is " code { "builtin" } ", a name that workers offer, or " code { "git:URL@COMMIT" }
                " with the commit's full hash. Settings follow it, as in " code { "builtin,name=dev,option.Hash=16" } "."
                " A commit runs unchecked unless its message has " code { "Bench: COUNT" } ", or you add " code { ",bench=COUNT" } "."
            }
            (choice(mistake, "Limit", "limit", &LIMITS, (&draft.limit, &draft.other_limit), "10+0.1"))
            (choice(mistake, "Bounds, in normalized Elo", "bounds", &BOUNDS, (&draft.bounds, &draft.other_bounds), "-1.75,0.25"))
            label { "Name" input name="name" value=(draft.name) maxlength="200" placeholder="Made up from the engines if empty"; }
            label { "Notes" textarea name="notes" rows="3" maxlength="4000" { (draft.notes) } }
            div.columns.thirds {
                label {
                    "Openings"
                    select name="openings" {
                        option value="" { "The built-in set" }
                        @for (set, _) in opening_sets(services, &viewer.scope) {
                            option value=(set.blob) selected[draft.openings == set.blob.to_string()] { (set.name) }
                        }
                    }
                }
                (mistake.field("Most games", "games", &draft.games, "No limit"))
                (mistake.field("Priority", "priority", &draft.priority, "0"))
            }
            (switch("vary", draft.vary, "Vary the searches, so that a repeated opening gives a new game"))
            (switch("unscaled_clocks", draft.unscaled_clocks, "Play the clocks as given, and do not scale them to the speed of each worker"))
            (switch("allow_untrusted", draft.allow_untrusted, "Accept untrusted contributors: for work that cannot be audited, and for an engine that only they offer"))
            button.primary { "Start the test" }
        }
    };
    Page {
        title: "New test",
        section: "/campaigns",
        is_live: false,
    }
    .around(viewer, content)
}

fn engine_chips(profiles: &[Profile], shown: &str) -> Markup {
    let names: Vec<_> = profiles
        .iter()
        .filter(|profile| !profile.presets.is_empty())
        .map(|profile| profile.name.as_str())
        .collect();
    html! {
        @if !names.is_empty() {
            nav.chips aria-label="Engines" {
                @for name in names.into_iter().chain([ANY]) {
                    a href=(address("/campaigns/new", &[("engine", name)])) aria-current=[(name == shown).then_some("true")] {
                        (if name == ANY { "any two engines" } else { name })
                    }
                }
            }
        }
    }
}

fn choice(
    mistake: &Mistake,
    legend: &str,
    name: &str,
    presets: &[Preset],
    (chosen, typed): (&str, &str),
    example: &str,
) -> Markup {
    html! {
        fieldset {
            legend { (legend) }
            div.presets {
                @for (title, value) in presets {
                    label { input type="radio" name=(name) value=(value) checked[chosen == *value]; strong { (title) } small { (value) } }
                }
                label {
                    input type="radio" name=(name) value=(OTHER) checked[chosen == OTHER];
                    strong { "Other" }
                    input name={ "other_" (name) } value=(typed) placeholder=(example) aria-label={ "Other " (name) }
                        aria-invalid=[mistake.mark(name)] autofocus[mistake.is_in(name)];
                }
            }
            (mistake.note(name))
        }
    }
}
