use crate::support::{User, list};

#[test]
fn a_mistake_is_named_and_starts_nothing() {
    let user = User::new();
    user.write("bad.epd", "8/8/8/8/8/8/8/8 w - -\n");
    user.write("bad.txt", "Hash, int, 5\n");
    let _server = user.serve("");
    for (line, words) in [
        ("book query 1.e4 e5 2.Ke3", "Ke3"),
        ("book query --fen 'not a fen'", "not a fen"),
        ("book query '8/8/8/4k3/8/8/4P3/4K3 w - -'", "--fen"),
        ("book query --book absent", "absent"),
        ("book import absent.pgn", "absent.pgn"),
        ("book export book.txt", ".bin"),
        ("book export book.bin", "empty"),
        ("book prove", "empty"),
        ("evolve --games 0", "above 0"),
        ("evolve --time soon", "10m"),
        ("evolve --from 1.e5", "e5"),
        ("evolve --result-weight 2", "--result-weight is 2"),
        ("evolve --nodes 10 --depth 2", "cannot be used with"),
        ("match builtin --nodes 10 --games 2", "two engines"),
        ("match builtin builtin --games 2", "--nodes"),
        (
            "match builtin builtin,node=5 --games 2",
            "did you mean nodes=5",
        ),
        ("match builtin ./absent --nodes 10 --games 2", "./absent"),
        (
            "match builtin ./bad.txt,book=absent --nodes 10 --games 2",
            "bad.txt",
        ),
        (
            "match builtin no-such-engine --nodes 10 --games 2",
            "on offer: builtin",
        ),
        (
            "match builtin builtin,book=bad.txt --nodes 10 --games 2",
            "as a book",
        ),
        (
            "match builtin builtin --nodes 10 --games 2 --openings bad.epd",
            "line 1",
        ),
        (
            "match builtin builtin --nodes 10 --games 2 --pgn absent/games.pgn",
            "folder does not exist",
        ),
        (
            "match builtin builtin --nodes 10 --games 2 --syzygy .",
            "no Syzygy tables",
        ),
        ("test builtin builtin --tc 10+0,1", "10+0.1"),
        ("test builtin builtin --nodes 10 --sprt 5,0", "below"),
        ("test builtin builtin --nodes 10 --then soon", "--then"),
        (
            "tune builtin bad.txt --nodes 10 --games 2",
            "bad.txt: line 1",
        ),
        ("selfplay --nodes 10 --games 2 --out .", "it is a folder"),
        ("analyse absent.epd --nodes 10", "cannot read absent.epd"),
        ("campaign show 99", "99"),
        ("contributor exclude nobody", "nobody"),
        ("token revoke nobody", "nobody"),
        ("stats 0 0 0 0 0", "all five counts are 0"),
        ("prune --older-than 30", "give it a unit"),
        ("work", "name the coordinator"),
        ("restore bad.txt", "a coordinator is using this data"),
        ("restore bad.txt --data new", "backup"),
    ] {
        user.is_refused(line, words);
    }
    assert!(list(&user.json("campaign list")["campaigns"]).is_empty());
}

#[test]
fn a_missing_coordinator_is_named() {
    let user = User::new();
    user.is_refused("evolve --detach", "evobook serve");
    // Bound and not listening: it refuses connections, and no other test can take its port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", closed.local_addr().unwrap());
    user.is_refused(
        &format!("book stats --server {url}"),
        &format!("cannot reach {url}"),
    );
    drop(user.serve(""));
    assert_eq!(
        user.json("book stats")["games"],
        0,
        "the killed server's address must do no harm"
    );
}

#[test]
fn a_misspelt_option_fails_before_any_game() {
    let user = User::new();
    user.is_refused(
        "match builtin,option.Hsah=16 builtin --nodes 10 --games 2",
        "Hsah",
    );
    assert_eq!(user.json("campaign show")["games"], 0);
}

#[test]
fn the_version_names_the_engine() {
    assert!(
        User::new()
            .text("--version")
            .contains(evobook_engine::IDENTITY)
    );
}

#[test]
fn a_folder_from_a_newer_version_is_left_untouched() {
    let user = User::new();
    std::fs::create_dir(user.path("data")).unwrap();
    user.write("data/format", "9999\n");
    for line in [
        "serve --listen 127.0.0.1:0",
        "evolve",
        "book query",
        "check",
    ] {
        user.is_refused(line, "newer evobook");
    }
    assert_eq!(user.path("data").read_dir().unwrap().count(), 1);
}

#[test]
fn check_tells_damage_by_its_exit_status() {
    use evobook_book_store::{Batch, Reader, Space, Store};

    let user = User::new();
    user.text("evolve --games 6 --nodes 30");
    let digest = user.digest();
    let spoil = |space| {
        let store = user.open_store();
        let mut batch = Batch::default();
        batch.put(
            space,
            store.scan(space, &[], &[], 1).unwrap().remove(0).0,
            "spoiled",
        );
        store.commit(batch).unwrap();
    };
    spoil(Space::Nodes);
    assert_eq!(user.run("check --json").expect(1).json()["ok"], false);
    assert_eq!(user.json("book rebuild")["digest"], digest);
    user.text("check");
    spoil(Space::Ledger);
    user.run("check").expect(1);
}
