//! Drives a real coordinator process with trusted simulated workers, each on its own connection,
//! then kills it and counts what it kept.
//!
//! `cargo run --release -p evobook --example load -- --workers 10000 --seconds 60`

mod fleet;
mod flood;
mod machine;
mod process;
mod queries;

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use clap::Parser;
use evobook_api::{
    BookStats, CampaignChange, ClusterView, ContributorChange, DEFAULT_BOOK, Role, TokenView,
    request,
};
use evobook_book::Training;
use evobook_campaigns::{
    CampaignView, Spec,
    kinds::{Plan, evolve::Evolve},
};
use evobook_game::{Opening, job::EngineId};
use fleet::{Counts, Fleet, Link};
use flood::CALL_INTERVAL;
use process::Process;

const CONTRIBUTORS: usize = 100;

/// As in the `evobook` program.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Flags {
    #[arg(long, default_value_t = 10_000)]
    workers: usize,
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// Jobs that each worker takes with each call, one every 3 seconds.
    #[arg(long, default_value_t = 4)]
    jobs: u32,
    /// Gives each worker so many cores instead, which take as long as their jobs' nodes would.
    #[arg(long, conflicts_with = "jobs")]
    cores: Option<u32>,
    /// The workers turn searches and short games down, so that every result is a whole game.
    #[arg(long, conflicts_with = "cores")]
    only_games: bool,
    /// Seconds to let pass, once all workers are online, before it measures.
    #[arg(long, default_value_t = 3)]
    warm_up: u64,
    /// Adds to this data folder, and keeps it.
    #[arg(long)]
    data: Option<PathBuf>,
    /// Adds to this PostgreSQL database instead.
    #[arg(long, value_name = "URL")]
    store: Option<String>,
    /// Be the coordinator.
    #[arg(long, hide = true)]
    serve: bool,
}

