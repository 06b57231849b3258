//! A worker that the system starts at each login. Its flags lie in the data folder, so the system's own
//! file holds only paths, and the worker ends by itself when its flags are replaced or removed.

use std::{
    env, fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::Work;
use crate::{
    client::DataFolder,
    exit::Exit,
    limited_file,
    output::{
        self,
        files::{OutputFile, Readers},
    },
};

const SETTINGS: &str = "service.json";
const UNIT: &str = "evobook-work.service";
const LABEL: &str = "evobook.work";

#[derive(Serialize, Deserialize)]
pub struct Service {
    pub work: Work,
    /// Tells this installation from a later one with the same flags.
    id: Uuid,
    /// Where the flags' relative paths begin.
    typed_in: PathBuf,
    #[serde(skip)]
    stored: (PathBuf, Vec<u8>),
}

#[derive(Clone, Copy)]
enum Starter {
    Systemd,
    Launchd,
    StartupFolder,
}

const STARTER: Starter = match (cfg!(windows), cfg!(target_os = "macos")) {
    (true, _) => Starter::StartupFolder,
    (_, true) => Starter::Launchd,
    _ => Starter::Systemd,
};

pub fn install(work: Work, folder: &DataFolder, json: bool) -> Result<Exit> {
    let file = STARTER.file()?;
    let program = env::current_exe()?;
    let text = STARTER.text(plain(&program)?, plain(folder.path())?);
    let service = Service {
        work,
        id: Uuid::new_v4(),
        typed_in: env::current_dir()?,
        stored: Default::default(),
    };
    folder.remember(SETTINGS, &service)?;
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder)?;
    }
    let output = OutputFile::holding(&file, Readers::Owner, text.as_bytes())?;
    folder.finish_superseding(output, "the service")?;
    STARTER.start(&file).with_context(|| {
        format!(
            "{} is written, but the service has not started",
            file.display()
        )
    })?;
    let said = format!(
        "Installed {}, and started it. `evobook work --remove-service` undoes this.",
        file.display()
    );
    output::show(json, &json!({ "service": file }), |_| said)?;
    Ok(Exit::Done)
}

pub fn remove(folder: &DataFolder, json: bool) -> Result<Exit> {
    let file = STARTER.file()?;
    let was_there = file.try_exists()?;
    if was_there {
        STARTER.stop(&file);
    }
    for path in [&file, &folder.path().join(SETTINGS)] {
        match fs::remove_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.with_context(|| format!("cannot remove {}", path.display()))?,
        }
    }
    let said = if was_there {
        "Removed the service."
    } else {
        "No service is installed."
    };
    output::show(json, &json!({ "removed": was_there }), |_| said.into())?;
    Ok(Exit::Done)
}

impl Service {
    pub fn enter(folder: &DataFolder) -> Result<Service> {
        let path = folder.path().join(SETTINGS);
        let bytes = limited_file::read_small(&path)?;
        let service: Service = serde_json::from_slice(&bytes).with_context(|| {
            format!(
                "{}: run `evobook work --install-service` again",
                path.display()
            )
        })?;
        // That folder may be gone, and a flag that needed it will say so.
        env::set_current_dir(&service.typed_in).ok();
        Ok(Service {
            stored: (path, bytes),
            ..service
        })
    }

    pub fn is_replaced(&self) -> bool {
        fs::read(&self.stored.0).map_or_else(
            |error| error.kind() == ErrorKind::NotFound,
            |now| now != self.stored.1,
        )
    }
}

impl Starter {
    fn file(self) -> Result<PathBuf> {
        let (folder, rest) = match self {
            Starter::Systemd => (dirs::config_dir(), format!("systemd/user/{UNIT}")),
            Starter::Launchd => (
                dirs::home_dir(),
                format!("Library/LaunchAgents/{LABEL}.plist"),
            ),
            Starter::StartupFolder => (
                dirs::config_dir(),
                r"Microsoft\Windows\Start Menu\Programs\Startup\evobook-work.cmd".into(),
            ),
        };
        Ok(folder.context("there is no home folder")?.join(rest))
    }

