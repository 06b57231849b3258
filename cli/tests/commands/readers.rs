//! Downloads that are under way while their book, or their coordinator, changes, and files too large to read.

use std::{
    fs::{self, File},
    io::Read,
    process::{Child, ChildStdout, Command, Stdio},
};

use evobook_book::stored_editions;
use evobook_game::Rng;

use crate::support::{User, eventually};

/// Positions whose export is larger than all the buffers between a coordinator and a pipe.
const POSITIONS: usize = 400_000;

/// A download to a pipe, held up after its first byte.
struct Stalled {
    command: Child,
    pipe: ChildStdout,
    read: Vec<u8>,
}

impl Stalled {
    fn start(user: &User, line: &str) -> Stalled {
        let mut command = user.command(line).stdout(Stdio::piped()).spawn().unwrap();
        let mut pipe = command.stdout.take().unwrap();
        let mut read = vec![0];
        pipe.read_exact(&mut read).unwrap();
        Stalled {
            command,
            pipe,
            read,
        }
    }

    fn finish(mut self) -> Vec<u8> {
        self.pipe.read_to_end(&mut self.read).unwrap();
        assert!(self.command.wait().unwrap().success());
        self.read
    }
}

#[test]
fn an_export_is_of_one_state_through_a_rebuild_and_merged_imports() {
    let user = User::new();
    let server = user.serve("");
    user.text("evolve --games 6 --nodes 40 --cores 1");
    import_positions(&user, 0, POSITIONS);
    prepare_exports(&user);
    let export = Stalled::start(&user, "book export stdout.bin");

    user.text("book rebuild");
    for seed in 1..=9 {
        import_positions(&user, seed, 100);
    }
    user.text("evolve --games 2 --nodes 40 --cores 1");
    assert!(is_as_before(&user, &export.finish()));

    user.text("check");
    server.process.signal("TERM");
    server.process.wait().expect(0);
    assert_eq!(stored_editions(&user.open_store()).unwrap().len(), 1);
}

#[test]
fn an_export_outlives_the_command_that_hosts_the_coordinator() {
    let user = User::new();
    import_positions(&user, 0, POSITIONS);
    prepare_exports(&user);
    for target in ["stdout.bin", "after.bin"] {
        let mut host = user.spawn("evolve --forever --book other --nodes 4000 --cores 1");
        host.await_words("Campaign");
        let export = user
            .command(&format!("book export {target}"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        // It is frozen with a part of the file, so the host ends in the middle on any machine.
        let signal = |name: &str| {
            assert!(
                Command::new("sh")
                    .args(["-c", &format!("kill -s {name} {}", export.id())])
                    .status()
                    .unwrap()
                    .success()
            )
        };
        eventually("the first bytes", || {
            (has_written(export.id()) || user.path("after.bin").exists()).then_some(())
        });
        signal("STOP");
        drop(host);
        signal("CONT");
        let ended = export.wait_with_output().unwrap();
        assert!(ended.status.success());
        let written = if target == "after.bin" {
            fs::read(user.path(target)).unwrap()
        } else {
            ended.stdout
        };
        assert!(is_as_before(&user, &written));
    }
}

#[test]
fn a_closed_pipe_other_than_stdout_is_an_error() {
    let user = User::new();
    import_positions(&user, 0, 20_000);
    assert!(
        Command::new("mkfifo")
            .arg(user.path("pipe.bin"))
            .status()
            .unwrap()
            .success()
    );
    let export = user.spawn("book export pipe.bin");
    drop(File::open(user.path("pipe.bin")).unwrap());
    assert!(
        export
            .wait()
            .expect(2)
            .stderr
            .contains("cannot write pipe.bin")
    );
}

#[test]
fn a_file_past_its_limit_is_refused_unread() {
    let user = User::new();
    for name in ["big.epd", "big.bin", "big.txt", "big.nnue"] {
        let file = File::create(user.path(name)).unwrap();
        file.set_len(300 << 20).unwrap();
    }
    // A shell's count of the bytes that it has read includes those of its ended children.
    user.script("counted", "\"$ENGINE\" --data data \"$@\"; cat /proc/$$/io");
    for (line, cause) in [
        ("analyse big.epd --nodes 10", "the limit is 64 MiB"),
        (
            "match builtin,book=big.bin builtin --nodes 10 --games 2",
            "the limit is 64 MiB",
        ),
        (
            "tune builtin big.txt --nodes 10 --games 2",
            "the limit is 4 MiB",
        ),
        ("run big.txt", "the limit is 4 MiB"),
        (
            "serve --listen 127.0.0.1:0 --tls-cert big.txt --tls-key big.txt",
            "the limit is 4 MiB",
        ),
        ("train --from big.nnue", "big.nnue"),
    ] {
        let ended = Command::new(user.path("counted"))
            .args(line.split(' '))
            .current_dir(user.path(""))
            .env_clear()
            .output()
            .unwrap();
        let counts = String::from_utf8(ended.stdout).unwrap();
        let read = counts.lines().find_map(|line| line.strip_prefix("rchar: "));
        let read: u64 = read.unwrap().parse().unwrap();
        assert!(read < 16 << 20, "{line} read {read} bytes");
        let said = String::from_utf8(ended.stderr).unwrap();
        assert!(said.contains(cause), "{line}: {said}");
    }

    let comments = "# a comment\n".repeat(400_000);
    user.write(
        "long.txt.zst",
        zstd::encode_all(comments.as_bytes(), 1).unwrap(),
    );
    let tune = "tune builtin long.txt.zst --nodes 10 --games 2";
    user.is_refused(tune, "the limit is 4 MiB");
    let positions = "4k3/8/8/8/8/8/4P3/4K3 w - -\n".repeat(10_001);
    user.write("long.epd", positions + "a line that is never reached");
    user.is_refused("analyse long.epd --nodes 10", "1 to 10,000 positions");
}

/// The export to compare with, and a name for stdout that tells the format.
fn prepare_exports(user: &User) {
    user.text("book export before.bin");
    std::os::unix::fs::symlink("/dev/stdout", user.path("stdout.bin")).unwrap();
}

/// On stdout, the command's own line follows the file.
fn is_as_before(user: &User, written: &[u8]) -> bool {
    let rest = written.strip_prefix(&fs::read(user.path("before.bin")).unwrap()[..]);
    rest.is_some_and(|rest| rest.is_ascii() && rest.len() < 100)
}

/// Whether the process has any of a download in a file that it holds open.
fn has_written(process: u32) -> bool {
    let files = fs::read_dir(format!("/proc/{process}/fd"))
        .unwrap()
        .flatten();
    files
        .filter_map(|file| fs::metadata(file.path()).ok())
        .any(|file| file.is_file() && file.len() >= 100_000)
}

fn import_positions(user: &User, seed: u64, count: usize) {
    let mut rng = Rng::new(seed);
    let mut keys = Vec::from_iter((0..count).map(|_| rng.next_u64()));
    keys.sort_unstable();
    // A Polyglot entry for e2e4, with a weight of 1.
    let entries = keys
        .iter()
        .flat_map(|key| [key.to_be_bytes(), [0x03, 0x1c, 0, 1, 0, 0, 0, 0]]);
    user.write("positions.bin", Vec::from_iter(entries.flatten()));
    user.text("book import positions.bin");
}
