//! An engine as users type it: `builtin,name=dev,nodes=5000,book=main,option.Hash=16`.
//!
//! Parsing gives an [`EngineText`], and [`resolve()`] pins that by hash, for the command and the pages alike.

mod amounts;
mod error;
mod resolve;

use std::str::FromStr;

pub use amounts::{CountError, LimitError, parse_count, parse_limit};
pub use error::{EngineTextError, SettingError, SourceError};
use evobook_game::Limit;
pub use resolve::{Lookup, Unresolved, offered_names, resolve};

/// How many moves an opener picks unless it is told.
pub const OPENER_MOVES: u16 = 10;

/// An engine with its settings. Nothing in it is yet known to exist.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EngineText {
    pub source: EngineSource,
    pub name: Option<String>,
    pub limit: Option<Limit>,
    /// A book's name or a Polyglot file.
    pub book: Option<String>,
    pub options: Vec<(String, String)>,
    /// UCI options whose value is a file, with its path.
    pub files: Vec<(String, String)>,
    pub bench: Option<u64>,
    /// Another engine, which picks this one's first moves.
    pub opener: Option<EngineSource>,
    pub opener_moves: Option<u16>,
    pub arguments: Option<Vec<String>>,
    /// The folder in which the engine's program runs.
    pub dir: Option<String>,
    pub time_margin: Option<u32>,
    pub restarts: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum EngineSource {
    #[default]
    Builtin,
    Path(String),
    /// A name that workers may offer.
    Name(String),
    Git {
        url: String,
        reference: String,
    },
}

/// Tells equal names apart, by the settings in which their engines differ or else by a number.
pub fn distinct_labels(engines: &[EngineText]) -> Vec<String> {
    let described = engines.iter().map(|engine| {
        let namesakes = || {
            engines
                .iter()
                .filter(|other| other.label() == engine.label())
        };
        let mut traits = engine.traits();
        traits.retain(|own| namesakes().any(|other| !other.traits().contains(own)));
        with_traits(engine.label(), &traits)
    });
    let mut labels: Vec<String> = Vec::new();
    for label in described {
        let mut candidate = label.clone();
        for number in 2.. {
            if !labels.contains(&candidate) {
                break;
            }
            candidate = format!("{label} #{number}");
        }
        labels.push(candidate);
    }
    labels
}

/// The places of the engines that have a limit of their own, which a test's second stage does not change.
pub fn with_own_limit(engines: &[EngineText]) -> Vec<usize> {
    let places = 0..engines.len();
    places
        .filter(|&place| engines[place].limit.is_some())
        .collect()
}

impl EngineText {
    /// Reads settings without an engine, such as `hash=16,threads=2`.
    pub fn settings(text: &str) -> Result<EngineText, EngineTextError> {
        let settings: EngineText = format!("builtin,{text}").parse()?;
        if settings.name.is_some() {
            Err(EngineTextError::SharedName)
        } else {
            Ok(settings)
        }
    }

    /// Adds each setting of `usual` that this engine does not have itself.
    pub fn or(mut self, usual: &EngineText) -> EngineText {
        let usual = usual.clone();
        let options: Vec<_> = usual
            .options
            .into_iter()
            .filter(|(name, _)| self.require_unset(name).is_ok())
            .collect();
        let files: Vec<_> = usual
            .files
            .into_iter()
            .filter(|(name, _)| self.require_unset(name).is_ok())
            .collect();
        self.options.splice(..0, options);
        self.files.splice(..0, files);
        EngineText {
            limit: self.limit.or(usual.limit),
            book: self.book.or(usual.book),
            opener: self.opener.or(usual.opener),
            opener_moves: self.opener_moves.or(usual.opener_moves),
            arguments: self.arguments.or(usual.arguments),
            dir: self.dir.or(usual.dir),
            time_margin: self.time_margin.or(usual.time_margin),
            restarts: self.restarts.or(usual.restarts),
            ..self
        }
    }

