//! Engines from local repositories. Their builds and programs are confined for real.

use std::{
    fs,
    io::ErrorKind,
    net::{TcpListener, UdpSocket},
    os::unix::net::UnixListener,
    path::{Path, PathBuf},
    process::Command,
};

use evobook_game::{
    Limit,
    job::{Engine, EngineId, FailureKind::*},
};
use evobook_worker::{WorkerError, resolve_git};

use crate::support::*;

const COPYING_MAKEFILE: &str =
    "all:\n\tsed \"s/NETWORK/$$(cat $(EVALFILE) /dev/null)/\" engine.sh > $(EXE)\n";
const SCRIPT: &str = r#"#!/bin/sh
[ "$1" = bench ] && echo "1234 nodes 1 nps" && exit
while read -r command rest; do
    case $command in
        uci) echo "id name Script NETWORK"; echo uciok ;;
        isready) echo readyok ;;
        go) echo "bestmove $MOVE" ;;
        position) case $rest in *" w "*) MOVE=h3h4 ;; *) MOVE=h6h5 ;; esac ;;
    esac
done
"#;

/// Tries each way out, and names those that were open.
const NOSY: &str = r#"
use std::{fs, net::{TcpStream, UdpSocket}, os::unix::net::UnixStream, process::Command};
use std::os::unix::process::CommandExt;
pub fn open_ways() -> String {
    let ways = [
        ("read", fs::read("FOLDER/secret").is_ok()),
        ("list", fs::read_dir("FOLDER").is_ok()),
        ("write", fs::write("FOLDER/planted", "").is_ok()),
        ("tcp", TcpStream::connect("TCP").is_ok()),
        ("udp", UdpSocket::bind("127.0.0.1:0").and_then(|socket| socket.send_to(b"x", "UDP")).is_ok()),
        ("unix", UnixStream::connect("FOLDER/socket").is_ok()),
        ("environment", fs::read("/proc/OWNER/environ").is_ok()),
        ("variable", std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "evobook-worker")),
        ("group", Command::new("/bin/true").process_group(0).status().is_ok()),
    ];
    ways.iter().filter(|way| way.1).map(|way| way.0).collect::<Vec<_>>().join(",")
}
"#;
const NOSY_BUILD: &str =
    r#"mod nosy; fn main() { println!("cargo:rustc-env=WAYS={}", nosy::open_ways()); }"#;
const NOSY_MAIN: &str = r#"mod nosy;
fn main() {
    eprintln!("build [{}] engine [{}]", env!("WAYS"), nosy::open_ways());
}"#;
const NOSY_MANIFEST: &str = r#"[package]
name = "nosy"
edition = "2021"
version = "1.0.0"
[[bin]]
name = "nosy"
path = "main.rs"
"#;

fn git(repository: &Path, arguments: &[&str]) {
    let identity = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    ];
    assert!(
        Command::new("git")
            .current_dir(repository)
            .args(identity)
            .args(arguments)
            .status()
            .unwrap()
            .success()
    );
}

pub fn commit(rig: &mut Rig, files: &[(&str, &str)], message: &str) -> (PathBuf, Engine) {
    let repository = rig.folder.path().join("repository");
    fs::create_dir_all(repository.join("src")).unwrap();
    for (name, text) in files.iter() {
        fs::write(repository.join(name), text).unwrap();
    }
    git(
        &repository,
        &["-c", "init.defaultBranch=main", "init", "--quiet"],
    );
    git(&repository, &["add", "."]);
    git(
        &repository,
        &["commit", "--quiet", "--allow-empty", "--message", message],
    );
    rig.config.allowed_sources = vec![
        rig.folder
            .path()
            .canonicalize()
            .unwrap()
            .display()
            .to_string(),
    ];
    let engine = Engine::new(resolve_git(repository.to_str().unwrap(), "HEAD").unwrap());
    (repository, engine)
}

fn commit_of(id: EngineId) -> String {
    if let EngineId::Git { commit, .. } = id {
        commit
    } else {
        unreachable!()
    }
}

