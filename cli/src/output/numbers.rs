//! Numbers as people read them.

use std::time::{SystemTime, UNIX_EPOCH};

pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 game`, `2,000 games`.
pub fn counted(number: u64, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(number))
}

pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

pub fn elo(value: f64, half_width: Option<f64>) -> String {
    let rounded = (value * 10.0).round() / 10.0 + 0.0;
    format!("{rounded:+.1} ± {}", half_width.map_or("?".into(), |half_width| format!("{half_width:.1}")))
}

pub fn duration(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7_200 => format!("{} min", seconds / 60),
        7_200..172_800 => format!("{:.1} h", seconds as f64 / 3_600.0),
        _ => format!("{} days", seconds / 86_400),
    }
}

pub fn ago(unix_seconds: u64) -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    format!("{} ago", duration(now.saturating_sub(unix_seconds)))
}
