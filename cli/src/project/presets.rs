//! Presets: named sets of flags. They join the typed words before those are read, so every flag can be in one.

use std::{collections::BTreeMap, ffi::OsString};

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, Command, parser::ValueSource};
use evobook_game::notation::nearest;
use toml::Value;

use super::{FILE, Project};
use crate::flags::in_brief;

/// The preset that lies under all others, and that a command uses when it names none.
pub const DEFAULT_PRESET: &str = "default";
const COMMANDS: [&str; 5] = ["test", "match", "tune", "selfplay", "regression"];
/// A file in a repository does not decide these.
const TYPED_ONLY: [&str; 3] = ["preset", "save", "allow-unconfined"];
const LIMITS: [&str; 4] = ["nodes", "depth", "movetime", "tc"];
const PATHS: [&str; 3] = ["openings", "then-openings", "syzygy"];

/// A command's words, with those flags of its preset that they do not override.
pub fn with_preset(root: &Command, mut words: Vec<OsString>) -> Result<Vec<OsString>> {
    let Ok(matches) = root
        .clone()
        .ignore_errors(true)
        .try_get_matches_from(&words)
    else {
        return Ok(words);
    };
    let mut command = root;
    let mut matches = &matches;
    while let Some((name, inner)) = matches.subcommand() {
        command = command.find_subcommand(name).context("unknown command")?;
        matches = inner;
    }
    let named = matches.try_get_one::<String>("preset").ok().flatten();
    if named.is_none() && !COMMANDS.contains(&command.get_name()) {
        return Ok(words);
    }
    let project = match (Project::find()?, named) {
        (None, None) => return Ok(words),
        (project, _) => project.with_context(|| {
            format!("--preset needs an {FILE}: run `evobook init` in your engine's repository")
        })?,
    };
    project.check_presets(root)?;
    let typed: Vec<_> = command
        .get_arguments()
        .filter(|flag| {
            matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
        })
        .collect();
    let mut flags = project.flags(named.map(String::as_str), command, &typed)?;
    // Of a flag that may be repeated, the last one decides.
    for flag in typed.iter().filter(|flag| is_repeatable(flag)) {
        let name = flag.get_long().unwrap_or_default();
        let values = matches.get_raw(flag.get_id().as_str());
        flags.extend(
            values
                .into_iter()
                .flatten()
                .map(|value| format!("--{name}={}", value.to_string_lossy())),
        );
    }
    let end = words
        .iter()
        .position(|word| word == "--")
        .unwrap_or(words.len());
    words.splice(end..end, flags.into_iter().map(Into::into));
    Ok(words)
}

