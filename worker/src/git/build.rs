//! One build: by `make EXE=`, or else by cargo.

use std::{
    env::{self, consts::EXE_SUFFIX},
    ffi::OsString,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::AtomicBool,
    thread,
    time::Duration,
};

use evobook_game::job::{Compiler, FailureKind, Recipe, TaskFailure};
use evobook_proto::source_is_allowed;

use super::{
    Source,
    fetch::{self, Login},
    sandbox,
    submodules::Submodules,
};
use crate::{
    Config,
    blobs::cache_failure,
    error::{broken, declined},
    process::{Allowance, Process, Unfinished},
};

const TIME_LIMIT: Duration = Duration::from_secs(1_800);
const MEMORY_MIB: u64 = 16 << 10;
const MAX_PROGRAM_BYTES: u64 = 1 << 30;
const PROBE_ATTEMPTS: u32 = 3;
const BETWEEN_PROBES: Duration = Duration::from_millis(500);
/// What `EXE` is set to. No repository has a folder of this name.
const EXE: &str = "engine-under-test";
const CERTIFICATES: [&str; 3] = ["SSL_CERT_FILE", "SSL_CERT_DIR", "CARGO_HTTP_CAINFO"];
const PROXIES: [&str; 6] = [
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "HTTPS_PROXY",
    "NO_PROXY",
    "CARGO_HTTP_PROXY",
];

struct Workshop<'a> {
    config: &'a Config,
    /// The only folder that the build can write to. It lies outside the owner's home, or cargo would
    /// find the owner's settings above it.
    root: PathBuf,
    /// Rust's toolchain itself: rustup's shortcuts need the owner's home.
    toolchain: Option<PathBuf>,
    network_file: Option<&'a Path>,
    stop: &'a AtomicBool,
}

/// Leaves the program at `target`, and gives the bench count that the commit states.
pub(super) fn build(
    config: &Config,
    source: &Source,
    network_file: Option<&Path>,
    target: &Path,
    stop: &AtomicBool,
) -> Result<Option<u64>, TaskFailure> {
    let mut scratch = tempfile::Builder::new();
    scratch.prefix("evobook-build-");
    // Other users must neither read a private source nor run what its build leaves.
    #[cfg(unix)]
    scratch.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let scratch = scratch.tempdir().map_err(cache_failure)?;
    let root = scratch.path().canonicalize().map_err(cache_failure)?;
    let workshop = Workshop {
        config,
        toolchain: toolchain(&root, stop),
        root,
        network_file,
        stop,
    };
    // Where the build could not run, there is no point in fetching it.
    workshop.command("make", false)?;
    let compiler = workshop.compiler(source.recipe)?;
    tracing::info!("building {} at {:.12}", source.url, source.commit);
    let checkout = workshop.root.join("source");
    fs::create_dir(&checkout).map_err(cache_failure)?;
    // The owner has not named a fork, so it gets none of their credentials.
    let is_named = source_is_allowed(&config.allowed_sources, source.url);
    let login = if is_named { Login::Owner } else { Login::None };
    let stated = fetch::check_out(source.url, source.commit, &checkout, login, stop)?;
    let is_local = Path::new(source.url).is_absolute();
    let missing = Submodules {
        allowed: &config.allowed_sources,
        is_local,
        stop,
    }
    .check_out(source.url, &checkout);
    let program = workshop
        .compile(&checkout, source.recipe, compiler)
        .map_err(|failure| match failure.kind {
            // Another worker may be allowed to fetch them.
            FailureKind::EngineBroken if !missing.is_empty() => {
                let blame = if is_local { broken } else { declined };
                blame(format!("{}\n{failure}", missing.join("\n")))
            }
            _ => failure,
        })?;
    // A link could lead out of the workshop, and we are not confined.
    let program = program.canonicalize().ok();
    let is_small_file = |path: &Path| {
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() <= MAX_PROGRAM_BYTES)
    };
    let program = program.filter(|path| path.starts_with(&workshop.root) && is_small_file(path));
    let program = program.ok_or_else(|| {
        broken("the build left no program: `make EXE=NAME` must leave the file NAME")
    })?;
    install(&program, target).map_err(cache_failure)?;
    Ok(stated)
}

