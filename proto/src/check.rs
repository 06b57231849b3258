//! The small checks from which every conversion is made.

use evobook_game::{Hash, Move};
use uuid::Uuid;

use crate::{MAX_NAME_BYTES, PROTOCOL};

/// Why a message has no checked form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WireError {
    #[error(
        "this evobook speaks protocol {0} and the coordinator speaks protocol {PROTOCOL}: install evobook {version}, as the coordinator has; its home page shows how",
        version = env!("CARGO_PKG_VERSION")
    )]
    Protocol(u32),
    #[error("{0} is missing")]
    Missing(&'static str),
    #[error("{0} is malformed")]
    Malformed(&'static str),
    #[error("{what}: the limit is {limit}")]
    TooMany { what: &'static str, limit: usize },
    #[error("{0} holds a control character")]
    Control(&'static str),
}

impl From<WireError> for tonic::Status {
    fn from(error: WireError) -> tonic::Status {
        match error {
            WireError::Protocol(_) => tonic::Status::failed_precondition(error.to_string()),
            _ => tonic::Status::invalid_argument(error.to_string()),
        }
    }
}

pub fn check_protocol(number: u32) -> Result<(), WireError> {
    match number {
        PROTOCOL => Ok(()),
        // Most calls of protocol 1 carry no number.
        other => Err(WireError::Protocol(other.max(1))),
    }
}

/// Accepts a name that is short enough and safe to print on one line.
pub fn check_name(name: String, what: &'static str) -> Result<String, WireError> {
    one_line(name, what, MAX_NAME_BYTES)
}

pub fn hash_from_wire(bytes: &[u8]) -> Result<Hash, WireError> {
    bytes
        .try_into()
        .map(Hash)
        .map_err(|_| WireError::Malformed("a hash"))
}

/// At most `max_bytes` of `text`, with `?` for each control character but line feed and tab, so
/// that another machine's words cannot steer a terminal.
pub fn printable(text: &str, max_bytes: usize) -> String {
    let is_unsafe = |c: char| c.is_control() && c != '\n' && c != '\t';
    text[..text.floor_char_boundary(max_bytes)].replace(is_unsafe, "?")
}

pub(crate) fn one_line(
    text: String,
    what: &'static str,
    max_bytes: usize,
) -> Result<String, WireError> {
    at_most(text.len(), max_bytes, what)?;
    if text.contains(char::is_control) {
        Err(WireError::Control(what))
    } else {
        Ok(text)
    }
}

pub(crate) fn at_most(count: usize, limit: usize, what: &'static str) -> Result<(), WireError> {
    if count <= limit {
        Ok(())
    } else {
        Err(WireError::TooMany { what, limit })
    }
}

pub fn required<W, T>(field: Option<W>, what: &'static str) -> Result<T, WireError>
where
    T: TryFrom<W, Error = WireError>,
{
    field.ok_or(WireError::Missing(what))?.try_into()
}

/// The checked form of a message that travels as bytes.
pub fn unpack<W, T>(bytes: &[u8], what: &'static str) -> Result<T, WireError>
where
    W: prost::Message + Default,
    T: TryFrom<W, Error = WireError>,
{
    let wire = W::decode(bytes).map_err(|_| WireError::Malformed(what))?;
    wire.try_into()
}

pub fn narrow<T: TryFrom<u32>>(number: u32, what: &'static str) -> Result<T, WireError> {
    number.try_into().map_err(|_| WireError::Malformed(what))
}

pub(crate) fn all_to_wire<T, W: From<T>>(items: Vec<T>) -> Vec<W> {
    items.into_iter().map(W::from).collect()
}

pub(crate) fn all_from_wire<W, T: TryFrom<W, Error = WireError>>(
    items: Vec<W>,
) -> Result<Vec<T>, WireError> {
    items.into_iter().map(T::try_from).collect()
}

pub(crate) fn moves_to_wire(moves: &[Move]) -> Vec<u32> {
    moves.iter().map(|played| played.0.into()).collect()
}

pub(crate) fn moves_from_wire(moves: &[u32]) -> Result<Vec<Move>, WireError> {
    moves
        .iter()
        .map(|&bits| narrow(bits, "a move").map(Move))
        .collect()
}

pub fn id_from_wire(bytes: &[u8]) -> Result<Uuid, WireError> {
    Uuid::from_slice(bytes).map_err(|_| WireError::Malformed("a UUID"))
}

pub(crate) fn ids_from_wire(ids: &[Vec<u8>]) -> Result<Vec<Uuid>, WireError> {
    ids.iter().map(|id| id_from_wire(id)).collect()
}
