//! The earlier formats knew a book by its name. Here each event gets the id of the book that had the name then.

use evobook_api::DEFAULT_BOOK;
use evobook_book::{BookId, archive::Archive};
use evobook_book_store::StoreError;
use evobook_campaigns::{BookLinks, CampaignId, Spec};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{archives, campaigns, credentials, from_json};
use crate::{
    derived::Derived,
    ledger::{BookEvent, Event, Founding},
    trust::LOCAL,
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldBookEvent {
    Imported {
        book: String,
        archive: Value,
        by: Option<String>,
    },
    BookDeleted(String),
    BookRenamed {
        book: String,
        to: String,
    },
    BookPrivacy {
        book: String,
        is_private: bool,
        by: String,
    },
}

#[derive(Deserialize)]
struct OldStart {
    author: String,
    spec: Spec,
    previous: Option<CampaignId>,
}

/// `derived` is the state just before the event.
pub fn convert(mut json: Value, derived: &Derived) -> Result<Event, StoreError> {
    credentials::scrub(&mut json);
    campaigns::convert_event(&mut json);
    if let Ok(old) = OldBookEvent::deserialize(&json) {
        return convert_book_event(old, derived);
    }
    if let Some(started) = json.get_mut("started") {
        let old: OldStart = from_json("the start of a campaign", started.clone())?;
        let (books, founding) = link(&old, derived);
        started["books"] = json!(books);
        started["founding"] = json!(founding);
    }
    from_json("an event", json)
}

fn link(start: &OldStart, derived: &Derived) -> (BookLinks, Option<Founding>) {
    let plan = &start.spec.plan;
    let mut links = BookLinks::default();
    if let Some(fed) = plan.book() {
        let (id, founding) = find_or_found(fed.name, Some(start.author.clone()), derived);
        links.named = Some(id);
        links.may_add = true;
        return (links, founding);
    }
    let previous = start.previous.and_then(|id| derived.campaigns.get(&id));
    if let Some(previous) = previous {
        return (previous.books.clone(), None);
    }
    let shown = plan.book_name().and_then(|name| derived.book_named(name));
    links.named = shown.map(|book| book.id);
    links.may_add = shown
        .is_some_and(|book| may_add(&start.author, &book.name, book.ownership.owner.as_deref()));
    (links, None)
}

/// No role was recorded, so of the admins only the data folder's own is known to be one.
pub fn may_add(author: &str, book: &str, owner: Option<&str>) -> bool {
    author == LOCAL || book == DEFAULT_BOOK || owner == Some(author)
}

fn convert_book_event(old: OldBookEvent, derived: &Derived) -> Result<Event, StoreError> {
    let (name, founder) = match &old {
        OldBookEvent::Imported { book, by, .. } => (book, by.clone()),
        OldBookEvent::BookPrivacy { book, by, .. } => (book, Some(by.clone())),
        OldBookEvent::BookDeleted(book) | OldBookEvent::BookRenamed { book, .. } => (book, None),
    };
    let (id, founding) = find_or_found(name, founder, derived);
    let book = derived.book_named(name);
    let event = match old {
        OldBookEvent::Imported { archive, .. } => {
            let empty = Archive::default();
            let before = book.map_or(&empty, |book| &book.archive);
            let after = from_json("a book's imports", archives::convert(archive))?;
            BookEvent::Imported(before.change_to(&after))
        }
        OldBookEvent::BookDeleted(_) => BookEvent::Deleted,
        OldBookEvent::BookRenamed { to, .. } => BookEvent::Renamed(to),
        OldBookEvent::BookPrivacy {
            is_private: true,
            by,
            ..
        } => BookEvent::MadePrivate { by },
        // A campaign that had become private with its book stayed so.
        OldBookEvent::BookPrivacy { .. } => {
            let was_private = book.is_some_and(|book| book.ownership.is_private);
            let campaigns = derived.campaigns.values();
            let hidden = campaigns.filter(|found| was_private && found.books.contains(id));
            BookEvent::MadePublic {
                except: hidden.map(|found| found.id).collect(),
            }
        }
    };
    Ok(Event::Book {
        id,
        founding,
        event,
    })
}

fn find_or_found(
    name: &str,
    founder: Option<String>,
    derived: &Derived,
) -> (BookId, Option<Founding>) {
    if let Some(book) = derived.book_named(name) {
        return (book.id, None);
    }
    let id = derived.next_book_id();
    let founding = Founding {
        id,
        name: name.to_owned(),
        founder,
        is_private: false,
    };
    (id, Some(founding))
}