impl Workshop<'_> {
    /// The first of the recipe's that this machine has.
    fn compiler<'r>(&self, recipe: &'r Recipe) -> Result<Option<Compiler<'r>>, TaskFailure> {
        for text in &recipe.compilers {
            let compiler = Compiler::parse(text).map_err(broken)?;
            let version = self.version_of(&compiler)?;
            if version.is_some_and(|version| version >= compiler.least_version) {
                return Ok(Some(compiler));
            }
        }
        match &recipe.compilers[..] {
            [] => Ok(None),
            wanted => Err(declined(format!(
                "this worker has no compiler {}",
                wanted.join(" or ")
            ))),
        }
    }

    /// The compiler's version, or `None` if it is not installed.
    /// A probe that fails in another way says nothing of that, and is repeated.
    fn version_of(&self, compiler: &Compiler) -> Result<Option<Vec<u32>>, TaskFailure> {
        let mut attempts = 0;
        loop {
            let mut command = self.command(compiler.program, false)?;
            command
                .arg(compiler.version_argument())
                .current_dir(&self.root);
            let mut version = None;
            let note = |line: &str| version = version.take().or_else(|| version_in(line));
            let unfinished =
                match Process::run(&mut command, Duration::from_secs(60), self.stop, note) {
                    Ok(()) => return Ok(version),
                    Err(unfinished) => unfinished,
                };
            attempts += 1;
            if let Unfinished::Start(error) = &unfinished
                && matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied
                )
            {
                return Ok(None);
            }
            if matches!(unfinished, Unfinished::Stopped) || attempts == PROBE_ATTEMPTS {
                let what = format!("asking {} for its version", compiler.program);
                return Err(unfinished.into_failure(&what, declined));
            }
            thread::sleep(BETWEEN_PROBES);
        }
    }

    fn compile(
        &self,
        checkout: &Path,
        recipe: &Recipe,
        compiler: Option<Compiler>,
    ) -> Result<PathBuf, TaskFailure> {
        let top = checkout
            .join(&recipe.dir)
            .canonicalize()
            .ok()
            .filter(|top| top.starts_with(checkout));
        let top = top.ok_or_else(|| broken(format!("the commit has no folder {}", recipe.dir)))?;
        let target = Some(&recipe.target).filter(|target| !target.is_empty());
        let folders = top
            .ancestors()
            .take_while(|folder| folder.starts_with(checkout));
        if let Some(manifest) = folders
            .map(|folder| folder.join("Cargo.toml"))
            .find(|file| file.is_file())
        {
            // Cargo runs from outside the checkout, so that the checkout's `.cargo` settings cannot run anything while
            // the network is open.
            let mut cargo = self.command("cargo", true)?;
            sandbox::inherit(&mut cargo, &CERTIFICATES);
            sandbox::inherit(&mut cargo, &PROXIES);
            cargo
                .args(["fetch", "--manifest-path"])
                .arg(&manifest)
                .current_dir(&self.root);
            self.run(&mut cargo, "cargo fetch")?;
        }
        let has_makefile = |folder: &PathBuf| {
            ["Makefile", "makefile", "GNUmakefile"]
                .iter()
                .any(|name| folder.join(name).is_file())
        };
        if let Some(folder) = [top.clone(), top.join("src")]
            .into_iter()
            .find(has_makefile)
        {
            let mut make = self.command("make", false)?;
            make.arg(format!("-j{}", self.config.cores.min(8)))
                .arg(format!("EXE={EXE}"));
            make.args(compiler.and_then(|it| Some(format!("{}={}", it.variable()?, it.program))))
                .args(target);
            make.args(
                self.network_file
                    .map(|file| format!("EVALFILE={}", file.display())),
            );
            self.run(make.current_dir(&folder), "make")
                .map_err(with_advice_on_downloads)?;
            Ok(folder.join(format!("{EXE}{EXE_SUFFIX}")))
        } else if top.join("Cargo.toml").is_file() {
            let installed = self.root.join("installed");
            let mut cargo = self.command("cargo", false)?;
            cargo
                .args(["install", "--locked", "--path", ".", "--root"])
                .arg(&installed);
            cargo.args(target.map(|target| format!("--bin={target}")));
            self.run(cargo.current_dir(&top), "cargo").map_err(|mut failure| {
                if failure.reason.contains("virtual manifest") {
                    failure.reason +=
                        "\nThis is a workspace: name the engine's package as `dir` in evobook.toml.";
                }
                failure
            })?;
            let mut programs = fs::read_dir(installed.join("bin"))
                .into_iter()
                .flatten()
                .flatten();
            match (programs.next(), programs.next()) {
                (Some(only), None) => Ok(only.path()),
                _ => Err(broken(
                    "cargo built several programs: name one as `target` in evobook.toml",
                )),
            }
        } else {
            Err(broken(format!(
                "the folder ./{} has no Makefile, src/Makefile or Cargo.toml: name the right one as `dir` in evobook.toml",
                recipe.dir
            )))
        }
    }

    fn command(&self, program: &str, network: bool) -> Result<Command, TaskFailure> {
        // A toolchain's prefix may be one that also holds the owner's data.
        let toolchain = self
            .toolchain
            .iter()
            .flat_map(|root| ["bin", "lib", "libexec"].map(|part| root.join(part)));
        let mut read: Vec<_> = toolchain
            .chain(self.network_file.map(Path::to_owned))
            .collect();
        read.extend(
            CERTIFICATES
                .iter()
                .filter(|_| network)
                .filter_map(env::var_os)
                .map(PathBuf::from),
        );
        let allowance = Allowance {
            read,
            write: vec![self.root.clone()],
            network,
            memory_mib: MEMORY_MIB,
        };
        let mut command = sandbox::command(self.config, program, &allowance)?;
        command
            .env("PATH", self.search_path())
            .env("CARGO_HOME", self.root.join("cargo"));
        command.envs(["HOME", "TMPDIR", "TEMP"].map(|name| (name, &self.root)));
        command.env("CARGO_BUILD_JOBS", self.config.cores.to_string());
        command.env("CARGO_NET_OFFLINE", (!network).to_string());
        command.envs(self.network_file.map(|file| ("EVALFILE", file)));
        Ok(command)
    }

    /// The toolchain, then the system's folders ahead of the owner's, which confinement closes.
    fn search_path(&self) -> OsString {
        let owners = env::var_os("PATH").unwrap_or_default();
        let system = ["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from);
        let toolchain = self.toolchain.iter().map(|root| root.join("bin"));
        env::join_paths(toolchain.chain(system).chain(env::split_paths(&owners)))
            .unwrap_or_default()
    }

    fn run(&self, command: &mut Command, what: &str) -> Result<(), TaskFailure> {
        Process::run(command, TIME_LIMIT, self.stop, |_| {})
            .map_err(|unfinished| unfinished.into_failure(what, broken))
    }
}

