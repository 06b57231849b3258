//! The hashes by which jobs name a program.
//!
//! A program's hash covers its file and the files that it loads. The ids below call that hash its `file`.
//!
//! Two copies of a file may be different engines, such as one launcher in two folders. So a job names a file
//! together with its place, or with the name that workers offer it under.

use std::{collections::BTreeSet, ffi::OsStr, path::Path};

use crate::Hash;

/// What a worker offers a program's other ids under. No author can ask for it: a slash makes a path.
pub const UNNAMED: &str = "/unnamed";

/// The hash of a program that loads `inputs`, each given by its file's name and hash. Their folders are left out,
/// so that it is the same on every machine.
pub fn hash_with_inputs(file: Hash, inputs: &BTreeSet<(&OsStr, Hash)>) -> Hash {
    if inputs.is_empty() {
        return file;
    }
    let mut bytes = [b"inputs ", &file.0[..]].concat();
    for (name, hash) in inputs {
        bytes.extend(hash.0);
        bytes.extend(name.as_encoded_bytes());
        bytes.push(0);
    }
    Hash::of(&bytes)
}

/// A file in a place, which is one machine's.
pub fn id_by_place(file: Hash, place: &Path) -> Hash {
    Hash::of(&[b"place ", &file.0[..], place.as_os_str().as_encoded_bytes()].concat())
}

/// The id of a file in a place that is run with these arguments or in another folder.
/// Only its author's machine knows them.
pub fn id_by_invocation(
    file: Hash,
    place: &Path,
    arguments: &[String],
    folder: Option<&Path>,
) -> Hash {
    if arguments.is_empty() && folder.is_none() {
        return id_by_place(file, place);
    }
    let folder = folder
        .unwrap_or(Path::new(""))
        .as_os_str()
        .as_encoded_bytes();
    Hash::of(
        &[
            &id_by_place(file, place).0[..],
            folder,
            b"\0",
            arguments.join("\0").as_bytes(),
        ]
        .concat(),
    )
}

/// A file under a name, which is the same on every machine.
pub fn id_by_name(file: Hash, name: &str) -> Hash {
    Hash::of(&[b"name ", &file.0[..], name.as_bytes()].concat())
}

/// A program that a worker online has.
pub struct Offer<'a> {
    pub name: &'a str,
    pub id: Hash,
    pub is_trusted: bool,
}

/// A program that is offered under the name that an author gave.
#[derive(Debug, PartialEq, Eq)]
pub struct Meaning {
    pub id: Hash,
    pub is_trusted: bool,
}

/// What `name` may mean: the trusted workers' programs, or if they have none, everybody's.
pub fn meanings(name: &str, offers: &[Offer]) -> Vec<Meaning> {
    let named = || offers.iter().filter(|offer| offer.name == name);
    let is_trusted = named().any(|offer| offer.is_trusted);
    let believed = named().filter(|offer| offer.is_trusted == is_trusted);
    let ids: BTreeSet<Hash> = believed.map(|offer| offer.id).collect();
    ids.into_iter()
        .map(|id| Meaning { id, is_trusted })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: Hash = Hash([1; 32]);

    fn worker(name: &str, file: Hash, is_trusted: bool) -> Vec<Offer<'_>> {
        vec![
            Offer {
                name,
                id: id_by_name(file, name),
                is_trusted,
            },
            Offer {
                name: UNNAMED,
                id: id_by_place(file, Path::new(name)),
                is_trusted,
            },
        ]
    }

    fn ids<const N: usize>(workers: [Vec<Offer>; N]) -> Vec<(Hash, bool)> {
        let offers: Vec<_> = workers.into_iter().flatten().collect();
        meanings("dev", &offers)
            .iter()
            .map(|meaning| (meaning.id, meaning.is_trusted))
            .collect()
    }

    #[test]
    fn one_file_under_two_names_is_two_engines() {
        let dev = || worker("dev", FILE, true);
        let base = worker("base", FILE, true);
        assert_eq!(ids([dev(), dev(), base]), [(id_by_name(FILE, "dev"), true)]);
    }

    #[test]
    fn trusted_workers_decide_what_a_name_means() {
        let stranger = || worker("dev", Hash([2; 32]), false);
        assert_eq!(
            ids([stranger(), worker("dev", FILE, true)]),
            [(id_by_name(FILE, "dev"), true)]
        );
        assert_eq!(
            ids([stranger()]),
            [(id_by_name(Hash([2; 32]), "dev"), false)]
        );
        assert_eq!(ids([stranger(), worker("dev", FILE, false)]).len(), 2);
    }
}
