//! A campaign as a TOML file: `command`, and that command's arguments and flags by name.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Arg, ArgAction, ArgMatches, Args, parser::ValueSource};
use toml::{Table, Value};

use crate::{
    flags::in_brief,
    limited_file,
    output::{self, files},
    project::with_preset,
};

/// The flag that marks a command as one that starts a campaign.
const SAVE: &str = "save";

#[derive(Args)]
pub struct Run {
    /// Paths in it are relative to the current folder
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// Print the campaign's id and return
    #[arg(long)]
    detach: bool,
    /// Cores to lend, in place of the file's
    #[arg(long, value_name = "N")]
    cores: Option<u32>,
    /// Save the games here, in place of the file's choice
    #[arg(long, value_name = "FILE")]
    pgn: Option<String>,
}

/// Writes what was typed, if `--save` was among it. Addresses and tokens are left out.
pub fn save_if_asked(root: &clap::Command, matches: &ArgMatches) -> Result<bool> {
    let mut command = root;
    let mut matches = matches;
    let mut words = Vec::new();
    while let Some((name, inner)) = matches.subcommand() {
        command = command.find_subcommand(name).context("unknown command")?;
        matches = inner;
        words.push(name);
    }
    let Ok(Some(path)) = matches.try_get_one::<PathBuf>(SAVE) else {
        return Ok(false);
    };
    let mut text = format!("command = {}\n", Value::from(words.join(" ")));
    for argument in saved_arguments(command) {
        let id = argument.get_id().as_str();
        if matches.value_source(id) == Some(ValueSource::CommandLine) {
            let typed = matches.get_raw(id).into_iter().flatten();
            for word in typed.clone().map(|word| word.to_string_lossy()) {
                let sources = word
                    .split(',')
                    .filter_map(|part| part.split_once("git:")?.1.rsplit_once('@'));
                sources
                    .map(|(url, _)| url)
                    .try_for_each(evobook_game::notation::check_git_url)?;
            }
            let mut values: Vec<_> = typed
                .map(|word| to_value(&word.to_string_lossy()))
                .collect();
            let is_list = matches!(argument.get_action(), ArgAction::Append);
            text += &format!(
                "{} = {}\n",
                key(argument),
                if is_list {
                    values.into()
                } else {
                    values.remove(0)
                }
            );
        }
    }
    files::write(path, files::Readers::Anyone, text.as_bytes())?;
    let message = format!("Saved; `evobook run {}` starts it.", path.display());
    output::show(
        matches.get_flag("json"),
        &serde_json::json!({ "saved": path }),
        |_| message,
    )?;
    Ok(true)
}

impl Run {
    /// The saved command, as if it had been typed.
    pub fn arguments(&self, root: clap::Command) -> Result<ArgMatches> {
        let text = limited_file::read_text(&self.file)?;
        self.read(root, &text)
            .with_context(|| format!("cannot run {}", self.file.display()))
    }

    fn read(&self, root: clap::Command, text: &str) -> Result<ArgMatches> {
        let mut table: Table = text.parse()?;
        if self.detach {
            table.retain(|key, _| !["cores", "pgn"].contains(&key));
            table.insert("detach".into(), true.into());
        }
        table.extend(self.cores.map(|cores| ("cores".to_owned(), cores.into())));
        table.extend(self.pgn.clone().map(|pgn| ("pgn".to_owned(), pgn.into())));

        let Some(Value::String(name)) = table.remove("command") else {
            bail!("it needs a line such as command = \"test\"; --save writes one");
        };
        let command = name
            .split_whitespace()
            .try_fold(&root, |command, word| command.find_subcommand(word));
        let command = command.filter(|command| {
            command
                .get_arguments()
                .any(|argument| argument.get_id() == SAVE)
        });
        let command =
            command.with_context(|| format!("{name:?} is not a command that starts a campaign"))?;

        let mut words: Vec<String> = ["evobook"]
            .into_iter()
            .chain(name.split_whitespace())
            .map(Into::into)
            .collect();
        let mut positional = vec!["--".to_owned()];
        for argument in saved_arguments(command) {
            let key = key(argument);
            let values = match table.remove(key) {
                Some(Value::Array(values)) => values,
                value => value.into_iter().collect(),
            };
            for value in values {
                match (value, argument.get_action()) {
                    (Value::Boolean(is_on), ArgAction::SetTrue) => {
                        words.extend(is_on.then(|| format!("--{key}")))
                    }
                    (value, _) if argument.is_positional() => positional.push(to_word(value)),
                    (value, _) => words.push(format!("--{key}={}", to_word(value))),
                }
            }
        }
        let known: Vec<_> = saved_arguments(command).map(key).collect();
        let unknown: Vec<_> = table.keys().map(String::as_str).collect();
        ensure!(
            unknown.is_empty(),
            "{name} has no setting {}; it has {}",
            unknown.join(" or "),
            known.join(", ")
        );
        let words = with_preset(
            &root,
            words
                .into_iter()
                .chain(positional)
                .map(Into::into)
                .collect(),
        )?;
        root.try_get_matches_from(words)
            .map_err(|error| anyhow!(in_brief(&error)))
    }
}

fn saved_arguments(command: &clap::Command) -> impl Iterator<Item = &Arg> {
    command
        .get_arguments()
        .filter(|argument| argument.get_id() != SAVE)
}

fn key(argument: &Arg) -> &str {
    argument.get_long().unwrap_or(argument.get_id().as_str())
}

/// A number or a switch where that reads back as the same word.
fn to_value(word: &str) -> Value {
    let plain = word
        .parse()
        .ok()
        .filter(|value: &Value| value.is_bool() || value.is_integer() || value.is_float());
    plain
        .filter(|value| value.to_string() == word)
        .unwrap_or_else(|| word.into())
}

fn to_word(value: Value) -> String {
    match value {
        Value::String(word) => word,
        other => other.to_string(),
    }
}
