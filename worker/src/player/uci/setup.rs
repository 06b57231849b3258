//! The handshake, and options.

use std::{process::Command, sync::atomic::AtomicBool};

use evobook_game::{Ending, job::TaskFailure};
use evobook_proto::{MAX_NAME_BYTES, printable};
use shakmaty::CastlingMode;

use super::{
    Uci,
    options::{Declared, Kind, unknown},
};
use crate::{
    Config,
    error::broken,
    player::{Setting, names_a_file, value_of},
    process::{Log, Process},
};

/// Declarations beyond this number are ignored.
const MAX_OPTIONS: usize = 8_192;

impl Uci {
    /// `embedded` names a file option that the program need not declare.
    pub fn start(
        command: &mut Command,
        config: &Config,
        log: Option<Log>,
        hash_mib: u64,
        embedded: Option<&'static str>,
        stop: &AtomicBool,
    ) -> Result<Uci, TaskFailure> {
        let mut uci = Uci {
            process: Process::spawn(command)?,
            name: "the engine".to_owned(),
            patience: config.patience,
            ready_patience: config.ready_patience,
            declared: Vec::new(),
            values: Vec::new(),
            settings: Vec::new(),
            defaults: Vec::new(),
            embedded,
            castling: CastlingMode::Standard,
            position: String::new(),
            written: 0,
            echo: None,
        };
        uci.process.log_to(log);
        uci.process.send("uci\n");
        let mut name = None;
        let mut declared = Vec::new();
        uci.until(
            &mut uci.stopwatch(false),
            config.start_patience,
            (Ending::Hang, "uciok"),
            stop,
            |word, rest| {
                match (word, rest.trim_start().strip_prefix("name ")) {
                    ("id", Some(given)) => {
                        name = Some(printable(given.trim(), MAX_NAME_BYTES).replace('\t', " "))
                    }
                    ("option", _) if declared.len() < MAX_OPTIONS && rest.len() < 4_096 => {
                        declared.extend(Declared::parse(rest));
                    }
                    _ => {}
                }
                (word == "uciok").then_some(())
            },
        )?;
        uci.name = name.unwrap_or(uci.name);
        uci.values = vec![None; declared.len()];
        uci.defaults = declared
            .iter()
            .filter_map(|option| our_default(option, hash_mib))
            .collect();
        uci.declared = declared;
        Ok(uci)
    }

    pub(super) fn apply(&mut self, given: &[Setting]) -> Result<(), TaskFailure> {
        let defaults = self
            .defaults
            .iter()
            .filter(|default| value_of(given, &default.name).is_none());
        let mut settings: Vec<_> = defaults.chain(given).cloned().collect();
        for Setting {
            name,
            value,
            may_name_a_file,
        } in &mut settings
        {
            let Some(index) = self.index_of(name) else {
                let is_embedded =
                    *may_name_a_file && self.embedded.is_some_and(|e| e.eq_ignore_ascii_case(name));
                if is_embedded || name.eq_ignore_ascii_case("Threads") && value == "1" {
                    continue;
                }
                return Err(unknown(name, &self.name, &self.declared));
            };
            if self.declared[index].could_name_a_file(value) && !*may_name_a_file {
                return Err(names_a_file(name));
            }
            *value = self.declared[index].check(value)?;
            self.set(index, value.clone());
        }
        self.settings = settings;
        Ok(())
    }

    pub(super) fn prepare_game(
        &mut self,
        chess960: bool,
        seed: Option<u64>,
    ) -> Result<(), TaskFailure> {
        match self.index_of("UCI_Chess960") {
            Some(index) => drop(self.set(index, chess960.to_string())),
            None if chess960 => {
                return Err(broken(format!("{} does not play Chess960", self.name)));
            }
            None => {}
        }
        if let Some(index) = self.index_of("Seed") {
            self.set_or_restore(
                index,
                seed.and_then(|seed| self.declared[index].seed_value(seed)),
            );
        }
        Ok(())
    }

    /// Sets `MultiPV` for the next search, and says whether anything was sent.
    pub(super) fn prepare_search(&mut self, multipv: Option<u16>) -> bool {
        self.index_of("MultiPV").is_some_and(|index| {
            let Kind::Spin(range) = &self.declared[index].kind else {
                return false;
            };
            self.set_or_restore(
                index,
                multipv.map(|lines| i128::from(lines).min(*range.end()).to_string()),
            )
        })
    }

    fn set_or_restore(&mut self, index: usize, value: Option<String>) -> bool {
        let Declared { name, default, .. } = &self.declared[index];
        let usual = || value_of(&self.settings, name).unwrap_or(default).to_owned();
        (value.is_some() || self.values[index].is_some())
            && self.set(index, value.unwrap_or_else(usual))
    }

    fn set(&mut self, index: usize, value: String) -> bool {
        if self.values[index].as_ref() == Some(&value) {
            return false;
        }
        let Declared { name, kind, .. } = &self.declared[index];
        self.process.send(&match kind {
            Kind::Button => format!("setoption name {name}\n"),
            _ => format!("setoption name {name} value {value}\n"),
        });
        self.values[index] = Some(value);
        true
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.declared
            .iter()
            .position(|option| option.name.eq_ignore_ascii_case(name))
    }
}

/// What we set unless the job does: engines' own defaults differ, and some depend on the machine.
fn our_default(option: &Declared, hash_mib: u64) -> Option<Setting> {
    let value = match (option.name.to_ascii_lowercase().as_str(), &option.kind) {
        ("hash", Kind::Spin(range)) => i128::from(hash_mib)
            .max(*range.start())
            .min(*range.end())
            .to_string(),
        ("threads" | "number of threads", Kind::Spin(range)) if range.contains(&1) => {
            "1".to_owned()
        }
        ("ownbook" | "ponder", Kind::Check) => "false".to_owned(),
        _ => return None,
    };
    Some(Setting {
        name: option.name.clone(),
        value,
        may_name_a_file: false,
    })
}
