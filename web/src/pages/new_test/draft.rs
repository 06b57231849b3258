//! From the form's fields to a campaign's spec.

use std::{collections::BTreeSet, fmt::Display, sync::Arc};

use evobook_api::ApiError;
use evobook_campaigns::{
    Spec,
    engine_text::{
        EngineText, LimitError, distinct_labels, parse_count, parse_limit, resolve, with_own_limit,
    },
    kinds::{Kind, matches::Match},
    parts::{Conditions, OpeningSet},
    stats::Sprt,
};
use evobook_coordinator::services::{Scope, Services};
use evobook_game::{Adjudication, Limit, job::Side};
use serde::Deserialize;

use super::lookup::FormLookup;

/// A title, and the text that could be typed for it.
pub type Preset = (&'static str, &'static str);

pub const LIMITS: [Preset; 4] = [
    ("Short", "8+0.08"),
    ("Long", "40+0.4"),
    ("Both in turn", "8+0.08 then 40+0.4"),
    ("Fixed nodes", "nodes=25000"),
];
pub const BOUNDS: [Preset; 4] = [
    ("Gain", "0, 5"),
    ("Small gain", "0, 2"),
    ("Large gain", "0, 10"),
    ("No regression", "-5, 0"),
];
/// The choice that stands for the text typed beside it.
pub const OTHER: &str = "other";

/// What is wrong with the limit or the bounds.
#[derive(Debug, thiserror::Error)]
pub enum ChoiceError {
    #[error("type one under Other, or choose a preset")]
    Neither,
    #[error("{preset} is chosen but {typed} is typed: choose Other, or clear it")]
    Both { preset: String, typed: String },
    #[error("{0:?} could be any kind of limit: write 10+0.1, nodes=5000, depth=8 or movetime=100")]
    BareNumber(String),
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error("write two numbers, the lower first, as 0,5")]
    Bounds,
}

#[derive(Clone, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub key: String,
    pub dev: String,
    pub base: String,
    pub limit: String,
    pub other_limit: String,
    pub bounds: String,
    pub other_bounds: String,
    pub name: String,
    pub notes: String,
    pub openings: String,
    pub games: String,
    pub priority: String,
    pub vary: bool,
    pub unscaled_clocks: bool,
    pub allow_untrusted: bool,
}

impl Default for Draft {
    fn default() -> Draft {
        Draft {
            key: String::new(),
            dev: String::new(),
            base: String::new(),
            limit: LIMITS[0].1.into(),
            other_limit: String::new(),
            bounds: BOUNDS[0].1.into(),
            other_bounds: String::new(),
            name: String::new(),
            notes: String::new(),
            openings: String::new(),
            games: String::new(),
            priority: String::new(),
            vary: false,
            unscaled_clocks: false,
            allow_untrusted: false,
        }
    }
}

/// The named sets, and those that campaigns have uploaded, each with whether it is for Chess960.
pub fn opening_sets(services: &Services, scope: &Scope) -> Vec<(OpeningSet, bool)> {
    let campaigns = scope.campaigns.all();
    let mut seen = BTreeSet::new();
    let conditions = campaigns
        .iter()
        // A campaign that was stopped without an approval has given up its files.
        .filter(|campaign| campaign.view.games > 0 || !campaign.view.state.has_ended())
        .filter_map(|campaign| campaign.view.spec.plan.needs().conditions);
    let sets = conditions
        .filter_map(|conditions| Some((conditions.openings.clone()?, conditions.chess960)));
    let named = services
        .files
        .list()
        .into_iter()
        .flat_map(|list| list.files)
        .filter(|file| file.openings.is_some());
    let named = named.map(|file| {
        (
            OpeningSet {
                name: file.name,
                blob: file.hash,
            },
            file.chess960,
        )
    });
    named
        .chain(sets)
        .filter(|(set, _)| seen.insert(set.blob))
        .collect()
}

