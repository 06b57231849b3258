use evobook_game::{Hash, job::Side};
use serde::{Deserialize, Serialize};

/// Changes to engines that are pinned already.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub options: Vec<(String, String)>,
    pub files: Vec<(String, Hash)>,
    pub time_margin: Option<u32>,
    pub restarts: Option<bool>,
}

impl Settings {
    pub fn is_empty(&self) -> bool {
        *self == Settings::default()
    }

    /// An option or a file in which the players differ is what they play for, and stays.
    pub fn apply(&self, players: &mut [Side]) {
        let is_shared = |name: &str| {
            let values = players.iter().map(|Side { engine, .. }| {
                (
                    engine.option(name),
                    engine
                        .files
                        .iter()
                        .find(|(own, _)| own.eq_ignore_ascii_case(name))
                        .map(|(_, blob)| blob),
                )
            });
            values
                .clone()
                .zip(values.skip(1))
                .all(|(one, next)| one == next)
        };
        let options: Vec<_> = self
            .options
            .iter()
            .filter(|(name, _)| is_shared(name))
            .collect();
        let files: Vec<_> = self
            .files
            .iter()
            .filter(|(name, _)| is_shared(name))
            .collect();
        for Side { engine, .. } in players {
            for (name, value) in options.iter() {
                engine.set_option(name, value.clone());
            }
            for (name, blob) in files.iter() {
                engine.set_file(name, *blob);
            }
            engine.time_margin = self.time_margin.or(engine.time_margin);
            engine.restarts = self.restarts.unwrap_or(engine.restarts);
        }
    }
}
