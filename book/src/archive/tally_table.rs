//! The counts of all imported games, packed in memory, for a reader who wants every position in an order of its own.

use evobook_book_store::{Reader, StoreError};
use evobook_game::{Move, PositionKey};

use super::{
    Archive, MoveCounts,
    row::{FIELDS, Kind, Row, widen},
};
use crate::sorted_keys::SortedKeys;

/// A row as it is packed: the part of its key that the short key lacks, its move and its fields.
type PackedRow = ([u8; 8], Move, [u64; FIELDS]);

pub(crate) struct TallyTable {
    keys: SortedKeys,
    /// Where the rows of each key begin in `packed`, and where the last ones end.
    starts: Vec<usize>,
    packed: Vec<u8>,
}

impl TallyTable {
    pub fn load(archive: &Archive, store: &dyn Reader) -> Result<TallyTable, StoreError> {
        let mut keys = Vec::new();
        let mut starts = Vec::new();
        let mut packed = Vec::new();
        for row in archive.rows(store, Kind::Games) {
            let row = row?;
            if keys.last() != Some(&row.short_key()) {
                keys.push(row.short_key());
                starts.push(packed.len());
            }
            let parts: PackedRow = ((row.key as u64).to_be_bytes(), row.played, row.fields);
            packed = postcard::to_extend(&parts, packed).expect("plain data");
        }
        starts.push(packed.len());
        Ok(TallyTable {
            keys: SortedKeys::new(keys),
            starts,
            packed,
        })
    }

    /// The short keys of the table's positions, in ascending order.
    pub fn short_keys(&self) -> &[u64] {
        self.keys.all()
    }

    /// The counts of the position's moves, as [`Archive::tallies`] gives them.
    pub fn get(&self, key: PositionKey) -> Vec<MoveCounts> {
        let Some(place) = self.keys.place_of(key.short()) else {
            return Vec::new();
        };
        let own = self
            .rows_at(place)
            .filter(|row| row.key.to_be_bytes() == key.0);
        own.filter_map(|row| row.tally()).collect()
    }

    /// The move that all games under this short key have made, if there is such a one.
    pub fn only_move(&self, short_key: u64) -> Option<Move> {
        let mut rows = self.rows_at(self.keys.place_of(short_key)?);
        let only = rows.next()?.tally()?.played;
        rows.next().is_none().then_some(only)
    }

    fn rows_at(&self, place: usize) -> impl Iterator<Item = Row> {
        let start_of_key = widen(self.keys.all()[place]);
        let mut rest = &self.packed[self.starts[place]..self.starts[place + 1]];
        std::iter::from_fn(move || {
            let (parts, later) = postcard::take_from_bytes::<PackedRow>(rest).ok()?;
            rest = later;
            let (end_of_key, played, fields) = parts;
            let key = start_of_key | u128::from(u64::from_be_bytes(end_of_key));
            Some(Row {
                key,
                played,
                fields,
            })
        })
    }
}
