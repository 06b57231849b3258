//! Charts that stretch to any width while their text keeps its size: curves lie in an inner,
//! stretched SVG, and everything else is placed by percentages.

use std::fmt::Write;

use maud::{Markup, PreEscaped, html};

use super::widgets::length;

/// The classes that give each series its colour.
pub const SERIES: [&str; 8] = ["s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8"];
/// The side of the inner SVG.
const PLOT: f64 = 1_000.0;
const MAX_TIPS: usize = 60;

pub struct Axis {
    pub min: f64,
    pub max: f64,
    pub ticks: Vec<(f64, String)>,
}

pub struct Chart {
    x: Axis,
    y: Axis,
    curves: String,
    marks: String,
}

impl Axis {
    /// An axis from the least value to the greatest, with round ticks.
    pub fn over(values: impl IntoIterator<Item = f64>) -> Axis {
        Axis::with_least_step(values, 0.0)
    }

    /// An axis for a count, whose ticks are whole numbers.
    pub fn counting(values: impl IntoIterator<Item = f64>) -> Axis {
        let mut axis = Axis::with_least_step(values, 1.0);
        axis.ticks.retain(|&(tick, _)| tick >= 0.0);
        axis
    }

    fn with_least_step(values: impl IntoIterator<Item = f64>, least_step: f64) -> Axis {
        const MAX_STEPS: u32 = 5;
        let finite = Vec::from_iter(values.into_iter().filter(|value| value.is_finite()));
        let mut min = finite.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let mut max = finite.iter().copied().reduce(f64::max).unwrap_or(0.0);
        if max - min < 1e-9 {
            min -= 1.0;
            max += 1.0;
        }
        let step = round_up((max - min) / f64::from(MAX_STEPS)).max(least_step);
        let first = (min / step).ceil();
        let mut ticks = Vec::new();
        for index in 0..=MAX_STEPS {
            let tick = (first + f64::from(index)) * step;
            if tick <= max + step / 1e6 {
                ticks.push((tick, tick_label(tick, step)));
            }
        }
        Axis { min, max, ticks }
    }

    /// An axis with room beyond both ends of the values.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Axis {
        let Axis { min, max, .. } = Axis::over(values);
        Axis::over([min - (max - min) * 0.08, max + (max - min) * 0.08])
    }

    fn share(&self, value: f64) -> f64 {
        (value - self.min) / (self.max - self.min)
    }
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Chart {
        Chart {
            x,
            y,
            curves: String::new(),
            marks: String::new(),
        }
    }

    pub fn line(&mut self, class: &str, points: impl Iterator<Item = (f64, f64)>) {
        self.curves += &html! { polyline.curve.(class) points=(self.points(points)) {} }.0;
    }

    /// The area between a low and a high value at each x.
    pub fn band(&mut self, class: &str, points: &[(f64, f64, f64)]) {
        let there = points.iter().map(|&(x, low, _)| (x, low));
        let back = points.iter().rev().map(|&(x, _, high)| (x, high));
        self.curves += &html! { polygon.(class) points=(self.points(there.chain(back))) {} }.0;
    }

    /// Draws a labelled level across the chart.
    pub fn level(&mut self, class: &str, y: f64, label: &str) {
        let height = self.height(y);
        let is_high = self.y.share(y) > 0.5;
        let mark = html! {
            g.level.(class) {
                line x2="100%" y1=(height) y2=(height) {}
                text x="6" y=(height) dy=(if is_high { 15 } else { -6 }) { (label) }
            }
        };
        self.marks += &mark.0;
    }

    pub fn dot(&mut self, class: &str, (x, y): (f64, f64)) {
        self.marks +=
            &html! { circle.dot.(class) cx=(length(self.x.share(x))) cy=(self.height(y)) r="4" {} }
                .0;
    }

    pub fn label(&mut self, class: &str, (x, y): (f64, f64), text: &str) {
        self.marks +=
            &html! { text.(class) x=(length(self.x.share(x))) y=(self.height(y)) { (text) } }.0;
    }

    /// Shows the nearest point's description under the pointer.
    pub fn tips<T>(&mut self, points: &[T], describe: impl Fn(&T) -> (f64, String)) {
        let tips: Vec<_> = thinned(points, MAX_TIPS)
            .map(describe)
            .map(|(x, text)| (self.x.share(x), text))
            .collect();
        let mut left = 0.0;
        for (index, (x, text)) in tips.iter().enumerate() {
            let right = tips
                .get(index + 1)
                .map_or(1.0, |(next, _)| (x + next) / 2.0)
                .max(left);
            self.marks += &html! { rect.tip x=(length(left)) width=(length(right - left)) height="100%" { title { (text) } } }.0;
            left = right;
        }
    }

    pub fn draw(&self, description: &str, x_name: &str) -> Markup {
        html! {
            figure.chart {
                svg role="img" aria-label=(description) {
                    @for (y, label) in &self.y.ticks {
                        line.grid x2="100%" y1=(self.height(*y)) y2=(self.height(*y)) {}
                        text.y x="-8" y=(self.height(*y)) { (label) }
                    }
                    @for (x, label) in &self.x.ticks {
                        text.x x=(length(self.x.share(*x))) y="100%" dy="18" { (label) }
                    }
                    (self.plot("plot"))
                    (PreEscaped(&self.marks))
                }
                figcaption { (x_name) }
            }
        }
    }

    /// An SVG with the curves alone.
    pub fn plot(&self, class: &str) -> Markup {
        html! {
            svg.(class) viewBox={ "0 0 " (PLOT) " " (PLOT) } preserveAspectRatio="none" aria-hidden="true" {
                (PreEscaped(&self.curves))
            }
        }
    }

    fn height(&self, y: f64) -> String {
        length(1.0 - self.y.share(y))
    }

    fn points(&self, points: impl Iterator<Item = (f64, f64)>) -> String {
        points.fold(String::new(), |mut text, (x, y)| {
            let [x, y] =
                [self.x.share(x), 1.0 - self.y.share(y)].map(|share| (share * PLOT).round() as i32);
            let _ = write!(text, "{x},{y} ");
            text
        })
    }
}

