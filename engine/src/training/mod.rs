//! What `evobook-trainer` needs of the evaluation. No other program should use it: any release may change it.

mod choice;
mod diagram;

pub use choice::{Choice, Played, Question};
pub use diagram::{Diagram, Inputs, Judge, Terms, WEIGHTS, current_weights};

pub use crate::eval::network::{
    BIAS_ROW, CENTIPAWNS, FINE_GRID_ROWS, FINE_ONE, FINE_ROWS, FineRow, GRID_ROWS, HIDDEN_ONE,
    LANES, MAX_CORRECTION, MAX_TILES, MEN_ROWS, Network, OUTPUT_ONE, OUTPUT_ROWS, ROWS, Row,
};
pub use crate::eval::policy;
pub use crate::wdl::WinModel;
