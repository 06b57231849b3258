//! Format 1's pages of imported counts. Their rows had five fields, so the flag for a new key stood two bits lower.

use evobook_book_store::{Batch, Space, Store, StoreError};

const OLD_FORMAT: u8 = 1;
const NEW_FORMAT: u8 = 2;
const OLD_FIELDS: u8 = 0b1_1111;
const OLD_NEW_KEY: u8 = 1 << 5;
const NEW_KEY: u8 = 1 << 7;
const MOVE_BYTES: usize = 2;
const PAGES_A_COMMIT: usize = 256;

/// Converts every page of counts. Each page says which format it has, so this can stop anywhere and be run again.
pub fn convert_all(store: &dyn Store) -> Result<(), StoreError> {
    let mut batch = Batch::default();
    for pair in store.iter(Space::Runs, &[], &[]) {
        let (key, page) = pair?;
        if let Some(converted) = convert(page) {
            batch.put(Space::Runs, key, converted);
        }
        if batch.len() == PAGES_A_COMMIT {
            store.commit(std::mem::take(&mut batch))?;
        }
    }
    if batch.is_empty() {
        return Ok(());
    }
    store.commit(batch)
}

/// The page in the new format.
/// It is `None` for a newer page, and for a damaged one, which stays for its reader to report.
fn convert(mut page: Vec<u8>) -> Option<Vec<u8>> {
    let key_bytes = match page[..] {
        [OLD_FORMAT, 0, ..] => 16,
        [OLD_FORMAT, 1, ..] => 8,
        _ => return None,
    };
    page[0] = NEW_FORMAT;
    let mut place = 2;
    while let Some(&flags) = page.get(place) {
        let fields = flags & OLD_FIELDS;
        if flags == fields | OLD_NEW_KEY {
            page[place] = fields | NEW_KEY;
            place += key_bytes;
        } else if flags != fields {
            return None;
        }
        place += 1 + MOVE_BYTES;
        for _ in 0..fields.count_ones() {
            let last_byte = page.get(place..)?.iter().position(|&byte| byte < 0x80)?;
            place += last_byte + 1;
        }
    }
    Some(page)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_format_and_the_flags_of_new_keys_change() {
        // The key's bytes and the numbers look like flags, and must stay.
        let page = |format: u8, new_key: u8| {
            let first_row = [
                &[new_key | 0b11][..],
                &[0x20; 8],
                &[3, 28, 0xa0, 0x20, 0x21],
            ]
            .concat();
            let second_row = [0b1, 3, 29, 0x20];
            [&[format, 1][..], &first_row, &second_row, &first_row].concat()
        };
        let converted = page(NEW_FORMAT, NEW_KEY);
        assert_eq!(
            convert(page(OLD_FORMAT, OLD_NEW_KEY)).as_ref(),
            Some(&converted)
        );
        assert_eq!(convert(converted), None);
    }
}
