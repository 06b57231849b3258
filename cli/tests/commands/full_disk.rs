//! With a full disk one can still read, back up, delete and prune, and deleting gives the room back.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use evobook_book::archive::{RunId, write_blocks};
use evobook_book_store::SledStore;
use evobook_game::Rng;

use crate::{
    stored_data::Fixture,
    support::{User, list},
};

const MIB: u64 = 1 << 20;
/// What sled's file and the reserve may differ by, from one start to the next.
const SLACK: u64 = 3 * MIB / 4;

/// A small file system on a user's data folder, which only that user's commands see.
struct Disk {
    /// Keeps the mount namespace until its input is closed.
    holder: Child,
    /// The way in from outside.
    path: PathBuf,
}

impl Disk {
    fn mount(user: &mut User, mebibytes: u64) -> Disk {
        let data = user.path("data");
        fs::create_dir(&data).unwrap();
        let script = "mount -t tmpfs -o size=$1m tmpfs \"$2\" && echo mounted && exec cat";
        let mut holder = Command::new("unshare")
            .args(["--mount", "sh", "-c", script, "sh", &mebibytes.to_string()])
            .arg(&data)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(holder.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "mounted");
        let id = holder.id().to_string();
        let home = user.path("");
        let home = home.to_str().unwrap();
        user.run_through(&["nsenter", "--mount", "--target", &id, "env", "-C", home]);
        let path = format!("/proc/{id}/root{}", data.display()).into();
        Disk { holder, path }
    }

    /// As another program would.
    fn fill(&self) {
        let mut options = File::options();
        let options = options.create(true).append(true);
        let mut filler = options.open(self.path.join("filler")).unwrap();
        let full = io::copy(&mut io::repeat(1).take(64 * MIB), &mut filler).unwrap_err();
        assert_eq!(full.kind(), io::ErrorKind::StorageFull);
    }

    /// Release 0.1.0 keeps no reserve.
    fn fill_as_an_older_release(&self) {
        fs::remove_file(self.path.join("sled.reserve")).ok();
        self.fill();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        // This closes its input first.
        self.holder.wait().ok();
    }
}

/// The room that the data takes.
fn used(path: &Path) -> u64 {
    if path.ends_with("filler") || path.ends_with("sled.reserve") {
        return 0;
    }
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    let within: u64 = entries.map(|entry| used(&entry.path())).sum();
    within + path.metadata().map_or(0, |found| found.blocks() * 512)
}

/// Writes `NAME.bin`, a Polyglot book of which a thousand entries take about 40 KB in a data folder.
fn write_book(user: &User, name: &str, thousands: u64) {
    let mut rng = Rng::stream(name.len() as u64, thousands);
    let mut keys = Vec::from_iter((0..thousands * 1_000).map(|_| rng.next_u64()));
    keys.sort_unstable();
    let mut bytes = Vec::new();
    for key in keys {
        bytes.extend(key.to_be_bytes());
        // 1.e4, with a weight of 1.
        bytes.extend([0x03, 0x1c, 0, 1, 0, 0, 0, 0]);
    }
    user.write(&format!("{name}.bin"), bytes);
}

fn import_own_games(user: &User) {
    user.write("mine.pgn", "1. e4 e5 1-0\n\n1. d4 d5 1/2-1/2\n");
    user.text("book import mine.pgn");
}

fn assert_reads_and_backs_up(user: &User, digest: &serde_json::Value) {
    assert_eq!(list(&user.json("book query")["moves"]).len(), 2);
    assert_eq!(user.digest(), *digest);
    user.text("backup saved");
    user.text("restore saved --data elsewhere");
    assert_eq!(user.json("book stats --data elsewhere")["digest"], *digest);
    fs::remove_dir_all(user.path("elsewhere")).unwrap();
}

#[test]
fn deleting_gives_the_room_back_with_and_without_serve() {
    let user = User::new();
    import_own_games(&user);
    write_book(&user, "large", 60);
    let digest = user.digest();
    let before = used(&user.path("data"));
    for (deletion, is_served) in [
        ("book delete large --yes", false),
        ("book remove-source 1 --book large --yes", false),
        ("book delete large --yes", true),
    ] {
        let _server = is_served.then(|| user.serve(""));
        user.text("book import large.bin --book large");
        assert!(used(&user.path("data")) > before + 2 * SLACK);
        user.text(deletion);
        let after = used(&user.path("data"));
        assert!(after < before + SLACK / 3, "{deletion}: {before}, {after}");
        assert_eq!(user.digest(), digest);
    }
}

#[test]
#[ignore = "mounts a tmpfs, which needs root"]
fn an_import_that_does_not_fit_changes_nothing() {
    let mut user = User::new();
    let disk = Disk::mount(&mut user, 4);
    import_own_games(&user);
    let digest = user.digest();
    let before = used(&disk.path);
    // The first fails while it arrives, and the second when its positions are counted.
    for (thousands, is_served) in [(300, false), (100, true)] {
        let _server = is_served.then(|| user.serve(""));
        write_book(&user, "large", thousands);
        user.is_refused("book import large.bin", "the disk is full");
        assert!(used(&disk.path) < before + SLACK / 3);
        assert_reads_and_backs_up(&user, &digest);
    }
    write_book(&user, "small", 10);
    user.text("book import small.bin --book small");
}