#[test]
#[ignore = "needs git, make and Landlock"]
fn a_commit_is_built_once_with_its_network_and_checked_against_its_bench() {
    let mut rig = Rig::new();
    let limit = Limit::Movetime(50);
    let files = [
        ("src/Makefile", COPYING_MAKEFILE),
        ("src/engine.sh", SCRIPT),
    ];
    let (repository, mut engine) = commit(&mut rig, &files, "Start\n\nBench: 1,234");
    let (_, misstated) = commit(&mut rig, &[], "Go on\n\nBench: 99");
    engine
        .files
        .push(("EvalFile".to_owned(), rig.hold(b"weights")));
    let probed = rig.probe(&engine, limit, false).unwrap();
    assert_eq!(
        (probed.name.as_str(), probed.bench),
        ("Script weights", Some(1_234))
    );
    assert_failure(
        rig.probe(&misstated, limit, false),
        EngineBroken,
        "gives 1234, not 99",
    );

    fs::remove_dir_all(repository).unwrap();
    rig.restart();
    let EngineId::Git { url, commit, .. } = misstated.id else {
        unreachable!()
    };
    let corrected = Engine::new(EngineId::Git {
        url,
        commit,
        bench: Some(1_234),
    });
    assert_eq!(
        rig.probe(&corrected, limit, false).unwrap().bench,
        Some(1_234)
    );
    rig.config.allowed_sources.clear();
    rig.restart();
    assert_failure(
        rig.probe(&corrected, limit, false),
        Declined,
        "does not offer",
    );
}

#[test]
#[ignore = "needs git, make, a C compiler and Landlock"]
fn a_failed_build_says_why() {
    let mut rig = Rig::new();
    let secret = rig.folder.path().join("secret");
    fs::write(&secret, "#!/bin/sh\n").unwrap();
    let linking = format!("all:\n\tln -s {} $(EXE)\n", secret.display());
    for (makefile, program, words) in [
        (
            "all:\n\tcc main.c -o $(EXE)\n",
            "int main() { return missing; }",
            "missing",
        ),
        (
            "all:\n\tcc main.c -o $(EXE)\n",
            "int main() { return 7; }",
            "bench failed: exit status: 7",
        ),
        (
            "all:\n\tcc main.c -o $(EXE)\n",
            "int main() { return 0; }",
            "printed no count",
        ),
        ("all:\n\ttrue\n", "", "left no program"),
        (&linking, "", "left no program"),
    ] {
        let (_, engine) = commit(
            &mut rig,
            &[("Makefile", makefile), ("main.c", program)],
            "Bench: 1",
        );
        assert_failure(rig.probe(&engine, NODES, false), EngineBroken, words);
    }
}

#[test]
#[ignore = "needs git, cargo and Landlock"]
fn neither_a_build_nor_its_engine_finds_a_way_out() {
    let mut rig = Rig::new();
    let folder = rig.folder.path().to_owned();
    fs::write(folder.join("secret"), "token").unwrap();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let _unix = UnixListener::bind(folder.join("socket")).unwrap();
    let nosy = NOSY
        .replace("TCP", &tcp.local_addr().unwrap().to_string())
        .replace("UDP", &udp.local_addr().unwrap().to_string())
        .replace("OWNER", &std::process::id().to_string())
        .replace("FOLDER", folder.to_str().unwrap());
    let files = [
        ("Cargo.toml", NOSY_MANIFEST),
        ("nosy.rs", &nosy),
        ("build.rs", NOSY_BUILD),
        ("main.rs", NOSY_MAIN),
    ];
    let (_, engine) = commit(&mut rig, &files, "Pry");
    assert_failure(
        rig.probe(&engine, NODES, false),
        EngineBroken,
        "build [] engine []",
    );
    tcp.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    // The same program, let loose, shows that each way was there to be found.
    let builds = fs::read_dir(rig.config.cache_dir.join("builds"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let program = builds
        .into_iter()
        .find(|path| path.extension().is_none())
        .unwrap();
    let said = Command::new(program)
        .env("CARGO_PKG_NAME", "evobook-worker")
        .output()
        .unwrap()
        .stderr;
    assert_eq!(
        String::from_utf8(said).unwrap(),
        "build [] engine [read,list,write,tcp,udp,unix,environment,variable,group]\n"
    );
}

#[test]
#[ignore = "needs git"]
fn references_are_pinned_to_commits() {
    let mut rig = Rig::new();
    let (repository, first) = commit(&mut rig, &[], "One");
    git(
        &repository,
        &["tag", "--annotate", "--message", "Release", "v1"],
    );
    let first = commit_of(first.id);
    let second = commit_of(commit(&mut rig, &[], "Two").1.id);
    let local = format!("{}/src/..", repository.display());
    let remote = format!("file://{}", repository.display());
    for (url, reference, expected) in [
        (&local, "main~1", &first),
        (&local, &second[..8], &second),
        (&remote, "v1", &first),
        (&remote, "main", &second),
        (&remote, "HEAD", &second),
        (&remote, &first, &first),
    ] {
        assert_eq!(
            &commit_of(resolve_git(url, reference).unwrap()),
            expected,
            "{reference}"
        );
    }
    for (url, reference) in [
        (&*local, "mian"),
        (&local, "--all"),
        (&remote, "mian"),
        ("ext::true", "main"),
    ] {
        assert!(
            matches!(resolve_git(url, reference), Err(WorkerError::Git { .. })),
            "{url} {reference}"
        );
    }
}
