use evobook_game::{Hash, job::EngineId};

use crate::{
    MAX_CORES, MAX_NAME_BYTES, MAX_OFFERS, MAX_URL_BYTES, WireError,
    check::{at_most, check_name, hash_from_wire, narrow, one_line},
    v1,
};

/// What a worker is, and what its owner lets it run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Abilities {
    pub name: String,
    pub cores: u32,
    /// The identity of the built-in engine.
    pub builtin: String,
    pub programs: Vec<(String, Hash)>,
    /// Prefixes of the git URLs that it may build.
    pub sources: Vec<String>,
    pub tablebase_men: u8,
    /// The features among [`cpu::FEATURES`](evobook_game::job::cpu::FEATURES) that the worker's processor has.
    pub cpu_features: Vec<String>,
    /// The name of the worker's processor.
    pub cpu: String,
    /// The release that the worker runs.
    pub version: String,
    /// A coordinator's own cores, which play no campaign. They check engines and results, and do the searches that a
    /// person waits for.
    pub is_on_call: bool,
}

impl Abilities {
    /// Equal for processors of one maker with the same features. On those an engine is built and runs alike.
    pub fn kind_of_processor(&self) -> u32 {
        let maker = self.cpu.split_whitespace().next().unwrap_or_default();
        let kind = format!("{maker} {}", self.cpu_features.join(" "));
        u32::from_le_bytes(Hash::of(kind.as_bytes()).0.as_chunks().0[0])
    }

    /// Whether the worker can run this engine. `fork_of` comes from the engine's recipe.
    pub fn can_run(&self, engine: &EngineId, fork_of: &str) -> bool {
        match engine {
            EngineId::Builtin(identity) => *identity == self.builtin,
            EngineId::Program(hash) => self.programs.iter().any(|(_, offered)| offered == hash),
            EngineId::Git { url, .. } => {
                source_is_allowed(&self.sources, url)
                    || could_be_fork(url, fork_of) && source_is_allowed(&self.sources, fork_of)
            }
        }
    }
}

/// Whether `url` is one of `prefixes` or lies below it: `https://host/ann` allows
/// `https://host/ann/engine` but not `https://host/anna`. A URL that could climb out of its
/// prefix, plainly or by an escape, is never allowed.
pub fn source_is_allowed(prefixes: &[String], url: &str) -> bool {
    let lies_below = |prefix: &String| {
        url.strip_prefix(prefix.trim_end_matches('/'))
            .is_some_and(|rest| rest.is_empty() || rest == ".git" || rest.starts_with('/'))
    };
    !could_climb(url)
        && prefixes
            .iter()
            .filter(|prefix| !prefix.is_empty())
            .any(lies_below)
}

/// Whether allowing this URL as a source would allow anything.
pub fn can_be_a_source(url: &str) -> bool {
    source_is_allowed(&[url.to_owned()], url)
}

/// Whether both are on one host, from which a fetch needs no login. The folders of a machine count as one host.
pub fn could_be_fork(url: &str, upstream: &str) -> bool {
    fn host(url: &str) -> Option<(&str, &str)> {
        match url.split_once("://") {
            Some((scheme @ ("https" | "http" | "git" | "file"), rest)) => {
                Some((scheme, rest.split_once('/')?.0))
            }
            Some(_) => None,
            None => url.starts_with('/').then_some(("file", "")),
        }
    }
    !could_climb(url) && host(url).is_some() && host(url) == host(upstream)
}

fn could_climb(url: &str) -> bool {
    url.contains("..") || url.contains(['%', '\\']) || url.contains(char::is_control)
}

