//! Converts the state at the last prune. Its new parts are written beside the old, and one commit changes over.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use evobook_api::DEFAULT_BOOK;
use evobook_book::{
    BookId, Summary,
    learning::{BookWriter, Replayed},
    stored_editions,
};
use evobook_book_store::{Batch, Space, Store, StoreError};
use evobook_campaigns::{BookLinks, Spec, kinds::review::Mistake};
use evobook_game::{Move, PositionKey, notation};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{archives, campaigns, credentials, events, from_json, positions, progress::Progress};
use crate::derived::baseline::{
    content, delete_parts_before, pruned_through, put_books, put_part, rows,
};

/// A book whose positions are being taken over, into a new edition.
struct Adopter {
    writer: BookWriter,
    engine: u16,
    first_effort: u32,
    /// The short keys of the positions that have a score.
    searched: HashSet<u64>,
}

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

pub fn convert(store: &Arc<dyn Store>, progress: &Progress) -> Result<(), StoreError> {
    let entry = pruned_through(&**store)?;
    if entry == 0 {
        return Ok(());
    }
    let head = serde_json::from_slice(&content(&**store, entry, 0)?);
    let mut head: Value =
        head.map_err(|error| StoreError::damaged("the state at the last prune", error))?;
    if let Some(old_parts) = head["parts"].as_u64() {
        convert_head(&mut head, entry)?;
        let old_parts = old_parts as u32;
        let books = convert_positions(store, entry, old_parts, &head, progress)?;
        progress.tell("storing the state at the last prune");
        head["parts"] = json!(put_books(&**store, entry, old_parts + 1, &**store, &books)?);
        head["books"] = json!(books);
        put_part(&**store, entry, 0, head.to_string().as_bytes())?;
    }
    let first = from_json("the last prune's parts", head["parts"]["start"].clone())?;
    delete_parts_before(&**store, entry, first)
}

fn convert_head(head: &mut Value, entry: u64) -> Result<(), StoreError> {
    credentials::scrub(head);
    let mut books = Vec::new();
    for (id, summary) in (1..).zip(each(&mut head["books"])) {
        books.push(convert_book(BookId(id), summary)?);
    }
    for campaign in each(&mut head["campaigns"]) {
        campaigns::convert_campaign(campaign);
        campaign["books"] = json!(links_of(campaign, &books)?);
    }
    for row in each(&mut head["contributors"]) {
        convert_credit(&mut row[1], &books);
    }
    for row in each(&mut head["audits"]) {
        let audit = &mut row[1];
        audit["answers"] = audit["opinions"].take();
        if audit["purpose"] == "Cover" {
            audit["purpose"] = json!("Replies");
        } else if !audit["purpose"].is_null() {
            audit["purpose"] = json!("Answer");
        }
    }
    let checkpoint = &mut head["checkpoint"];
    checkpoint["last_removal"] = json!(entry);
    checkpoint["last_book"] = json!(books.len());
    checkpoint["deleted_books"] = json!({});
    Ok(())
}

/// Gives the books, each in a new edition.
fn convert_positions(
    store: &Arc<dyn Store>,
    entry: u64,
    parts: u32,
    head: &Value,
    progress: &Progress,
) -> Result<Vec<Summary>, StoreError> {
    let summaries: Vec<Summary> = from_json("a book", head["books"].clone())?;
    let first_free = stored_editions(&**store)?.last().map_or(1, |last| last + 1);
    let mut adopters = BTreeMap::new();
    for (edition, mut summary) in (first_free..).zip(summaries) {
        let old_edition = std::mem::replace(&mut summary.edition, edition);
        adopters.insert(old_edition, Adopter::new(store.clone(), summary));
    }
    for part in 1..=parts {
        progress.tell_share("converting the pruned positions", part.into(), parts.into());
        let mut history = Batch::default();
        for (place, old_edition, key, value) in rows(&**store, entry, part)? {
            let Some(adopter) = adopters.get_mut(&old_edition) else {
                continue;
            };
            if place == 0 {
                adopter.adopt(&key, &value)?;
            } else {
                let edition = adopter.writer.summary().edition.to_be_bytes();
                history.put(Space::History, [&edition[..], &key].concat(), value);
            }
        }
        store.stage(history)?;
        for adopter in adopters.values_mut() {
            adopter.writer.flush()?;
        }
    }
    let mut books = Vec::new();
    for mut adopter in adopters.into_values() {
        for campaign in head["campaigns"].as_array().into_iter().flatten() {
            adopter.adopt_verdicts(campaign)?;
        }
        let total = adopter.searched.len() as u64;
        let tell = |done| progress.tell_share("backing their scores up", done as u64, total);
        positions::link(&mut adopter.writer, &adopter.searched, tell)?;
        books.push(adopter.writer.summary().clone());
    }
    Ok(books)
}