impl Project {
    /// The names of the presets, in the file's order.
    pub fn preset_names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.presets.keys().collect();
        names.sort_by_key(|name| name.span().start);
        names
            .into_iter()
            .map(|name| name.as_ref().as_str())
            .collect()
    }

    /// The preset's flags that `command` has. The others are left out, since one preset may serve several commands.
    pub fn flags(
        &self,
        name: Option<&str>,
        command: &Command,
        typed: &[&Arg],
    ) -> Result<Vec<String>> {
        let missing = || {
            let name = name.unwrap_or_default();
            format!(
                "{} has no preset {name:?}; {}",
                self.top.join(FILE).display(),
                nearest(name, self.preset_names())
            )
        };
        let own = name
            .filter(|&name| name != DEFAULT_PRESET)
            .map(|name| self.presets.get(name).with_context(missing))
            .transpose()?;
        let mut above = typed.to_vec();
        let mut flags = Vec::new();
        for preset in own.into_iter().chain(self.presets.get(DEFAULT_PRESET)) {
            let known = preset
                .iter()
                .filter_map(|(key, value)| Some((flag_of(command, key.as_ref())?, value)));
            let kept: Vec<_> = known
                .filter(|(flag, _)| {
                    is_repeatable(flag) || !above.iter().any(|other| clash(command, flag, other))
                })
                .collect();
            flags.splice(
                ..0,
                kept.iter()
                    .flat_map(|(flag, value)| self.words(flag, value)),
            );
            above.extend(kept.iter().map(|(flag, _)| flag));
        }
        Ok(flags)
    }

    /// Checks the flags of every preset against the commands that `root` defines.
    pub fn check_presets(&self, root: &Command) -> Result<()> {
        let commands = COMMANDS
            .iter()
            .filter_map(|name| root.find_subcommand(name));
        let flags = commands.flat_map(|command| {
            command
                .get_arguments()
                .filter_map(move |flag| Some((flag.get_long()?, (command, flag))))
        });
        let flags: BTreeMap<_, _> = flags
            .filter(|(name, _)| !TYPED_ONLY.contains(name))
            .collect();
        for preset in self.presets.values() {
            for (key, value) in preset {
                if let "hash" | "threads" = key.as_ref().as_str() {
                    return Err(self.fault(
                        key.span(),
                        &format!("that is an engine's setting: write each = \"{key}={value}\""),
                    ));
                }
                self.require_known(key, "flag", flags.keys().copied())?;
                let (command, flag) = flags[key.as_ref().as_str()];
                let rival = preset.keys().find(|other| {
                    other.span().start < key.span().start
                        && flag_of(command, other.as_ref())
                            .is_some_and(|other| clash(command, flag, other))
                });
                if let Some(rival) = rival {
                    return Err(self.fault(
                        key.span(),
                        &format!("a preset cannot have both {rival} and {key}"),
                    ));
                }
                let alone = Arg::new("flag")
                    .long(key.to_string())
                    .action(flag.get_action().clone())
                    .value_parser(flag.get_value_parser().clone());
                let alone = alone.num_args(flag.get_num_args().unwrap_or(
                    if flag.get_action().takes_values() {
                        1.into()
                    } else {
                        0.into()
                    },
                ));
                let read = Command::new(FILE)
                    .no_binary_name(true)
                    .arg(alone)
                    .try_get_matches_from(self.words(flag, value));
                read.map_err(|error| self.fault(key.span(), &in_brief(&error)))?;
            }
        }
        Ok(())
    }

    fn words(&self, flag: &Arg, value: &Value) -> Vec<String> {
        let name = flag.get_long().unwrap_or_default();
        let from_top = |path: &str| {
            Some(self.top.join(path))
                .filter(|path| path.exists())
                .map_or(path.to_owned(), |path| path.display().to_string())
        };
        let setting = |part: &str| match part.split_once('=') {
            Some((key, path)) if key.trim().starts_with("file.") => {
                format!("{key}={}", from_top(path.trim()))
            }
            _ => part.to_owned(),
        };
        let text = |value: &Value| match value {
            Value::String(path) if PATHS.contains(&name) => from_top(path),
            Value::String(settings) if name.ends_with("each") => {
                Vec::from_iter(settings.split(',').map(setting)).join(",")
            }
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let may_stand_alone = !flag.get_action().takes_values()
            || flag
                .get_num_args()
                .is_some_and(|count| count.min_values() == 0);
        match value {
            Value::Boolean(is_on) if may_stand_alone => {
                Vec::from_iter(is_on.then(|| format!("--{name}")))
            }
            Value::Array(values) => {
                vec![format!(
                    "--{name}={}",
                    Vec::from_iter(values.iter().map(text)).join(",")
                )]
            }
            value => vec![format!("--{name}={}", text(value))],
        }
    }
}

fn flag_of<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    command
        .get_arguments()
        .find(|flag| flag.get_long() == Some(name))
}

fn is_repeatable(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::Append) && !flag.is_positional()
}

fn clash(command: &Command, one: &Arg, other: &Arg) -> bool {
    let excludes = |one, other: &Arg| command.get_arg_conflicts_with(one).contains(&other);
    let is_limit = |flag: &Arg| flag.get_long().is_some_and(|name| LIMITS.contains(&name));
    one == other || is_limit(one) && is_limit(other) || excludes(one, other) || excludes(other, one)
}