impl From<Abilities> for v1::Abilities {
    fn from(abilities: Abilities) -> v1::Abilities {
        let Abilities {
            name,
            cores,
            builtin,
            programs,
            sources,
            tablebase_men,
            cpu_features,
            cpu,
            version,
            is_on_call,
        } = abilities;
        let programs = programs.into_iter().map(|(name, hash)| v1::Program {
            name,
            hash: hash.0.into(),
        });
        let tablebase_men = tablebase_men.into();
        v1::Abilities {
            name,
            cores,
            builtin,
            programs: programs.collect(),
            sources,
            tablebase_men,
            cpu_features,
            cpu,
            version,
            is_on_call,
        }
    }
}

impl TryFrom<v1::Abilities> for Abilities {
    type Error = WireError;

    fn try_from(wire: v1::Abilities) -> Result<Abilities, WireError> {
        at_most(wire.programs.len(), MAX_OFFERS, "programs offered")?;
        at_most(wire.sources.len(), MAX_OFFERS, "sources allowed")?;
        at_most(wire.cpu_features.len(), MAX_OFFERS, "features")?;
        at_most(wire.cores as usize, MAX_CORES as usize, "cores")?;
        let program = |program: v1::Program| {
            Ok((
                check_name(program.name, "a program's name")?,
                hash_from_wire(&program.hash)?,
            ))
        };
        let source = |source| one_line(source, "a source's URL", MAX_URL_BYTES);
        Ok(Abilities {
            name: check_name(wire.name, "the worker's name")?,
            cores: wire.cores,
            builtin: check_name(wire.builtin, "the engine's identity")?,
            programs: wire
                .programs
                .into_iter()
                .map(program)
                .collect::<Result<_, _>>()?,
            sources: wire
                .sources
                .into_iter()
                .map(source)
                .collect::<Result<_, _>>()?,
            tablebase_men: narrow(wire.tablebase_men, "the tablebases' size")?,
            cpu_features: wire
                .cpu_features
                .into_iter()
                .map(|name| check_name(name, "a feature"))
                .collect::<Result<_, _>>()?,
            cpu: one_line(wire.cpu, "a processor's name", MAX_NAME_BYTES)?,
            version: one_line(wire.version, "a version", MAX_NAME_BYTES)?,
            is_on_call: wire.is_on_call,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_allows_only_what_lies_below_it() {
        for prefix in ["https://git.test/ann", "https://git.test/ann/"] {
            let allows =
                |rest| source_is_allowed(&[prefix.to_owned()], &format!("https://git.test/{rest}"));
            for allowed in ["ann", "ann.git", "ann/engine", "ann/engine.git"] {
                assert!(allows(allowed), "{allowed}");
            }
            for refused in [
                "anna",
                "ann/../bob",
                "ann/%2e%2e/bob",
                "ann.gitx",
                "ann@other.test/x",
                "bob",
            ] {
                assert!(!allows(refused), "{refused}");
            }
        }
        assert!(!source_is_allowed(&[String::new()], "/home/ann/engine"));
    }

    #[test]
    fn a_fork_is_built_only_from_the_host_of_an_allowed_source() {
        const TEAM: &str = "https://git.test/team/toy";
        let abilities = Abilities {
            sources: vec![TEAM.to_owned(), "ssh://git@git.test/team".to_owned()],
            ..Abilities::default()
        };
        for (url, fork_of, is_built) in [
            ("https://git.test/ann/toy", TEAM, true),
            ("https://git.test/ann/toy", "", false),
            (
                "https://git.test/ann/toy",
                "https://git.test/bob/toy",
                false,
            ),
            ("https://git.test.example/ann/toy", TEAM, false),
            ("https://git.test@example/ann/toy", TEAM, false),
            ("http://git.test/ann/toy", TEAM, false),
            ("/home/ann/toy", TEAM, false),
            (
                "ssh://git@git.test/ann/toy",
                "ssh://git@git.test/team/toy",
                false,
            ),
        ] {
            let engine = EngineId::Git {
                url: url.to_owned(),
                commit: "ab".repeat(20),
                bench: None,
            };
            assert_eq!(abilities.can_run(&engine, fork_of), is_built, "{url}");
        }
    }
}
