//! Positions on disk, read in a shuffled order with a fixed amount of memory.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::adam::shuffled;
use crate::games::Example;

pub type Record = [u8; 32];

/// Records that are read together.
const RUN: u64 = 1 << 10;
/// Runs from all over the files, whose records are shuffled together. They take 64 MiB.
const POOL: usize = 1 << 11;

/// The records to train on, and those held out. Their files have no names, and so end with the process however it ends.
pub struct Split {
    pub training: Records,
    pub validation: Records,
}

pub struct Records {
    file: File,
    pub count: u64,
}

impl Split {
    /// `read` gives each example to its argument, and `pack` turns those that are wanted into records.
    pub fn gather(
        folder: &Path,
        read: impl FnOnce(&mut dyn FnMut(Example) -> Result<()>) -> Result<()>,
        mut pack: impl FnMut(&Example) -> Option<Record>,
    ) -> Result<Split> {
        let cause = || format!("cannot write in {}", folder.display());
        let open = || Spool::new(folder).with_context(cause);
        let mut spools = [open()?, open()?];
        read(&mut |example| {
            let spool = &mut spools[usize::from(example.is_held_out)];
            pack(&example)
                .map_or(Ok(()), |record| spool.push(record))
                .with_context(cause)
        })?;
        let [training, validation] = spools.map(Spool::finish);
        Ok(Split {
            training: training.with_context(cause)?,
            validation: validation.with_context(cause)?,
        })
    }
}

/// Writes records in shuffled batches. If a game's positions stayed in one run, they would all be trained on within
/// a few steps, and the network would learn that game by heart.
struct Spool {
    file: BufWriter<File>,
    waiting: Vec<Record>,
    count: u64,
}

impl Spool {
    fn new(folder: &Path) -> io::Result<Spool> {
        Ok(Spool {
            file: BufWriter::new(tempfile::tempfile_in(folder)?),
            waiting: Vec::new(),
            count: 0,
        })
    }

    fn push(&mut self, record: Record) -> io::Result<()> {
        self.waiting.push(record);
        if self.waiting.len() == RUN as usize * POOL {
            self.write_waiting()?;
        }
        Ok(())
    }

    fn finish(mut self) -> io::Result<Records> {
        self.write_waiting()?;
        Ok(Records {
            file: self.file.into_inner()?,
            count: self.count,
        })
    }

    fn write_waiting(&mut self) -> io::Result<()> {
        for index in shuffled(self.waiting.len(), self.count, 0) {
            self.file.write_all(&self.waiting[index])?;
        }
        self.count += self.waiting.len() as u64;
        self.waiting.clear();
        Ok(())
    }
}

/// The folder that a file is in, where the records of its training can wait.
pub fn folder_of(file: &Path) -> &Path {
    file.parent()
        .filter(|folder| folder != &"")
        .unwrap_or(Path::new("."))
}

/// Every record once, a pool at a time, in an order that depends only on the arguments.
pub fn pools<'a>(
    files: &[&'a Records],
    seed: u64,
    epoch: u32,
) -> impl Iterator<Item = io::Result<Vec<Record>>> + use<'a> {
    let runs = files.iter().flat_map(|&file| {
        (0..file.count)
            .step_by(RUN as usize)
            .map(move |first| (file, first))
    });
    let runs: Vec<_> = runs.collect();
    let order = shuffled(runs.len(), seed, epoch);
    let count = runs.len().div_ceil(POOL);
    (0..count).map(move |number| {
        let mut pool = Vec::new();
        for &run in order.iter().skip(number).step_by(count) {
            let (records, first) = runs[run];
            let start = pool.len();
            pool.resize(
                start + RUN.min(records.count - first) as usize,
                Record::default(),
            );
            (&records.file).seek(SeekFrom::Start(first * size_of::<Record>() as u64))?;
            (&records.file).read_exact(pool[start..].as_flattened_mut())?;
        }
        Ok(shuffled(pool.len(), seed ^ !(number as u64), epoch)
            .into_iter()
            .map(|at| pool[at])
            .collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spool_keeps_every_record_and_parts_those_that_came_together() {
        let count = 8 * RUN;
        let mut spool = Spool::new(&std::env::temp_dir()).unwrap();
        for number in 0..count {
            let record = [number.to_le_bytes(); 4];
            spool
                .push(record.as_flattened().try_into().unwrap())
                .unwrap();
        }
        let mut file = spool.finish().unwrap().file;
        let mut bytes = Vec::new();
        file.rewind().unwrap();
        file.read_to_end(&mut bytes).unwrap();
        let number = |record: &Record| u64::from_le_bytes(*record.first_chunk().unwrap());
        let mut numbers: Vec<_> = bytes.as_chunks().0.iter().map(number).collect();
        for run in numbers.chunks(RUN as usize) {
            assert!(run.iter().any(|&number| number < 100));
        }
        numbers.sort_unstable();
        assert!(numbers.into_iter().eq(0..count));
    }

    #[test]
    fn an_epoch_has_every_record_of_every_file_once_and_mixes_them() {
        let sizes = [RUN * POOL as u64 + 5, 3 * RUN - 1];
        let files = [0..sizes[0], sizes[0]..sizes[0] + sizes[1]].map(|numbers| {
            let mut file = BufWriter::new(tempfile::tempfile().unwrap());
            for number in numbers.clone() {
                file.write_all([number.to_le_bytes(); 4].as_flattened())
                    .unwrap()
            }
            Records {
                file: file.into_inner().unwrap(),
                count: numbers.end - numbers.start,
            }
        });
        let pools: Vec<_> = pools(&[&files[0], &files[1]], 1, 0)
            .map(Result::unwrap)
            .collect();
        assert_eq!(pools.len(), 2);
        let number = |record: &Record| u64::from_le_bytes(*record.first_chunk().unwrap());
        let mut numbers: Vec<_> = pools.iter().flatten().map(number).collect();
        assert!(
            numbers[..1_000]
                .windows(2)
                .filter(|pair| pair[0].abs_diff(pair[1]) < RUN)
                .count()
                < 10
        );
        numbers.sort_unstable();
        assert!(numbers.into_iter().eq(0..sizes[0] + sizes[1]));
    }
}
