//! The part of a `train` that its follower does: each round's network.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use evobook_api::{Download, request};
use evobook_campaigns::{
    CampaignId, CampaignView,
    kinds::{
        KindResults, Plan,
        train::{Candidate, Phase, Rounds, Train},
    },
    parts::Effort,
};
use evobook_game::Hash;
use evobook_trainer::{Descent, Event, Positions, Targets, Trained, first_network};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{client::Client, output, report};

/// Older rounds were played by networks that are weaker than what they would teach.
const ROUNDS_LEARNED_FROM: usize = 20;
/// A good network already foresees the next few scores, so it learns more from later ones, though they are noisier.
const TARGETS: Targets = Targets {
    lambda: 0.9,
    result_weight: 0.0,
};

/// The positions of each campaign, by its id and the number of games that counted in it, which an exclusion changes.
type Cache = BTreeMap<(CampaignId, u64), Positions>;

#[derive(Default)]
pub struct Trainer {
    cache: Cache,
    running: Option<Running>,
    told_rounds: Option<usize>,
}

struct Running {
    round: usize,
    thread: JoinHandle<Result<(Trained, Cache)>>,
    percent: Arc<AtomicU32>,
    began: Instant,
    cpu_before: Duration,
}

impl Trainer {
    /// Does what is due. For a `train`, gives the progress of its step and a line about it.
    pub async fn tend(
        &mut self,
        client: &mut Client,
        view: &mut CampaignView,
        cores: u32,
    ) -> Result<Option<(Option<f64>, String)>> {
        let (Plan::Train(plan), KindResults::Train(rounds)) = (&view.spec.plan, &view.results)
        else {
            return Ok(None);
        };
        self.tell_outcomes(rounds);
        let round = rounds.rounds.len();
        let (progress, text) = match rounds.phase() {
            Phase::BetweenRounds => (None, String::new()),
            Phase::Playing(id) | Phase::Testing(id) => {
                let step: CampaignView = client.call(request::GetCampaign(Some(id))).await?;
                view.waiting.clone_from(&step.waiting);
                (
                    step.progress,
                    format!(
                        "{} · {}",
                        step.kind(),
                        report::campaign::progress(&step, None)
                    ),
                )
            }
            Phase::Training => {
                let running = match self.running.take().filter(|running| running.round == round) {
                    Some(running) => running,
                    None => {
                        self.start(client, view, plan, rounds, cores.clamp(1, 64) as u16)
                            .await?
                    }
                };
                let done = f64::from(running.percent.load(Relaxed)) / 100.0;
                if running.thread.is_finished() {
                    self.offer(client, view, running).await?;
                } else {
                    self.running = Some(running);
                }
                // The campaign waits for this command, which is no news here.
                view.waiting = None;
                (Some(done), "training".to_owned())
            }
        };
        Ok(Some((progress, format!("Round {round}: {text}"))))
    }

    fn tell_outcomes(&mut self, rounds: &Rounds) {
        let outcomes: Vec<_> = rounds
            .rounds
            .iter()
            .map_while(|round| round.outcome)
            .collect();
        let told = self
            .told_rounds
            .replace(outcomes.len())
            .unwrap_or(outcomes.len());
        for (round, outcome) in (1..).zip(outcomes).skip(told) {
            let verdict = outcome.verdict;
            let elo = outcome.evidence().elo();
            let games = outcome.effort.games;
            output::note(format!(
                "Round {round}: {verdict}, with Elo {elo} in {games} games."
            ));
        }
    }

    async fn start(
        &mut self,
        client: &mut Client,
        view: &CampaignView,
        plan: &Train,
        rounds: &Rounds,
        threads: u16,
    ) -> Result<Running> {
        let began = Instant::now();
        let cpu_before = own_cpu_time();
        let round = rounds.rounds.len();
        let mut cache = Cache::new();
        let mut unread = Vec::new();
        let mut keys = Vec::new();
        for id in rounds
            .rounds
            .iter()
            .rev()
            .take(ROUNDS_LEARNED_FROM)
            .map(|round| round.selfplay)
        {
            let key = (id, client.call(request::GetCampaign(Some(id))).await?.games);
            keys.push(key);
            match self.cache.remove(&key) {
                Some(positions) => drop(cache.insert(key, positions)),
                None => {
                    let what = format!("a copy of campaign {id}'s games");
                    unread.push((key, client.spool(Download::Games(id), &what).await?));
                }
            }
        }
        self.cache.clear();
        let mut best = None;
        if view.best_network.is_some() {
            let mut file = client
                .spool(Download::Network(view.id), "a copy of the best network")
                .await?;
            std::io::Read::read_to_end(&mut file, best.insert(Vec::new()))?;
        }
        let seed = view.spec.seed.wrapping_add(round as u64);
        let start = first_network(best.as_deref(), plan.hidden, seed)?;
        let descent = Descent {
            epochs: plan.epochs,
            rate: plan.rate,
            decay: 0.03,
            smoothing: 0.2,
            seed,
            threads,
        };
        let folder = client.folder().path().to_owned();
        let percent = Arc::new(AtomicU32::new(0));
        // Another release's checkpoint may hold a network of another shape, so then the epochs begin again.
        let run = (evobook_engine::IDENTITY, seed, keys);
        let run = Hash::of(&serde_json::to_vec(&run)?).abbreviated();
        let checkpoint = folder.join(format!("train-{}-{run}.checkpoint", view.id));
        let shown = percent.clone();
        let thread = thread::spawn(move || {
            evobook_worker::lower_priority();
            for (key, games) in unread {
                let warn = |bad| output::note(format!("Campaign {}: skipped a game: {bad}", key.0));
                cache.insert(key, Positions::read(games, TARGETS, &folder, warn)?);
            }
            let trained = descent.train(
                start,
                &Vec::from_iter(cache.values()),
                &checkpoint,
                |event| {
                    if let Event::Progress(done) = event {
                        shown.store((100.0 * done) as u32, Relaxed);
                    }
                    Ok(())
                },
            )?;
            Ok((trained, cache))
        });
        Ok(Running {
            round,
            thread,
            percent,
            began,
            cpu_before,
        })
    }

    async fn offer(
        &mut self,
        client: &mut Client,
        view: &CampaignView,
        running: Running,
    ) -> Result<()> {
        let Running {
            round,
            thread,
            began,
            cpu_before,
            ..
        } = running;
        let trained = thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let (trained, cache) = trained.with_context(|| format!("cannot train round {round}"))?;
        self.cache = cache;
        let seconds = began.elapsed().as_secs();
        let candidate = Candidate {
            network: client.put_blob("the network", trained.network).await?,
            positions: trained.positions,
            validation_loss: trained.validation_loss,
            effort: Effort {
                games: 0,
                core_seconds: own_cpu_time().saturating_sub(cpu_before).as_secs(),
                seconds,
            },
        };
        client
            .call(request::OfferFile {
                id: view.id,
                children: view.children.len(),
                file: candidate.into(),
            })
            .await
    }
}

/// The CPU time of this process. A training yields to other programs, so its elapsed time says little of its cost.
fn own_cpu_time() -> Duration {
    let own = Pid::from_u32(std::process::id());
    let Ok(mut system) = System::new() else {
        return Duration::ZERO;
    };
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, wanted);
    let millis = system.process(own).map(|own| own.accumulated_cpu_time());
    Duration::from_millis(millis.unwrap_or(0))
}
