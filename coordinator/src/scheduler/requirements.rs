use evobook_campaigns::parts::Needs;
use evobook_game::{
    Limit,
    job::{Engine, EngineId, Task, cpu},
};
use evobook_proto::{Abilities, could_be_fork};

/// What a worker must have to take some jobs.
#[derive(Clone, Debug)]
pub struct Requirements {
    /// Each engine, with the repository of which its own is a fork, if it is one.
    engines: Vec<(EngineId, String)>,
    threads: u32,
    tablebase_men: u8,
    cpu_features: Vec<&'static str>,
}

impl Requirements {
    pub fn of_plan(needs: &Needs) -> Requirements {
        Requirements::of(&needs.engines(), needs.tablebase_men())
    }

    pub fn of_task(task: &Task) -> Requirements {
        let first_game = task.games().first();
        let tablebase_men = first_game.map_or(0, |game| game.adjudication.tablebase_men);
        Requirements::of(&Vec::from_iter(task.engines()), tablebase_men)
    }

    /// What the worker lacks, as the end of "it needs ...".
    pub fn lacking(&self, abilities: &Abilities) -> Option<String> {
        if let Some((engine, fork_of)) = self
            .engines
            .iter()
            .find(|(engine, fork_of)| !abilities.can_run(engine, fork_of))
        {
            return Some(match engine {
                EngineId::Builtin(identity) => {
                    format!("the evobook release with the engine {identity}")
                }
                EngineId::Program(_) => format!("{engine}, offered with --engine"),
                EngineId::Git { url, .. } => {
                    let url = if could_be_fork(url, fork_of) {
                        fork_of
                    } else {
                        url
                    };
                    format!("--allow-source for {url}")
                }
            });
        }
        for &needed in &self.cpu_features {
            if abilities.cpu_features.iter().all(|held| held != needed) {
                return Some(format!("a processor with {needed}"));
            }
        }
        if abilities.cores < self.threads {
            return Some(format!("{} cores", self.threads));
        }
        (abilities.tablebase_men < self.tablebase_men)
            .then(|| format!("{}-man tables, given with --syzygy", self.tablebase_men))
    }

    fn of(engines: &[(&Engine, Limit)], tablebase_men: u8) -> Requirements {
        let mut all = Requirements {
            engines: Vec::new(),
            threads: 1,
            tablebase_men,
            cpu_features: Vec::new(),
        };
        for (engine, _) in engines {
            all.engines
                .push((engine.id.clone(), engine.recipe.fork_of.clone()));
            all.threads = all.threads.max(engine.threads());
            let names = engine.recipe.cpu.iter();
            all.cpu_features
                .extend(names.filter_map(|name| cpu::feature_named(name)));
        }
        all.engines.sort();
        all.engines.dedup();
        all
    }
}
