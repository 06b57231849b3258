//! How a commit is built. A recipe only chooses among steps that workers know: it holds no command.

use serde::{Deserialize, Serialize};

use super::cpu;
use crate::notation::{check_git_url, nearest};

/// A name may end in a version, as `gcc-13` does.
const COMPILERS: [&str; 9] = [
    "gcc", "g++", "clang", "clang++", "cc", "c++", "cargo", "go", "zig",
];
const MAX_COMPILERS: usize = 8;
const MAX_BYTES: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    /// The folder in which make or cargo runs. When it is empty, they run at the top or in `src`.
    pub dir: String,
    /// The target of make, or else the program that cargo builds.
    pub target: String,
    /// The first that a worker has is used. Each is a name, or `NAME>=VERSION`.
    pub compilers: Vec<String>,
    /// The features that a worker's processor must have.
    pub cpu: Vec<String>,
    /// The team's repository, where the commit lies in a fork of it. A worker that builds the one builds the other.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fork_of: String,
}

pub struct Compiler<'a> {
    pub program: &'a str,
    family: &'a str,
    pub least_version: Vec<u32>,
}

impl Recipe {
    pub fn is_usual(&self) -> bool {
        *self == Recipe::default()
    }

    pub fn check(&self) -> Result<(), String> {
        Recipe::check_dir(&self.dir)?;
        Recipe::check_target(&self.target)?;
        check_git_url(&self.fork_of).map_err(|error| error.to_string())?;
        if self.compilers.len() > MAX_COMPILERS || self.cpu.len() > cpu::FEATURES.len() {
            return Err(format!(
                "name at most {MAX_COMPILERS} compilers, and each CPU feature once"
            ));
        }
        self.compilers
            .iter()
            .try_for_each(|text| Compiler::parse(text).map(drop))?;
        self.cpu.iter().try_for_each(|name| Recipe::check_cpu(name))
    }

    pub fn check_dir(dir: &str) -> Result<(), String> {
        let leaves = dir.starts_with('/') || dir.split('/').any(|part| part == "..");
        if leaves
            || dir.len() > MAX_BYTES
            || dir.contains(['\\', ':'])
            || dir.contains(char::is_control)
        {
            return Err(format!(
                "dir is {dir:.60?}: name a folder inside the repository, as in \"src/engine\""
            ));
        }
        Ok(())
    }

    pub fn check_target(target: &str) -> Result<(), String> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        if target.starts_with('-') || target.len() > MAX_BYTES || !target.chars().all(is_plain) {
            return Err(format!(
                "target is {target:.60?}: name one target, with no arguments"
            ));
        }
        Ok(())
    }

    pub fn check_cpu(name: &str) -> Result<(), String> {
        match cpu::feature_named(name) {
            Some(_) => Ok(()),
            None => Err(format!(
                "{name:.60?} is no CPU feature; {}",
                nearest(name, cpu::FEATURES.iter().copied())
            )),
        }
    }
}

impl Compiler<'_> {
    pub fn parse(text: &str) -> Result<Compiler<'_>, String> {
        let (program, version) = text.split_once(">=").unwrap_or((text, "0"));
        let program = program.trim();
        let family = match program.rsplit_once('-') {
            Some((family, version)) if version.parse::<u16>().is_ok() => family,
            _ => program,
        };
        if !COMPILERS.contains(&family) {
            return Err(format!(
                "{program:.60?} is no compiler that workers run; {}",
                nearest(family, COMPILERS)
            ));
        }
        let least_version = version
            .trim()
            .split('.')
            .map(str::parse)
            .collect::<Result<_, _>>();
        let least_version =
            least_version.map_err(|_| format!("{text:.60?}: write a version as in gcc>=11.2"))?;
        Ok(Compiler {
            program,
            family,
            least_version,
        })
    }

    /// The variable of make that names it.
    pub fn variable(&self) -> Option<&'static str> {
        match self.family {
            "gcc" | "clang" | "cc" => Some("CC"),
            family => family.ends_with("++").then_some("CXX"),
        }
    }

    pub fn version_argument(&self) -> &'static str {
        if matches!(self.family, "go" | "zig") {
            "version"
        } else {
            "--version"
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recipe_cannot_hold_a_command_or_leave_the_repository() {
        let texts = |text: &str| vec![text.to_owned()];
        for (recipe, words) in [
            (
                Recipe {
                    dir: "a/../../b".into(),
                    ..Recipe::default()
                },
                "inside the repository",
            ),
            (
                Recipe {
                    dir: "/etc".into(),
                    ..Recipe::default()
                },
                "inside the repository",
            ),
            (
                Recipe {
                    target: "--eval=x".into(),
                    ..Recipe::default()
                },
                "no arguments",
            ),
            (
                Recipe {
                    target: "CC=sh".into(),
                    ..Recipe::default()
                },
                "no arguments",
            ),
            (
                Recipe {
                    compilers: texts("gcc; id"),
                    ..Recipe::default()
                },
                "no compiler",
            ),
            (
                Recipe {
                    compilers: texts("clnag"),
                    ..Recipe::default()
                },
                "did you mean clang?",
            ),
            (
                Recipe {
                    cpu: texts("avx3"),
                    ..Recipe::default()
                },
                "did you mean avx",
            ),
        ] {
            assert!(recipe.check().unwrap_err().contains(words), "{recipe:?}");
        }
        let compiler = Compiler::parse("g++-13 >= 13.1").unwrap();
        assert_eq!(
            (compiler.program, compiler.variable()),
            ("g++-13", Some("CXX"))
        );
        assert_eq!(compiler.least_version, [13, 1]);
        Recipe::check_cpu("SSE4_1").unwrap();
    }
}
