//! The engine behind the book.

use std::{env, path::Path, process::Stdio};

use anyhow::{Context, Result, bail, ensure};
use evobook_campaigns::engine_text::{EngineSource, EngineText};
use evobook_game::Limit;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Split},
    process::{Child, ChildStdin, ChildStdout, Command},
};

use crate::{campaign::find_program, output::files::expand_home};

pub struct Engine {
    process: Child,
    input: Option<ChildStdin>,
    output: Split<BufReader<ChildStdout>>,
    /// The options among its settings, each with its value.
    pub options: Vec<(String, String)>,
    /// What its settings add to each `go`.
    pub limit: String,
}

impl Engine {
    pub fn start(text: &EngineText) -> Result<Engine> {
        ensure!(
            text.book.is_none() && text.opener.is_none(),
            "--engine takes no book= or opener= here"
        );
        let limit = match text.limit {
            None => String::new(),
            Some(Limit::Nodes(nodes)) => format!(" nodes {nodes}"),
            Some(Limit::Depth(depth)) => format!(" depth {depth}"),
            Some(Limit::Movetime(millis)) => format!(" movetime {millis}"),
            Some(Limit::Clock(_)) => {
                bail!("the GUI keeps the clock, so --engine takes no tc= here")
            }
        };
        let path = match &text.source {
            EngineSource::Builtin => env::current_exe()?,
            EngineSource::Path(path) => expand_home(path),
            EngineSource::Name(name) => {
                let here = Some(Path::new(".").join(name)).filter(|path| path.is_file());
                here.or_else(|| find_program(name))
                    .with_context(|| format!("this machine has no program named {name:?}"))?
            }
            EngineSource::Git { .. } => bail!("build that engine first, and give its path"),
        };
        let mut command = Command::new(std::path::absolute(&path)?);
        command.args((text.source == EngineSource::Builtin).then_some("uci"));
        command.args(text.arguments.iter().flatten());
        if let Some(folder) = &text.dir {
            command.current_dir(expand_home(folder));
        }
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        let mut process = command
            .spawn()
            .with_context(|| format!("cannot start {}", path.display()))?;
        let input = process.stdin.take();
        let output = process.stdout.take().context("the engine has no output")?;
        let mut files = Vec::new();
        for (name, path) in &text.files {
            let path = std::path::absolute(expand_home(path))?;
            files.push((name.clone(), path.display().to_string()));
        }
        let options = text.options.iter().cloned().chain(files);
        Ok(Engine {
            process,
            input,
            output: BufReader::new(output).split(b'\n'),
            options: options.collect(),
            limit,
        })
    }

    /// An engine that has left is noticed by the end of its output.
    pub async fn send(&mut self, line: &str) {
        if let Some(input) = &mut self.input {
            let _ = input.write_all(format!("{line}\n").as_bytes()).await;
        }
    }

    pub async fn set(&mut self, option: &str, value: &str) {
        self.send(&format!("setoption name {option} value {value}"))
            .await;
    }

    pub fn end_input(&mut self) {
        self.input = None;
    }

    pub async fn next_line(&mut self) -> Option<String> {
        let line = self.output.next_segment().await.ok()??;
        Some(String::from_utf8_lossy(&line).trim_end().to_owned())
    }

    pub async fn how_it_ended(&mut self) -> String {
        let _ = self.process.start_kill();
        self.process
            .wait()
            .await
            .map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}
