//! The chances of a win, a draw and a loss, and scores in which a pawn is an even chance of winning.

/// The model of the chance to win.
/// Each field holds two numbers in centipawns: its value with no men, and what all 32 add.
#[derive(Clone, Copy, Debug)]
pub struct WinModel {
    /// The score that wins half its games.
    pub even: [f64; 2],
    /// The rise in score that multiplies the odds of winning by e.
    pub spread: [f64; 2],
}

impl WinModel {
    /// The model that `evobook-trainer wdl` has fitted to 2,000 games at 5,000 nodes a move.
    pub const FITTED: WinModel = WinModel {
        even: [198.4, -148.5],
        spread: [36.2, 48.1],
    };

    /// A win, a draw and a loss, for the side that has the score.
    pub fn chances(&self, centipawns: f64, men: u32) -> [f64; 3] {
        let even = with_men(self.even, men);
        let spread = with_men(self.spread, men);
        let [win, loss] =
            [centipawns, -centipawns].map(|score| 1.0 / (1.0 + ((even - score) / spread).exp()));
        [win, 1.0 - win - loss, loss]
    }

    pub(crate) fn permille(&self, centipawns: i32, men: u32) -> [u32; 3] {
        let [win, _, loss] = self
            .chances(centipawns.into(), men)
            .map(|chance| (1e3 * chance).round() as u32);
        [win, 1_000u32.saturating_sub(win + loss), loss]
    }

    pub(crate) fn normalised(&self, centipawns: i32, men: u32) -> i32 {
        (100.0 * f64::from(centipawns) / with_men(self.even, men)).round() as i32
    }
}

fn with_men([base, slope]: [f64; 2], men: u32) -> f64 {
    base + slope * f64::from(men) / 32.0
}
