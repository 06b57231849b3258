//! The statistics against fishtest's outputs, published results and closed forms.

use evobook_campaigns::stats::spsa::{self, Schedule};
use evobook_campaigns::stats::{
    Evidence, Meeting, Model, Pairing, Pentanomial, Sprt, Verdict, gain, ratings,
};
use evobook_game::Rng;
use serde_json::{Value, from_value};

fn vectors(section: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("stats-vectors.json")).unwrap();
    from_value(all[section].clone()).unwrap()
}

fn number(case: &Value, field: &str) -> f64 {
    case[field].as_f64().unwrap()
}

fn test_of(case: &Value) -> (Sprt, Pentanomial) {
    let model = from_value(case["model"].clone()).unwrap();
    let sprt = Sprt {
        elo0: number(case, "elo0"),
        elo1: number(case, "elo1"),
        model,
        ..Sprt::default()
    };
    sprt.validate().unwrap();
    (sprt, from_value(case["counts"].clone()).unwrap())
}

#[track_caller]
fn assert_field(case: &Value, field: &str, found: f64) {
    let expected = number(case, field);
    assert!(
        (found - expected).abs() <= 1e-6 * expected.abs().max(1.0),
        "{field} is {found} in {case}"
    );
}

fn draw(rng: &mut Rng, weights: &[u64; 5], pairs: u64) -> Pentanomial {
    let mut counts = Pentanomial::default();
    for _ in 0..pairs {
        counts.0[rng.weighted(weights).unwrap()] += 1;
    }
    counts
}

fn meeting(first: usize, second: usize, counts: Pentanomial) -> Meeting {
    let pairing = Pairing {
        counts,
        ..Pairing::new(first, second)
    };
    pairing.meeting()
}

#[test]
fn llr_and_estimates_agree_with_fishtest() {
    let cases = vectors("sprt");
    assert_eq!(cases.len(), 60);
    for case in &cases {
        let (sprt, counts) = test_of(case);
        let estimate = counts.estimate();
        assert_field(case, "llr", sprt.llr(&counts));
        assert_field(case, "elo", estimate.elo);
        assert_field(case, "nelo", estimate.nelo);
        assert_field(case, "los", estimate.los);
        if counts.0.iter().filter(|&&count| count > 0).count() > 1 {
            assert_field(case, "elo95", estimate.elo95.unwrap());
            assert_field(case, "nelo95", estimate.nelo95.unwrap());
        } else {
            assert_eq!((estimate.elo95, estimate.nelo95), (None, None));
        }
    }
}

#[test]
fn an_even_match_has_an_elo_of_exactly_zero() {
    let mut rng = Rng::new(1);
    for _ in 0..2_000 {
        let [lost, behind, level, won] = [(); 4].map(|()| 1 + rng.below(100));
        let behind = behind + 2 * won;
        let ahead = behind + 2 * lost - 2 * won;
        let counts = Pentanomial([lost, behind, level, ahead, won]);
        assert_eq!(counts.estimate().elo, 0.0, "{counts:?}");
    }
}

#[test]
fn published_llrs_are_reproduced_to_their_rounding() {
    let cases = vectors("published");
    assert_eq!(cases.len(), 20);
    for case in &cases {
        let (sprt, counts) = test_of(case);
        assert!(
            (sprt.llr(&counts) - number(case, "llr")).abs() <= 0.005,
            "{case}"
        );
    }
}

#[test]
fn llr_is_finite_and_changes_sign_with_the_point_of_view() {
    let mut rng = Rng::new(1);
    for round in 0..2_000 {
        let counts =
            Pentanomial([(); 5].map(|()| rng.below(2) * (rng.below(1_000_000) >> rng.below(20))));
        let (model, limit) = [(Model::Normalized, 200.0), (Model::Logistic, 1000.0)][round % 2];
        let elo1 = limit * rng.fraction().sqrt();
        let sprt = Sprt {
            elo0: -elo1 * rng.fraction(),
            elo1,
            model,
            ..Sprt::default()
        };
        let mirrored = Sprt {
            elo0: -sprt.elo1,
            elo1: -sprt.elo0,
            ..sprt
        };
        let llr = sprt.llr(&counts);
        let opposite = mirrored.llr(&counts.reversed());
        assert!(
            (llr + opposite).abs() < 1e-4 * llr.abs().max(1.0),
            "{sprt:?} {counts:?}: {llr}, {opposite}"
        );
    }
}

#[test]
fn verdicts_follow_walds_bounds_and_unsound_tests_are_refused() {
    let sprt = Sprt {
        beta: 0.1,
        ..Sprt::default()
    };
    let verdicts = [-2.26, -2.25, 2.89, 2.90].map(|llr| sprt.verdict(llr));
    assert_eq!(
        verdicts,
        [
            Verdict::Fail,
            Verdict::Undecided,
            Verdict::Undecided,
            Verdict::Pass
        ]
    );
    for unsound in [
        Sprt { elo1: 0.0, ..sprt },
        Sprt {
            elo1: 201.0,
            ..sprt
        },
        Sprt {
            elo0: f64::NAN,
            ..sprt
        },
        Sprt { alpha: 0.0, ..sprt },
        Sprt {
            alpha: 0.95,
            ..sprt
        },
    ] {
        assert!(unsound.validate().is_err(), "{unsound:?}");
    }
}

