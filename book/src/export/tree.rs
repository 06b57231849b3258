//! A book's graph as a tree from the start, in which every position is entered once.

use evobook_book_store::{Space, StoreError};
use evobook_game::{Move, PositionKey, polyglot};
use shakmaty::{Chess, Position};

use super::Exported;
use crate::{BookView, learning::Node};

const PROBES_BETWEEN_READS: u32 = 1_000;

pub struct Tree {
    /// The root comes first, and every branch after its parent.
    branches: Vec<Branch>,
    /// The short key of every position in the book, sorted, and whether the tree has entered it.
    keys: Vec<u64>,
    entered: Vec<bool>,
}

/// A branch is named by its index. The root is nobody's child or sibling, so its 0 stands for none.
#[derive(Clone, Copy)]
struct Branch {
    parent: u32,
    first_child: u32,
    next_sibling: u32,
    played: Move,
    arrival: Arrival,
}

/// What a move leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    /// A book position, whose moves follow here.
    Enters,
    /// A book position that another branch enters.
    Transposes,
    Leaves,
}

impl Tree {
    pub const ROOT: u32 = 0;

    /// Breadth first, so that a position is entered by its shortest line, and of those by the heaviest.
    ///
    /// A book for one colour holds none of the other's replies. So whatever the book's own moves
    /// leave unreached is then looked for behind every legal move.
    pub fn of(book: &BookView) -> Result<Tree, StoreError> {
        let keys = short_keys(book)?;
        let mut tree = Tree {
            branches: Vec::new(),
            entered: vec![false; keys.len()],
            keys,
        };
        let arrival = tree.arrive(&Chess::default());
        tree.branches.push(Branch {
            parent: 0,
            first_child: 0,
            next_sibling: 0,
            played: Move(0),
            arrival,
        });
        let (mut followed, mut probed) = (0, 0);
        let mut first_unreached = 0;
        loop {
            if followed < tree.len() {
                tree.follow_book_moves(book, followed)?;
                followed += 1;
                continue;
            }
            first_unreached += tree.entered[first_unreached..]
                .iter()
                .take_while(|&&entered| entered)
                .count();
            if probed == tree.len() || first_unreached == tree.keys.len() {
                return Ok(tree);
            }
            // A failed read is how an export learns that nobody waits for it, and probes read nothing.
            if probed % PROBES_BETWEEN_READS == 0 {
                book.store.get(Space::Books, &[])?;
            }
            tree.probe_legal_moves(probed);
            probed += 1;
        }
    }

    pub fn len(&self) -> u32 {
        self.branches.len() as u32
    }

    pub fn arrival(&self, branch: u32) -> Arrival {
        self.branches[branch as usize].arrival
    }

    pub fn played(&self, branch: u32) -> Move {
        self.branches[branch as usize].played
    }

    /// The heaviest first.
    pub fn children(&self, branch: u32) -> impl Iterator<Item = u32> {
        let first = self.branches[branch as usize].first_child;
        std::iter::successors(Some(first), |&child| {
            Some(self.branches[child as usize].next_sibling)
        })
        .take_while(|&child| child != 0)
    }

    /// Replays the line to a branch, which costs less than keeping millions of boards.
    pub fn position(&self, branch: u32) -> Chess {
        let upwards = std::iter::successors(Some(branch), |&branch| {
            Some(self.branches[branch as usize].parent)
        });
        let line: Vec<u32> = upwards.take_while(|&branch| branch != Tree::ROOT).collect();
        let mut position = Chess::default();
        for &branch in line.iter().rev() {
            position.play_unchecked(self.legal_move(branch, &position));
        }
        position
    }

    /// A branch's move, given its parent's position.
    pub fn legal_move(&self, branch: u32, before: &Chess) -> shakmaty::Move {
        self.played(branch)
            .legal_in(before)
            .expect("only legal moves become branches")
    }

    pub fn exported(&self) -> Exported {
        Exported {
            positions: self
                .branches
                .iter()
                .filter(|branch| branch.arrival == Arrival::Enters)
                .count() as u64,
            unreachable: self.entered.iter().filter(|&&entered| !entered).count() as u64,
        }
    }

    fn follow_book_moves(&mut self, book: &BookView, branch: u32) -> Result<(), StoreError> {
        if self.arrival(branch) == Arrival::Enters {
            let position = self.position(branch);
            for played in book
                .moves(&position)?
                .iter()
                .filter(|found| !found.is_only_scored())
                .filter_map(|found| found.played.legal_in(&position))
            {
                let arrival = self.arrive(&after(&position, played));
                self.add(branch, played.into(), arrival);
            }
        }
        Ok(())
    }

    fn probe_legal_moves(&mut self, branch: u32) {
        if self.arrival(branch) != Arrival::Transposes {
            let position = self.position(branch);
            for played in position.legal_moves() {
                if self.arrive(&after(&position, played)) == Arrival::Enters {
                    self.add(branch, played.into(), Arrival::Enters);
                }
            }
        }
    }

    fn arrive(&mut self, position: &Chess) -> Arrival {
        let own = PositionKey::of(position).short();
        let polyglot = position
            .pseudo_legal_ep_square()
            .map(|_| polyglot::key(position));
        let mut arrival = Arrival::Leaves;
        for index in [Some(own), polyglot]
            .iter()
            .flatten()
            .filter_map(|key| self.keys.binary_search(key).ok())
        {
            if !std::mem::replace(&mut self.entered[index], true) {
                arrival = Arrival::Enters;
            } else if arrival == Arrival::Leaves {
                arrival = Arrival::Transposes;
            }
        }
        arrival
    }

    fn add(&mut self, parent: u32, played: Move, arrival: Arrival) {
        let child = self.len();
        match self.children(parent).last() {
            Some(sibling) => self.branches[sibling as usize].next_sibling = child,
            None => self.branches[parent as usize].first_child = child,
        }
        self.branches.push(Branch {
            parent,
            first_child: 0,
            next_sibling: 0,
            played,
            arrival,
        });
    }
}

fn after(position: &Chess, played: shakmaty::Move) -> Chess {
    let mut next = position.clone();
    next.play_unchecked(played);
    next
}

fn short_keys(book: &BookView) -> Result<Vec<u64>, StoreError> {
    let archive = &book.summary.archive;
    let learned =
        Node::all_counted(book.store, book.summary.edition).map(|found| Ok(found?.0.short()));
    let counted = archive
        .all_tallies(book.store)
        .map(|found| Ok(found?.0.short()));
    let weighted = archive.all_weights(book.store).map(|found| Ok(found?.0));
    let mut keys = learned
        .chain(counted)
        .chain(weighted)
        .collect::<Result<Vec<u64>, StoreError>>()?;
    keys.sort_unstable();
    keys.dedup();
    Ok(keys)
}
