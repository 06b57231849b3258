//! Evobook's chess engine: a library and a UCI program.
