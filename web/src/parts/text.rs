//! Numbers, times and addresses as the pages write them.

use evobook_campaigns::numbers::duration;
use evobook_coordinator::unix_millis;
use maud::{Markup, html};

/// Advice that names a flag, and what does the same on a page.
const CONTROLS: [(&str, &str); 6] = [
    (
        "or --allow-untrusted",
        "or a new test with “Accept untrusted contributors”",
    ),
    ("or --vary", "or a new test with “Vary the searches”"),
    (
        "add --cores N, or start one with `evobook work URL`",
        "see “Lend your cores” on the Cluster page",
    ),
    (
        "give --token, or have its operator serve with --allow-requests",
        "log in as one",
    ),
    ("choose some with --since", "choose some with “Since”"),
    (
        "name a player, or import one's games with --player",
        "fill in “Player”",
    ),
];

pub fn ago(unix_seconds: u64) -> Markup {
    let then = jiff::Timestamp::from_second(unix_seconds as i64).unwrap_or_default();
    html! {
        time datetime=(then) title=(then.strftime("%Y-%m-%d %H:%M UTC")) {
            @match (unix_millis() / 1_000).saturating_sub(unix_seconds) {
                0..60 => "just now",
                seconds @ 3_600..172_800 => { (seconds / 3_600) " h ago" }
                seconds => { (duration(seconds)) " ago" }
            }
        }
    }
}

/// A message of the command line as a sentence of a page: what stands in backticks is code.
pub fn sentence(message: &str) -> Markup {
    let message = &CONTROLS
        .iter()
        .fold(message.to_owned(), |message, (flag, control)| {
            message.replace(flag, control)
        });
    let first = message.chars().next().map_or(0, char::len_utf8);
    let begins_with_a_word = message
        .split(' ')
        .next()
        .is_some_and(|word| word.chars().all(char::is_alphabetic));
    let message = if begins_with_a_word {
        message[..first].to_uppercase() + &message[first..]
    } else {
        message.into()
    };
    html! {
        @for (index, piece) in message.split('`').enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// Leaves out the parameters that are empty.
pub fn address(path: &str, parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    match form_urlencoded::Serializer::new(String::new())
        .extend_pairs(given)
        .finish()
    {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(
            sentence("run `a <b>` & see").0,
            "Run <code>a &lt;b&gt;</code> &amp; see"
        );
        assert_eq!(
            address("/book", &[("book", "a&b=#"), ("fen", "")]),
            "/book?book=a%26b%3D%23"
        );
    }
}
