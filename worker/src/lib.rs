//! An Evobook worker: leases jobs, referees games and drives engines.
