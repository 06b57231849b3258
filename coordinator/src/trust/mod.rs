//! Who may be believed: contributors, their tokens, logins and rights, and audits.

mod audit;
mod contributor;
mod credit;
mod logouts;
mod rights;
mod tokens;
mod unapproved;

pub use audit::Audit;
pub use contributor::Contributor;
pub use logouts::{Login, Logouts};
pub use rights::Reader;
pub use tokens::{Caller, LAST_TOKEN_CHANGE_KEY, LOCAL, STRANGER, Token, load_tokens};
pub use unapproved::Unapproved;