fn with_advice_on_downloads(mut failure: TaskFailure) -> TaskFailure {
    const TRACES: [&str; 5] = [
        "curl",
        "wget",
        "resolve host",
        "unable to access",
        "download",
    ];
    let output = failure.reason.to_lowercase();
    if TRACES.iter().any(|trace| output.contains(trace)) {
        failure.reason += "\nA build cannot download anything. If it needs a network, give the engine \
                           file.EvalFile=FILE, and have the Makefile take that file's path from EVALFILE.";
    }
    failure
}

fn toolchain(neutral_folder: &Path, stop: &AtomicBool) -> Option<PathBuf> {
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--print", "sysroot"])
        .current_dir(neutral_folder);
    let mut sysroot = None;
    let note = |line: &str| {
        sysroot = Some(PathBuf::from(line))
            .filter(|path| path.join("bin").is_dir())
            .or(sysroot.take())
    };
    Process::run(&mut rustc, Duration::from_secs(60), stop, note).ok()?;
    sysroot
}

/// The first number with a dot in it, as in `gcc (Debian 12.2.0-14) 12.2.0`.
fn version_in(line: &str) -> Option<Vec<u32>> {
    let mut numbers = line.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    numbers.find_map(|word| {
        word.split('.')
            .map(|part| part.parse().ok())
            .collect::<Option<Vec<_>>>()
            .filter(|parts| parts.len() > 1)
    })
}

fn install(program: &Path, target: &Path) -> io::Result<()> {
    let partial = target.with_extension("partial");
    let mut copy = File::create(&partial)?;
    io::copy(&mut File::open(program)?, &mut copy)?;
    #[cfg(unix)]
    copy.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    copy.sync_all()?;
    drop(copy);
    fs::rename(partial, target)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_probe_that_is_cut_short_does_not_make_a_compiler_absent() {
        let folder = tempfile::tempdir().unwrap();
        let config = Config {
            allow_unconfined: true,
            ..Config::new(folder.path())
        };
        let recipe = Recipe {
            compilers: vec!["gcc-999".into(), "cc".into()],
            ..Recipe::default()
        };
        let found = |is_stopped| {
            let workshop = Workshop {
                config: &config,
                root: folder.path().canonicalize().unwrap(),
                toolchain: None,
                network_file: None,
                stop: &AtomicBool::new(is_stopped),
            };
            let compiler = workshop.compiler(&recipe);
            compiler
                .map(|found| found.unwrap().program)
                .map_err(|failure| failure.kind)
        };
        assert_eq!(found(false), Ok("cc"));
        // The compiler may have answered before the stop was seen.
        let cut_short = found(true);
        assert!(
            matches!(cut_short, Err(FailureKind::Voided) | Ok("cc")),
            "{cut_short:?}"
        );
    }

    #[test]
    fn a_failed_download_is_told_how_to_get_its_network() {
        let advised = |output: &str| {
            with_advice_on_downloads(broken(output))
                .reason
                .contains("file.EvalFile=")
        };
        assert!(advised("curl: (6) Could not resolve host: git.test"));
        assert!(!advised("main.c:1: error: expected ';'"));
    }
}
