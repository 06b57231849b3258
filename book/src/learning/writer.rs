//! The writer of one book. Results apply in memory, and a generation stores them.

use std::sync::{Arc, Weak};

use evobook_book_store::{Batch, Space, Store, StoreError};
use evobook_game::{Opening, PositionKey, Rng, slice::Row};

use super::{
    Demand, Node, Practice, Request,
    growth::Walk,
    lessons::Lessons,
    needs::FirstSearch,
    node_cache::NodeCache,
    overlap::{Newer, Overlap},
    publisher::{Publisher, add_rows},
    weights::weigh,
};
use crate::{Ownership, Summary, Training, archive::ArchiveChange, bot::Lesson, history};

pub struct BookWriter {
    store: Arc<dyn Store>,
    summary: Summary,
    nodes: NodeCache,
    /// The publisher is loaded when it is first needed.
    publisher: Option<Publisher>,
    replayed: Replayed,
    is_summary_changed: bool,
    newer: Weak<Newer>,
    /// The overlap that was counted for the archive that the book gets next.
    overlap: Option<Overlap>,
    /// The slice of a replay that is ready to go live. Nothing refers to it yet, so in the store it would be swept.
    unpublished: Option<Batch>,
}

/// Whether results come from the ledger, and so need neither new searches nor slices for workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replayed {
    Yes,
    No,
}

impl BookWriter {
    pub fn new(store: Arc<dyn Store>, summary: Summary, replayed: Replayed) -> BookWriter {
        let nodes = NodeCache::new(summary.edition);
        let (publisher, is_summary_changed, newer, overlap, unpublished) = Default::default();
        BookWriter {
            store,
            summary,
            nodes,
            publisher,
            replayed,
            is_summary_changed,
            newer,
            overlap,
            unpublished,
        }
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Takes on a campaign's settings, in a new era if its engine or limit is another.
    pub fn train(&mut self, training: Training) {
        self.summary.train(training);
        self.is_summary_changed = true;
    }

    pub fn ownership_mut(&mut self) -> &mut Ownership {
        self.is_summary_changed = true;
        &mut self.summary.ownership
    }

    pub fn rename(&mut self, name: &str) {
        name.clone_into(&mut self.summary.name);
        self.is_summary_changed = true;
    }

    pub fn begin_overlap(&mut self) -> Overlap {
        let newer = Arc::default();
        self.newer = Arc::downgrade(&newer);
        Overlap {
            store: self.store.clone(),
            edition: self.summary.edition,
            newer,
            older: None,
        }
    }

    /// Spares the next [`change_archive`](Self::change_archive) its count.
    pub fn keep_overlap(&mut self, overlap: Overlap) {
        self.overlap = Some(overlap);
    }

    /// The learned layer must be stored: no generation is under way.
    pub fn change_archive(&mut self, change: &ArchiveChange) -> Result<(), StoreError> {
        self.unpublished = None;
        self.summary.archive.apply(change);
        if self.replayed == Replayed::No {
            self.summary.overlap = self
                .overlap
                .take()
                .unwrap_or_else(|| self.begin_overlap())
                .total(&self.summary.archive)?;
        }
        self.is_summary_changed = true;
        Ok(())
    }

    pub fn add_lesson(&mut self, lesson: &Lesson) -> Result<(), StoreError> {
        let node = self.nodes.get_mut(&*self.store, lesson.position)?;
        node.bot.get_or_insert_default().add(lesson);
        Ok(())
    }

    /// The way in for every result.
    pub fn learn(&mut self) -> Lessons<'_> {
        self.is_summary_changed = true;
        Lessons {
            given_plies: 0,
            store: &*self.store,
            summary: &mut self.summary,
            nodes: &mut self.nodes,
        }
    }

    /// Jobs beyond `from`, the most worthwhile first, among those whose ids are new.
    pub fn plan(
        &self,
        from: &Opening,
        demand: Demand,
        rng: &mut Rng,
        is_new: &dyn Fn(u64) -> bool,
    ) -> Result<Vec<Request>, StoreError> {
        let walk = Walk {
            store: &*self.store,
            summary: &self.summary,
            nodes: &self.nodes,
            from,
            count: demand.jobs.max(1),
            first: FirstSearch::of(&self.summary.rule(), demand.effort),
            rng,
            is_new,
        };
        walk.plan()
    }

    /// Whether a generation would store anything.
    pub fn has_changes(&self) -> bool {
        self.is_summary_changed || self.nodes.changes() > 0
    }

