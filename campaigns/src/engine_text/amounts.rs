//! Counts and limits as users type them.

use evobook_game::Limit;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CountError {
    #[error("{0:?} is not a whole number above 0")]
    Malformed(String),
    #[error("{0} is too large")]
    TooLarge(String),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LimitError {
    #[error("{0:?} is no kind of limit: write nodes, depth, movetime or tc")]
    UnknownKind(String),
    #[error(transparent)]
    Count(#[from] CountError),
    #[error("{0}")]
    Clock(String),
}

/// Reads one of the settings `nodes`, `depth`, `movetime` and `tc`.
pub fn parse_limit(key: &str, value: &str) -> Result<Limit, LimitError> {
    match key {
        "nodes" => Ok(Limit::Nodes(parse_count(value)?)),
        "depth" => Ok(Limit::Depth(parse_count(value)?)),
        "movetime" => Ok(Limit::Movetime(parse_count(value.trim_end_matches("ms"))?)),
        "tc" => value.parse().map(Limit::Clock).map_err(LimitError::Clock),
        _ => Err(LimitError::UnknownKind(key.to_owned())),
    }
}

/// Reads a whole number above 0: `20000`, `20_000`, `20k` or `2M`.
pub fn parse_count<T: TryFrom<u64>>(text: &str) -> Result<T, CountError> {
    // A comma before fewer than three digits may be a decimal comma, and stays to be refused.
    let is_grouped = text
        .trim()
        .split(',')
        .skip(1)
        .all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()));
    let digits = text
        .trim()
        .replace(|sign| sign == '_' || sign == ',' && is_grouped, "");
    let (digits, unit) = [("k", 1_000), ("K", 1_000), ("M", 1_000_000)]
        .into_iter()
        .find_map(|(suffix, unit)| Some((digits.strip_suffix(suffix)?, unit)))
        .unwrap_or((&digits, 1));
    let number = digits.parse::<u64>().ok().filter(|&number| number > 0);
    let number = number.ok_or_else(|| CountError::Malformed(text.to_owned()))?;
    let count = number
        .checked_mul(unit)
        .and_then(|count| count.try_into().ok());
    count.ok_or_else(|| CountError::TooLarge(text.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_group_digits_by_three() {
        assert_eq!(
            ["1,000", "2,000,000"].map(parse_count::<u64>),
            [Ok(1_000), Ok(2_000_000)]
        );
        assert!(
            ["1,5k", "1,00", "1,"]
                .into_iter()
                .all(|text| parse_count::<u64>(text).is_err())
        );
    }
}
