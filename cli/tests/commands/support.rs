use std::{
    fs::{self, File},
    io::{Read, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use evobook_book_store::{SledStore, StoreError};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

/// Far beyond any wait on a loaded machine: it only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(180);

/// A user with a folder to work in, and a data folder inside it.
pub struct User {
    folder: TempDir,
    /// The words before every command, the program included.
    program: Vec<String>,
}

/// A running command. Dropping it kills it.
pub struct Process {
    child: Child,
    line: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

#[derive(Debug)]
pub struct Ended {
    pub line: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub struct Server {
    pub process: Process,
    pub url: String,
}

impl User {
    pub fn new() -> User {
        User {
            folder: TempDir::new().unwrap(),
            program: vec![env!("CARGO_BIN_EXE_evobook").into()],
        }
    }

    /// One whose commands run in a network namespace.
    #[cfg(target_os = "linux")]
    pub fn within(namespace: &str) -> User {
        let mut user = User::new();
        user.program
            .splice(..0, ["ip", "netns", "exec", namespace].map(String::from));
        user
    }

    /// Puts these words before every command.
    #[cfg(target_os = "linux")]
    pub fn run_through(&mut self, words: &[&str]) {
        self.program
            .splice(..0, words.iter().map(|&word| word.into()));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// A shell script, in which `$ENGINE` is the built-in engine.
    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) {
        self.write(
            "script",
            format!(
                "#!/bin/sh\nENGINE='{}'\n{body}\n",
                env!("CARGO_BIN_EXE_evobook")
            ),
        );
        // A file that this process had open for writing could be busy in a child forked meanwhile.
        assert!(
            Command::new("install")
                .args([self.path("script"), self.path(name)])
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The words of `line` are split at spaces, except within single quotes.
    pub fn command(&self, line: &str) -> Command {
        let words = line
            .split('\'')
            .enumerate()
            .flat_map(|(index, part)| match index % 2 {
                0 => part.split(' ').filter(|word| !word.is_empty()).collect(),
                _ => vec![part],
            });
        let mut command = Command::new(&self.program[0]);
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("EVOBOOK_"))
        {
            command.env_remove(name);
        }
        command
            .args(&self.program[1..])
            .args(words)
            .current_dir(self.folder.path())
            .env("EVOBOOK_DATA", self.path("data"))
            .stdin(Stdio::null());
        command
    }

    pub fn spawn(&self, line: &str) -> Process {
        self.spawn_with(line, Stdio::null())
    }

    pub fn run_with_input(&self, line: &str, file: &str) -> Ended {
        self.spawn_with(line, File::open(self.path(file)).unwrap().into())
            .wait()
    }

    pub fn run(&self, line: &str) -> Ended {
        self.spawn(line).wait()
    }

    /// The output of a command that must succeed.
    pub fn text(&self, line: &str) -> String {
        self.run(line).expect(0).stdout
    }

    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).expect(0).json()
    }

    /// Asserts that a command is refused in these words, with nothing on stdout.
    pub fn is_refused(&self, line: &str, words: &str) {
        let ended = self.run(line).expect(2);
        assert!(
            ended.stderr.contains(words) && ended.stdout.is_empty(),
            "no {words:?} in {ended:#?}"
        );
    }

    pub fn serve(&self, flags: &str) -> Server {
        self.serve_at("127.0.0.1:0", flags)
    }

    pub fn serve_at(&self, address: &str, flags: &str) -> Server {
        let mut process = self.spawn(&format!("serve --json --listen {address} {flags}"));
        let greeting: Value = eventually("the address", || {
            assert!(
                process.child.try_wait().unwrap().is_none(),
                "{}",
                process.stderr()
            );
            serde_json::from_slice(&fs::read(process.stdout.path()).unwrap()).ok()
        });
        Server {
            process,
            url: greeting["url"]
                .as_str()
                .unwrap()
                .trim_end_matches('/')
                .to_owned(),
        }
    }

    pub fn token(&self, name_and_flags: &str) -> String {
        self.text(&format!("token create {name_and_flags}"))
            .trim()
            .to_owned()
    }

    /// Waits until the latest campaign has counted more than `games`, and gives its count.
    pub fn await_games_beyond(&self, games: u64) -> u64 {
        eventually("games", || {
            self.json("campaign show")["games"]
                .as_u64()
                .filter(|&now| now > games)
        })
    }

    /// The data folder's own. A child that another test has just forked may still hold its lock for a moment.
    pub fn open_store(&self) -> SledStore {
        eventually("the store", || match SledStore::open(&self.path("data")) {
            Err(StoreError::Locked) => None,
            opened => Some(opened.unwrap()),
        })
    }

    pub fn digest(&self) -> Value {
        self.json("book stats")["digest"].clone()
    }

    fn spawn_with(&self, line: &str, stdin: Stdio) -> Process {
        Process::start(line, &mut self.command(line), stdin)
    }
}

impl Server {
    /// The status and the body.
    pub fn get(&self, path: &str) -> (u16, String) {
        self.get_as(None, path)
    }

    pub fn get_as(&self, token: Option<&str>, path: &str) -> (u16, String) {
        let (status, body) = self.get_bytes_as(token, path);
        (status, String::from_utf8_lossy(&body).into_owned())
    }

    pub fn get_bytes_as(&self, token: Option<&str>, path: &str) -> (u16, Vec<u8>) {
        self.request(token, &format!("GET {path}"), "")
    }

    /// Sends a form.
    pub fn post_as(&self, token: &str, path: &str, fields: &str) -> (u16, String) {
        let (status, body) = self.post_bytes_as(Some(token), path, fields);
        (status, String::from_utf8_lossy(&body).into_owned())
    }

    pub fn post_bytes_as(&self, token: Option<&str>, path: &str, fields: &str) -> (u16, Vec<u8>) {
        self.request(token, &format!("POST {path}"), fields)
    }

    fn request(&self, token: Option<&str>, line: &str, fields: &str) -> (u16, Vec<u8>) {
        let mut socket = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        let form = format!(
            "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {}",
            fields.len()
        );
        let login = token
            .map(|token| format!("Authorization: Bearer {token}\r\n"))
            .unwrap_or_default();
        write!(socket, "{line} HTTP/1.0\r\n{login}{form}\r\n\r\n{fields}").unwrap();
        let mut answer = Vec::new();
        socket.read_to_end(&mut answer).unwrap();
        let head_end = answer.windows(4).position(|bytes| bytes == b"\r\n\r\n");
        let body = answer.split_off(head_end.unwrap() + 4);
        let head = String::from_utf8(answer).unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), body)
    }
}

impl Process {
    pub fn start(line: &str, command: &mut Command, stdin: Stdio) -> Process {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command
            .stdin(stdin)
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap());
        Process {
            child: command.spawn().unwrap(),
            line: line.to_owned(),
            stdout,
            stderr,
        }
    }

    pub fn wait(mut self) -> Ended {
        let status = eventually(&format!("the end of `{}`", self.line), || {
            self.child.try_wait().unwrap()
        });
        let stdout = fs::read_to_string(self.stdout.path()).unwrap();
        Ended {
            line: self.line.clone(),
            code: status.code(),
            stdout,
            stderr: self.stderr(),
        }
    }

    pub fn await_words(&mut self, words: &str) {
        eventually(words, || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            let has_said = self.stderr().contains(words);
            assert!(
                has_said || !has_ended,
                "`{}` never said {words:?}: {}",
                self.line,
                self.stderr()
            );
            has_said.then_some(())
        });
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let line = format!("kill -s {name} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &line])
                .status()
                .unwrap()
                .success()
        );
    }

    /// The whole seconds of CPU time that it has used, by the kernel's count.
    #[cfg(target_os = "linux")]
    pub fn cpu_seconds(&self) -> u64 {
        const TICKS_A_SECOND: u64 = 100;
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
        let user_and_system = stat.split(' ').skip(13).take(2);
        let ticks: u64 = user_and_system
            .map(|ticks| ticks.parse::<u64>().unwrap())
            .sum();
        ticks / TICKS_A_SECOND
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(self.stderr.path()).unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if thread::panicking() {
            eprintln!("`{}` said:\n{}", self.line, self.stderr());
        }
    }
}

impl Ended {
    #[track_caller]
    pub fn expect(self, code: i32) -> Ended {
        assert_eq!(
            self.code,
            Some(code),
            "`{}`:\n{}{}",
            self.line,
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "waited in vain for {what}");
        thread::sleep(
            (began.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(100)),
        );
    }
}

pub fn list(value: &Value) -> &[Value] {
    value
        .as_array()
        .unwrap_or_else(|| panic!("no list: {value}"))
}

/// The games of a PGN text, each of which must be legal and finished.
pub fn games_in(pgn: &str) -> Vec<evobook_game::pgn::Game> {
    let games: Vec<_> = evobook_game::pgn::Reader::new(pgn.as_bytes())
        .map(|game| game.unwrap().unwrap())
        .collect();
    assert!(games.iter().all(|game| game.outcome.is_some()));
    games
}

pub fn shared(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../shared/data")
        .join(path)
        .display()
        .to_string()
}
