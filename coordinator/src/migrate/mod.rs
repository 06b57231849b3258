//! All that reads the data formats 1 and 2.

mod campaigns;
