//! What a new leader does to the tables of an earlier format, in the transaction that begins its term.

use super::Session;
use crate::{
    Space, StoreError,
    store::{DATA_FORMAT, flat_key, format},
};

const HAS_EPOCH: &str = "SELECT EXISTS (SELECT FROM pg_attribute
    WHERE attrelid = 'evobook_state'::regclass AND attname = 'epoch')";

/// A coordinator of format 1 reads the marker only before it asks for the lock, and may be paused in between. But
/// neither it nor one of format 2 can begin to lead, or write, without the column `epoch`.
const RENAME_EPOCH: &str = "ALTER TABLE evobook_state DROP COLUMN IF EXISTS fence;
    ALTER TABLE evobook_state RENAME epoch TO term";

pub(super) fn begin(holder: &Session, marker: u32) -> Result<(), StoreError> {
    if holder.value(HAS_EPOCH)? {
        holder.run(RENAME_EPOCH)?;
    }
    if marker == DATA_FORMAT {
        return Ok(());
    }
    let key = hex::encode(flat_key(Space::Meta, format::NOTE_KEY));
    let note = hex::encode(format::note(marker));
    // A note that is there already is of an upgrade that was never finished, and names the earlier format.
    holder.run(&format!(
        "INSERT INTO evobook_data VALUES (decode('{key}', 'hex'), decode('{note}', 'hex')) ON CONFLICT DO NOTHING;
         UPDATE evobook_state SET format = {DATA_FORMAT}"
    ))
}