#[tokio::main]
async fn main() -> Result<()> {
    let flags = Flags::parse();
    let scratch = tempfile::tempdir()?;
    let data = flags
        .data
        .clone()
        .unwrap_or_else(|| scratch.path().to_owned());
    if flags.serve {
        return process::serve(&data, flags.store.as_deref()).await;
    }
    rlimit::increase_nofile_limit(flags.workers as u64 + 1_000)?;
    let mut coordinator = Process::start(&data, flags.store.as_deref())?;
    let book = || request::GetBook(DEFAULT_BOOK.into());
    let before: BookStats = coordinator.call(book()).await?;
    let tokens = trusted_tokens(&coordinator).await?;
    let campaign: CampaignView = coordinator
        .call(request::StartCampaign(Box::new(endless_evolution(
            before.games,
        ))))
        .await?;

    let fleet = Arc::new(Fleet::default());
    let mut workers = Vec::new();
    for index in 0..flags.workers {
        let token = &tokens[index % tokens.len()];
        let cores = flags.cores.unwrap_or(flags.jobs);
        let link = Link::new(fleet.clone(), &coordinator.url, token, cores)?;
        let delay = CALL_INTERVAL.mul_f64(index as f64 / flags.workers as f64);
        workers.push(tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            match flags.cores {
                Some(_) => machine::work(link).await,
                None => flood::work(link, flags.only_games).await,
            }
        }));
    }
    // Every worker connects, and then takes its first jobs.
    while coordinator.call(request::GetCluster).await?.workers < flags.workers as u64 {
        anyhow::ensure!(
            !workers.iter().any(|worker| worker.is_finished()),
            "a worker could not connect"
        );
        tokio::time::sleep(CALL_INTERVAL).await;
    }
    tokio::time::sleep(Duration::from_secs(flags.warm_up)).await;
    let began = Instant::now();
    let first = fleet.counts();
    let first_cpu = coordinator.cpu_seconds();
    let pause = tokio::task::spawn_blocking({
        let url = coordinator.url.clone();
        move || process::longest_pause(&url, Duration::from_secs(flags.seconds))
    });
    let latencies =
        queries::measure(coordinator.url.clone(), Duration::from_secs(flags.seconds)).await?;
    let seconds = began.elapsed().as_secs_f64();
    let last = fleet.counts();
    let cpu_seconds = coordinator
        .cpu_seconds()
        .zip(first_cpu)
        .map(|(last, first)| last - first);
    let online: ClusterView = coordinator.call(request::GetCluster).await?;
    fleet.end();
    for worker in workers {
        worker.await??;
    }

    let peak_rss_mib = coordinator.peak_rss_mib();
    drop(coordinator);
    let killed = Instant::now();
    coordinator = Process::start(&data, flags.store.as_deref())?;
    let restart_seconds = killed.elapsed().as_secs_f64();
    coordinator
        .call(request::ChangeCampaign(campaign.id, CampaignChange::Stop))
        .await?;
    let after: BookStats = coordinator.call(book()).await?;
    let quantile =
        |share: f64| latencies[((latencies.len() - 1) as f64 * share) as usize].as_secs_f64() * 1e3;
    let rate = |count: fn(&Counts) -> u64| (count(&last) - count(&first)) as f64 / seconds;
    let all_cores = flags
        .cores
        .map(|cores| f64::from(cores) * flags.workers as f64);
    let useful_cores = rate(|counts| counts.core_millis) / 1e3;
    let report = serde_json::json!({
        "workers_online": online.workers,
        "useful_share": all_cores.map(|cores| useful_cores / cores),
        "calls_per_second": rate(|counts| counts.calls).round(),
        "jobs_per_second": rate(Counts::jobs).round(),
        "results_per_second": rate(Counts::results).round(),
        "games_per_second": rate(|counts| counts.games).round(),
        "searches_per_second": rate(|counts| counts.searches).round(),
        "short_games_per_second": rate(|counts| counts.short_games).round(),
        "results_per_coordinator_cpu_second": cpu_seconds.map(|cpu| (rate(Counts::results) * seconds / cpu).round()),
        "unneeded_per_second": rate(|counts| counts.unneeded).round(),
        "longest_pause_ms": pause.await??,
        "plies_per_game": last.plies / last.games.max(1),
        "lost": (before.games + fleet.counts().games) as i64 - after.games as i64,
        "peak_rss_mib": peak_rss_mib,
        "cores_used": cpu_seconds.map(|cpu| cpu / seconds),
        "restart_seconds": restart_seconds,
        "stored_games": after.games - after.imported_games,
        "positions": after.positions,
        "query_median_ms": quantile(0.5),
        "query_p99_ms": quantile(0.99),
    });
    println!("{report:#}");
    Ok(())
}

async fn trusted_tokens(coordinator: &Process) -> Result<Vec<String>> {
    let run = uuid::Uuid::new_v4().simple().to_string();
    let mut tokens = Vec::new();
    for index in 0..CONTRIBUTORS {
        let name = format!("load-{run:.6}-{index}");
        let created: TokenView = coordinator
            .call(request::CreateToken {
                name: name.clone(),
                role: Role::Worker,
            })
            .await?;
        coordinator
            .call(request::ChangeContributor(name, ContributorChange::Trust))
            .await?;
        tokens.extend(created.token);
    }
    Ok(tokens)
}

fn endless_evolution(seed: u64) -> Spec {
    let training = Training::first(EngineId::Builtin(fleet::ENGINE.into()));
    let plan = Plan::Evolve(Evolve {
        book: DEFAULT_BOOK.into(),
        games: None,
        seconds: None,
        from: Opening::default(),
        training,
    });
    Spec {
        name: "Load".into(),
        notes: String::new(),
        priority: 0,
        share: 100,
        seed,
        allow_untrusted: false,
        webhook: None,
        private: false,
        origin: None,
        is_strict: true,
        rerun_of: None,
        plan,
    }
}
