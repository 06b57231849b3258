//! Lets a command find the campaign that an earlier run of itself left unfinished.
//!
//! Each followed campaign has a file in `following/` that holds its id. Its plan is on the coordinator, where it is
//! compared by value, so that nothing depends on how a plan is written.

use std::fs::{self, File, TryLockError};

use anyhow::Result;
use evobook_api::CampaignFilter;
use evobook_campaigns::{CampaignId, CampaignView, Spec};
use serde::{Deserialize, Serialize};

use crate::client::{Client, DataFolder};

const FOLDER: &str = "following";

/// The file by which a command finds its unfinished campaign.
/// It is locked while its command lives, so equal commands at the same time get a campaign each.
pub struct ResumeFile {
    folder: DataFolder,
    name: String,
    asked: Asked,
    _lock: File,
}

/// What tells two commands apart that make equal campaigns. It is kept beside the id.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Asked {
    server: Option<String>,
    typed_seed: Option<u64>,
    rerun_of: Option<CampaignId>,
}

impl ResumeFile {
    /// Takes a resume file for the command, and returns it with the campaign to pick up, if there is one.
    pub async fn take(
        client: &mut Client,
        spec: &Spec,
        typed_seed: Option<u64>,
    ) -> Result<(ResumeFile, Option<CampaignView>)> {
        let folder = client.folder().clone();
        let first_url = client.access().urls.iter().min().cloned();
        let asked = Asked {
            server: first_url.filter(|_| client.is_remote()),
            typed_seed,
            rerun_of: spec.rerun_of,
        };
        let marks = marks_of(&folder, &asked);
        let mut campaigns = Vec::new();
        if !marks.is_empty() {
            campaigns = client.campaigns(CampaignFilter::default()).await?;
        }
        for (id, name) in marks {
            let first = first_stage(&campaigns, id);
            if !first.is_some_and(|first| is_asked_for(first, spec, &asked)) {
                continue;
            }
            let Some(file) = ResumeFile::lock(&folder, name, &asked)? else {
                continue;
            };
            // The file's command may have ended, or gone on to another campaign, since the list was made.
            if folder.recall(&file.name) != Some(id) {
                continue;
            }
            let is_unfinished = |view: &&CampaignView| {
                !view.state.has_ended() && (view.id == id || view.previous == Some(id))
            };
            match campaigns.iter().find(is_unfinished) {
                Some(view) => return Ok((file, Some(view.clone()))),
                None => file.remove(),
            }
        }
        let name = format!("{FOLDER}/{}", uuid::Uuid::new_v4());
        let lock = folder.lock_file(&format!("{name}.lock"))?;
        lock.lock()?;
        let file = ResumeFile {
            folder,
            name,
            asked,
            _lock: lock,
        };
        Ok((file, None))
    }

    pub fn mark(&self, id: CampaignId) -> Result<()> {
        self.folder
            .remember(&format!("{}.asked", self.name), &self.asked)?;
        self.folder.remember(&self.name, &id)
    }

    pub fn remove(self) {
        // A file that stays behind names an ended campaign, and is passed over.
        let _ = fs::remove_file(self.folder.path().join(&self.name));
    }

    /// Locks the resume file with this name. It gives `None` while the file's own command lives.
    fn lock(folder: &DataFolder, name: String, asked: &Asked) -> Result<Option<ResumeFile>> {
        let lock = folder.lock_file(&format!("{name}.lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(ResumeFile {
                folder: folder.clone(),
                name,
                asked: asked.clone(),
                _lock: lock,
            })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

impl Drop for ResumeFile {
    fn drop(&mut self) {
        let path = self.folder.path().join(&self.name);
        if !path.exists() {
            for extension in ["asked", "lock"] {
                let _ = fs::remove_file(path.with_extension(extension));
            }
        }
    }
}

/// The id and the file of each campaign that is not known to have been asked for in another way, earliest first.
fn marks_of(folder: &DataFolder, asked: &Asked) -> Vec<(CampaignId, String)> {
    let Ok(entries) = fs::read_dir(folder.path().join(FOLDER)) else {
        return Vec::new();
    };
    let mut marks = Vec::new();
    for entry in entries.flatten() {
        if entry.path().extension().is_some() {
            continue;
        }
        let name = format!("{FOLDER}/{}", entry.file_name().display());
        let recorded: Option<Asked> = folder.recall(&format!("{name}.asked"));
        if recorded.is_none_or(|recorded| recorded == *asked)
            && let Some(id) = folder.recall(&name)
        {
            marks.push((id, name));
        }
    }
    marks.sort();
    marks
}

/// A later stage has a plan of its own, and the command's is that of the first.
fn first_stage(campaigns: &[CampaignView], id: CampaignId) -> Option<&CampaignView> {
    let view = campaigns.iter().find(|view| view.id == id)?;
    match view.previous {
        Some(previous) => first_stage(campaigns, previous),
        None => Some(view),
    }
}

fn is_asked_for(view: &CampaignView, spec: &Spec, asked: &Asked) -> bool {
    view.spec.plan == spec.plan
        && view.spec.name == spec.name
        && view.spec.allow_untrusted == spec.allow_untrusted
        && asked.typed_seed.is_none_or(|seed| seed == view.spec.seed)
        && asked.rerun_of != Some(view.id)
}