impl Draft {
    pub async fn spec(&self, services: &Arc<Services>, scope: &Scope) -> Result<Spec, ApiError> {
        let limits = chosen(&self.limit, &self.other_limit).and_then(limits);
        let (limit, then) = field("limit", limits)?;
        let bounds = chosen(&self.bounds, &self.other_bounds).and_then(bounds);
        let (elo0, elo1) = field("bounds", bounds)?;
        let games = field(
            "most games",
            given(&self.games).map(parse_count).transpose(),
        )?;
        let titles = ["changed engine", "base engine"];
        let texts: [EngineText; 2] = [
            field(titles[0], self.dev.parse())?,
            field(titles[1], self.base.parse())?,
        ];
        let mut lookup = FormLookup::new(services, scope);
        lookup.allow_untrusted = self.allow_untrusted;
        let mut players = Vec::new();
        for (place, name) in distinct_labels(&texts).into_iter().enumerate() {
            let side = resolve(&texts[place], Some(limit), &mut lookup).await;
            let side = field(titles[place], side)?;
            players.push(Side { name, ..side });
        }
        let mut test = Match {
            players,
            games,
            sprt: Some(Sprt {
                elo0,
                elo1,
                ..Sprt::default()
            }),
            then,
            conditions: self.conditions(services, scope).await?,
            ..Match::default()
        };
        if then.is_some() {
            test.keep_limit = with_own_limit(&texts);
        }
        Ok(Spec {
            name: self.name.trim().to_owned(),
            notes: self.notes.trim().replace("\r\n", "\n"),
            priority: priority(&self.priority)?,
            origin: lookup.origin,
            allow_untrusted: self.allow_untrusted,
            ..Spec::new(test, new_seed())
        })
    }

    async fn conditions(
        &self,
        services: &Arc<Services>,
        scope: &Scope,
    ) -> Result<Conditions, ApiError> {
        let mut conditions = Conditions {
            vary: self.vary,
            unscaled_clocks: self.unscaled_clocks,
            adjudication: Adjudication::TESTING,
            ..Conditions::default()
        };
        if !self.openings.is_empty() {
            let scope = scope.clone();
            let sets = services.read(move |services| opening_sets(services, &scope));
            let mut sets = sets.await.into_iter();
            let found = sets.find(|(set, _)| set.blob.to_string() == self.openings);
            let (set, chess960) = field("openings", found.ok_or("there is no such set"))?;
            conditions.openings = Some(set);
            conditions.chess960 = chess960;
        }
        Ok(conditions)
    }
}

/// Small enough for JavaScript's numbers, which is what many readers of JSON use.
pub fn new_seed() -> u64 {
    uuid::Uuid::new_v4().as_fields().0.into()
}

pub fn priority(text: &str) -> Result<i32, ApiError> {
    field(
        "priority",
        given(text)
            .map_or(Ok(0), str::parse)
            .map_err(|_| "write a whole number"),
    )
}

pub fn field<T>(title: &str, read: Result<T, impl Display>) -> Result<T, ApiError> {
    read.map_err(|cause| ApiError::Invalid(format!("{title}: {cause}")))
}

pub fn given(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

fn chosen<'a>(choice: &'a str, typed: &'a str) -> Result<&'a str, ChoiceError> {
    match (choice, given(typed)) {
        (OTHER, typed) => typed.ok_or(ChoiceError::Neither),
        (preset, None) => Ok(preset),
        (preset, Some(typed)) => Err(ChoiceError::Both {
            preset: preset.to_owned(),
            typed: typed.to_owned(),
        }),
    }
}

/// The first limit, and the one after a pass.
fn limits(text: &str) -> Result<(Limit, Option<Limit>), ChoiceError> {
    let limit = |text: &str| match text.split_once('=') {
        Some((kind, value)) => Ok(parse_limit(kind.trim(), value.trim())?),
        None if text.contains(['+', '/']) => Ok(parse_limit("tc", text.trim())?),
        None => Err(ChoiceError::BareNumber(text.to_owned())),
    };
    match text.split_once(" then ") {
        Some((first, second)) => Ok((limit(first)?, Some(limit(second)?))),
        None => Ok((limit(text)?, None)),
    }
}

pub fn bounds(text: &str) -> Result<(f64, f64), ChoiceError> {
    let number = |text: &str| text.trim().parse().ok();
    let pair = text
        .trim_matches(['[', ']', '<', '>', '{', '}'])
        .split_once(',');
    pair.and_then(|(low, high)| number(low).zip(number(high)))
        .filter(|(low, high)| low < high)
        .ok_or(ChoiceError::Bounds)
}
