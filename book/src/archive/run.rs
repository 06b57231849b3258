//! A sorted run in the store. Each page is keyed by its last row, so one scan finds any position.

use evobook_book_store::{Reader, Space, StoreError};
use evobook_game::Move;
use serde::{Deserialize, Serialize};

use super::{
    page,
    row::{Kind, Row, widen},
    run_id::RunId,
};

/// What the keys of a run's pages start with.
pub type Prefix = [u8; 17];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SortedRun {
    /// The id of the import that made the run.
    pub id: RunId,
    pub kind: Kind,
    /// Whether that import made it by merging others.
    pub merged: bool,
    pub rows: u64,
    #[serde(with = "crate::hex_digest")]
    pub digest: u128,
    /// The sources whose games the run counts.
    pub sources: Vec<u32>,
}

/// Answers questions about ascending keys, reading each page at most once.
pub struct RunCursor<'a> {
    store: &'a dyn Reader,
    run: SortedRun,
    page: Vec<Row>,
    exhausted: bool,
}

impl SortedRun {
    pub fn empty(id: RunId, kind: Kind, merged: bool) -> SortedRun {
        SortedRun {
            id,
            kind,
            merged,
            rows: 0,
            digest: 0,
            sources: Vec::new(),
        }
    }

    pub fn count(&mut self, row: &Row) {
        self.rows += 1;
        self.digest = self.digest.wrapping_add(row.digest(self.kind));
    }

    pub fn prefix(&self) -> Prefix {
        let mut prefix = [self.kind as u8 | u8::from(self.merged) << 1; 17];
        prefix[..16].copy_from_slice(&self.id.0);
        prefix
    }

    pub fn page_key(&self, (key, played): (u128, Move)) -> Vec<u8> {
        [
            &self.prefix()[..],
            &key.to_be_bytes(),
            &played.0.to_be_bytes(),
        ]
        .concat()
    }

    pub fn find(&self, store: &dyn Reader, key: u128) -> Result<Vec<Row>, StoreError> {
        let mut found = Vec::new();
        let mut from = Some(Move(0));
        // Only a position at the very end of a page can go on in the next.
        while let Some(played) = from {
            let rows = self.page_with(store, (key, played))?;
            let last = rows
                .last()
                .filter(|last| last.key == key && last.played >= played);
            from = last.and_then(|last| last.played.0.checked_add(1)).map(Move);
            found.extend(rows.into_iter().filter(|row| row.key == key));
        }
        Ok(found)
    }

    pub fn cursor<'a>(&self, store: &'a dyn Reader) -> RunCursor<'a> {
        RunCursor {
            store,
            run: self.clone(),
            page: Vec::new(),
            exhausted: false,
        }
    }

    /// Whatever is stored under this run's prefix, checked only to be in order and where `find` would look.
    fn stored_rows<'a>(
        &self,
        store: &'a dyn Reader,
    ) -> impl Iterator<Item = Result<Row, StoreError>> + use<'a> {
        let run = self.clone();
        let mut last = None;
        let unpack = move |(key, bytes): (Vec<u8>, Vec<u8>)| {
            let (kind, rows) = page::unpack(&bytes)?;
            let end = rows[rows.len() - 1].order();
            let in_place = kind == run.kind
                && key == run.page_key(end)
                && last.replace(end) < Some(rows[0].order());
            if in_place {
                Ok(rows)
            } else {
                Err(StoreError::damaged(
                    "imported positions",
                    "a page is out of place",
                ))
            }
        };
        page::flatten(
            store
                .iter(Space::Runs, &self.prefix(), &[])
                .scan(unpack, |unpack, pair| Some(pair.and_then(unpack))),
        )
    }

    /// Every row, then an error if they were not exactly this run's.
    pub fn rows<'a>(
        &self,
        store: &'a dyn Reader,
    ) -> impl Iterator<Item = Result<Row, StoreError>> + use<'a> {
        let mut expected = Some((self.rows, self.digest));
        let mut seen = SortedRun::empty(self.id, self.kind, self.merged);
        let mut rows = self.stored_rows(store);
        std::iter::from_fn(move || match rows.next() {
            Some(row) => Some(row.inspect(|row| seen.count(row))),
            None => (expected.take()? != (seen.rows, seen.digest)).then(|| {
                Err(StoreError::damaged(
                    "imported positions",
                    "pages are missing or altered",
                ))
            }),
        })
    }

    /// The first page that reaches this far; empty past the run's end.
    fn page_with(&self, store: &dyn Reader, order: (u128, Move)) -> Result<Vec<Row>, StoreError> {
        match store
            .scan(Space::Runs, &self.prefix(), &self.page_key(order), 1)?
            .first()
        {
            Some((_, bytes)) => Ok(page::unpack(bytes)?.1),
            None => Ok(Vec::new()),
        }
    }
}

impl RunCursor<'_> {
    pub fn holds(&mut self, short_key: u64) -> Result<bool, StoreError> {
        if !self.exhausted
            && self
                .page
                .last()
                .is_none_or(|last| last.short_key() < short_key)
        {
            self.page = self
                .run
                .page_with(self.store, (widen(short_key), Move(0)))?;
            self.exhausted = self.page.is_empty();
        }
        Ok(self
            .page
            .binary_search_by_key(&short_key, Row::short_key)
            .is_ok())
    }
}
