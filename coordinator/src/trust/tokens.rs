//! Tokens, and whom they name.

use std::collections::HashMap;

use evobook_api::Role;
use evobook_book_store::{Reader, Space, StoreError};
use evobook_game::Hash;
use serde::{Deserialize, Serialize};

/// The trusted admin that owns the data folder.
pub const LOCAL: &str = "local";
/// The author of the searches that readers ask for.
pub const STRANGER: &str = "a visitor";

/// Differs after every change of a token, so that a standby knows to read them again.
pub const LAST_TOKEN_CHANGE_KEY: &[u8] = b"token change\0";

/// Whom a request's token names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Caller {
    pub name: String,
    pub role: Role,
}

/// What is stored under a token's hash.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Token {
    pub holder: Caller,
    pub created_at: u64,
}

pub fn load_tokens(store: &dyn Reader) -> Result<HashMap<Hash, Token>, StoreError> {
    let decode = |(key, value): (Vec<u8>, Vec<u8>)| {
        let hash = key
            .try_into()
            .map_err(|_| StoreError::damaged("a token", "bad key"))?;
        Ok((
            Hash(hash),
            serde_json::from_slice(&value)
                .map_err(|error| StoreError::damaged("a token", error))?,
        ))
    };
    store
        .iter(Space::Tokens, &[], &[])
        .map(|pair| decode(pair?))
        .collect()
}
