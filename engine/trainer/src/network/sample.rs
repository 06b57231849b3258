//! A position to learn from: 32 bytes on disk, and unpacked for the descent.

use evobook_engine::training::{Cues, Diagram, Judge};

use crate::records::Record;

pub struct Sample {
    pub diagram: Diagram,
    pub cues: Cues,
    /// The share of the network's output that counts.
    pub scale: f32,
    pub hand_written: i16,
    pub target: f32,
}

/// None where the engine does not ask the network.
pub fn record(diagram: Diagram, target: f32, hand_written: &mut Judge) -> Option<Record> {
    let value = hand_written.evaluate(&diagram);
    let mut record = [0; 32];
    record[..27].copy_from_slice(&diagram.to_bytes());
    record[27] = (diagram.network_share(value)? * 255.0).round() as u8;
    record[28..30].copy_from_slice(&(value as i16).to_le_bytes());
    record[30..].copy_from_slice(&((target * f32::from(u16::MAX)).round() as u16).to_le_bytes());
    Some(record)
}

impl Sample {
    pub fn new(record: &Record) -> Sample {
        let diagram = Diagram::from_bytes(
            record
                .first_chunk()
                .expect("a record begins with its diagram"),
        );
        Sample {
            cues: diagram.cues(),
            diagram,
            scale: f32::from(record[27]) / 255.0,
            hand_written: i16::from_le_bytes([record[28], record[29]]),
            target: f32::from(u16::from_le_bytes([record[30], record[31]])) / f32::from(u16::MAX),
        }
    }
}
