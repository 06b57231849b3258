//! Requests about what authors have named: their engines and their files.

use evobook_game::Hash;
use serde::{Deserialize, Serialize};

use crate::{NamedFile, Profile};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListEngines;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetEngine {
    pub name: String,
    pub with_stopped: bool,
}

/// The form for a new test then offers it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PublishEngine {
    pub profile: Box<Profile>,
    /// Whether it takes the place of one that the team has.
    pub replaces: bool,
}

/// Whether the caller has an author's rights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IsAuthor;

/// The answer names the pieces that are yet to be sent by `PutBlob`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BeginFile {
    pub hash: Hash,
    pub bytes: u64,
    pub pieces: Vec<Hash>,
}

/// Ends the upload of a file in pieces. It is refused unless the pieces make the file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EndFile(pub Hash);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HasFile(pub Hash);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListFiles;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NameFile(pub NamedFile);

/// Deletes a named file. The answer lists the files that remain.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeleteFile(pub String);

/// The URLs of the engines that an admin has published. The coordinator's own cores build those.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListAdminsSources;