impl Adopter {
    /// Scores of an earlier era are another engine's, but nothing says which. They count as the latest one's.
    fn new(store: Arc<dyn Store>, mut summary: Summary) -> Adopter {
        let mut engine = 0;
        let mut first_effort = 1;
        if let Some(training) = summary.training.clone() {
            engine = summary.engine_number(&training.engine);
            let first_search = training
                .limit
                .for_one_move()
                .times(training.rule.search_factor);
            first_effort = first_search.effort();
        }
        Adopter {
            writer: BookWriter::new(store, summary, Replayed::Yes),
            engine,
            first_effort,
            searched: HashSet::new(),
        }
    }

    fn adopt(&mut self, key: &[u8], value: &[u8]) -> Result<(), StoreError> {
        let mut position = positions::read(key, value, self.first_effort)?;
        // With the least effort, these positions are the first that `evolve` searches again.
        if position.era != self.writer.summary().era {
            position.effort = 1;
        }
        if position.moves.iter().any(|found| found.search.is_some()) {
            self.searched.insert(position.key.short());
        }
        if position.moves.is_empty() {
            return Ok(());
        }
        self.writer.learn().adopt(position, self.engine)
    }

    /// A review's verdicts were kept only with its campaign.
    fn adopt_verdicts(&mut self, campaign: &Value) -> Result<(), StoreError> {
        let links: BookLinks = from_json("a campaign's books", campaign["books"].clone())?;
        let mistakes = &campaign["end"]["results"]["mistakes"];
        if links.named != Some(self.writer.summary().id) || !links.may_add || mistakes.is_null() {
            return Ok(());
        }
        for mistake in from_json::<Vec<Mistake>>("a review", mistakes.clone())? {
            let Ok(position) = notation::parse_fen(&mistake.fen) else {
                continue;
            };
            let read = |san| {
                Some(Move::from(
                    *notation::parse_moves(&position, san).ok()?.first()?,
                ))
            };
            if let (Some(played), Some(better)) = (read(&mistake.played), read(&mistake.better)) {
                let key = PositionKey::of(&position);
                let loss = mistake.loss_cp as i16;
                self.writer
                    .learn()
                    .adopt_mistake(key, played, better, loss)?;
            }
        }
        Ok(())
    }
}

fn convert_book(id: BookId, summary: &mut Value) -> Result<Known, StoreError> {
    let name: String = from_json("a book's name", summary["name"].clone())?;
    let stored: Option<OldOwnership> = from_json("a book's owner", summary["ownership"].take())?;
    let mut ownership = stored.unwrap_or_default();
    if name == DEFAULT_BOOK {
        ownership.owner = None;
    }
    summary["id"] = json!(id);
    summary["engines"] = json!([]);
    // These two add up again as the positions are taken over.
    summary["digest"] = json!("0");
    summary["learned_positions"] = json!(0);
    summary["archive"] = archives::convert(summary["archive"].take());
    summary["ownership"] = json!({
        "owner": ownership.owner,
        "is_private": ownership.is_private,
        "drawn_from": [],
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
        [only] => {
            let author = campaign["author"].as_str().unwrap_or_default();
            let owner = only.ownership.owner.as_deref();
            links.named = Some(only.id);
            links.may_add =
                spec.plan.book().is_some() || events::may_add(author, &only.name, owner);
        }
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
