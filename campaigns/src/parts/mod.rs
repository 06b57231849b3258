//! The parts that kinds of campaign are made from, and the data in which they describe themselves.

mod conditions;
mod editable;
mod faults;
mod history;
mod input_error;
mod inputs;
mod job;
mod limits;
mod needs;
mod next;
mod packed_openings;
mod settings;
mod traits;

pub use conditions::{Conditions, OpeningSet, PlayedMove, Problem};
pub use editable::Editable;
pub use faults::FaultCounts;
pub use history::History;
pub use input_error::InputError;
pub use inputs::{BUILT_IN_COUNT, Inputs, MAX_PROBLEMS, check_playable};
pub use job::{Counted, Job, Turn, pair, reversed, training_game};
pub use limits::{
    GAMES, Invalid, check_book_name, check_engine_name, check_identifier, check_limit, check_text,
    within,
};
pub use needs::Needs;
pub use next::{Child, ChildOutcome, ChildPlan, Effort, Next, OfferedFile};
pub use packed_openings::OpeningPacker;
pub use settings::Settings;
pub use traits::{BookUse, Status, Traits};
