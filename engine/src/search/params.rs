//! The search's constants, in one list. Each is also a UCI spin option, so that a tuner can reach it.

/// A constant as an option.
pub struct Param {
    pub name: &'static str,
    pub default: i32,
    pub min: i32,
    pub max: i32,
    pub field: fn(&mut Params) -> &mut i32,
}

macro_rules! params {
    ($($(#[$doc:meta])* $field:ident $name:literal = $default:literal in $min:literal..=$max:literal;)+) => {
        #[derive(Clone, Copy)]
        pub struct Params {
            $($(#[$doc])* pub $field: i32,)+
        }

        impl Default for Params {
            fn default() -> Params {
                Params { $($field: $default,)+ }
            }
        }

        pub const PARAMS: &[Param] = &[
            $(Param { name: $name, default: $default, min: $min, max: $max, field: |all| &mut all.$field },)+
        ];
    };
}

// Margins are in centipawns, and for each ply of depth unless they are a base. Reductions are in 1/1024 ply.
params! {
    /// The most that a seed adds to an evaluation.
    seed_noise "SeedNoise" = 5 in 0..=2000;
    aspiration_window "AspirationWindow" = 10 in 4..=100;
    reverse_futility_depth "ReverseFutilityDepth" = 8 in 0..=16;
    reverse_futility_margin "ReverseFutilityMargin" = 49 in 20..=300;
    /// The margin grows by this many 128ths of the correction to the evaluation.
    reverse_futility_doubt "ReverseFutilityDoubt" = 64 in 0..=256;
    razor_depth "RazorDepth" = 3 in 0..=6;
    razor_margin "RazorMargin" = 280 in 50..=1000;
    null_move_base "NullMoveBase" = 4205 in 1024..=6144;
    null_move_depth "NullMoveDepth" = 290 in 0..=700;
    /// The lead over beta that a null move needs at no depth. It falls by a twelfth for each ply.
    null_move_margin "NullMoveMargin" = 53 in 0..=240;
    /// The lead over beta that earns one more ply of reduction.
    null_move_lead "NullMoveLead" = 190 in 50..=600;
    probcut_depth "ProbcutDepth" = 5 in 5..=120;
    probcut_margin "ProbcutMargin" = 150 in 50..=500;
    hindsight_margin "HindsightMargin" = 75 in 0..=1000;
    internal_reduction_depth "InternalReductionDepth" = 4 in 2..=12;
    late_move_base "LateMoveBase" = 7 in 1..=16;
    futility_base "FutilityBase" = 59 in 0..=400;
    futility_margin "FutilityMargin" = 91 in 20..=300;
    noisy_futility_margin "NoisyFutilityMargin" = 180 in 40..=600;
    history_pruning "HistoryPruning" = 2170 in 200..=12000;
    /// From this depth, a check is searched whatever it gives away.
    sacrifice_depth "SacrificeDepth" = 2 in 1..=20;
    quiet_exchange_margin "QuietExchangeMargin" = 74 in 5..=200;
    noisy_exchange_margin "NoisyExchangeMargin" = 121 in 10..=300;
    delta_margin "DeltaMargin" = 129 in 0..=600;
    quiescence_moves "QuiescenceMoves" = 3 in 1..=32;
    check_depth "CheckDepth" = 1 in 1..=20;
    singular_depth "SingularDepth" = 6 in 4..=16;
    /// This margin is in sixteenths of a centipawn.
    singular_margin "SingularMargin" = 15 in 4..=96;
    double_extension_margin "DoubleExtensionMargin" = 14 in 0..=200;
    triple_extension_margin "TripleExtensionMargin" = 70 in 0..=1000;
    reduction_depth "ReductionDepth" = 2 in 2..=6;
    reduction_base "ReductionBase" = 1459 in 0..=2048;
    /// This is multiplied by the logarithms of the depth and the move number.
    reduction_scale "ReductionScale" = 430 in 100..=1000;
    reduction_pv "ReductionPv" = 357 in 0..=2048;
    reduction_cut_node "ReductionCutNode" = 1074 in 0..=3072;
    reduction_worsening "ReductionWorsening" = 600 in 0..=2048;
    reduction_check "ReductionCheck" = 1024 in 0..=2048;
    reduction_noisy "ReductionNoisy" = 1504 in 0..=3072;
    reduction_noisy_rival "ReductionNoisyRival" = 800 in 0..=2048;
    reduction_cutoffs "ReductionCutoffs" = 800 in 0..=2048;
    /// The reduction shrinks by this much for each centipawn of correction to the evaluation.
    reduction_doubt "ReductionDoubt" = 8 in 0..=40;
    deeper_margin "DeeperMargin" = 40 in 0..=1000;
    shallower_margin "ShallowerMargin" = 6 in 0..=40;
    /// The reduction shrinks by this much for each 1,024 points of history.
    reduction_history "ReductionHistory" = 194 in 0..=500;
    history_bonus "HistoryBonus" = 258 in 20..=600;
    history_bonus_limit "HistoryBonusLimit" = 1500 in 200..=4000;
    /// These two are percentages of the history bonus.
    history_malus "HistoryMalus" = 121 in 30..=180;
    unrefuted_bonus "UnrefutedBonus" = 100 in 0..=200;
    /// History for each centipawn that a quiet move gains, after allowing for the turn that it hands over.
    evaluation_bonus "EvaluationBonus" = 5 in 0..=20;
    evaluation_tempo "EvaluationTempo" = 30 in 0..=100;
    /// How many more moves the clock is shared among when the time control does not say.
    time_horizon "TimeHorizon" = 20 in 8..=60;
    /// The rest are percentages of a move's share of the clock.
    time_unstable "TimeUnstable" = 135 in 100..=250;
    time_stability_step "TimeStabilityStep" = 9 in 0..=15;
    time_node_share "TimeNodeShare" = 150 in 110..=250;
    /// The time grows by this many tenths of a percent for each centipawn that the score has lately fallen.
    time_falling "TimeFalling" = 12 in 0..=40;
    time_maximum "TimeMaximum" = 450 in 100..=1000;
}
