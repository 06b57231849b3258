//! The number of the data's format, and the way from an earlier one.
//!
//! A store has a marker: the file `format`, or a column of `evobook_state`. Every release refuses a marker above its
//! own format. Whoever gets the right to write raises the marker, and leaves a note of the format that the data
//! still has. The note is a key like any other, so the commit that ends the upgrade removes it.

use super::{Batch, Space, StoreError};

/// The version of everything stored.
pub const DATA_FORMAT: u32 = 3;

/// The key in [`Space::Meta`] of the note that says which format an unfinished upgrade began from.
pub(super) const NOTE_KEY: &[u8] = b"upgrading from\0";

impl Batch {
    /// Notes that the data has this earlier format.
    pub fn begin_upgrade(&mut self, from: u32) {
        self.put(Space::Meta, NOTE_KEY, note(from));
    }

    /// Marks the upgrade as finished. Once this batch is committed, the data has [`DATA_FORMAT`].
    pub fn finish_upgrade(&mut self) {
        self.delete(Space::Meta, NOTE_KEY);
    }
}

pub(super) fn note(format: u32) -> [u8; 4] {
    format.to_le_bytes()
}

/// The format of the data in a store with this marker and this note.
pub(super) fn of_data(marker: u32, note: Option<Vec<u8>>) -> Result<u32, StoreError> {
    let Some(note) = note else {
        return Ok(marker);
    };
    let Ok(bytes) = note.try_into() else {
        return Err(StoreError::damaged(
            "the note of an upgrade",
            "it is no number",
        ));
    };
    Ok(marker.min(u32::from_le_bytes(bytes)))
}
