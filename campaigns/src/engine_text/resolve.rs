//! From an engine as it is typed to a [`Side`] that is pinned by hash.
//!
//! The rules are here. What a name, a path or a branch stands for is asked of a [`Lookup`], and the command and the
//! pages each bring their own.

use std::collections::BTreeSet;

use evobook_game::{
    Hash, Limit,
    job::{Book, Engine, EngineId, Opener, Side},
    notation::{
        SecretInUrl, check_git_url,
        program::{Meaning, Offer, UNNAMED, meanings},
    },
};

use super::{EngineSource, EngineText, OPENER_MOVES, error::BENCH_NEEDS_GIT};

/// What an engine's text can refer to, where it was typed.
pub trait Lookup {
    type Error: From<Unresolved>;

    /// Whether a name may also mean a program on the author's machine.
    const HAS_PROGRAMS: bool;

    /// The engine that `builtin` means today.
    fn builtin(&self) -> EngineId;

    /// The programs of the workers online.
    fn offers(&self) -> Vec<Offer<'_>>;

    /// The program at `path` on the author's machine, started as `text` says.
    fn program_at(&mut self, path: &str, text: &EngineText) -> Result<EngineId, Self::Error>;

    /// The program of this name on the author's machine. If it is one of those `offered`, it has that one's id.
    fn program_named(
        &mut self,
        name: &str,
        text: &EngineText,
        offered: &[Meaning],
    ) -> Result<Option<EngineId>, Self::Error>;

    /// This is called when only untrusted workers say what `name` means, so that the author has to accept their word.
    fn take_strangers_word(&mut self, name: &str) -> Result<(), Self::Error>;

    /// The commit that `reference` names, with the recipe that builds it.
    fn commit(
        &mut self,
        url: &str,
        reference: &str,
        bench: Option<u64>,
    ) -> impl Future<Output = Result<Engine, Self::Error>>;

    /// The blob of a `file.` setting.
    fn file(&mut self, name: &str) -> impl Future<Output = Result<Hash, Self::Error>>;

    /// The Polyglot blob of a `book=` setting.
    fn book(&mut self, name: &str) -> impl Future<Output = Result<Hash, Self::Error>>;
}

/// Why a text names no engine, whatever the [`Lookup`].
#[derive(Debug, thiserror::Error)]
pub enum Unresolved {
    #[error("{0} has no limit: give --nodes N, --depth N, --movetime MS or --tc 10+0.1")]
    NoLimit(String),
    #[error("{BENCH_NEEDS_GIT}")]
    BenchWithoutCommit,
    #[error(
        "args= and dir= need the command line and a program on its machine, since no job may carry a command"
    )]
    CommandWithoutProgram,
    #[error(transparent)]
    Secret(#[from] SecretInUrl),
    #[error(
        "no worker online offers an engine named {name:?}{}; on offer: {}",
        if *.has_programs { ", and this machine has no such program" } else { "" },
        .offered.join(", ")
    )]
    NotOffered {
        name: String,
        has_programs: bool,
        offered: Vec<String>,
    },
    #[error(
        "workers offer {count} different programs as {name:?}: give the command the path of the one that you mean"
    )]
    Ambiguous { name: String, count: usize },
}

/// `usual_limit` holds unless the text has its own.
pub async fn resolve<L: Lookup>(
    text: &EngineText,
    usual_limit: Option<Limit>,
    lookup: &mut L,
) -> Result<Side, L::Error> {
    let Some(limit) = text.limit.or(usual_limit) else {
        return Err(Unresolved::NoLimit(text.label()).into());
    };
    let mut engine = identify(text, lookup).await?;
    engine.options = text.options.clone();
    engine.time_margin = text.time_margin;
    engine.restarts = text.restarts.unwrap_or(false);
    for (option, name) in &text.files {
        let blob = lookup.file(name).await?;
        engine.set_file(option, blob);
    }
    let mut side = Side::new(&text.full_label(), engine, limit);
    if let Some(name) = &text.book {
        side.book = Some(Book::Polyglot(lookup.book(name).await?));
    }
    if let Some(source) = &text.opener {
        let opener = EngineText {
            source: source.clone(),
            ..EngineText::default()
        };
        side.opener = Some(Box::new(Opener {
            engine: Some(identify(&opener, lookup).await?),
            limit: limit.for_one_move(),
            wander_centipawns: 0,
            moves: Some(text.opener_moves.unwrap_or(OPENER_MOVES)),
        }));
    }
    Ok(side)
}

/// The engine without its settings.
async fn identify<L: Lookup>(text: &EngineText, lookup: &mut L) -> Result<Engine, L::Error> {
    let has_command = text.arguments.is_some() || text.dir.is_some();
    let id = match &text.source {
        EngineSource::Builtin | EngineSource::Git { .. } if has_command => {
            return Err(Unresolved::CommandWithoutProgram.into());
        }
        EngineSource::Git { url, reference } => {
            check_git_url(url).map_err(Unresolved::from)?;
            return lookup.commit(url, reference, text.bench).await;
        }
        _ if text.bench.is_some() => return Err(Unresolved::BenchWithoutCommit.into()),
        EngineSource::Builtin => lookup.builtin(),
        EngineSource::Name(name) if !has_command => named(name, text, lookup)?,
        EngineSource::Name(path) | EngineSource::Path(path) => lookup.program_at(path, text)?,
    };
    Ok(Engine::new(id))
}

/// Trusted workers' word on what a name means comes first, then the author's machine's, then any worker's.
fn named<L: Lookup>(name: &str, text: &EngineText, lookup: &mut L) -> Result<EngineId, L::Error> {
    let meanings = meanings(name, &lookup.offers());
    let is_trusted = meanings.iter().any(|meaning| meaning.is_trusted);
    if !is_trusted && let Some(own) = lookup.program_named(name, text, &meanings)? {
        return Ok(own);
    }
    match &meanings[..] {
        [meaning] => {
            if !is_trusted {
                lookup.take_strangers_word(name)?;
            }
            Ok(EngineId::Program(meaning.id))
        }
        [] => Err(L::Error::from(Unresolved::NotOffered {
            name: name.to_owned(),
            has_programs: L::HAS_PROGRAMS,
            offered: offered_names(&lookup.offers()),
        })),
        several => Err(L::Error::from(Unresolved::Ambiguous {
            name: name.to_owned(),
            count: several.len(),
        })),
    }
}

/// Every name that an author can give, `builtin` first.
pub fn offered_names(offers: &[Offer]) -> Vec<String> {
    let mut programs: BTreeSet<_> = offers.iter().map(|offer| offer.name).collect();
    programs.remove(UNNAMED);
    let names = ["builtin"].into_iter().chain(programs);
    names.map(str::to_owned).collect()
}
