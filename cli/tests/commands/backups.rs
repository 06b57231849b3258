//! A backup of damaged data fails, and leaves the last good one.

use std::fs;

use evobook_book_store::{Batch, Reader, Space, Store};

use crate::support::User;

#[test]
fn a_backup_of_damaged_data_fails_and_leaves_the_old_file() {
    let user = User::new();
    user.write("games.pgn", "1. e4 e5 1-0\n\n1. d4 d5 1/2-1/2\n");
    user.text("book import games.pgn");
    user.text("evolve --games 4 --nodes 40 --cores 1");
    user.token("ann");
    user.text("backup good");
    let good = fs::read(user.path("good")).unwrap();

    // Each gives the value that it replaces.
    let replace = |space, index: usize, change: &dyn Fn(Vec<u8>) -> Option<Vec<u8>>| {
        let store = user.open_store();
        let mut batch = Batch::default();
        let (key, value) = store
            .scan(space, &[], &[], index + 1)
            .unwrap()
            .remove(index);
        match change(value.clone()) {
            Some(changed) => batch.put(space, &*key, changed),
            None => batch.delete(space, &*key),
        }
        store.commit(batch).unwrap();
        (key, value)
    };
    let flip = |mut value: Vec<u8>| {
        *value.last_mut().unwrap() ^= 1;
        Some(value)
    };
    let lose = |_| None;
    for (space, index, change, words) in [
        (
            Space::Ledger,
            1,
            &flip as &dyn Fn(_) -> _,
            "the ledger at entry",
        ),
        (Space::Ledger, 1, &lose, "entries are missing"),
        (Space::Blobs, 0, &flip, "the blob has other content"),
        (Space::Runs, 0, &flip, "imported positions"),
        (Space::Runs, 0, &lose, "imported positions"),
        (Space::Tokens, 0, &flip, "a token"),
    ] {
        let (key, value) = replace(space, index, change);
        let mut repair = Batch::default();
        user.is_refused("backup good", words);
        assert!(fs::read(user.path("good")).unwrap() == good, "{space:?}");
        repair.put(space, key, value);
        user.open_store().commit(repair).unwrap();
    }
    user.text("backup good");
    user.text("restore good --data again");
    assert_eq!(
        user.json("book stats --data again")["digest"],
        user.digest()
    );
}
