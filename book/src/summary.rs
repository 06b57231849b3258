use std::collections::BTreeSet;

use evobook_book_store::{Batch, Reader, Space, Store, StoreError, store::Unused};
use evobook_game::{
    Hash, Limit,
    job::{Engine, EngineId, Side},
};
use serde::{Deserialize, Serialize};

use crate::{
    BookId, Ownership,
    archive::Archive,
    learning::{Node, Rule},
};

/// A book's root record: its settings, its imports, and the totals of all its layers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub id: BookId,
    pub name: String,
    /// Prefixes the keys of the learned layer. A rebuild writes a new edition beside the old.
    pub edition: u32,
    pub generation: u32,
    /// Counts the engines and limits that the book has learned with.
    pub era: u32,
    pub training: Option<Training>,
    /// Each engine that has scored a move. A position names one by its place here.
    pub engines: Vec<Engine>,
    pub archive: Archive,
    /// The slice that workers play from.
    pub slice: Option<Hash>,
    pub learned_games: u64,
    pub learned_positions: u64,
    /// The number of positions that are both imported and learned.
    pub(crate) overlap: u64,
    /// The sum of the nodes' digests.
    #[serde(with = "crate::hex_digest")]
    pub(crate) digest: u128,
    /// `learned_games` when the book's size last went into the history.
    pub(crate) recorded_at: u64,
    pub ownership: Ownership,
}

/// What a book learns for, and against whom.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub engine: Engine,
    /// What the user called the engine, if that is a program, whose id is only a hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program_name: Option<String>,
    pub limit: Limit,
    pub rule: Rule,
    /// Opponents named by the user, beside the default ones.
    pub against: Vec<Side>,
}

impl Training {
    /// The training that a book begins with.
    pub fn first(builtin: EngineId) -> Training {
        Training {
            engine: Engine::new(builtin),
            program_name: None,
            limit: Limit::Nodes(1_000),
            rule: Rule::default(),
            against: Vec::new(),
        }
    }

    /// The engine as a reader knows it.
    pub fn engine_in_words(&self) -> String {
        match &self.program_name {
            Some(name) => format!("{name} ({})", self.engine.id),
            None => self.engine.id.to_string(),
        }
    }

    pub fn engines_mut(&mut self) -> impl Iterator<Item = &mut Engine> {
        let opponents = self
            .against
            .iter_mut()
            .flat_map(|Side { engine, opener, .. }| {
                [engine]
                    .into_iter()
                    .chain(opener.iter_mut().flat_map(|opener| &mut opener.engine))
            });
        [&mut self.engine].into_iter().chain(opponents)
    }
}

impl Summary {
    pub fn new(id: BookId, name: &str, edition: u32) -> Summary {
        Summary {
            id,
            name: name.to_owned(),
            edition,
            ..Summary::default()
        }
    }

    /// What a book of this name would be, while there is none. No stored book has its id or its edition.
    pub fn absent(name: &str) -> Summary {
        Summary::new(BookId(0), name, 0)
    }

    pub fn exists(&self) -> bool {
        self.edition > 0
    }

    pub fn load(store: &dyn Reader, name: &str) -> Result<Option<Summary>, StoreError> {
        store
            .get_large(Space::Books, &key(name))?
            .map(|bytes| decode(&bytes))
            .transpose()
    }

    /// The summary of every book, in the order of their names.
    pub fn all(store: &dyn Reader) -> Result<Vec<Summary>, StoreError> {
        store
            .iter_large(Space::Books, &[])
            .map(|pair| decode(&pair?.1))
            .collect()
    }

    pub fn games(&self) -> u64 {
        self.learned_games + self.archive.games()
    }

    pub fn positions(&self) -> u64 {
        self.learned_positions + self.archive.positions() - self.overlap
    }

    /// Changes exactly when an answer to some query does.
    pub fn digest(&self) -> String {
        let rule = self.rule();
        let settings = (rule.result_weight, rule.variety, rule.risk, self.era);
        let content = (self.digest, self.archive.digest(), self.games(), settings);
        let bytes = postcard::to_stdvec(&content).expect("plain data");
        hex::encode(&Hash::of(&bytes).0[..16])
    }

    pub fn rule(&self) -> Rule {
        self.training
            .as_ref()
            .map(|training| training.rule)
            .unwrap_or_default()
    }

    /// Whether learning with `training` would set the evidence of the present games aside.
    pub fn would_start_era(&self, training: &Training) -> bool {
        self.training
            .as_ref()
            .is_none_or(|old| (&old.engine, old.limit) != (&training.engine, training.limit))
    }