    /// The engine's given name, or else a short one for its source.
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.source.label())
    }

    /// The engine's given name, or else one that shows its settings.
    pub fn full_label(&self) -> String {
        self.name
            .clone()
            .unwrap_or_else(|| with_traits(self.label(), &self.traits()))
    }

    fn traits(&self) -> Vec<String> {
        let limit = self.limit.iter().map(Limit::to_string);
        let book = self
            .book
            .iter()
            .map(|book| format!("book {}", last_part(book)));
        let opener = self
            .opener
            .iter()
            .map(|opener| format!("opened by {}", opener.label()));
        let options = self
            .options
            .iter()
            .map(|(name, value)| format!("{name}={value}"));
        let files = self
            .files
            .iter()
            .map(|(_, path)| last_part(path).to_owned());
        let arguments = self.arguments.iter().map(|words| words.join(" "));
        limit
            .chain(book)
            .chain(opener)
            .chain(options)
            .chain(files)
            .chain(arguments)
            .collect()
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), SettingError> {
        let (family, option) = key.split_once('.').unwrap_or((key, ""));
        match (family.to_ascii_lowercase().as_str(), option) {
            ("option", name) if !name.is_empty() => self.set_option(name, value),
            _ if value.is_empty() => Err(SettingError::NoValue),
            ("file", name) if !name.is_empty() => {
                self.require_unset(name)?;
                self.files.push((name.to_owned(), value.to_owned()));
                Ok(())
            }
            ("name", "") => once(&mut self.name, value.to_owned()),
            ("book", "") => once(&mut self.book, value.to_owned()),
            ("bench", "") => once(&mut self.bench, parse_count(value)?),
            ("opener", "") => once(&mut self.opener, value.parse()?),
            ("opener-moves", "") => once(&mut self.opener_moves, parse_count(value)?),
            ("args", "") => once(
                &mut self.arguments,
                shlex::split(value).ok_or(SettingError::OpenQuote)?,
            ),
            ("dir", "") => once(&mut self.dir, value.to_owned()),
            ("timemargin", "") => once(
                &mut self.time_margin,
                value.parse().map_err(|_| SettingError::NoMilliseconds)?,
            ),
            ("restart", "") => match &*value.to_ascii_lowercase() {
                switch @ ("on" | "true" | "off" | "false") => {
                    once(&mut self.restarts, matches!(switch, "on" | "true"))
                }
                _ => Err(SettingError::NoSwitch),
            },
            ("threads", "") => self.set_option("Threads", &parse_count::<u32>(value)?.to_string()),
            ("hash", "") if value.ends_with(char::is_alphabetic) => Err(SettingError::NoMebibytes),
            ("hash", "") => self.set_option("Hash", &parse_count::<u32>(value)?.to_string()),
            (kind @ ("nodes" | "depth" | "movetime" | "tc"), "") => {
                once(&mut self.limit, parse_limit(kind, value)?)
                    .map_err(|_| SettingError::SecondLimit)
            }
            _ => Err(SettingError::Unknown {
                key: key.to_owned(),
                value: value.to_owned(),
            }),
        }
    }

    fn set_option(&mut self, name: &str, value: &str) -> Result<(), SettingError> {
        self.require_unset(name)?;
        self.options.push((name.to_owned(), value.to_owned()));
        Ok(())
    }

    fn require_unset(&self, option: &str) -> Result<(), SettingError> {
        let is_set = self
            .options
            .iter()
            .chain(&self.files)
            .any(|(name, _)| name.eq_ignore_ascii_case(option));
        if is_set {
            Err(SettingError::OptionTwice(option.to_owned()))
        } else {
            Ok(())
        }
    }
}

impl FromStr for EngineText {
    type Err = EngineTextError;

    fn from_str(text: &str) -> Result<EngineText, EngineTextError> {
        if text.trim().contains(char::is_control) {
            return Err(EngineTextError::ControlCharacter);
        }
        let mut parts = text.split(',').map(str::trim);
        let mut engine = EngineText {
            source: parts.next().unwrap_or("").parse()?,
            ..EngineText::default()
        };
        for setting in parts.filter(|part| !part.is_empty()) {
            let (key, value) = setting
                .split_once('=')
                .ok_or_else(|| EngineTextError::NoSetting(setting.to_owned()))?;
            engine
                .set(key.trim(), value.trim())
                .map_err(|cause| EngineTextError::Setting {
                    setting: setting.to_owned(),
                    cause,
                })?;
        }
        if engine.bench.is_some() && engine.source == EngineSource::Builtin {
            return Err(EngineTextError::BenchWithoutCommit);
        }
        if engine.opener_moves.is_some() && engine.opener.is_none() {
            return Err(EngineTextError::MovesWithoutOpener);
        }
        Ok(engine)
    }
}

impl EngineSource {
    pub fn label(&self) -> String {
        const LONGEST_REFERENCE: usize = 100;
        match self {
            EngineSource::Builtin => "builtin",
            EngineSource::Path(path) => last_part(path).trim_end_matches(".exe"),
            EngineSource::Name(name) => name,
            EngineSource::Git { reference, .. } => {
                &reference[..reference.floor_char_boundary(LONGEST_REFERENCE)]
            }
        }
        .to_owned()
    }
}

