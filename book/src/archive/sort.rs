//! An external sort: samples gather in a buffer of fixed size, and go to temporary files in sorted batches.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
};

use evobook_game::{Move, Outcome};

use super::{
    page,
    row::{self, Kind, Row, Standing},
};

/// The number of samples that are buffered, which take 24 MiB.
pub const BUFFERED_SAMPLES: usize = 1 << 20;
/// This many files of one size are merged into one, which bounds open files and their buffers.
const FAN_IN: usize = 32;

pub type Rows = Box<dyn Iterator<Item = io::Result<Row>> + Send>;

/// One game's move or one Polyglot entry, in a third of a row's space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sample {
    key: [u64; 2],
    played: Move,
    /// The game's result, or `None` for a Polyglot entry.
    outcome: Option<Outcome>,
    /// The entry's weight, or the mover's rating with 0 for none.
    amount: u16,
    /// The score that the ratings expected of the mover, less a half, in units of `EDGE_SCALE`.
    pub edge: i8,
    pub standing: Standing,
}

pub struct Sorter {
    kind: Kind,
    capacity: usize,
    buffer: Vec<Sample>,
    /// The files of each tier were merged from `FAN_IN` of the tier before.
    tiers: Vec<Vec<File>>,
}

impl Sample {
    pub fn new(key: u128, played: Move, outcome: Option<Outcome>, amount: u16) -> Sample {
        Sample {
            key: [(key >> 64) as u64, key as u64],
            played,
            outcome,
            amount,
            edge: 0,
            standing: Standing::Own,
        }
    }

    pub fn order(&self) -> (u64, u64, Move) {
        (self.key[0], self.key[1], self.played)
    }

    pub fn row(&self) -> Row {
        let amount = u64::from(self.amount);
        let [above, below] = [self.edge, -self.edge].map(|edge| edge.max(0) as u64);
        let one_if = |outcome| u64::from(self.outcome == Some(outcome));
        let fields = match self.outcome {
            Some(_) => [
                one_if(Outcome::White),
                one_if(Outcome::Draw),
                one_if(Outcome::Black),
                amount.min(1),
                amount,
                above,
                below,
            ],
            None => match self.standing {
                Standing::Own => [amount, 1, 0, 0, 0, 0, 0],
                Standing::Opponents => [amount, 1, amount, 0, 0, 0, 0],
                Standing::Mistake => [amount, 1, 0, amount, 0, 0, 0],
            },
        };
        Row {
            key: row::widen(self.key[0]) | u128::from(self.key[1]),
            played: self.played,
            fields,
        }
    }
}

impl Sorter {
    pub fn new(kind: Kind, capacity: usize) -> Sorter {
        Sorter {
            kind,
            capacity,
            buffer: Vec::new(),
            tiers: Vec::new(),
        }
    }

    pub fn push(&mut self, sample: Sample) -> io::Result<()> {
        if self.buffer.len() >= self.capacity {
            self.buffer.sort_unstable_by_key(Sample::order);
            let file = spill(self.kind, rows_of(self.buffer.drain(..)))?;
            self.shelve(0, file)?;
        }
        self.buffer.push(sample);
        Ok(())
    }

    pub fn into_rows(mut self) -> Rows {
        self.buffer.sort_unstable_by_key(Sample::order);
        let mut sources: Vec<Rows> = self.tiers.into_iter().flatten().map(read_back).collect();
        sources.push(Box::new(rows_of(self.buffer.into_iter())));
        Box::new(row::merge(sources))
    }

    fn shelve(&mut self, tier: usize, file: File) -> io::Result<()> {
        self.tiers
            .resize_with(self.tiers.len().max(tier + 1), Vec::new);
        self.tiers[tier].push(file);
        if self.tiers[tier].len() < FAN_IN {
            return Ok(());
        }
        let merged = spill(
            self.kind,
            row::merge(self.tiers[tier].drain(..).map(read_back).collect()),
        )?;
        self.shelve(tier + 1, merged)
    }
}

fn rows_of(sorted: impl Iterator<Item = Sample>) -> impl Iterator<Item = io::Result<Row>> {
    let mut samples = sorted.peekable();
    std::iter::from_fn(move || {
        let first = samples.next()?;
        let mut row = first.row();
        while let Some(equal) = samples.next_if(|sample| sample.order() == first.order()) {
            row.absorb(&equal.row());
        }
        Some(Ok(row))
    })
}

/// The file has no name, so it goes away however the process ends.
fn spill(kind: Kind, rows: impl Iterator<Item = io::Result<Row>>) -> io::Result<File> {
    let mut out = BufWriter::with_capacity(64 << 10, tempfile::tempfile()?);
    for page in page::pack(kind, rows) {
        let (_, page) = page?;
        out.write_all(&(page.len() as u16).to_be_bytes())?;
        out.write_all(&page)?;
    }
    let mut file = out.into_inner()?;
    file.rewind()?;
    Ok(file)
}

fn read_back(file: File) -> Rows {
    let mut input = BufReader::with_capacity(32 << 10, file);
    let mut next_page = move || {
        if input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut length = [0; 2];
        input.read_exact(&mut length)?;
        let mut bytes = vec![0; u16::from_be_bytes(length).into()];
        input.read_exact(&mut bytes)?;
        page::unpack(&bytes)
            .map(|(_, rows)| Some(rows))
            .map_err(io::Error::other)
    };
    Box::new(page::flatten(std::iter::from_fn(move || {
        next_page().transpose()
    })))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use evobook_game::Rng;

    use super::*;

    #[test]
    fn sums_survive_three_tiers_of_files() {
        let mut rng = Rng::new(1);
        let mut expected = BTreeMap::new();
        let mut all = Sorter::new(Kind::Weights, 4);
        for _ in 0..5_204 {
            let key = row::widen(Rng::new(rng.below(400)).next_u64());
            let played = Move(rng.below(3) as u16);
            let weight = rng.next_u64() as u16;
            *expected.entry((key, played)).or_insert(0) += u64::from(weight);
            all.push(Sample::new(key, played, None, weight)).unwrap();
        }
        assert_eq!(all.tiers.len(), 3);
        let found: Vec<_> = all
            .into_rows()
            .map(Result::unwrap)
            .map(|row| (row.order(), row.weight()))
            .collect();
        assert_eq!(found, Vec::from_iter(expected));
    }
}