#[test]
fn spsa_steps_agree_with_fishtest() {
    let cases = vectors("spsa");
    assert_eq!(cases.len(), 5);
    for case in &cases {
        let line = format!(
            "P, float, 100, 0, 200, {}, {}",
            case["c_end"], case["r_end"]
        );
        let parameter = &spsa::parse(&line).unwrap()[0];
        let [stability, alpha, gamma] = ["A", "alpha", "gamma"].map(|field| number(case, field));
        let schedule = Schedule {
            iterations: case["N"].as_u64().unwrap(),
            stability,
            alpha,
            gamma,
        };
        let gains = schedule.gains(parameter, case["k"].as_u64().unwrap());
        assert_field(case, "c_k", gains.c);
        assert!((gains.r / number(case, "R_k") - 1.0).abs() < 1e-9);
        let result = case["wins_minus_losses"].as_i64().unwrap();
        let theta = parameter.update(number(case, "theta"), gains, number(case, "flip"), result);
        assert_field(case, "theta_after", theta);
    }
}

#[test]
fn parameter_lines_of_both_projects_are_read() {
    let text = "\u{feff}# margins\r\nRazor Margin, int, 30, 0, 99, 4.5, 0.002\r\n\r\nLmr,30,0,99,4.5,2e-3\n";
    let [typed, untyped] = spsa::parse(text).unwrap().try_into().unwrap();
    assert_eq!(
        (typed.name.as_str(), typed.integer, typed.c_end),
        ("Razor Margin", true, 4.5)
    );
    assert_eq!(
        spsa::Parameter {
            name: typed.name.clone(),
            ..untyped
        },
        typed
    );
    let gains = Schedule::new(10).gains(&typed, 10);
    assert_eq!(
        [0.4, 0.6].map(|dither| typed.perturb(30.0, gains, -1.0, dither)),
        [[25.0, 34.0], [26.0, 35.0]]
    );
    assert_eq!(typed.perturb(98.0, gains, 1.0, 0.0), [99.0, 93.0]);
    for (text, complaint) in [
        ("", "no parameters"),
        ("\nA, int, 5, 0, 4, 1, 1", "line 2: A: start must lie"),
        ("A, 1, 0, 4, 0,5, 1", "6 numbers"),
        ("A, float, nan, 0, 4, 1, 1", "finite"),
        ("A, 1, 0, 4, 1, 1\na, 1, 0, 4, 1, 1", "twice"),
    ] {
        let error = spsa::parse(text).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn two_players_are_rated_as_their_match_says() {
    let counts = Pentanomial([30, 200, 480, 350, 90]);
    let rated = ratings(2, &[meeting(0, 1, counts)]);
    let estimate = counts.estimate();
    assert!(
        (rated[0].elo - estimate.elo / 2.0).abs() < 1e-6
            && (rated[0].elo + rated[1].elo).abs() < 1e-6
    );
    assert!((2.0 * rated[0].elo95.unwrap() / estimate.elo95.unwrap() - 1.0).abs() < 0.01);
}

#[test]
fn sweeps_and_absent_players_leave_ratings_finite() {
    let pairing = |first, second, counts| meeting(first, second, Pentanomial(counts));
    let rated = ratings(
        4,
        &[
            pairing(0, 1, [0, 0, 0, 0, 50]),
            pairing(2, 1, [50, 0, 0, 0, 0]),
        ],
    );
    let lead = 400.0 * 101f64.log10();
    for (rating, expected) in rated.iter().zip([lead, 0.0, -lead, 0.0]) {
        assert!((rating.elo - expected).abs() < 1e-6, "{rated:?}");
    }
    assert!(rated[0].elo95.unwrap() > 100.0);
    assert_eq!(rated[3].elo95, None);
}

#[test]
fn intervals_cover_the_truth_nineteen_times_in_twenty() {
    let mut rng = Rng::new(2);
    let equal = [1, 4, 8, 4, 1];
    let mut rating_misses = 0;
    let mut gain_misses = 0;
    for _ in 0..1_000 {
        let counts = [(); 4].map(|()| draw(&mut rng, &equal, 150));
        let table = [(0, 1), (0, 2), (1, 2), (3, 2)].into_iter().zip(counts);
        let table =
            Vec::from_iter(table.map(|((first, second), counts)| meeting(first, second, counts)));
        let rating = ratings(4, &table)[0];
        rating_misses += u32::from(rating.elo.abs() > rating.elo95.unwrap());
        let gain = gain(
            &Evidence::of_match(counts[0], 0),
            &Evidence::of_match(counts[1], 0),
        );
        gain_misses += u32::from(gain.elo.abs() > gain.elo95.unwrap());
    }
    assert!((30..=70).contains(&rating_misses), "{rating_misses}");
    assert!((30..=70).contains(&gain_misses), "{gain_misses}");
}
