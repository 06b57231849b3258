use clap::Args;
use evobook_book::archive::{FilterText, NAME_SEPARATOR};

#[derive(Args)]
#[command(next_help_heading = "Which games")]
pub struct FilterFlags {
    /// Those of this player; repeat it for their other names and accounts
    #[arg(long, value_name = "NAME")]
    player: Vec<String>,
    /// The player's colour: white or black
    #[arg(long, alias = "colour")]
    color: Option<String>,
    /// The least mean of the two ratings
    #[arg(long, value_name = "N")]
    min_rating: Option<String>,
    /// The greatest
    #[arg(long, value_name = "N")]
    max_rating: Option<String>,
    /// The first date, as 2024, 2024-05 or 2024-05-31
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// The last date
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    /// Any of ultraBullet, bullet, blitz, rapid, classical and correspondence, with commas
    #[arg(long, value_name = "LIST")]
    speed: Option<String>,
}

impl FilterFlags {
    pub fn text(self) -> FilterText {
        let FilterFlags {
            player,
            color,
            min_rating,
            max_rating,
            since,
            until,
            speed,
        } = self;
        let player = player.join(NAME_SEPARATOR);
        let [color, min_rating, max_rating, since, until, speed] =
            [color, min_rating, max_rating, since, until, speed].map(Option::unwrap_or_default);
        FilterText {
            player,
            color,
            min_rating,
            max_rating,
            since,
            until,
            speed,
        }
    }
}
