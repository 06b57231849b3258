//! libpq's password file, whose lines are `HOST:PORT:DATABASE:USER:PASSWORD`.

use std::{fs, path::PathBuf};

use super::settings::{Settings, own_file};

/// The text of the password file, which is empty where there is no file to use.
pub(super) fn read(settings: &Settings) -> String {
    let named = settings.get("passfile").map(PathBuf::from);
    let Some(path) = named.or_else(|| own_file(".pgpass", "pgpass.conf")) else {
        return String::new();
    };
    let Ok(found) = fs::metadata(&path) else {
        return String::new();
    };
    #[cfg(unix)]
    if found.is_file() && std::os::unix::fs::MetadataExt::mode(&found) & 0o077 != 0 {
        let path = path.display();
        tracing::warn!("{path} is not used, since others can read it: run `chmod 600` on it");
        return String::new();
    }
    if !found.is_file() {
        return String::new();
    }
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The password of the first line for this host, port, database and user.
pub(super) fn find(text: &str, wanted: [&str; 4]) -> Option<String> {
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let mut rest = line;
        let is_match = wanted.iter().all(|wanted| {
            let is_wildcard = rest.starts_with("*:");
            let (field, has_more) = take_field(&mut rest);
            has_more && (is_wildcard || field == *wanted)
        });
        if is_match {
            return Some(take_field(&mut rest).0);
        }
    }
    None
}

/// Takes the next field from `rest`, and says whether a colon has ended it. A backslash makes the next character plain.
fn take_field(rest: &mut &str) -> (String, bool) {
    let mut field = String::new();
    let mut characters = rest.chars();
    let has_more = loop {
        match characters.next() {
            None => break false,
            Some(':') => break true,
            Some('\\') => field.push(characters.next().unwrap_or('\\')),
            Some(plain) => field.push(plain),
        }
    };
    *rest = characters.as_str();
    (field, has_more)
}
