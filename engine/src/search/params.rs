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
    aspiration_window "AspirationWindow" = 7 in 4..=100;
    reverse_futility_depth "ReverseFutilityDepth" = 8 in 0..=16;
    reverse_futility_base "ReverseFutilityBase" = -26 in -100..=100;
    reverse_futility_margin "ReverseFutilityMargin" = 53 in 20..=300;
    /// This is multiplied by an eighth of the depth's square.
    reverse_futility_growth "ReverseFutilityGrowth" = 27 in 0..=100;
    reverse_futility_improving "ReverseFutilityImproving" = 37 in 0..=100;
    /// The margin grows by this many 128ths of the correction to the evaluation.
    reverse_futility_doubt "ReverseFutilityDoubt" = 97 in 0..=256;
    razor_depth "RazorDepth" = 3 in 0..=6;
    razor_margin "RazorMargin" = 238 in 50..=1000;
    null_move_base "NullMoveBase" = 4242 in 1024..=6144;
    null_move_depth "NullMoveDepth" = 290 in 0..=700;
    /// The lead over beta that a null move needs at no depth. It falls by a twelfth for each ply.
    null_move_margin "NullMoveMargin" = 36 in 0..=240;
    /// The lead over beta that earns one more ply of reduction.
    null_move_lead "NullMoveLead" = 190 in 50..=600;
    probcut_depth "ProbcutDepth" = 5 in 5..=120;
    probcut_margin "ProbcutMargin" = 185 in 50..=500;
    /// The lead over beta at which a shallower score from the table cuts off.
    table_cut_margin "TableCutMargin" = 362 in 50..=2000;
    /// How far a cutoff's score is drawn towards beta, where each ply of depth counts 100 against that.
    cutoff_softening "CutoffSoftening" = 66 in 0..=400;
    hindsight_margin "HindsightMargin" = 86 in 0..=1000;
    internal_reduction_depth "InternalReductionDepth" = 4 in 2..=12;
    /// From this depth, the move network is asked about the quiet moves.
    advice_depth "AdviceDepth" = 3 in 1..=120;
    /// The history that makes up for half the chance of being the best move.
    advice_weight "AdviceWeight" = 4759 in 0..=20000;
    late_move_base "LateMoveBase" = 8 in 1..=16;
    advised_late_move_base "AdvisedLateMoveBase" = 4 in 0..=16;
    /// These four give the rarity beyond which a move is skipped. The last is for each 1,024 points of history.
    rarity_limit_base "RarityLimitBase" = 1705 in 0..=4096;
    rarity_limit_depth "RarityLimitDepth" = 163 in 0..=1024;
    rarity_limit_improving "RarityLimitImproving" = 200 in 0..=1024;
    rarity_limit_history "RarityLimitHistory" = 51 in 0..=256;
    futility_base "FutilityBase" = 35 in 0..=400;
    futility_margin "FutilityMargin" = 58 in 20..=300;
    noisy_futility_margin "NoisyFutilityMargin" = 165 in 40..=600;
    history_pruning "HistoryPruning" = 2626 in 200..=12000;
    /// From this depth, a check is searched whatever it gives away.
    sacrifice_depth "SacrificeDepth" = 2 in 1..=20;
    quiet_exchange_margin "QuietExchangeMargin" = 104 in 5..=200;
    noisy_exchange_margin "NoisyExchangeMargin" = 104 in 10..=300;
    delta_margin "DeltaMargin" = 181 in 0..=600;
    quiescence_moves "QuiescenceMoves" = 3 in 1..=32;
    check_depth "CheckDepth" = 1 in 1..=20;
    singular_depth "SingularDepth" = 6 in 4..=16;
    /// This margin is in sixteenths of a centipawn.
    singular_margin "SingularMargin" = 17 in 4..=96;
    double_extension_margin "DoubleExtensionMargin" = 15 in 0..=200;
    triple_extension_margin "TripleExtensionMargin" = 70 in 0..=1000;
    reduction_depth "ReductionDepth" = 2 in 2..=6;
    reduction_base "ReductionBase" = 1193 in 0..=2048;
    /// This is multiplied by the logarithms of the depth and the move number.
    reduction_scale "ReductionScale" = 430 in 100..=1000;
    reduction_pv "ReductionPv" = 270 in 0..=2048;
    reduction_cut_node "ReductionCutNode" = 1154 in 0..=3072;
    reduction_worsening "ReductionWorsening" = 943 in 0..=2048;
    reduction_check "ReductionCheck" = 761 in 0..=2048;
    reduction_noisy "ReductionNoisy" = 1208 in 0..=3072;
    reduction_noisy_rival "ReductionNoisyRival" = 1024 in 0..=2048;
    reduction_cutoffs "ReductionCutoffs" = 898 in 0..=2048;
    /// The reduction shrinks by this much for each centipawn of correction to the evaluation.
    reduction_doubt "ReductionDoubt" = 6 in 0..=40;
    /// The reduction grows by this much for each 8 centipawns that the evaluation is below alpha.
    reduction_deficit "ReductionDeficit" = 29 in 0..=100;
    /// The reduction grows by this much for each halving of a move's chance, counted from the usual rarity.
    reduction_rarity "ReductionRarity" = 230 in 0..=1024;
    usual_rarity "UsualRarity" = 950 in 0..=4096;
    /// A move at the root is reduced by this much less.
    reduction_root "ReductionRoot" = 520 in 0..=2048;
    deeper_margin "DeeperMargin" = 45 in 0..=1000;
    shallower_margin "ShallowerMargin" = 6 in 0..=40;
    /// The reduction shrinks by this much for each 1,024 points of history.
    reduction_history "ReductionHistory" = 195 in 0..=500;
    history_bonus "HistoryBonus" = 356 in 20..=600;
    history_bonus_limit "HistoryBonusLimit" = 1500 in 200..=4000;
    /// These three are percentages of the history bonus.
    history_malus "HistoryMalus" = 108 in 30..=180;
    unrefuted_bonus "UnrefutedBonus" = 75 in 0..=200;
    table_bonus "TableBonus" = 32 in 0..=200;
    /// History for each centipawn that a quiet move gains, after allowing for the turn that it hands over.
    evaluation_bonus "EvaluationBonus" = 3 in 0..=20;
    evaluation_tempo "EvaluationTempo" = 11 in 0..=100;
    /// These three are the weights of the corrections to the evaluation, in 128ths.
    correction_pawns "CorrectionPawns" = 153 in 0..=400;
    correction_pieces "CorrectionPieces" = 180 in 0..=400;
    correction_moves "CorrectionMoves" = 203 in 0..=400;
    /// How fast the corrections learn, in 64ths.
    correction_rate "CorrectionRate" = 86 in 8..=400;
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
