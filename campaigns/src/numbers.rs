//! Numbers as people read them.

/// The text that stands where there is no value.
pub const NONE: &str = "–";

/// Writes a number with commas, as in `1,234,567`.
pub fn count(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1_000), number % 1_000),
    }
}

/// Writes a number with its noun, as in `1 game`, `2,000 games` or `3 searches`.
pub fn counted(number: u64, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") || noun.ends_with("sh") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(number))
}

/// Writes a number with two decimals, and never as `-0.00`.
pub fn hundredths(number: f64) -> String {
    format!("{:.2}", (number * 100.0).round() / 100.0 + 0.0)
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

pub fn duration(seconds: u64) -> String {
    let minutes = seconds.saturating_add(30) / 60;
    match seconds {
        0..120 => format!("{seconds} s"),
        _ if minutes < 60 => format!("{minutes} min"),
        120..172_800 => format!("{} h {} min", minutes / 60, minutes % 60),
        _ => format!("{} days", seconds.saturating_add(43_200) / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!(
            [0, 999, 1_000, 12_034_005].map(count),
            ["0", "999", "1,000", "12,034,005"]
        );
        assert_eq!(
            [119, 121, 179, 3_599, 3_720, 259_000].map(duration),
            [
                "119 s",
                "2 min",
                "3 min",
                "1 h 0 min",
                "1 h 2 min",
                "3 days"
            ]
        );
        assert_eq!(
            (hundredths(-0.001), counted(2, "search")),
            ("0.00".into(), "2 searches".into())
        );
    }
}
