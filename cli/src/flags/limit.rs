use clap::Args;
use evobook_campaigns::engine_text::{LimitError, parse_limit};
use evobook_game::Limit;

#[derive(Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Limit for each move")]
pub struct LimitFlags {
    /// Nodes, as 5000 or 5k
    #[arg(long, value_name = "N", value_parser = |text: &str| parse_limit("nodes", text))]
    nodes: Option<Limit>,
    /// Plies
    #[arg(long, value_name = "N", value_parser = |text: &str| parse_limit("depth", text))]
    depth: Option<Limit>,
    /// Milliseconds
    #[arg(long, value_name = "MS", value_parser = |text: &str| parse_limit("movetime", text))]
    movetime: Option<Limit>,
    /// A clock in seconds, as 10+0.1 or 40/60
    #[arg(long, value_name = "TC", value_parser = |text: &str| parse_limit("tc", text))]
    tc: Option<Limit>,
}

impl LimitFlags {
    pub fn limit(&self) -> Option<Limit> {
        self.nodes.or(self.depth).or(self.movetime).or(self.tc)
    }
}

/// Reads `nodes=5000`, `--nodes 5000` or `60+0.6`. A bare number is of the kind of `first`.
pub fn parse_later_limit(text: &str, first: Limit) -> Result<Limit, LimitError> {
    let text = text.trim().trim_start_matches("--");
    let (kind, value) = text.split_once(['=', ' ']).unwrap_or(match first {
        _ if text.contains(['+', '/']) => ("tc", text),
        Limit::Nodes(_) => ("nodes", text),
        Limit::Depth(_) => ("depth", text),
        Limit::Movetime(_) => ("movetime", text),
        Limit::Clock(_) => ("tc", text),
    });
    parse_limit(kind, value)
}
