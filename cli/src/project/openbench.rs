//! An engine's file from an OpenBench instance, in the words of `evobook.toml`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value as Json};
use toml::{Table, Value};

/// The settings that Evobook decides for itself.
const NEEDLESS: [&str; 6] = [
    "workload_size",
    "report_rate",
    "throughput",
    "upload_pgns",
    "base_branch",
    "test_mode",
];

#[derive(Default)]
pub struct Converted {
    pub engine: Table,
    pub presets: Vec<(String, Table)>,
    /// The opening sets that it names, which OpenBench keeps elsewhere.
    pub books: BTreeSet<String>,
    pub left_out: BTreeSet<String>,
    /// The ways in which games will not be played as they were in OpenBench.
    pub differences: BTreeSet<&'static str>,
}

pub fn convert(json: &str) -> Result<Converted> {
    let file: Map<String, Json> = serde_json::from_str(json)?;
    let build = file
        .get("build")
        .context("it has no \"build\", so it is no file from OpenBench's Engines folder")?;
    let mut presets = file
        .get("test_presets")
        .or(file.get("testmodes"))
        .and_then(Json::as_object)
        .cloned()
        .unwrap_or_default();
    // The older layout has these at its top.
    let usual = ["bounds", "book", "win_adj", "draw_adj"]
        .into_iter()
        .filter_map(|key| Some((key.to_owned(), file.get(key)?.clone())));
    let usual = presets
        .remove("default")
        .unwrap_or_else(|| Json::Object(usual.collect()));
    let mut converted = Converted::default();
    let engine = [
        ("url", file.get("source")),
        ("base", usual.get("base_branch").or(file.get("base"))),
        ("dir", build.get("path")),
        ("compilers", build.get("compilers")),
        ("cpu", build.get("cpuflags")),
    ];
    for (key, value) in engine {
        if let Some(value) = value.filter(|value| {
            !value.is_null() && *value != "" && value.as_array().is_none_or(|list| !list.is_empty())
        }) {
            converted.engine.insert(key.into(), Value::try_from(value)?);
        }
    }
    for (name, settings) in [("default".to_owned(), usual)].into_iter().chain(presets) {
        let mut flags = Table::new();
        for (key, value) in settings.as_object().into_iter().flatten() {
            converted
                .translate(key, value, &mut flags)
                .with_context(|| format!("{key} of {name:?}"))?;
        }
        let mode = settings.get("test_mode").and_then(Json::as_str);
        if flags.contains_key("games") && mode != Some("SPRT") {
            flags.remove("sprt");
            flags.insert("no-sprt".into(), true.into());
        }
        let name = Vec::from_iter(
            name.split(|letter: char| !letter.is_ascii_alphanumeric())
                .filter(|word| !word.is_empty()),
        )
        .join("-");
        converted.presets.push((name.to_lowercase(), flags));
    }
    if file.contains_key("nps") {
        converted.differences.insert(
            "its nps is not used: clocks are scaled by Evobook's own bench, so compare the depths of a first test",
        );
    }
    converted.left_out.extend(
        ["tune_presets", "datagen_presets"]
            .into_iter()
            .filter(|key| file.contains_key(*key))
            .map(String::from),
    );
    Ok(converted)
}

impl Converted {
    /// The text of its `evobook.toml`.
    pub fn text(&self) -> String {
        let mut text = format!("[engine]\n{}", self.engine);
        for (name, flags) in &self.presets {
            text += &format!("\n[presets.{name}]\n{flags}");
        }
        text
    }

    fn translate(&mut self, key: &str, value: &Json, flags: &mut Table) -> Result<()> {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), |text| text.trim().to_owned());
        let pair = || {
            text.trim_matches(['[', ']'])
                .split_once(',')
                .map(|(one, other)| [one.trim(), other.trim()])
                .context("write [A, B]")
        };
        let rule = |names: &[&str]| {
            let number = |name| {
                text.split_whitespace()
                    .find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
            };
            let numbers: Option<Vec<_>> = names.iter().copied().map(number).collect();
            numbers
                .map(|numbers| numbers.join(","))
                .or((text == "None").then(|| "off".into()))
                .context("it lacks a number")
        };
        let mut set = |flag: &str, text: String| {
            flags.insert(
                flag.into(),
                text.parse()
                    .ok()
                    .filter(Value::is_integer)
                    .unwrap_or(text.into()),
            )
        };
        match key {
            "both_time_control" | "timecontrol" => match text.to_uppercase().split_once(['=', ':'])
            {
                Some(("N" | "NODES", count)) => set("nodes", count.into()),
                Some(("D" | "DEPTH", count)) => set("depth", count.into()),
                Some(("MT" | "MOVETIME", count)) => set("movetime", count.into()),
                Some(_) => bail!("{text} is no kind of limit"),
                None => set("tc", text),
            },
            "both_options" | "options" => {
                let options = shlex::split(&text).context("a quote is not closed")?;
                set(
                    "each",
                    Vec::from_iter(options.iter().map(|option| format!("option.{option}")))
                        .join(","),
                )
            }
            "book_name" | "book" => {
                self.books.insert(text.clone());
                set("openings", text)
            }
            "test_bounds" | "bounds" => set("sprt", pair()?.join(",")),
            "test_confidence" => {
                let [beta, alpha] = pair()?;
                set("alpha", alpha.into());
                set("beta", beta.into())
            }
            "win_adj" => {
                if text != "None" && !text.contains("twosided=true") {
                    self.differences.insert(
                        "its win_adj lets one engine resign alone, but here both must agree, so some games last longer",
                    );
                }
                set("resign", rule(&["movecount", "score"])?)
            }
            "draw_adj" => set("draw", rule(&["movenumber", "movecount", "score"])?),
            "test_max_games" => set("games", text),
            "priority" => set("priority", text),
            _ if NEEDLESS.contains(&key) => None,
            _ => {
                self.left_out.insert(key.to_owned());
                None
            }
        };
        Ok(())
    }
}
