//! A book's graph as a tree from the start, in which every position is entered once.

use std::{cmp::Reverse, collections::VecDeque};

use evobook_book_store::Space;
use evobook_game::{Move, PositionKey, chess960, polyglot};
use shakmaty::{Chess, Position};

use super::{ExportError, Exported};
use crate::{
    BookView,
    view::{Contents, Ground},
};

const STEPS_BETWEEN_READS: u32 = 1_000;
/// The order of a position's moves only settles which of two equally long lines enters a position. After so many
/// branches that is not worth weighing imported moves, and the most played goes first.
const WEIGHED_BRANCHES: u32 = 20_000;

pub struct Tree<'a> {
    contents: &'a Contents,
    /// The positions of the roots: the usual start, and those of Chess960 that the book has.
    starts: Vec<Chess>,
    /// The roots come first, and every other branch after its parent.
    branches: Vec<Branch>,
    /// For each of the book's positions, whether a branch has entered it.
    entered: Vec<bool>,
    /// The entrances that have yet to be followed, in the order of their branches.
    unfollowed: VecDeque<Entrance>,
}

/// A branch that enters a position.
struct Entrance {
    branch: u32,
    position: Chess,
    key: PositionKey,
    ground: Ground,
}

/// A branch is named by its index. A root is nobody's child or sibling, so 0 stands for none.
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