    /// How many positions a generation would store.
    pub fn changed_positions(&self) -> usize {
        self.nodes.changes()
    }

    /// Writes what has changed, and the slice that workers play from next. The caller commits the
    /// batch before it ends another generation.
    pub fn end_generation(&mut self, batch: &mut Batch) -> Result<(), StoreError> {
        if !self.has_changes() {
            return Ok(());
        }
        self.summary.generation += u32::from(self.nodes.changes() > 0);
        let rows = self.write_nodes(batch, true)?;
        history::record_growth(batch, &mut self.summary);
        self.is_summary_changed = false;
        if self.is_live() {
            let summary = &mut self.summary;
            let publisher = match &mut self.publisher {
                Some(publisher) => publisher,
                unloaded => unloaded.insert(Publisher::load(&*self.store, summary.slice)?),
            };
            let batch = self.unpublished.as_mut().unwrap_or(batch);
            summary.slice = publisher.publish(summary.id, rows, batch);
        }
        if self.replayed == Replayed::No {
            self.summary.save(batch);
        }
        Ok(())
    }

    /// Stores the positions that a replay has changed, and leaves no mark in the book's history.
    pub fn flush(&mut self) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        self.write_nodes(&mut batch, false)?;
        self.store.stage(batch)
    }

    /// The part of [`go_live`](Self::go_live) that reads the whole book. The replay may go on afterwards.
    pub fn prepare_to_go_live(&mut self) -> Result<(), StoreError> {
        if self.unpublished.is_some() {
            return Ok(());
        }
        let store = &*self.store;
        let summary = &mut self.summary;
        let mut rows = Vec::new();
        let mut overlap = 0;
        for found in Node::all(store, summary.edition) {
            let (key, node) = found?;
            if node.is_counted() && summary.archive.contains(store, key)? {
                overlap += 1;
            }
            if node.analysis.has_answer() {
                let imported = summary.archive.tallies(store, key)?;
                let practice = Practice::of(key, &imported);
                let weighed = weigh(summary, &summary.rule(), &node, &practice);
                add_rows(&mut rows, summary, key, &node, &weighed);
            }
        }
        summary.overlap = overlap;
        let publisher = self.publisher.insert(Publisher::default());
        let batch = self.unpublished.insert(Batch::default());
        summary.slice = publisher.publish(summary.id, rows, batch);
        Ok(())
    }

    /// Ends a replay whose last generation is stored. The batch makes this edition the book.
    pub fn go_live(&mut self, batch: &mut Batch) -> Result<(), StoreError> {
        self.prepare_to_go_live()?;
        self.replayed = Replayed::No;
        batch.append(self.unpublished.take().unwrap_or_default());
        self.summary.save(batch);
        Ok(())
    }

    fn is_live(&self) -> bool {
        self.replayed == Replayed::No || self.unpublished.is_some()
    }

    /// Gives the rows of the slice that have changed.
    fn write_nodes(
        &mut self,
        batch: &mut Batch,
        has_history: bool,
    ) -> Result<Vec<Row>, StoreError> {
        let is_live = self.is_live();
        let newer = self.newer.upgrade();
        let store = &*self.store;
        let summary = &mut self.summary;
        let mut rows = Vec::new();
        self.nodes.drain_changes(|key: PositionKey, node, change| {
            summary.digest = summary.digest.wrapping_add(change.of_the_digest);
            if change.is_newly_counted {
                summary.learned_positions += 1;
                if let Some(newer) = &newer {
                    newer.lock().insert(key);
                }
                if is_live && summary.archive.contains(store, key)? {
                    summary.overlap += 1;
                }
            }
            let is_recorded = has_history && history::is_due(summary, node);
            if node.analysis.has_answer() && (is_live || is_recorded) {
                // A replay may stand at an import whose pages have since been merged away.
                let mut imported = Vec::new();
                if is_live {
                    imported = summary.archive.tallies(store, key)?;
                }
                let practice = Practice::of(key, &imported);
                let weighed = weigh(summary, &summary.rule(), node, &practice);
                if is_recorded {
                    history::record_weights(batch, summary, key, node, &weighed);
                }
                if is_live {
                    add_rows(&mut rows, summary, key, node, &weighed);
                }
            }
            batch.put(Space::Nodes, Node::key(summary.edition, key), node.encode());
            Ok::<(), StoreError>(())
        })?;
        Ok(rows)
    }
}
