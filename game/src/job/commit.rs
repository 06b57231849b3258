use serde::{Deserialize, Serialize};

/// What people know a commit by. It is its author's word, and changes no game.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    /// What it was asked for as, unless that was its id.
    pub branch: String,
    pub message: String,
    pub bench: Option<u64>,
    /// Unix seconds.
    pub time: u64,
}

impl Commit {
    pub const MAX_MESSAGE_BYTES: usize = 600;

    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub fn asked_for_as(self, reference: &str) -> Commit {
        let is_its_id = self.id.starts_with(&reference.to_ascii_lowercase());
        Commit {
            branch: if is_its_id {
                String::new()
            } else {
                reference.to_owned()
            },
            ..self
        }
    }
}