impl<'a> Tree<'a> {
    /// Breadth first, so that a position is entered by its shortest line, and of those by the heaviest.
    ///
    /// A book for one colour holds none of the other's replies. So whatever the book's own moves
    /// leave unreached is then looked for behind every legal move. `visit` sees each position as it is entered.
    pub fn of(
        book: &BookView,
        contents: &'a Contents,
        mut visit: impl FnMut(&Chess) -> Result<(), ExportError>,
    ) -> Result<Tree<'a>, ExportError> {
        let mut tree = Tree {
            contents,
            starts: starts_of(contents),
            branches: Vec::new(),
            entered: vec![false; contents.positions.all().len()],
            unfollowed: VecDeque::new(),
        };
        for start in tree.starts.clone() {
            let key = PositionKey::of(&start);
            let arrival = tree.arrive(&start, key);
            tree.push(0, Move(0), arrival, start, key);
        }
        let mut probed = 0;
        let mut first_unreached = 0;
        for step in 0.. {
            // A failed read is how an export learns that nobody waits for it, and most steps read nothing.
            if step % STEPS_BETWEEN_READS == 0 {
                book.store.get(Space::Books, &[])?;
            }
            if let Some(entrance) = tree.unfollowed.pop_front() {
                visit(&entrance.position)?;
                tree.follow_book_moves(book, &entrance)?;
                continue;
            }
            while tree.entered.get(first_unreached) == Some(&true) {
                first_unreached += 1;
            }
            if probed == tree.len() || first_unreached == tree.entered.len() {
                break;
            }
            tree.probe_legal_moves(probed);
            probed += 1;
        }
        Ok(tree)
    }

    /// The number of each root, with its position.
    pub fn roots(&self) -> impl Iterator<Item = (u32, &Chess)> {
        (0..).zip(&self.starts)
    }

    fn len(&self) -> u32 {
        self.branches.len() as u32
    }

    pub fn arrival(&self, branch: u32) -> Arrival {
        self.branches[branch as usize].arrival
    }

    pub fn played(&self, branch: u32) -> Move {
        self.branches[branch as usize].played
    }

    pub fn children(&self, branch: u32) -> impl Iterator<Item = u32> {
        let first = self.branches[branch as usize].first_child;
        std::iter::successors(Some(first), |&child| {
            Some(self.branches[child as usize].next_sibling)
        })
        .take_while(|&child| child != 0)
    }

    /// Replays the line to a branch, which costs less than keeping millions of boards.
    fn position(&self, branch: u32) -> Chess {
        let mut line = Vec::new();
        let mut top = branch;
        while top as usize >= self.starts.len() {
            line.push(top);
            top = self.branches[top as usize].parent;
        }
        let mut position = self.starts[top as usize].clone();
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

    fn follow_book_moves(
        &mut self,
        book: &BookView,
        entrance: &Entrance,
    ) -> Result<(), ExportError> {
        match entrance.ground {
            Ground::OneMove(only) => self.follow(entrance, only),
            Ground::ImportedGames if entrance.branch >= WEIGHED_BRANCHES => {
                let mut tallies = self.contents.tallies.get(entrance.key);
                tallies.sort_by_key(|counts| Reverse(counts.wdl.games()));
                for counts in tallies {
                    self.follow(entrance, counts.played);
                }
            }
            _ => {
                for found in book.moves(&entrance.position)? {
                    if !found.is_only_scored() {
                        self.follow(entrance, found.played);
                    }
                }
            }
        }
        Ok(())
    }

    fn follow(&mut self, entrance: &Entrance, played: Move) {
        if let Some(legal) = played.legal_in(&entrance.position) {
            let (next, key) = entrance.after(legal);
            let arrival = self.arrive(&next, key);
            self.add(entrance.branch, played, arrival, next, key);
        }
    }

    fn probe_legal_moves(&mut self, branch: u32) {
        if self.arrival(branch) == Arrival::Transposes {
            return;
        }
        let position = self.position(branch);
        let entrance = Entrance {
            branch,
            key: PositionKey::of(&position),
            ground: Ground::More,
            position,
        };
        for legal in entrance.position.legal_moves() {
            let (next, key) = entrance.after(legal);
            if self.arrive(&next, key) == Arrival::Enters {
                self.add(branch, legal.into(), Arrival::Enters, next, key);
            }
        }
    }

    fn arrive(&mut self, position: &Chess, key: PositionKey) -> Arrival {
        let has_a_pawn_ready = position.pseudo_legal_ep_square().is_some();
        let in_polyglot = has_a_pawn_ready.then(|| polyglot::key(position));
        let mut arrival = Arrival::Leaves;
        for short_key in [key.short()].into_iter().chain(in_polyglot) {
            let Some(place) = self.contents.positions.place_of(short_key) else {
                continue;
            };
            if !std::mem::replace(&mut self.entered[place], true) {
                arrival = Arrival::Enters;
            } else if arrival == Arrival::Leaves {
                arrival = Arrival::Transposes;
            }
        }
        arrival
    }

    fn add(&mut self, parent: u32, played: Move, arrival: Arrival, next: Chess, key: PositionKey) {
        let child = self.len();
        match self.children(parent).last() {
            Some(sibling) => self.branches[sibling as usize].next_sibling = child,
            None => self.branches[parent as usize].first_child = child,
        }
        self.push(parent, played, arrival, next, key);
    }

    fn push(
        &mut self,
        parent: u32,
        played: Move,
        arrival: Arrival,
        position: Chess,
        key: PositionKey,
    ) {
        if arrival == Arrival::Enters {
            self.unfollowed.push_back(Entrance {
                branch: self.len(),
                position,
                key,
                ground: self.contents.ground_of(key),
            });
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

fn starts_of(contents: &Contents) -> Vec<Chess> {
    let usual = PositionKey::of(&Chess::default());
    let mut starts = vec![Chess::default()];
    for start in chess960::starts() {
        let key = PositionKey::of(start);
        if key != usual && contents.positions.place_of(key.short()).is_some() {
            starts.push(start.clone());
        }
    }
    starts
}

impl Entrance {
    fn after(&self, legal: shakmaty::Move) -> (Chess, PositionKey) {
        let updated = self.key.after(&self.position, legal);
        let mut next = self.position.clone();
        next.play_unchecked(legal);
        let key = updated.unwrap_or_else(|| PositionKey::of(&next));
        (next, key)
    }
}
