//! Evobook's ledger, its opening books and the rule by which they learn.
