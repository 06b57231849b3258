//! Turns a job's number into its task. The same number always gets the same opening and seed.

use evobook_book_store::{Training, learning::Wish};
use evobook_game::{
    Adjudication, Hash, Opening, Rng,
    job::{Book, Game, Opener, Search, Side, Task},
};

use super::{Campaign, Material, tally::Tally};
use crate::{
    api::{Conditions, Evolve, Plan, Prove, Tune},
    stats::spsa::Schedule,
};

const WANDER_CENTIPAWNS: u16 = 10;

impl Campaign {
    /// How many jobs its main lane has; none when it is open-ended.
    pub fn job_count(&self, material: &Material) -> Option<u64> {
        match &self.spec.plan {
            Plan::Evolve(plan) => plan.games,
            Plan::Match(plan) => plan.games.map(|games| games.div_ceil(2)),
            Plan::Tune(plan) => Some(plan.games.div_ceil(2)),
            Plan::Selfplay(plan) => Some(plan.games),
            Plan::Analyse(_) => Some(material.problems.len() as u64),
            Plan::Prove(plan) => Some(plan.games.div_ceil(2) * 2 * plan.trials.len() as u64),
        }
    }

    /// `slice` is what the campaign's book has published.
    pub fn task(&self, index: u64, material: &Material, slice: Option<Hash>) -> Task {
        let mut rng = Rng::stream(self.spec.seed, index);
        let test_game = |conditions: &Conditions, round, white, black, seed| Game {
            seed,
            opening: material.opening(&self.spec, conditions, round),
            white,
            black,
            white_is_subject: true,
            vary: conditions.vary,
            adjudication: conditions.adjudication,
        };
        match &self.spec.plan {
            Plan::Evolve(plan) => Task::Games(vec![training_game(plan, index, slice, &mut rng)]),
            Plan::Match(plan) => {
                let pairings = plan.pairings();
                let (first, second) = pairings[index as usize % pairings.len()];
                let [first, second] = [first, second].map(|place| plan.players[place].clone());
                pair(test_game(
                    &plan.conditions,
                    index / pairings.len() as u64,
                    first,
                    second,
                    rng.next_u64(),
                ))
            }
            Plan::Tune(plan) => {
                let theta = if let Tally::Tune { theta, .. } = &self.tally { theta.as_slice() } else { &[] };
                let [plus, minus] = perturbed(plan, theta, self.spec.seed, index, &mut rng);
                pair(test_game(&plan.conditions, index, plus, minus, rng.next_u64()))
            }
            Plan::Selfplay(plan) => Task::Games(vec![test_game(
                &plan.conditions,
                index,
                plan.player.clone(),
                plan.player.clone(),
                rng.next_u64(),
            )]),
            Plan::Analyse(plan) => Task::Search(Search {
                opening: material.problems[index as usize].position.clone(),
                engine: plan.engine.clone(),
                limit: plan.limit.for_one_move(),
                multipv: plan.multipv,
                only: Vec::new(),
            }),
            Plan::Prove(plan) => {
                let (trial, has_book) = plan.arm(index);
                let trial = &plan.trials[trial];
                let player =
                    Side { book: has_book.then_some(Book::Polyglot(plan.pinned)), ..trial.player.clone() };
                pair(book_game(Opening::default(), player, trial.opponent.clone(), rng.next_u64()))
            }
        }
    }

    /// None unless it is a campaign that learns.
    pub fn search_task(&self, wish: &Wish) -> Option<Task> {
        let Plan::Evolve(Evolve { training, .. }) = &self.spec.plan else { return None };
        Some(Task::Search(Search {
            opening: wish.opening.clone(),
            engine: training.engine.clone(),
            limit: training.limit.for_one_move().times(wish.effort),
            multipv: wish.multipv,
            only: wish.only.clone(),
        }))
    }
}

impl Prove {
    /// A job's trial, and whether it is played with the book.
    pub(super) fn arm(&self, index: u64) -> (usize, bool) {
        ((index / 2) as usize % self.trials.len(), index.is_multiple_of(2))
    }
}

/// The direction in which each parameter is nudged in one iteration of SPSA.
pub(super) fn signs(seed: u64, index: u64) -> impl Iterator<Item = f64> {
    let mut rng = Rng::stream(seed.rotate_left(32) ^ 1, index);
    std::iter::repeat_with(move || if rng.below(2) == 0 { 1.0 } else { -1.0 })
}

fn perturbed(plan: &Tune, theta: &[f64], seed: u64, index: u64, rng: &mut Rng) -> [Side; 2] {
    let schedule = Schedule::new(plan.games.div_ceil(2));
    let mut sides = ["plus", "minus"]
        .map(|name| Side { name: format!("{} {name}", plan.player.name), ..plan.player.clone() });
    for ((parameter, &theta), sign) in plan.parameters.iter().zip(theta).zip(signs(seed, index)) {
        let values = parameter.perturb(theta, schedule.gains(parameter, index + 1), sign, rng.fraction());
        for (side, value) in sides.iter_mut().zip(values) {
            // Adding zero turns -0 into 0, which an engine's integer parser may insist on.
            side.engine.set_option(&parameter.name, (value + 0.0).to_string());
        }
    }
    sides
}

fn training_game(plan: &Evolve, index: u64, slice: Option<Hash>, rng: &mut Rng) -> Game {
    let Training { engine, limit, rule, against } = &plan.training;
    let side = |name: &str| Side {
        name: name.to_owned(),
        engine: engine.clone(),
        limit: *limit,
        book: None,
        opener: None,
    };
    let book = slice.map(|slice| Book::Learning { slice, plies: rule.plies });
    let stronger = limit.for_one_move().times(2 + rng.below(7) as u32);
    let opener =
        |wander_centipawns| Some(Opener { engine: None, limit: stronger, wander_centipawns, moves: None });
    let opponent = if !against.is_empty() && rng.below(2) == 0 {
        against[rng.below(against.len() as u64) as usize].clone()
    } else {
        match rng.below(6) {
            0 => side("plain"),
            1 => Side { opener: opener(0), ..side("stronger") },
            2 => Side { book, ..side("book") },
            _ => Side { opener: opener(WANDER_CENTIPAWNS), ..side("wanderer") },
        }
    };
    let game = book_game(plan.from.clone(), Side { book, ..side("learner") }, opponent, rng.next_u64());
    if index.is_multiple_of(2) { game } else { reversed(game) }
}

fn book_game(opening: Opening, white: Side, black: Side, seed: u64) -> Game {
    Game {
        seed,
        opening,
        white,
        black,
        white_is_subject: true,
        vary: true,
        adjudication: Adjudication::TRAINING,
    }
}

fn pair(game: Game) -> Task {
    let second = Game { seed: Rng::new(game.seed).next_u64(), ..reversed(game.clone()) };
    Task::Games(vec![game, second])
}

fn reversed(game: Game) -> Game {
    Game { white: game.black, black: game.white, white_is_subject: !game.white_is_subject, ..game }
}
