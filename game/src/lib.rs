//! Chess as an Evobook cluster sees it: jobs, games, verdicts and file formats.
