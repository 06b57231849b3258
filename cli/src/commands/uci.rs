use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use evobook_api::DEFAULT_BOOK;
use evobook_campaigns::engine_text::{EngineSource, EngineText};

use crate::{
    bot::{self, Settings},
    exit::Exit,
    flags,
    global::Global,
};

#[derive(Args)]
pub struct Uci {
    /// Play from this book while it has a move [default with any other flag: main]
    #[arg(long, value_name = "NAME")]
    book: Option<String>,
    /// The engine that plays on from there [default: builtin]
    #[arg(long)]
    engine: Option<EngineText>,
    /// How evenly the weights are spread, from 0 (always the best move) to 1 [default: the book's own]
    #[arg(long, value_name = "X")]
    variety: Option<f64>,
    /// Have the engine search where the book ran out, and keep its moves in the book
    #[arg(long)]
    learn: bool,
    /// Take the bot's finished games into the book, as PGN files appear or grow in this folder, and search the lost ones
    #[arg(long, value_name = "DIR", requires_all = ["learn", "player"])]
    games: Option<PathBuf>,
    /// The bot's name in its games
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// The engine's threads in those searches [default: 1]
    #[arg(long, value_name = "N", requires = "learn", value_parser = flags::cores())]
    cores: Option<u32>,
    /// The engine's own arguments. Without --engine, its program comes first
    #[arg(
        value_name = "ARGUMENT",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    arguments: Vec<String>,
}

impl Uci {
    pub async fn run(self, global: &Global) -> Result<Exit> {
        let Uci {
            book,
            engine,
            variety,
            learn,
            games,
            player,
            cores,
            arguments,
        } = self;
        let engine = with_arguments(engine, arguments)?;
        if book.is_none() && engine.is_none() && variety.is_none() && player.is_none() && !learn {
            evobook_engine::uci::run(["uci"]);
            return Ok(Exit::Done);
        }
        // lichess-bot makes the folder only when it saves its first game.
        if let Some(folder) = &games {
            ensure!(
                !folder.is_file(),
                "{} is a file: give --games the folder that it is in",
                folder.display()
            );
        }
        let settings = Settings {
            engine: engine.unwrap_or_default(),
            book: book.unwrap_or(DEFAULT_BOOK.into()),
            variety,
            player: player.unwrap_or_default(),
            learn,
            games,
            cores: cores.unwrap_or(1),
        };
        bot::run(global, &settings).await?;
        Ok(Exit::Done)
    }
}

/// lichess-bot appends the engine's path, and then its `engine_options`.
fn with_arguments(
    engine: Option<EngineText>,
    mut words: Vec<String>,
) -> Result<Option<EngineText>> {
    const OWN_FLAGS: [&str; 6] = [
        "--book",
        "--variety",
        "--learn",
        "--games",
        "--player",
        "--data",
    ];
    let Some(first) = words.first().cloned() else {
        return Ok(engine);
    };
    let mut engine = match engine {
        Some(engine) if engine.source != EngineSource::Builtin => {
            if let Some(own) = words.iter().find(|word| OWN_FLAGS.contains(&word.as_str())) {
                bail!("{first} and all after it would go to the engine: put {own} before it");
            }
            engine
        }
        None if !first.starts_with('-') => words.remove(0).parse()?,
        _ => bail!("unexpected argument {first}: `evobook uci --help` lists the flags"),
    };
    engine.arguments.get_or_insert_default().extend(words);
    Ok(Some(engine))
}