    fn text(self, program: &str, data: &str) -> String {
        let words = [program, "work", "--as-service", "--data", data];
        match self {
            Starter::Systemd => {
                let quoted = |word: &str| {
                    format!(
                        "\"{}\"",
                        word.replace('\\', r"\\")
                            .replace('"', "\\\"")
                            .replace('%', "%%")
                    )
                };
                // The colon turns variables off. Only the worker is told to stop: it would report an engine
                // that died first as a crash.
                let line = words.map(quoted).join(" ");
                format!(
                    "[Unit]\nDescription=Evobook worker\n\n[Service]\nExecStart=:{line}\nRestart=on-failure\n\
                     RestartSec=60\nKillMode=mixed\nCPUWeight=10\nSlice=background.slice\n\n[Install]\nWantedBy=default.target\n"
                )
            }
            Starter::Launchd => {
                let string = |word: &str| {
                    format!(
                        "<string>{}</string>",
                        word.replace('&', "&amp;")
                            .replace('<', "&lt;")
                            .replace('>', "&gt;")
                    )
                };
                let arguments = words.map(string).concat();
                format!(
                    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n\
                     <key>Label</key><string>{LABEL}</string>\n<key>ProgramArguments</key><array>{arguments}</array>\n\
                     <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>\n\
                     <key>ThrottleInterval</key><integer>60</integer>\n</dict></plist>\n"
                )
            }
            Starter::StartupFolder => {
                // A backslash before the closing quote would escape it.
                let quoted = |word: &str| {
                    format!(
                        "\"{}{}\"",
                        word.replace('%', "%%"),
                        if word.ends_with('\\') { "." } else { "" }
                    )
                };
                format!(
                    "@chcp 65001 >nul\r\n@start \"Evobook\" /min {}\r\n",
                    words.map(quoted).join(" ")
                )
            }
        }
    }

    fn start(self, file: &Path) -> Result<()> {
        match self {
            Starter::Systemd => [
                &["daemon-reload"][..],
                &["enable", UNIT],
                &["restart", UNIT],
            ]
            .iter()
            .try_for_each(|words| run(Command::new("systemctl").arg("--user").args(*words))),
            Starter::Launchd => {
                self.stop(file);
                run(Command::new("launchctl").arg("load").arg(file))
            }
            Starter::StartupFolder => run(&mut Command::new(file)),
        }
    }

    /// Stops the service. It may not be running, which is just as good.
    fn stop(self, file: &Path) {
        match self {
            Starter::Systemd => drop(
                Command::new("systemctl")
                    .args(["--user", "disable", "--now", UNIT])
                    .output(),
            ),
            Starter::Launchd => drop(Command::new("launchctl").arg("unload").arg(file).output()),
            Starter::StartupFolder => {}
        }
    }
}

fn run(command: &mut Command) -> Result<()> {
    let status = command
        .stdout(Stdio::null())
        .status()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

fn plain(path: &Path) -> Result<&str> {
    let text = path
        .to_str()
        .filter(|text| !text.contains(char::is_control));
    text.with_context(|| format!("a service cannot name {path:?}: move it to a plainer path"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_text_in_every_starters_file() {
        for (starter, data, written) in [
            (
                Starter::Systemd,
                r#"/a "b" 5%\$c"#,
                r#"ExecStart=:"/e" "work" "--as-service" "--data" "/a \"b\" 5%%\\$c""#,
            ),
            (
                Starter::Launchd,
                "/a&b</string>",
                "<string>/a&amp;b&lt;/string&gt;</string></array>",
            ),
            (
                Starter::StartupFolder,
                r"C:\a & %b%\",
                r#""--data" "C:\a & %%b%%\.""#,
            ),
        ] {
            assert!(
                starter.text("/e", data).contains(written),
                "{}",
                starter.text("/e", data)
            );
        }
    }
}
