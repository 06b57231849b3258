//! Players' names, which files spell in many ways.

use evobook_game::Rng;
use unicode_normalization::UnicodeNormalization;

/// The separator between the names of a player who has several.
pub const NAME_SEPARATOR: &str = ";";

/// Equal for the spellings of one name: in any case, with or without accents, and with its words in any order.
pub(super) fn name_key(name: &str) -> u64 {
    // Hyphens, underscores and inner dots tell accounts and engines apart, so they belong to their word.
    let words = name.split(|letter: char| letter == ',' || letter.is_whitespace());
    words.map(word_key).fold(0, u64::wrapping_add)
}

/// The keys of all the names of a player.
pub(super) fn player_keys(player: &str) -> Vec<u64> {
    // A name may hold the separator itself.
    let mut keys = vec![name_key(player)];
    for name in player.split(NAME_SEPARATOR) {
        let key = name_key(name);
        if !name.trim().is_empty() && !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys
}

fn word_key(word: &str) -> u64 {
    let word = word.trim_end_matches('.');
    let mix = |key: u64, letter: char| Rng::new(key ^ u64::from(letter)).next_u64();
    if word.is_ascii() {
        let letters = word.chars().map(|letter| letter.to_ascii_lowercase());
        return letters.fold(0, mix);
    }
    let mut key = 0;
    for letter in word.nfd().flat_map(char::to_lowercase) {
        // Unicode does not take a stroke for an accent, so those letters are listed.
        key = match letter {
            '\u{300}'..='\u{36f}' => key,
            'ß' => "ss".chars().fold(key, mix),
            'æ' => "ae".chars().fold(key, mix),
            'đ' => mix(key, 'd'),
            'ı' => mix(key, 'i'),
            'ł' => mix(key, 'l'),
            'ø' => mix(key, 'o'),
            '’' => mix(key, '\''),
            _ => mix(key, letter),
        };
    }
    key
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_are_one_name_and_other_people_are_not() {
        for (one, other, is_same) in [
            ("Köhler, Jürgen", "jurgen  KOHLER", true),
            ("Köhler, Jürgen", "Ko\u{308}hler,Ju\u{308}rgen", true),
            ("Weiß, Michał", "Michal Weiss", true),
            ("Berg, N.", "Berg,N", true),
            ("Köhler, Jürgen", "Köhler, Jutta", false),
            ("Köhler, Jürgen", "Köhler", false),
            ("nora_b", "b_nora", false),
            ("nora_b", "nora-b", false),
            ("Engine 1.2", "Engine 2.1", false),
        ] {
            assert_eq!(name_key(one) == name_key(other), is_same, "{one}, {other}");
        }
    }
}