/// Rounds up to 1, 2 or 5 times a power of ten.
fn round_up(number: f64) -> f64 {
    let power = 10f64.powf(number.log10().floor());
    let mut round = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power);
    round.find(|&round| round >= number).unwrap_or(10.0 * power)
}

/// `0.25`, `12.5k` or `3M`, with the decimals that tell it from the ticks a step away.
fn tick_label(tick: f64, step: f64) -> String {
    let (scale, unit) = match tick.abs() {
        1e9.. => (1e9, "G"),
        1e6.. => (1e6, "M"),
        1e3.. => (1e3, "k"),
        _ => (1.0, ""),
    };
    let precision = 10f64.powf((scale / step).log10().ceil().max(0.0));
    let rounded = (tick / scale * precision).round() / precision;
    // Adding zero turns -0 into 0.
    format!("{}{unit}", rounded + 0.0)
}

/// At most `most` of the points, evenly picked, with the last one among them.
pub fn thinned<T>(points: &[T], most: usize) -> impl Iterator<Item = &T> {
    points
        .iter()
        .rev()
        .step_by(points.len().div_ceil(most).max(1))
        .rev()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64]) -> Vec<String> {
        Axis::over(values.iter().copied())
            .ticks
            .into_iter()
            .map(|(_, label)| label)
            .collect()
    }

    #[test]
    fn ticks_are_round_and_inside() {
        assert_eq!(labels(&[-2.94, 2.94]), ["-2", "0", "2"]);
        assert_eq!(
            labels(&[0.0, 10_000.0]),
            ["0", "2k", "4k", "6k", "8k", "10k"]
        );
        assert_eq!(
            labels(&[7.0, f64::NAN, f64::INFINITY]),
            ["6", "6.5", "7", "7.5", "8"]
        );
    }

    #[test]
    fn no_two_ticks_read_alike() {
        assert_eq!(
            labels(&[0.0, 0.0009]),
            ["0", "0.0002", "0.0004", "0.0006", "0.0008"]
        );
        assert_eq!(
            labels(&[1e6, 1_000_300.0]),
            ["1M", "1.0001M", "1.0002M", "1.0003M"]
        );
        assert_eq!(
            labels(&[-2_500.0, -400.0]),
            ["-2.5k", "-2k", "-1.5k", "-1k", "-500"]
        );
    }

    #[test]
    fn a_count_has_no_fractions() {
        for (counts, expected) in [
            ([0.0, 2.0], vec!["0", "1", "2"]),
            ([0.0, 0.0], vec!["0", "1"]),
        ] {
            let ticks = Axis::counting(counts).ticks;
            assert_eq!(
                Vec::from_iter(ticks.iter().map(|(_, label)| label)),
                expected
            );
        }
    }

    #[test]
    fn thinning_keeps_the_last_point() {
        assert_eq!(
            thinned(&[1, 2, 3, 4, 5, 6, 7, 8], 3)
                .copied()
                .collect::<Vec<_>>(),
            [2, 5, 8]
        );
    }
}
