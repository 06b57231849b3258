//! The earlier formats did not say which book a blob was made from. Its campaign tells as much as can be known.

use std::collections::HashSet;

use evobook_book::{Audience, Origin};
use evobook_book_store::{Batch, Store, StoreError};
use evobook_campaigns::kinds::Kind;
use evobook_game::{Hash, job::Book};

use crate::derived::Derived;

pub fn note_origins(store: &dyn Store, derived: &Derived) -> Result<(), StoreError> {
    let mut batch = Batch::default();
    let published = published_blobs(derived);
    for campaign in derived.campaigns.values() {
        let needs = campaign.spec.plan.needs();
        let shown = campaign
            .books
            .named
            .filter(|_| campaign.spec.plan.book().is_none());
        let mut blobs = Vec::from_iter(needs.problems);
        if shown.is_some() {
            blobs.extend(needs.blob);
        }
        let origin = if campaign.spec.private {
            for side in &needs.sides {
                if let Some(Book::Polyglot(blob)) = side.book {
                    blobs.push(blob);
                }
            }
            Origin::Held(Audience::Only(campaign.author.clone()))
        } else if let Some(book) = shown {
            Origin::Book(book)
        } else {
            continue;
        };
        for blob in blobs {
            if !store.has_blob(blob)? {
                continue;
            }
            origin.note(blob, &mut batch);
            if published.contains(&blob) {
                Origin::Held(Audience::Everybody).note(blob, &mut batch);
            }
        }
    }
    store.commit(batch)
}

/// The blobs of the public campaigns that show no book. They stay public, or these campaigns would lose their files.
fn published_blobs(derived: &Derived) -> HashSet<Hash> {
    let mut blobs = HashSet::new();
    for campaign in derived.campaigns.values() {
        let shows_a_book = campaign.books.named.is_some() && campaign.fed_book().is_none();
        if !shows_a_book && derived.audiences.of_campaign(campaign).is_everybody() {
            blobs.extend(campaign.spec.plan.needs().all_blobs());
        }
    }
    blobs
}
