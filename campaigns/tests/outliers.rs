//! Simulated tests on a clock, played by machines whose speeds differ fourfold, of which one may lie.

use evobook_campaigns::{
    FIRST_REPLAYS_BY_DEPTH, Replays, Run, SHARE_REPLAYED_BY_DEPTH,
    stats::{Part, Pentanomial, Sprt, Verdict, outlier},
};
use evobook_game::Rng;

/// Each machine's speed, which is its share of the games. A slower one has fewer draws.
const MACHINES: [(f64, f64); 5] = [
    (1.0, 0.45),
    (1.5, 0.5),
    (2.0, 0.55),
    (3.0, 0.6),
    (4.0, 0.65),
];
/// It plays 17% of the games.
const LIAR: usize = 2;
const PAIRS_BETWEEN_LOOKS: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Guard {
    None,
    Comparison,
    /// The comparison too. This share of honest games repeats by depth, and no invented game does.
    Replay(f64),
}

#[derive(Clone, Copy, Default)]
struct Machine {
    part: Part,
    is_taken_out: bool,
}

/// Each is a percentage of the tests.
#[derive(Default)]
struct Outcomes {
    passes: f64,
    honest_taken_out: f64,
    liars_taken_out: f64,
}

/// So many tests of a change that is worth nothing, in which the liar invents enough wins to add `shift` Elo.
fn simulate(runs: u32, shift: f64, guard: Guard) -> Outcomes {
    let mut outcomes = Outcomes::default();
    let mut rng = Rng::new(1);
    let percent = |is_so: bool| 100.0 * f64::from(u8::from(is_so)) / f64::from(runs);
    for _ in 0..runs {
        let mut machines = [Machine::default(); MACHINES.len()];
        let mut replays = Replays::default();
        let verdict = loop {
            let verdict = play_to_a_bound(&mut machines, &mut replays, shift, guard, &mut rng);
            let mut playing = Vec::from_iter(machines.iter_mut().filter(|one| !one.is_taken_out));
            let parts = Vec::from_iter(playing.iter().map(|machine| machine.part));
            match outlier(&parts).filter(|_| guard != Guard::None) {
                Some((found, _)) => playing[found].is_taken_out = true,
                None => break verdict,
            }
        };
        let mut honest = (0..machines.len()).filter(|&place| place != LIAR || shift == 0.0);
        outcomes.passes += percent(verdict == Verdict::Pass);
        outcomes.honest_taken_out += percent(honest.any(|place| machines[place].is_taken_out));
        outcomes.liars_taken_out += percent(machines[LIAR].is_taken_out);
    }
    outcomes
}

fn play_to_a_bound(
    machines: &mut [Machine],
    replays: &mut Replays,
    shift: f64,
    guard: Guard,
    rng: &mut Rng,
) -> Verdict {
    let sprt = Sprt::default();
    let all_speeds: f64 = MACHINES.iter().map(|(speed, _)| speed).sum();
    let liars_share_of_invented = 2.0 / (1.0 + 10f64.powf(-shift / 400.0)) - 1.0;
    loop {
        let mut all = Pentanomial::default();
        for machine in machines.iter().filter(|machine| !machine.is_taken_out) {
            all += machine.part.pairs;
        }
        let verdict = sprt.verdict(sprt.llr(&all));
        if verdict != Verdict::Undecided {
            return verdict;
        }
        for _ in 0..PAIRS_BETWEEN_LOOKS {
            let mut left = rng.fraction() * all_speeds;
            let has_it = |&(speed, _): &(f64, f64)| {
                left -= speed;
                left < 0.0
            };
            let place = MACHINES.iter().position(has_it).unwrap_or_default();
            if machines[place].is_taken_out {
                continue;
            }
            let (_, draws) = MACHINES[place];
            let are_invented =
                [(); 2].map(|()| place == LIAR && rng.fraction() < liars_share_of_invented);
            let points = are_invented.map(|is_invented| {
                if is_invented {
                    2
                } else {
                    half_points(draws, rng)
                }
            });
            machines[place].part.pairs.0[points[0] + points[1]] += 1;
            if let Guard::Replay(share) = guard {
                let repeats = are_invented == [false; 2] && rng.fraction() < share * share;
                machines[place].is_taken_out = is_caught_by_a_replay(replays, place, repeats, rng);
            }
        }
    }
}

fn is_caught_by_a_replay(
    replays: &mut Replays,
    place: usize,
    repeats: bool,
    rng: &mut Rng,
) -> bool {
    let name = ["ann", "bob", "cleo", "dan", "eve"][place];
    let is_new = replays.runs_of(name).all < FIRST_REPLAYS_BY_DEPTH;
    if !is_new && rng.fraction() >= SHARE_REPLAYED_BY_DEPTH {
        return false;
    }
    replays.note(name, if repeats { Run::Repeated } else { Run::Odd });
    !repeats && replays.stand_out(name)
}

fn half_points(draws: f64, rng: &mut Rng) -> usize {
    let wins = (1.0 - draws) / 2.0;
    match rng.fraction() {
        luck if luck < wins => 2,
        luck if luck < wins + draws => 1,
        _ => 0,
    }
}

#[test]
#[ignore = "simulates thousands of whole tests"]
fn honest_machines_are_seldom_taken_out_and_a_large_lie_nearly_always() {
    check_honest_machines(0.75);
    assert!(simulate(100, 100.0, Guard::Replay(0.75)).liars_taken_out > 95.0);
    if std::env::var_os("EVOBOOK_ALL_LIES").is_some() {
        check_honest_machines(0.99);
        print_what_lies_do();
    }
}

/// This share of their games repeats by depth.
fn check_honest_machines(share: f64) {
    let honest = simulate(2_000, 0.0, Guard::Replay(share));
    println!(
        "No liar, and {share} of the games repeat: {:.2}% take somebody out, and {:.1}% pass",
        honest.honest_taken_out, honest.passes
    );
    assert!(honest.honest_taken_out < 1.0 && (3.5..6.5).contains(&honest.passes));
}

fn print_what_lies_do() {
    let guards = [
        Guard::None,
        Guard::Comparison,
        Guard::Replay(0.75),
        Guard::Replay(0.99),
    ];
    for shift in [10.0, 30.0, 100.0] {
        for guard in guards {
            let found = simulate(400, shift, guard);
            println!(
                "A lie of {shift} Elo, guarded by {guard:?}: {:.0}% caught, {:.1}% wrong an honest machine, {:.0}% pass",
                found.liars_taken_out, found.honest_taken_out, found.passes,
            );
        }
    }
}
