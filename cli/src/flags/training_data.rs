use clap::{Args, ValueEnum};
use evobook_game::training_data::{Filter, Format};

#[derive(Args)]
#[command(next_help_heading = "Training data")]
pub struct DataFlags {
    /// What to write
    #[arg(long, default_value = "pgn")]
    format: FormatName,
    /// Leave out the positions before this ply of the game [default: 0]
    #[arg(long, value_name = "N")]
    min_ply: Option<u32>,
    /// Leave out those with a score beyond this [default: 10000]
    #[arg(long, value_name = "CP")]
    max_score: Option<u16>,
    /// Leave out those with fewer men [default: 0]
    #[arg(long, value_name = "N")]
    min_men: Option<u8>,
    /// Keep those in check, and those whose best move captures or promotes
    #[arg(long)]
    keep_noisy: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// Games, with a score for each move
    Pgn,
    /// Positions as FEN | centipawns | result, from White's side
    Text,
    /// Games, for the viriformat crate
    Viriformat,
    /// Positions, for the bulletformat crate
    #[value(alias = "bulletformat")]
    Bullet,
}

impl DataFlags {
    /// The format and the filter of training data, or `None` for PGN.
    pub fn data(&self) -> anyhow::Result<Option<(Format, Filter)>> {
        let format = match self.format {
            FormatName::Pgn => None,
            FormatName::Text => Some(Format::Text),
            FormatName::Viriformat => Some(Format::Viriformat),
            FormatName::Bullet => Some(Format::Bullet),
        };
        let filters = self.min_ply.is_some() || self.max_score.is_some() || self.min_men.is_some();
        anyhow::ensure!(
            !filters || matches!(format, Some(Format::Text | Format::Bullet)),
            "PGN and viriformat hold whole games, which their reader filters: leave the filter out, or use --format text or bullet"
        );
        let filter = Filter {
            min_ply: self.min_ply.unwrap_or(0),
            max_centipawns: self.max_score.unwrap_or(10_000),
            min_men: self.min_men.unwrap_or(0),
            keeps_noisy: self.keep_noisy,
        };
        Ok(format.map(|format| (format, filter)))
    }
}
