//! Neighbouring rows packed into one stored value.
//!
//! A page is its format, its kind, and rows in ascending order. A row is a byte of flags, the key
//! if it differs from the last row's (16 bytes, or 8 of a Polyglot key), the move, and a base-128
//! number for each field that the flags mark as not zero.

use evobook_game::Move;

use super::row::{FIELDS, Kind, Row};

/// The most bytes in a page.
const MAX_PAGE: usize = 3 << 10;
const FORMAT: u8 = 2;
const NEW_KEY: u8 = 1 << FIELDS;
const MAX_ROW: usize = 1 + 16 + 2 + 10 * FIELDS;

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a page of imported positions is malformed")]
pub struct Malformed;

/// Packs sorted rows into pages. Each item is a page's last row, and then the page.
pub fn pack<E>(
    kind: Kind,
    mut rows: impl Iterator<Item = Result<Row, E>>,
) -> impl Iterator<Item = Result<(Row, Vec<u8>), E>> {
    let mut next = move || {
        let mut page = Vec::with_capacity(MAX_PAGE);
        page.extend([FORMAT, kind as u8]);
        let mut last: Option<Row> = None;
        while page.len() + MAX_ROW <= MAX_PAGE
            && let Some(row) = rows.next().transpose()?
        {
            write_row(
                &mut page,
                &row,
                kind,
                last.replace(row).is_none_or(|last| last.key != row.key),
            );
        }
        Ok(last.map(|last| (last, page)))
    };
    std::iter::from_fn(move || next().transpose())
}

/// A page's kind and its rows, of which there is at least one.
pub fn unpack(page: &[u8]) -> Result<(Kind, Vec<Row>), Malformed> {
    let (kind, mut rest) = match *page {
        _ if page.len() > MAX_PAGE => return Err(Malformed),
        [FORMAT, 0, ref rest @ ..] => (Kind::Games, rest),
        [FORMAT, 1, ref rest @ ..] => (Kind::Weights, rest),
        _ => return Err(Malformed),
    };
    let mut rows: Vec<Row> = Vec::with_capacity(rest.len() / 16);
    while rows.is_empty() || !rest.is_empty() {
        let last = rows.last();
        let row = read_row(&mut rest, kind, last.map(|last| last.key));
        rows.push(
            row.filter(|row| last.is_none_or(|last| last.order() < row.order()))
                .ok_or(Malformed)?,
        );
    }
    Ok((kind, rows))
}

fn key_length(kind: Kind) -> usize {
    match kind {
        Kind::Games => 16,
        Kind::Weights => 8,
    }
}

fn write_row(page: &mut Vec<u8>, row: &Row, kind: Kind, new_key: bool) {
    let flags = page.len();
    page.push(0);
    if new_key {
        page[flags] = NEW_KEY;
        page.extend_from_slice(&row.key.to_be_bytes()[..key_length(kind)]);
    }
    page.extend(row.played.0.to_be_bytes());
    for (index, mut number) in row.fields.into_iter().enumerate() {
        while number > 0 {
            page[flags] |= 1 << index;
            page.push(number as u8 & 0x7f | u8::from(number > 0x7f) << 7);
            number >>= 7;
        }
    }
}

fn read_row(rest: &mut &[u8], kind: Kind, last_key: Option<u128>) -> Option<Row> {
    let flags = *rest.split_off_first()?;
    let key = if flags & NEW_KEY == 0 {
        last_key?
    } else {
        let mut key = [0; 16];
        key[..key_length(kind)].copy_from_slice(rest.split_off(..key_length(kind))?);
        u128::from_be_bytes(key)
    };
    let played = Move(u16::from_be_bytes(rest.split_off(..2)?.try_into().ok()?));
    let mut fields = [0; FIELDS];
    for (index, field) in fields.iter_mut().enumerate() {
        let mut more = flags >> index & 1 == 1;
        let mut shift = 0;
        while more {
            let byte = *rest.split_off_first()?;
            *field |= u64::from(byte & 0x7f).checked_shl(shift)?;
            more = byte > 0x7f;
            shift += 7;
        }
    }
    Some(Row {
        key,
        played,
        fields,
    })
}

/// The rows of consecutive pages.
pub fn flatten<E>(
    pages: impl Iterator<Item = Result<Vec<Row>, E>>,
) -> impl Iterator<Item = Result<Row, E>> {
    pages.flat_map(|page| {
        let (rows, fault) =
            page.map_or_else(|fault| (Vec::new(), Some(Err(fault))), |rows| (rows, None));
        rows.into_iter().map(Ok).chain(fault)
    })
}

impl From<Malformed> for evobook_book_store::StoreError {
    fn from(fault: Malformed) -> Self {
        Self::Damaged(fault.to_string())
    }
}