impl FromStr for EngineSource {
    type Err = SourceError;

    fn from_str(text: &str) -> Result<EngineSource, SourceError> {
        if let Some(rest) = text.strip_prefix("git:") {
            // No ref holds a colon, so `git@host:repository` is a URL without one.
            return match rest.rsplit_once('@') {
                Some((url, reference))
                    if !url.is_empty() && !reference.is_empty() && !reference.contains(':') =>
                {
                    Ok(EngineSource::Git {
                        url: url.to_owned(),
                        reference: reference.to_owned(),
                    })
                }
                _ => Err(SourceError::NoReference(text.to_owned())),
            };
        }
        let first_word = text.split(['/', '\\']).next().unwrap_or(text);
        if text.is_empty() || first_word.contains('=') {
            return Err(SourceError::Missing);
        }
        Ok(match text {
            _ if text.eq_ignore_ascii_case("builtin") => EngineSource::Builtin,
            _ if text.contains("://") => {
                return Err(SourceError::BareUrl(text.to_owned()));
            }
            _ if first_word != text => EngineSource::Path(text.to_owned()),
            _ => EngineSource::Name(text.to_owned()),
        })
    }
}

fn once<T>(slot: &mut Option<T>, value: T) -> Result<(), SettingError> {
    slot.replace(value)
        .map_or(Ok(()), |_| Err(SettingError::Twice))
}

fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn with_traits(label: String, traits: &[String]) -> String {
    const LONGEST: usize = 60;
    let traits = traits.join(", ");
    match &traits[..traits.floor_char_boundary(LONGEST)] {
        "" => label,
        shown => format!("{label} ({shown})"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> EngineText {
        text.parse().unwrap()
    }

    #[test]
    fn every_setting_is_read() {
        let pair = |name: &str, value: &str| (name.to_owned(), value.to_owned());
        assert_eq!(
            read(
                "git:git@host:a/b.git@fix/lmr, name=dev,nodes=5k,book=main,option.Move Overhead=a=b,Threads=2,\
                 file.EvalFile=nets/a.nnue,bench=123,opener=./sf,opener-moves=8,args=-x 'a b',dir=here,timemargin=0,restart=on,"
            ),
            EngineText {
                source: EngineSource::Git {
                    url: "git@host:a/b.git".into(),
                    reference: "fix/lmr".into()
                },
                name: Some("dev".into()),
                limit: Some(Limit::Nodes(5_000)),
                book: Some("main".into()),
                options: vec![pair("Move Overhead", "a=b"), pair("Threads", "2")],
                files: vec![pair("EvalFile", "nets/a.nnue")],
                bench: Some(123),
                opener: Some(EngineSource::Path("./sf".into())),
                opener_moves: Some(8),
                arguments: Some(vec!["-x".into(), "a b".into()]),
                dir: Some("here".into()),
                time_margin: Some(0),
                restarts: Some(true),
            }
        );
        assert_eq!(read("sf").source, EngineSource::Name("sf".into()));
        assert_eq!(read(r"C:\chess\sf.exe,tc=40/60").label(), "sf");
    }

    #[test]
    fn mistakes_are_named() {
        for (text, expected) in [
            ("builtin,node=5", "did you mean nodes=5?"),
            ("builtin,opton.Hash=5", "did you mean option.Hash=5?"),
            ("builtin,Contempt=5", "option.Contempt=5"),
            ("builtin,nodes=5,000", "\"000\" is no setting"),
            ("builtin,nodes=0", "above 0"),
            ("builtin,nodes=5,depth=3", "one limit"),
            ("builtin,hash=16,option.hash=32", "twice"),
            ("builtin,hash=16M", "MiB"),
            ("builtin,name=a\nquit", "control character"),
            ("builtin,bench=5", "git:URL@REF"),
            ("git:git@host:repo", "git:URL@REF"),
            ("nodes=5", "begin with builtin"),
        ] {
            let message = text.parse::<EngineText>().unwrap_err().to_string();
            assert!(message.contains(expected), "{text}: {message}");
        }
    }

    #[test]
    fn equal_names_get_distinct_labels() {
        let engines = [
            "builtin,hash=8,nodes=50",
            "builtin,hash=8",
            "builtin,hash=8",
            "./sf,hash=8",
        ]
        .map(read);
        assert_eq!(
            distinct_labels(&engines),
            ["builtin (50 nodes)", "builtin", "builtin #2", "sf"]
        );
    }
}
