//! A position to learn from: 32 bytes on disk, and unpacked for the descent.

use evobook_engine::training::Diagram;

use crate::records::Record;

pub struct Sample {
    pub diagram: Diagram,
    pub target: f32,
}

/// None where the engine does not ask the network.
pub fn record(diagram: Diagram, target: f32) -> Option<Record> {
    let mut record = [0; 32];
    record[..27].copy_from_slice(&diagram.to_bytes());
    record[27..31].copy_from_slice(&target.to_le_bytes());
    diagram.suits_network().then_some(record)
}

impl Sample {
    pub fn new(record: &Record) -> Sample {
        let diagram = record
            .first_chunk()
            .expect("a record begins with its diagram");
        Sample {
            diagram: Diagram::from_bytes(diagram),
            target: f32::from_le_bytes([record[27], record[28], record[29], record[30]]),
        }
    }
}
