//! The buttons of a campaign's page, each with its form.

use evobook_api::{Preset, Profile, Role};
use evobook_campaigns::{
    CampaignState, CampaignView,
    kinds::{Kind, Plan},
};
use maud::{Markup, html};

use super::actions::{Action, Refusal};
use crate::{
    parts::{text::address, widgets::problem},
    viewer::Viewer,
};

pub struct Buttons<'a> {
    pub viewer: &'a Viewer,
    pub view: &'a CampaignView,
    pub profile: Option<&'a Profile>,
    pub refusal: Option<&'a Refusal>,
}

impl Buttons<'_> {
    pub fn draw(&self) -> Markup {
        let Buttons { viewer, view, .. } = *self;
        html! {
            div.actions {
                @if !self.offers(Action::Stop) && !view.state.has_ended() { (self.who_may_change()) }
                @if self.offers(Action::Approve) {
                    form method="post" action=(self.address("approve")) { (viewer.key_field()) button.primary { "Approve" } }
                }
                @if self.offers(Action::Pause) { (self.pause()) }
                @if self.offers(Action::Priority) { (self.priority()) }
                @if self.offers(Action::Stop) { (self.stop()) }
                @if self.offers(Action::Rerun) { (self.rerun()) }
                @if self.offers(Action::Extend) { (self.extend()) }
                @if self.offers(Action::Purge) { (self.purge()) }
                @if view.games > 0 { a.button href={ "/api/v1/campaigns/" (view.id) "/pgn" } download { "Download PGN" } }
                a.button href={ "/api/v1/campaigns/" (view.id) } { "JSON" }
            }
        }
    }

    /// The message of a refusal that has no open form to stand in.
    pub fn lone_refusal(&self) -> Markup {
        let is_lone = |refusal: &&Refusal| {
            let is_only_a_button = matches!(
                refusal.action,
                Action::Approve | Action::Pause | Action::Resume
            );
            is_only_a_button || !self.offers(refusal.action)
        };
        html! { @if let Some(refusal) = self.refusal.filter(is_lone) { (problem(&refusal.error.to_string())) } }
    }

    fn offers(&self, action: Action) -> bool {
        let Buttons { viewer, view, .. } = *self;
        let has_role = |role| viewer.visitor.with_role(role).is_ok();
        let may_reopen = viewer.may_change(view) && has_role(Role::Author);
        match action {
            Action::Approve => view.awaits_approval && has_role(Role::Author),
            Action::Pause | Action::Resume | Action::Stop | Action::Priority => {
                viewer.may_change(view) && !view.state.has_ended()
            }
            Action::Rerun => view.state.has_ended() && has_role(Role::Submitter),
            Action::Extend => {
                may_reopen
                    && matches!(view.spec.plan, Plan::Match(_))
                    && matches!(view.state, CampaignState::Finished | CampaignState::Stopped)
            }
            Action::Purge => may_reopen && view.by_contributor.len() > 1,
        }
    }

    fn address(&self, action: &str) -> String {
        format!("/campaigns/{}/{action}", self.view.id)
    }

    fn refusal_of(&self, action: Action) -> Option<&Refusal> {
        self.refusal.filter(|refusal| refusal.action == action)
    }

    /// A form that unfolds from its button. One that was refused is open, with its message under the fields.
    fn folded(&self, action: Action, title: &str, fields: Markup, buttons: Markup) -> Markup {
        let refusal = self.refusal_of(action);
        let address = self.address(&format!("{action:?}").to_lowercase());
        html! {
            details.confirm open[refusal.is_some()] {
                summary.button { (title) }
                form.card.fields method="post" action=(address) {
                    (self.viewer.key_field())
                    (fields)
                    @if let Some(refusal) = refusal { (problem(&refusal.error.to_string())) }
                    (buttons)
                }
            }
        }
    }

    fn who_may_change(&self) -> Markup {
        let view = self.view;
        let login = address("/login", &[("next", &format!("/campaigns/{}", view.id))]);
        html! {
            small {
                "Only " (view.author) @if view.is_submission { ", an author" } " or an admin may pause or stop it."
                @if self.viewer.caller().is_none() { " " a href=(login) { u { "Log in" } } }
            }
        }
    }

    fn pause(&self) -> Markup {
        let (action, label) = if self.view.state == CampaignState::Paused {
            ("resume", "Resume")
        } else {
            ("pause", "Pause")
        };
        html! { form method="post" action=(self.address(action)) { (self.viewer.key_field()) button { (label) } } }
    }

    fn priority(&self) -> Markup {
        let priority = match self.refusal_of(Action::Priority) {
            Some(refusal) => refusal.sent.priority.clone(),
            None => self.view.spec.priority.to_string(),
        };
        let field = html! { label { "The highest goes first" input name="priority" type="number" required value=(priority); } };
        let button = html! { button { "Set the priority" } };
        self.folded(Action::Priority, "Priority", field, button)
    }

    fn stop(&self) -> Markup {
        let warning = html! { p { "Its results stay, and it cannot be resumed." } };
        let button = html! { button.danger { "Stop for good" } };
        self.folded(Action::Stop, "Stop", warning, button)
    }

    fn rerun(&self) -> Markup {
        let view = self.view;
        if view.spec.plan.traits().needs_follower {
            let advice = html! { p { "Its command does a part of its work, so run " code { "evobook campaign rerun " (view.id) } "." } };
            let refusal = self.refusal_of(Action::Rerun);
            return html! {
                details.confirm open[refusal.is_some()] { summary.button { "Run again" } div.card { (advice) } }
            };
        }
        let presets = match self.profile {
            Some(profile) if view.kind() == "test" => &profile.presets[..],
            _ => &[],
        };
        let bounds = match self.refusal_of(Action::Rerun) {
            Some(refusal) => refusal.sent.bounds.clone(),
            None => typed_bounds(view, presets).unwrap_or_default(),
        };
        let field = html! {
            @if !presets.is_empty() { label { "Bounds" input name="bounds" value=(bounds) placeholder="The preset's"; } }
        };
        let buttons = html! {
            button { "As it was" }
            @for preset in presets { button name="preset" value=(preset.name) { "As " (preset.name) } }
        };
        self.folded(Action::Rerun, "Run again", field, buttons)
    }

    fn extend(&self) -> Markup {
        let refusal = self.refusal_of(Action::Extend);
        let games = refusal.map(|refusal| &refusal.sent.games);
        let field = html! { label { "More games" input name="games" type="number" min="1" required value=[games]; } };
        let button = html! { button { "Play them" } };
        self.folded(Action::Extend, "Extend", field, button)
    }

    fn purge(&self) -> Markup {
        let refusal = self.refusal_of(Action::Purge);
        let chosen = refusal.map(|refusal| &refusal.sent.contributor);
        let field = html! {
            label {
                "Whose games others are to play again"
                select name="contributor" {
                    @for part in &self.view.by_contributor { option selected[chosen == Some(&part.name)] { (part.name) } }
                }
            }
        };
        let button = html! { button.danger { "Take them out" } };
        self.folded(Action::Purge, "Purge", field, button)
    }
}

/// A test's bounds, if they are not those of the preset that it ran with. Its author chose them, so a rerun keeps them.
fn typed_bounds(view: &CampaignView, presets: &[Preset]) -> Option<String> {
    let own = view.spec.plan.traits().sprt?;
    let preset_name = view.spec.origin.as_ref().map(|origin| &origin.preset);
    let preset = presets
        .iter()
        .find(|preset| Some(&preset.name) == preset_name);
    let usual = preset.and_then(|preset| preset.test.sprt);
    let is_usual = usual.is_some_and(|usual| usual.has_the_bounds_of(&own));
    (!is_usual).then(|| format!("{}, {}", own.elo0, own.elo1))
}
