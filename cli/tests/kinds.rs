//! The coordinator names no kind of campaign, so a new kind needs no change there.

use std::{fs, path::Path};

use walkdir::WalkDir;

/// One reads what older formats stored, and the other is a test that runs every kind.
const EXEMPT_FOLDERS: [&str; 2] = ["migrate", "simulation"];

macro_rules! list {
    ($($group:ident { $($(#[$tagging:meta])* $folder:ident: $Kind:ident,)* })*) => {
        /// Each kind's folder, and the type of its plan.
        const KINDS: &[(&str, &str)] = &[$($((stringify!($folder), stringify!($Kind)),)*)*];
    };
}

evobook_campaigns::with_kinds!(list);

/// The ways in which this code names a kind: by its module, by its variant, or as a text.
fn kinds_named_in(code: &str) -> Vec<String> {
    let mut without_comments = String::new();
    for line in code.lines().take_while(|line| *line != "mod tests {") {
        without_comments.push_str(line.split("//").next().unwrap());
        without_comments.push('\n');
    }
    let mut found = Vec::new();
    for (folder, plan) in KINDS {
        let patterns = [
            format!("kinds::{folder}"),
            format!("{folder}::"),
            format!("Plan::{plan}"),
            format!("KindResults::{plan}"),
            format!("KindTally::{plan}"),
            format!("\"{}\"", plan.to_lowercase()),
        ];
        for pattern in patterns {
            let begins_a_word = |(at, _): (usize, &str)| {
                !without_comments[..at]
                    .ends_with(|letter: char| letter.is_alphanumeric() || letter == '_')
            };
            if without_comments.match_indices(&pattern).any(begins_a_word) {
                found.push(pattern);
            }
        }
    }
    found
}

#[test]
fn the_coordinator_names_no_kind() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../coordinator/src");
    let mut files_read = 0;
    let mut offences = Vec::new();
    for entry in WalkDir::new(&source) {
        let file = entry.unwrap().into_path();
        let within = file.strip_prefix(&source).unwrap();
        let is_exempt = EXEMPT_FOLDERS
            .iter()
            .any(|folder| within.starts_with(folder));
        if is_exempt || file.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        files_read += 1;
        for name in kinds_named_in(&fs::read_to_string(&file).unwrap()) {
            offences.push(format!("{}: {name}", within.display()));
        }
    }
    assert!(files_read > 0, "no code was found in {}", source.display());
    assert!(
        offences.is_empty(),
        "ask the plan's traits, status or next step in place of these: {offences:#?}"
    );
}

#[test]
fn a_kind_is_found_however_it_is_named() {
    for (code, expected) in [
        ("use evobook_campaigns::kinds::train;", vec!["kinds::train"]),
        ("use kinds::{Plan, matches::Match};", vec!["matches::"]),
        ("if let Plan::Evolve(plan) = plan {}", vec!["Plan::Evolve"]),
        ("view.kind() == \"regression\"", vec!["\"regression\""]),
        ("preview::show(matches!(a, b)); // Plan::Tune", vec![]),
    ] {
        assert_eq!(kinds_named_in(code), expected, "{code}");
    }
}
