//! A command that destroys data asks first, and the exit status of a change tells whether it was made.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use evobook_book_store::{Batch, MemoryStore, Reader, Space, Store, StoreError, store::Pair};
use serde_json::json;

use crate::{
    prune::with_coordinator,
    sources::march,
    support::{User, eventually, list},
};

#[test]
fn without_a_terminal_nothing_is_destroyed_but_by_yes() {
    let user = User::new();
    user.write("games.pgn", march().concat());
    user.write("no", "n\n");
    user.text("book import games.pgn --book mine");
    user.text("file upload games.pgn");
    user.text("match builtin builtin --nodes 10 --games 2 --max-moves 2 --seed 1");
    let everything = || {
        json!([
            user.json("book list"),
            user.json("file list"),
            user.run("campaign pgn 1").stdout
        ])
    };
    for (line, what_goes) in [
        (
            "book remove-source 1 --book mine",
            "games.pgn, with 4 games",
        ),
        ("book delete mine", "the book mine"),
        ("file delete games.pgn", "which holds"),
        ("prune --older-than 0s", "drops 2 games"),
    ] {
        let before = everything();
        let said = user.run_with_input(line, "no").expect(2).stderr;
        assert!(said.contains(what_goes) && said.contains("--yes"), "{said}");
        assert_eq!(everything(), before, "{line}");
        user.text(&format!("{line} --yes"));
        assert_ne!(everything(), before, "{line}");
    }
}

/// Holds up whoever reads imported games, while it is closed.
#[derive(Default)]
struct Gated {
    store: MemoryStore,
    is_closed: AtomicBool,
    is_reached: AtomicBool,
}

impl Reader for Gated {
    fn get(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        if space == Space::Games && self.is_closed.load(Ordering::SeqCst) {
            self.is_reached.store(true, Ordering::SeqCst);
            eventually("the gate", || {
                (!self.is_closed.load(Ordering::SeqCst)).then_some(())
            });
        }
        self.store.get(space, key)
    }

    fn scan(
        &self,
        space: Space,
        prefix: &[u8],
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<Pair>, StoreError> {
        self.store.scan(space, prefix, from, limit)
    }
}

impl Store for Gated {
    fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        self.store.commit(batch)
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.store.snapshot(spaces)
    }
}

#[test]
#[cfg(unix)]
fn an_interrupted_change_of_a_book_never_lands() {
    let user = User::new();
    let gated = Arc::new(Gated::default());
    user.write("first.pgn", march()[..2].concat());
    user.write("second.pgn", march().concat());
    user.write("third.pgn", "1. a3 a6 1-0");
    with_coordinator(gated.clone(), |flags| {
        user.text(&format!("book import first.pgn {flags}"));
        user.text(&format!("book import second.pgn {flags}"));
        let sources = || user.json(&format!("book sources {flags}"));
        let before = sources();
        for (line, signal) in [
            ("book import third.pgn", "KILL"),
            ("book import third.pgn", "INT"),
            ("book remove-source 1 --yes", "INT"),
            ("book recount-source 1 --plies 2", "TERM"),
        ] {
            gated.is_reached.store(false, Ordering::SeqCst);
            gated.is_closed.store(true, Ordering::SeqCst);
            let mut command = user.spawn(&format!("{line} {flags}"));
            eventually("the count", || {
                gated.is_reached.load(Ordering::SeqCst).then_some(())
            });
            command.signal(signal);
            if signal != "KILL" {
                command.await_words("Stopping");
            }
            // A whole command later, the coordinator has heard that the asker left.
            assert_eq!(sources(), before);
            gated.is_closed.store(false, Ordering::SeqCst);
            let ended = command.wait();
            if signal != "KILL" {
                assert!(ended.expect(2).stderr.contains("nothing was changed"));
            }
            // A check waits for whatever change is still under way.
            user.text(&format!("check {flags}"));
            assert_eq!(sources(), before, "{line}");
        }
    });
}

#[test]
fn a_change_succeeds_beside_a_command_that_starts_and_ends_the_coordinator() {
    let user = User::new();
    user.write("games.pgn", march().concat());
    for round in 0..6 {
        for line in [
            "book import games.pgn --book mine",
            "book rename mine gone",
            "book delete gone --yes",
            &format!("token create worker{round}"),
        ] {
            let query = user.spawn("book query");
            user.text(line);
            query.wait().expect(0);
        }
    }
    assert!(list(&user.json("book list")["books"]).is_empty());
}

#[test]
fn a_revoked_token_is_refused_and_not_shown_an_empty_cluster() {
    let user = User::new();
    let server = user.serve("");
    let token = user.token("ann --role author");
    let line = format!("book list --server {} --token {token}", server.url);
    user.text(&line);
    user.text("token revoke ann");
    user.is_refused(&line, "revoked");
}