#[test]
#[ignore = "mounts a tmpfs, which needs root"]
fn a_disk_that_something_else_fills_still_lets_one_delete_and_prune() {
    let mut user = User::new();
    let disk = Disk::mount(&mut user, 16);
    import_own_games(&user);
    user.text("evolve --book learned --games 6 --nodes 40 --cores 1");
    let digest = user.digest();
    let before = used(&disk.path);
    write_book(&user, "large", 100);
    user.text("book import large.bin --book large");

    disk.fill();
    assert_reads_and_backs_up(&user, &digest);
    disk.fill();
    user.is_refused("book import mine.pgn --book more", "the disk is full");
    user.is_refused("evolve --games 2 --nodes 40", "the disk is full");
    disk.fill();
    assert_eq!(user.json("prune --older-than 0s --yes")["games"], 6);
    let server = user.serve("");
    assert_eq!(server.get("/").0, 200);
    user.text("book delete large --yes");
    assert!(used(&disk.path) < before + SLACK);
    user.text("book import mine.pgn --book more");
    user.text("check");
}

#[test]
#[ignore = "mounts a tmpfs, which needs root"]
fn a_server_that_could_only_read_goes_on_once_there_is_room() {
    let mut user = User::new();
    let disk = Disk::mount(&mut user, 12);
    import_own_games(&user);
    let digest = user.digest();
    disk.fill_as_an_older_release();
    let mut server = user.serve("");
    server.process.await_words("can only be read");
    fs::remove_file(disk.path.join("filler")).unwrap();
    crate::support::eventually("a leader", || {
        (server.get("/readyz").0 == 200).then_some(())
    });
    user.text("book import mine.pgn --book more");
    drop(server);
    assert_eq!(user.digest(), digest);
    assert_eq!(
        user.json("book stats --book more")["games"],
        user.json("book stats")["games"]
    );
    user.text("check");
}

#[test]
#[ignore = "mounts a tmpfs, which needs root"]
fn a_folder_that_an_older_release_left_full_opens() {
    let mut user = User::new();
    let disk = Disk::mount(&mut user, 12);
    import_own_games(&user);
    let digest = user.digest();
    let before = used(&disk.path);

    // With nothing to spare in it, it can only be read, and says so.
    disk.fill_as_an_older_release();
    assert_reads_and_backs_up(&user, &digest);
    user.is_refused("token create ann", "the disk is full");
    user.is_refused("restore saved", "the disk is full");
    let server = user.serve("");
    assert_eq!(server.get("/").0, 200);
    server.process.signal("TERM");
    server.process.wait().expect(0);

    // A little room is too little for a change, and must not make it worse.
    let filler = File::options()
        .write(true)
        .open(disk.path.join("filler"))
        .unwrap();
    filler
        .set_len(filler.metadata().unwrap().len() - MIB / 4)
        .unwrap();
    drop(filler);
    assert_reads_and_backs_up(&user, &digest);

    // What a failed import has left is room enough.
    fs::remove_file(disk.path.join("filler")).unwrap();
    let blocks = Vec::from_iter((0..5).map(|number| {
        let mut block = vec![7; MIB as usize];
        block[..4].copy_from_slice(&u32::to_be_bytes(number));
        block
    }));
    let store = SledStore::open(&disk.path).unwrap();
    write_blocks(&store, RunId([9; 16]), &blocks).unwrap();
    drop(store);
    disk.fill_as_an_older_release();
    assert_reads_and_backs_up(&user, &digest);
    assert!(used(&disk.path) < before + SLACK);
    user.text("book import mine.pgn --book more");
    user.text("check");
}

#[test]
#[ignore = "mounts a tmpfs, which needs root"]
fn an_upgrade_that_does_not_fit_loses_nothing() {
    let mut user = User::new();
    let disk = Disk::mount(&mut user, 16);
    let fixture = Fixture::named("2-whole");
    fixture.unpack_in(&disk.path);
    disk.fill();
    let filler = disk.path.join("filler");
    let filler = File::options().write(true).open(filler).unwrap();

    // With more room each time, the upgrade fails at later and later writes.
    let mut refusals = 0;
    loop {
        let refused = user.run("token create newcomer");
        if refused.code == Some(0) {
            break;
        }
        assert!(refused.stderr.contains("full"), "{refused:#?}");
        refusals += 1;
        let size = filler.metadata().unwrap().len();
        filler.set_len(size - MIB / 4).unwrap();
    }
    assert!(refusals > 0);
    filler.set_len(0).unwrap();
    user.text("token revoke newcomer");
    fixture.assert_answers(&user, &user.serve(""));
    user.text("check");
}
