//! The positions that a network learns from.

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use super::sample::record;
use crate::games::{Example, Targets};
use crate::records::Split;

pub struct Positions(pub(super) Split);

impl Positions {
    /// Reads a PGN file with scores, plain or compressed.
    pub fn read(
        games: impl Read + Send + 'static,
        targets: Targets,
        folder: &Path,
        warn: impl Fn(String),
    ) -> Result<Positions> {
        let games = evobook_game::packing::unpacked("", games)?;
        Positions::gather(folder, |keep| targets.read(games, warn, keep).map(drop))
    }

    pub(super) fn gather(
        folder: &Path,
        read: impl FnOnce(&mut dyn FnMut(Example) -> Result<()>) -> Result<()>,
    ) -> Result<Positions> {
        let pack = |example: &Example| record(example.diagram, example.target);
        Split::gather(folder, read, pack).map(Positions)
    }
}
