//! A game's date, as files spell it.

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

/// Reads a date as `YYYYMMDD`, with zeros for what the text leaves in doubt.
pub(super) fn read(text: &str) -> u32 {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '?');
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    if let [word] = words[..]
        && word.len() == 8
    {
        let digits = number(word);
        return join(digits / 10_000, digits / 100 % 100, digits % 100);
    }
    let is_year = |word: &&str| word.len() == 4 && number(word) >= 1_000;
    let Some(place) = words.iter().position(is_year) else {
        return 0;
    };
    let year = number(words[place]);
    if let Some(month) = words.iter().find_map(|word| month_named(word)) {
        let mut numbers = words.iter().map(|word| number(word));
        let day = numbers.find(|day| (1..=31).contains(day));
        return join(year, month, day.unwrap_or(0));
    }
    let at = |place: usize| words.get(place).map_or(0, |word| number(word));
    match place {
        0 => join(year, at(1), at(2)),
        1 => join(year, at(0), 0),
        _ if at(1) > 12 => join(year, at(0), at(1)),
        // Where dots are used the day comes first. `03/04/2024` may be March or April.
        _ if at(0) > 12 || at(0) == at(1) || text.contains('.') => join(year, at(1), at(0)),
        _ => join(year, 0, 0),
    }
}

/// The date in PGN's own form, which sorts. A text that is no date stays as it is.
pub(super) fn standard(text: String) -> String {
    let is_standard = matches!(text.as_bytes(), [_, _, _, _, b'.', _, _, b'.', _, _]);
    if is_standard {
        return text;
    }
    let part = |number: u32| match number {
        0 => "??".to_owned(),
        _ => format!("{number:02}"),
    };
    match read(&text) {
        0 => text,
        date => {
            let month = part(date / 100 % 100);
            format!("{}.{month}.{}", date / 10_000, part(date % 100))
        }
    }
}

fn join(year: u32, month: u32, day: u32) -> u32 {
    if !(1_000..=3_000).contains(&year) {
        return 0;
    }
    let month = if month <= 12 { month } else { 0 };
    let day = if day <= 31 { day } else { 0 };
    year * 10_000 + month * 100 + day
}

/// The digits with which a word begins, as in `19th`, or else 0.
fn number(word: &str) -> u32 {
    let mut parts = word.split(|letter: char| !letter.is_ascii_digit());
    parts.next().unwrap_or("").parse().unwrap_or(0)
}

fn month_named(word: &str) -> Option<u32> {
    let start = word.get(..3)?;
    let mut months = (1..).zip(MONTHS);
    let (number, _) = months.find(|(_, name)| name.eq_ignore_ascii_case(start))?;
    Some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_read_as_far_as_it_leaves_no_doubt() {
        for (text, expected) in [
            ("2024-5-17", "2024.05.17"),
            ("2024-05-17T10:00:00Z", "2024.05.17"),
            ("20240517", "2024.05.17"),
            ("03.04.2024", "2024.04.03"),
            ("17/05/2024", "2024.05.17"),
            ("5/17/2024", "2024.05.17"),
            ("03/04/2024", "2024.??.??"),
            ("??.05.2024", "2024.05.??"),
            ("Tue Nov 19 2024 10:00:00 GMT+0100", "2024.11.19"),
            ("1st March 2024", "2024.03.01"),
            ("May 2024", "2024.05.??"),
            ("17.05.24", "17.05.24"),
            ("last spring", "last spring"),
        ] {
            assert_eq!(standard(text.into()), expected, "{text}");
        }
    }
}