    /// Whether the stored positions are exactly those that the digest stands for.
    pub fn matches_its_positions(&self, store: &dyn Reader) -> Result<bool, StoreError> {
        let mut sum = 0u128;
        for node in Node::all(store, self.edition) {
            let (key, node) = node?;
            sum = sum.wrapping_add(node.digest(key));
        }
        Ok(sum == self.digest)
    }

    /// The engine's place in [`engines`](Self::engines), which it joins if it is new.
    pub fn engine_number(&mut self, engine: &Engine) -> u16 {
        let known = self.engines.iter().position(|known| known == engine);
        let place = known.unwrap_or_else(|| {
            self.engines.push(engine.clone());
            self.engines.len() - 1
        });
        place as u16
    }

    /// The number of the engine that it learns for.
    pub(crate) fn present_engine(&self) -> Option<u16> {
        let engine = &self.training.as_ref()?.engine;
        let place = self.engines.iter().position(|known| known == engine)?;
        Some(place as u16)
    }

    pub(crate) fn has_named_opponents(&self) -> bool {
        let training = self.training.as_ref();
        training.is_some_and(|training| !training.against.is_empty())
    }

    /// Whether this opponent's moves tell the book what it will meet. Where it has named opponents, only theirs do.
    pub(crate) fn prepares_for(&self, opponent: &Side) -> bool {
        let named = self.training.as_ref().map(|training| &training.against);
        named.is_none_or(|named| named.is_empty() || named.contains(opponent))
    }

    pub(crate) fn train(&mut self, mut training: Training) {
        self.engine_number(&training.engine);
        if self.would_start_era(&training) {
            self.era += 1;
        } else if let Some(old) = self.training.take() {
            // Whoever may add to a book need not be one who may rename its engine.
            training.program_name = old.program_name.or(training.program_name);
            let is_new = |side: &Side| training.against.iter().all(|named| named.name != side.name);
            training
                .against
                .extend(old.against.into_iter().filter(is_new).collect::<Vec<_>>());
        }
        self.training = Some(training);
    }

    pub fn delete(store: &dyn Reader, name: &str, batch: &mut Batch) -> Result<(), StoreError> {
        let mut chunks = store.iter(Space::Books, &key(name), &[]);
        chunks.try_for_each(|chunk| chunk.map(|(key, _)| batch.delete(Space::Books, key)))
    }

    pub(crate) fn save(&self, batch: &mut Batch) {
        batch.put_large(
            Space::Books,
            &key(&self.name),
            &serde_json::to_vec(self).expect("plain data"),
        );
    }
}

/// The names of the books whose stored positions are not those that their digests stand for.
pub fn damaged_books(store: &dyn Store) -> Result<Vec<String>, StoreError> {
    let snapshot = store.snapshot(&[Space::Books, Space::Nodes])?;
    let mut damaged = Vec::new();
    for book in Summary::all(&*snapshot)? {
        match book.matches_its_positions(&*snapshot) {
            Ok(true) => {}
            Ok(false) | Err(StoreError::Damaged(_)) => damaged.push(book.name),
            Err(error) => return Err(error),
        }
    }
    Ok(damaged)
}

/// The editions that have any stored data.
pub fn stored_editions(store: &dyn Reader) -> Result<BTreeSet<u32>, StoreError> {
    let mut editions = BTreeSet::new();
    for space in [Space::Nodes, Space::History] {
        let mut next = Some(0u32);
        while let Some(from) = next {
            let first = store.scan(space, &[], &from.to_be_bytes(), 1)?;
            let found = first
                .first()
                .and_then(|(key, _)| key.first_chunk())
                .map(|&prefix| u32::from_be_bytes(prefix));
            editions.extend(found);
            next = found.and_then(|edition| edition.checked_add(1));
        }
    }
    Ok(editions)
}

fn key(name: &str) -> Vec<u8> {
    [name.as_bytes(), &[0]].concat()
}

fn decode(bytes: &[u8]) -> Result<Summary, StoreError> {
    serde_json::from_slice(bytes).map_err(|error| StoreError::damaged("a book's summary", error))
}

/// The stored games and pages that no book uses.
pub fn unused_imports(store: &dyn Reader) -> Result<Vec<Unused>, StoreError> {
    let books = Summary::all(store)?;
    let archives = Vec::from_iter(books.iter().map(|book| &book.archive));
    crate::archive::unused(store, &archives)
}

/// Where the positions and histories of these editions are stored.
pub fn prefixes_of(editions: &BTreeSet<u32>) -> Vec<Unused> {
    let mut prefixes = Vec::new();
    for edition in editions {
        for space in [Space::Nodes, Space::History] {
            prefixes.push((space, edition.to_be_bytes().to_vec()));
        }
    }
    prefixes
}
