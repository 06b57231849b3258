//! Folders of Syzygy files, for the search and for whoever adjudicates by them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use shakmaty::Chess;
use shakmaty_syzygy::Tablebase;

/// How many win-draw-loss tables exist for each number of men.
const FULL_SETS: [(u8, usize); 5] = [(3, 5), (4, 30), (5, 110), (6, 365), (7, 1001)];

/// The usable tables of some folders. A bad file or folder costs only its own tables.
#[derive(Default)]
pub struct Syzygy {
    /// The tables that can be probed.
    pub tables: Tablebase<Chess>,
    /// Each file or folder that was left out, and why.
    pub left_out: Vec<String>,
    /// The names of the win-draw-loss tables, such as `KQvKR`.
    endings: BTreeSet<String>,
}

impl Syzygy {
    /// Fails if folders are given and none has a usable table.
    pub fn open(folders: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Syzygy, String> {
        let mut found = Syzygy::default();
        for folder in folders {
            let folder = folder.as_ref();
            match table_files(folder) {
                Ok(files) if files.is_empty() => {
                    found.left_out.push(format!(
                        "{} holds no .rtbw or .rtbz files",
                        folder.display()
                    ));
                }
                Ok(files) => files.iter().for_each(|file| found.add(file)),
                Err(error) => found
                    .left_out
                    .push(format!("{}: {error}", folder.display())),
            }
        }
        if found.tables.max_pieces() == 0 && !found.left_out.is_empty() {
            return Err(found.left_out.join("; "));
        }
        Ok(found)
    }

    /// The most men with which every position has its result here, or 0.
    pub fn complete_men(&self) -> u8 {
        let held = |men: u8| {
            self.endings
                .iter()
                .filter(|name| name.len() == usize::from(men) + 1)
                .count()
        };
        FULL_SETS
            .iter()
            .take_while(|&&(men, all)| held(men) >= all)
            .last()
            .map_or(0, |&(men, _)| men)
    }

    /// What someone who adjudicates by these tables should be told.
    pub fn warnings(&self) -> Vec<String> {
        let men = self.complete_men();
        let mut warnings = self.left_out.clone();
        if usize::from(men) < self.tables.max_pieces() {
            let lacking = (men + 1).max(3);
            warnings.push(format!(
                "some {lacking}-man Syzygy tables are missing, so no ending of {lacking} or more men is adjudicated"
            ));
        }
        warnings
    }

    fn add(&mut self, file: &Path) {
        match self.tables.add_file(file) {
            Ok(())
                if file
                    .extension()
                    .is_some_and(|extension| extension == "rtbw") =>
            {
                self.endings.extend(
                    file.file_stem()
                        .map(|stem| stem.to_string_lossy().into_owned()),
                );
            }
            Ok(()) => {}
            // The file is not named after an ending, as with the `._` files of macOS.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => {}
            Err(error) => self.left_out.push(format!(
                "{} is left out ({error}): download it again",
                file.display()
            )),
        }
    }
}

fn table_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "rtbw" || extension == "rtbz")
    });
    files.sort();
    Ok(files)
}
