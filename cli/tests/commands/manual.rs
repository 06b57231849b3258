//! The manual names only commands and flags that exist, and its links lead somewhere.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use crate::support::User;

/// Flags of other programs that the manual names.
const FOREIGN_FLAGS: [&str; 9] = [
    "--decay",
    "--git",
    "--lambda",
    "--locked",
    "--path",
    "--release",
    "--smoothing",
    "--test",
    "--tests",
];

struct Page {
    path: PathBuf,
    /// The lines of its blocks of code.
    code_lines: Vec<String>,
    prose: String,
}

/// The flags of each command, by its words.
type Commands = BTreeMap<Vec<String>, BTreeSet<String>>;

fn pages() -> Vec<Page> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut paths = vec![top.join("README.md"), top.join("CONTRIBUTING.md")];
    for entry in fs::read_dir(top.join("docs")).unwrap() {
        paths.push(entry.unwrap().path());
    }
    paths.retain(|path| path.extension().is_some_and(|end| end == "md"));
    paths.into_iter().map(Page::read).collect()
}

impl Page {
    fn read(path: PathBuf) -> Page {
        let text = fs::read_to_string(&path).unwrap();
        let mut page = Page {
            path,
            code_lines: Vec::new(),
            prose: String::new(),
        };
        for (index, part) in text.split("```").enumerate() {
            if index % 2 == 1 {
                page.code_lines.extend(part.lines().map(str::to_owned));
            } else {
                page.prose += part;
            }
        }
        page
    }

    fn inline_code(&self) -> impl Iterator<Item = &str> {
        self.prose.split('`').skip(1).step_by(2)
    }

    fn links(&self) -> impl Iterator<Item = &str> {
        let starts = self.prose.split("](").skip(1);
        starts.filter_map(|rest| rest.split(')').next())
    }

    /// As GitHub makes them from the headings.
    fn anchors(&self) -> Vec<String> {
        let mut anchors = Vec::new();
        for heading in self.prose.lines().filter(|line| line.starts_with('#')) {
            let title = heading.trim_start_matches('#').trim().to_lowercase();
            let mut anchor = title.replace(' ', "-");
            anchor.retain(|letter| letter.is_alphanumeric() || letter == '-');
            anchors.push(anchor);
        }
        anchors
    }
}

fn flags_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    words.filter(|word| word.starts_with("--") && word.len() > 2)
}

fn read_help(user: &User, words: Vec<String>, commands: &mut Commands) {
    let help = user.text(&format!("{} --help", words.join(" ")));
    let list = help.split("Commands:\n").nth(1).unwrap_or_default();
    for line in list.lines().take_while(|line| !line.is_empty()) {
        let name = line[2..].split(' ').next().unwrap();
        if !["", "help"].contains(&name) {
            read_help(user, [&words[..], &[name.to_owned()]].concat(), commands);
        }
    }
    let definitions = help.lines().map(str::trim).filter(|it| it.starts_with('-'));
    let heads = definitions.filter_map(|line| line.split("  ").next());
    commands.insert(words, heads.flat_map(flags_in).map(str::to_owned).collect());
}

/// What is wrong with a command line, which comes without the program's name.
fn fault_in(line: &str, commands: &Commands) -> Option<String> {
    let mut words = Vec::new();
    for word in line.split_whitespace() {
        let has_subcommands = commands
            .keys()
            .any(|other| other.len() > words.len() && other.starts_with(&words));
        let is_a_name = word.chars().all(|it| it.is_ascii_lowercase() || it == '-');
        if !has_subcommands || !is_a_name || word.starts_with('-') {
            break;
        }
        words.push(word.to_owned());
        if !commands.contains_key(&words) {
            return Some(format!("there is no command `{}`", words.join(" ")));
        }
    }
    let unknown = flags_in(line).find(|flag| !commands[&words].contains(*flag))?;
    Some(format!("`{}` has no flag {unknown}", words.join(" ")))
}

#[test]
fn its_commands_and_flags_exist() {
    let mut commands = Commands::new();
    read_help(&User::new(), Vec::new(), &mut commands);
    assert!(fault_in("book query --grow", &commands).is_none());
    assert!(fault_in("book quiz", &commands).is_some());
    assert!(fault_in("book query --forever", &commands).is_some());

    let mut faults = Vec::new();
    for page in pages() {
        let mut lines = Vec::new();
        for line in &page.code_lines {
            let line = line.trim_start_matches("$ ").split(" # ").next().unwrap();
            let steps = line.split(['&', '|']).map(str::trim);
            lines.extend(steps.filter_map(|step| step.strip_prefix("evobook ")));
        }
        for code in page.inline_code() {
            let first_word = code.split(' ').next().unwrap();
            if let Some(line) = code.strip_prefix("evobook ") {
                lines.push(line);
            } else if commands.contains_key(&vec![first_word.to_owned()]) {
                lines.push(code);
            } else if first_word.starts_with("--") {
                let is_known = |flag: &&str| {
                    FOREIGN_FLAGS.contains(flag) || commands.values().any(|all| all.contains(*flag))
                };
                for flag in flags_in(code).filter(|flag| !is_known(flag)) {
                    faults.push(format!("{}: no command has {flag}", page.path.display()));
                }
            }
        }
        for fault in lines.iter().filter_map(|line| fault_in(line, &commands)) {
            faults.push(format!("{}: {fault}", page.path.display()));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn its_links_lead_somewhere() {
    let mut pages = pages();
    let changelog = Path::new(env!("CARGO_MANIFEST_DIR")).join("../CHANGELOG.md");
    pages.push(Page::read(changelog));
    let mut faults = Vec::new();
    for page in &pages {
        for link in page.links().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.path.clone(),
                _ => page.path.with_file_name(file),
            };
            let is_found = target.exists()
                && (anchor.is_empty() || Page::read(target).anchors().contains(&anchor.into()));
            if !is_found {
                faults.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
