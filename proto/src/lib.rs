//! Evobook's gRPC protocol and its checked conversions.
