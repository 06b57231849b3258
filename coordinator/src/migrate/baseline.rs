//! Converts the state at the last prune, in one commit.

use evobook_api::DEFAULT_BOOK;
use evobook_book::BookId;
use evobook_book_store::{Store, StoreError};
use evobook_campaigns::{BookLinks, Spec};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{archives, campaigns, credentials, from_json};
use crate::derived::baseline::{content, pruned_through, put_part};

/// How an earlier format knew a book.
struct Known {
    id: BookId,
    name: String,
    ownership: OldOwnership,
}

#[derive(Default, Deserialize)]
struct OldOwnership {
    owner: Option<String>,
    is_private: bool,
    former_names: Vec<String>,
}

/// They are numbers of 128 bits, which a [`Value`] rounds.
#[derive(Deserialize)]
struct Digests {
    books: Vec<Digest>,
}

#[derive(Deserialize)]
struct Digest {
    digest: u128,
}

pub fn convert(store: &dyn Store) -> Result<(), StoreError> {
    let entry = pruned_through(store)?;
    if entry == 0 {
        return Ok(());
    }
    let stored = content(store, entry, 0)?;
    let damaged = |error| StoreError::damaged("the state at the last prune", error);
    let mut head: Value = serde_json::from_slice(&stored).map_err(damaged)?;
    let is_converted = head["checkpoint"].get("last_book").is_some();
    if is_converted {
        return Ok(());
    }
    credentials::scrub(&mut head);
    let mut books = Vec::new();
    let exact: Digests = serde_json::from_slice(&stored).map_err(damaged)?;
    for (summary, exact) in each(&mut head["books"]).zip(exact.books) {
        summary["digest"] = json!(format!("{:032x}", exact.digest));
        let id = BookId(books.len() as u64 + 1);
        books.push(convert_book(id, summary)?);
    }
    for campaign in each(&mut head["campaigns"]) {
        campaigns::convert_campaign(campaign);
        campaign["books"] = json!(links_of(campaign, &books)?);
    }
    for row in each(&mut head["contributors"]) {
        convert_credit(&mut row[1], &books);
    }
    for row in each(&mut head["audits"]) {
        row[1]["answers"] = row[1]["opinions"].take();
    }
    let checkpoint = &mut head["checkpoint"];
    checkpoint["last_removal"] = json!(entry);
    checkpoint["last_book"] = json!(books.len());
    checkpoint["deleted_books"] = json!({});
    put_part(store, entry, 0, head.to_string().as_bytes())
}

fn convert_book(id: BookId, summary: &mut Value) -> Result<Known, StoreError> {
    let name: String = from_json("a book's name", summary["name"].clone())?;
    let stored: Option<OldOwnership> = from_json("a book's owner", summary["ownership"].take())?;
    let mut ownership = stored.unwrap_or_default();
    if name == DEFAULT_BOOK {
        ownership.owner = None;
    }
    summary["id"] = json!(id);
    summary["archive"] = archives::convert(summary["archive"].take());
    summary["ownership"] = json!({
        "owner": ownership.owner,
        "is_private": ownership.is_private,
        "drawn_from": [],
        "inherits_privacy": false,
    });
    Ok(Known {
        id,
        name,
        ownership,
    })
}

/// Where several books have had the name, nothing says when. An open campaign prevented a rename, so its book still
/// has the name. Another is tied to its author's own book, and else to all that it could be.
fn links_of(campaign: &Value, books: &[Known]) -> Result<BookLinks, StoreError> {
    let spec: Spec = from_json("a campaign", campaign["spec"].clone())?;
    let mut links = BookLinks::default();
    let Some(name) = spec.plan.book_name() else {
        return Ok(links);
    };
    let mut holders = holders_of(name, books);
    let is_own = |book: &&Known| book.ownership.owner.as_deref() == campaign["author"].as_str();
    if campaign["end"].is_null() {
        holders.retain(|book| book.name == name);
    } else if holders.iter().any(is_own) {
        holders.retain(is_own);
    }
    match holders[..] {
        [only] => links.named = Some(only.id),
        _ => links.read.extend(holders.iter().map(|book| book.id)),
    }
    Ok(links)
}

/// A line whose book is in doubt is dropped, since it might be a private one's.
fn convert_credit(contributor: &mut Value, books: &[Known]) {
    let Some(Value::Array(lines)) = contributor.pointer_mut("/credit/lines") else {
        return;
    };
    lines.retain_mut(|line| {
        let name = line["book"].as_str().unwrap_or_default();
        let [only] = holders_of(name, books)[..] else {
            return false;
        };
        line["book"] = json!(only.id);
        true
    });
}

fn holders_of<'a>(name: &str, books: &'a [Known]) -> Vec<&'a Known> {
    let has_had_it = |book: &&Known| {
        book.name == name || book.ownership.former_names.iter().any(|old| old == name)
    };
    books.iter().filter(has_had_it).collect()
}

fn each(list: &mut Value) -> impl Iterator<Item = &mut Value> {
    list.as_array_mut().into_iter().flatten()
}
