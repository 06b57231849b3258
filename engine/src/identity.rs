//! Which games the engine plays, and the earlier ones that it can still play.

use crate::Engine;
use crate::eval::network::Network;

/// Engines with equal identities play equal node-limited games. It names the release that first played them
/// and the [`bench()`](crate::bench()) count, and changes only when they do, since a change starts a new era in every book.
pub const IDENTITY: &str = "evobook-0.1.0-345021";

/// Released engines that differ only in their network. Their campaigns and audits go on after an upgrade.
const EARLIER: [(&str, &[u8]); 0] = [];

/// Those that [`Engine::of_identity`] knows.
pub fn earlier_identities() -> impl Iterator<Item = &'static str> {
    EARLIER.iter().map(|&(identity, _)| identity)
}

impl Engine {
    /// The present engine, unless that is one of the [`earlier_identities`].
    #[doc(hidden)]
    pub fn of_identity(identity: &str) -> Engine {
        let mut engine = Engine::new();
        let earlier = EARLIER.iter().find(|(known, _)| *known == identity);
        engine.earlier_network =
            earlier.map(|(_, bytes)| Network::from_bytes(bytes).expect("it is whole").into());
        engine
    }
}
