//! Format 1 accepted a repository's URL with a password or a token in it, and so stored it in plans, jobs and messages.

use evobook_book_store::StoreError;
use evobook_game::job::EngineId;
use serde_json::{Value, json};

use super::from_json;
use crate::ledger::Accepted;

/// Takes the credentials out of every URL in every text.
pub fn scrub(json: &mut Value) {
    match json {
        Value::String(text) if text.contains('@') => *text = without_credentials(text),
        Value::Array(items) => items.iter_mut().for_each(scrub),
        Value::Object(fields) => fields.values_mut().for_each(scrub),
        _ => {}
    }
}

/// Takes the credentials out of a result's git URLs, and returns whether it had any.
pub fn scrub_result(accepted: &mut Accepted) -> Result<bool, StoreError> {
    let task = &accepted.ticket.task;
    let has_credentials = task.engines().any(|(engine, _)| match &engine.id {
        EngineId::Git { url, .. } => without_credentials(url) != *url,
        _ => false,
    });
    if has_credentials {
        let mut both = json!([accepted.ticket.task, accepted.result]);
        scrub(&mut both);
        (accepted.ticket.task, accepted.result) = from_json("a result", both)?;
    }
    Ok(has_credentials)
}

/// The text without the credentials in its URLs. Over HTTP a user name alone can be a token.
/// Over SSH it is a part of the address.
fn without_credentials(text: &str) -> String {
    let mut clean = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("://") {
        clean.push_str(before);
        clean.push_str("://");
        let scheme = before.to_ascii_lowercase();
        let is_http = scheme.ends_with("http") || scheme.ends_with("https");
        let is_end = |letter: char| letter == '/' || letter.is_whitespace();
        let authority = after.split(is_end).next().unwrap_or_default();
        rest = match authority.rsplit_once('@') {
            Some((user, _)) if is_http || user.contains(':') => &after[user.len() + 1..],
            _ => after,
        };
    }
    clean + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_credentials_are_taken_out() {
        for (text, clean) in [
            ("https://me:p@ss@host/a@b", "https://host/a@b"),
            ("git:HTTPS://token@host/e@main", "git:HTTPS://host/e@main"),
            ("ssh://me:secret@host/e", "ssh://host/e"),
            ("ssh://git@host/e", "ssh://git@host/e"),
            (
                "see http://host and ann@host",
                "see http://host and ann@host",
            ),
            ("http://a@x/ or http://b@y/", "http://x/ or http://y/"),
        ] {
            assert_eq!(without_credentials(text), clean);
        }
    }
}
