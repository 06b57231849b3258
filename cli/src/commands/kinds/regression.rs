use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use evobook_campaigns::{
    engine_text::parse_count,
    kinds::regression::{self, MAX_COMMITS},
    numbers::counted,
};
use evobook_game::{
    Limit,
    job::{Commit, Side},
};
use evobook_worker::{WorkingCopy, commits_between, describe_commit, resolve_git};

use crate::{
    campaign::{Engines, Launch},
    client::Client,
    exit::Exit,
    flags::GameFlags,
    output,
    project::Project,
};

const GAMES_A_COMMIT: u64 = 1_000;
const MIN_BISECTION_GAMES: u64 = 20_000;
/// Below that of any test, so that it takes only idle cores.
const PRIORITY: i32 = -1;

#[derive(Subcommand)]
pub enum Command {
    /// Rate a range of commits against each other, or find the one that lost strength
    #[command(
        after_help = "Examples:\n  evobook regression v1.0..main --every 5 --preset stc\n  \
        evobook regression v1.0..main --bisect --nodes 20k"
    )]
    Regression(Regression),
}

#[derive(Args)]
pub struct Regression {
    /// The oldest and the latest commit, in the repository that you are in
    #[arg(value_name = "A..B")]
    range: String,
    /// Take only every Nth commit, and the last
    #[arg(long, value_name = "N", default_value = "1", value_parser = parse_count::<usize>)]
    every: usize,
    /// Play only the games that find a loss of strength soonest
    #[arg(long)]
    bisect: bool,
    /// Games in all [default: 1,000 for each commit]
    #[arg(long, value_name = "N", value_parser = parse_count::<u64>)]
    games: Option<u64>,
    #[command(flatten)]
    common: GameFlags,
}

impl Command {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let Command::Regression(flags) = self;
        let common = &flags.common;
        let project = Project::find_or_usual()?;
        let limit = common
            .limit
            .limit()
            .context("give a --preset, or --nodes N, --depth N, --movetime MS or --tc 10+0.1")?;
        let ids = flags.commits(&project, limit)?;
        let top = project.top.display().to_string();
        let mut engines = Engines::new(client).await?;
        let url = engines.pushed(&project, &ids[ids.len() - 1], &flags.range)?;
        let mut players = Vec::new();
        for id in &ids {
            let commit = describe_commit(&top, id)?;
            let commit = Commit {
                message: format!("{:.100}", commit.subject()),
                ..commit
            };
            let name = format!("{id:.10} {:.40}", commit.subject()).replace(char::is_control, " ");
            players.push(Side::new(
                name.trim(),
                engines.pinned(&url, Some(&project), commit, None)?,
                limit,
            ));
        }
        engines
            .client
            .settings(&common.each())
            .await?
            .apply(&mut players);
        let usual = (GAMES_A_COMMIT * ids.len() as u64).max(if flags.bisect {
            MIN_BISECTION_GAMES
        } else {
            0
        });
        let conditions = common.conditions.conditions(engines.client).await?;
        let plan = regression::Regression {
            players,
            games: flags.games.unwrap_or(usual),
            bisects: flags.bisect,
            conditions,
        };
        Launch {
            usual_priority: PRIORITY,
            ..Launch::of_games(common, json)
        }
        .run(engines, plan.into())
        .await
    }
}

impl Regression {
    fn commits(&self, project: &Project, limit: Limit) -> Result<Vec<String>> {
        let (first, last) = self
            .range
            .split_once("..")
            .context("write the range as A..B, such as v1.0..main")?;
        let pin = |name: &str| {
            let id = resolve_git(
                &project.top.display().to_string(),
                if name.is_empty() { "HEAD" } else { name },
            )?;
            anyhow::Ok(id.commit().unwrap_or_default().to_owned())
        };
        let mut all = commits_between(&project.top, &pin(first)?, &pin(last)?)?;
        ensure!(
            all.len() > 1,
            "no commit lies in {}: name the older one first",
            self.range
        );
        if self.bisect {
            all = suspects_among(&all, project, limit)?;
            ensure!(
                all.len() > 1,
                "no commit in {} can have changed the search",
                self.range
            );
        }
        let taken = all
            .iter()
            .enumerate()
            .filter(|(index, _)| index % self.every == 0 || index + 1 == all.len());
        let taken: Vec<_> = taken.map(|(_, id)| id.clone()).collect();
        let every = (all.len() - 1).div_ceil(MAX_COMMITS - 1);
        ensure!(
            taken.len() <= MAX_COMMITS,
            "that is {} commits, and the limit is {MAX_COMMITS}: add --every {every}",
            taken.len()
        );
        Ok(taken)
    }
}

/// The first commit, and each later one that may play otherwise than the one before it. On a clock, an equal bench
/// count leaves a change of speed.
fn suspects_among(ids: &[String], project: &Project, limit: Limit) -> Result<Vec<String>> {
    let top = project.top.display().to_string();
    let mut suspects = vec![ids[0].clone()];
    let mut bench = describe_commit(&top, &ids[0])?.bench;
    for (before, id) in ids.iter().zip(&ids[1..]) {
        let files = WorkingCopy(&project.top).changed_files(before, id)?;
        if files.iter().all(|file| is_no_part_of_a_build(file)) {
            continue;
        }
        let earlier_bench = std::mem::replace(&mut bench, describe_commit(&top, id)?.bench);
        if limit.is_timed() || bench.is_none() || bench != earlier_bench {
            suspects.push(id.clone());
        }
    }
    let cleared = (ids.len() - suspects.len()) as u64;
    if cleared > 0 {
        output::note(format!(
            "Passing over {} that cannot have changed the search.",
            counted(cleared, "commit")
        ));
    }
    Ok(suspects)
}

fn is_no_part_of_a_build(path: &str) -> bool {
    const NAMES: [&str; 5] = ["README", "LICENSE", "COPYING", "AUTHORS", ".gitignore"];
    let name = path.rsplit('/').next().unwrap_or(path);
    NAMES.contains(&name.trim_end_matches(".txt"))
        || name.ends_with(".md")
        || path.starts_with(".github/")
}
