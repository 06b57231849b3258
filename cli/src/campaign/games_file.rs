//! The files of `--pgn` and `--out`.

use std::{fs, path::Path};

use anyhow::Result;
use evobook_api::{Download, request};
use evobook_campaigns::{CampaignId, CampaignView, kinds::Kind};
use evobook_game::{
    packing::inner_extension,
    spare_copy,
    training_data::{Filter, Format},
};

use crate::{
    client::Client,
    output::{self, earlier_file, files},
};

#[derive(Clone, Copy)]
pub struct GamesFile<'a> {
    pub path: &'a Path,
    /// The format and the filter of training data, or `None` for PGN.
    pub data: Option<(Format, Filter)>,
}

impl GamesFile<'_> {
    /// Says, before any game is played, what might surprise afterwards.
    pub fn check(&self) -> Result<()> {
        let path = self.path;
        files::check_writable(path)?;
        if files::is_stream(path) {
            return Ok(());
        }
        let shown = path.display();
        let is_packed = matches!(&*files::extension(path), "gz" | "zip");
        let extension = inner_extension(&files::name(path));
        if self.data.is_none() && (is_packed || !matches!(&*extension, "" | "pgn" | "txt")) {
            output::warn(format!(
                "{shown} will hold PGN, whatever its name says: games are saved as .pgn or .pgn.zst, and selfplay's also by --format"
            ));
        } else if self.data.is_some() && (is_packed || extension == "pgn") {
            output::warn(format!(
                "{shown} will hold what --format says, whatever its name; only .zst is compressed"
            ));
        }
        if earlier_file::holds_something(path) {
            let spare = spare_copy::free_name(&fs::canonicalize(path)?);
            output::warn(format!(
                "{shown} exists: any other games in it will be kept as {}",
                files::name(&spare)
            ));
        }
        Ok(())
    }

    pub async fn save(&self, client: &mut Client, stages: &[CampaignId]) -> Result<()> {
        let download = |&id| {
            self.data.map_or(Download::Games(id), |(format, filter)| {
                Download::TrainingData { id, format, filter }
            })
        };
        let downloads = Vec::from_iter(stages.iter().map(download));
        // This is asked before the download, since games that arrive during it may be missing from it.
        let mut complete = Vec::new();
        for &id in stages {
            let view: CampaignView = client.call(request::GetCampaign(Some(id))).await?;
            if view.state.has_ended() && view.spec.plan.traits().makes_training_data {
                complete.push(id);
            }
        }
        client
            .save(&downloads, self.path, files::Readers::Anyone)
            .await?;
        if self.data.is_some()
            && fs::metadata(self.path).is_ok_and(|file| file.is_file() && file.len() == 0)
        {
            output::warn("no position was written: none has a score and passes the filters");
        }
        if earlier_file::holds_something(self.path) {
            for id in complete {
                // The file is saved all the same. Without the note, a prune only keeps more.
                client.call(request::NoteSaved(id)).await.ok();
            }
        }
        Ok(())
    }
}
