use std::{
    fs,
    io::{self, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use clap::Args;
use evobook_api::{BookFormat, BookStats, Download, RepertoireQuery, request};
use evobook_book::export::Exported;
use evobook_campaigns::{CampaignState, kinds::review::Review, numbers::counted};
use evobook_game::{Limit, job::Engine};

use crate::{
    campaign::{Engines, Launch, all_cores},
    client::Client,
    flags::{BookFlag, CampaignFlags, FilterFlags, FollowFlags, LimitFlags, Weights},
    output::{self, files},
};

#[derive(Args)]
pub struct Export {
    /// Its extension sets the format. With --color it is a repertoire: one checked move of yours in each position, and the likeliest replies
    file: PathBuf,
    /// At most so many lines [default: 100]
    #[arg(long, requires = "color", value_name = "N")]
    lines: Option<usize>,
    /// Every line begins with these moves
    #[arg(long, requires = "color", value_name = "MOVES")]
    from: Option<String>,
    /// A line whose moves of yours are fixed, as "1.e4 c5"; may be repeated
    #[arg(long, requires = "color", value_name = "MOVES")]
    play: Vec<String>,
    #[command(flatten)]
    weights: Weights,
    #[command(flatten)]
    filter: FilterFlags,
    #[command(flatten)]
    limit: LimitFlags,
}

impl Export {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<()> {
        let Export {
            file,
            filter,
            limit,
            lines,
            from,
            play,
            weights:
                Weights {
                    book: BookFlag { book },
                    variety,
                },
        } = self;
        let filter = filter.text();
        let is_a_repertoire = !filter.color.is_empty();
        ensure!(
            is_a_repertoire || filter.is_empty(),
            "a filter chooses the games of a repertoire: add --color white or black"
        );
        ensure!(
            !is_a_repertoire || variety.is_none(),
            "a repertoire has one move in each position: leave out --variety"
        );
        let format = match files::extension(&file).as_str() {
            "bin" => BookFormat::Polyglot,
            "pgn" => BookFormat::Pgn,
            "epd" => BookFormat::Epd,
            _ => bail!(
                "cannot tell a format from {}: end its name in .bin (Polyglot), .pgn or .epd",
                file.display()
            ),
        };
        ensure!(
            !is_a_repertoire || matches!(format, BookFormat::Pgn),
            "a repertoire is PGN: end the file's name in .pgn"
        );
        let stats: BookStats = client.call(request::GetBook(book.clone())).await?;
        ensure!(
            stats.positions > 0,
            "the book {book:?} is empty: evolve or import it first"
        );
        let download = if is_a_repertoire {
            let query = RepertoireQuery {
                lines,
                from: from.unwrap_or_default(),
                play: play.join(";"),
                ..RepertoireQuery::of(stats.name, filter)
            };
            files::check_writable(&file)?;
            check_its_moves(client, &query, limit.limit().unwrap_or(Review::BRIEF)).await?;
            Download::Repertoire(Box::new(query))
        } else {
            Download::Book {
                book,
                format,
                variety,
            }
        };
        let saved = client
            .save(&[download], &file, files::Readers::Anyone)
            .await?;
        if let Some(positions) = omitted_positions(&file) {
            output::warn(format!(
                "the file leaves out {}, since no line from a starting position leads there. A .bin file holds all",
                counted(positions, "position")
            ));
        }
        let said = format!(
            "Wrote {} ({}).",
            file.display(),
            indicatif::HumanBytes(saved.bytes)
        );
        output::show(json, &saved, |_| said)
    }
}

/// The number of positions that an export has left out, as the note at the file's end gives it.
fn omitted_positions(path: &Path) -> Option<u64> {
    const MAX_NOTE_BYTES: u64 = 200;
    let size = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    let mut file = fs::File::open(path).ok()?;
    file.seek(SeekFrom::Start(size.saturating_sub(MAX_NOTE_BYTES)))
        .ok()?;
    // PGN breaks a comment's line at any space.
    let end = io::read_to_string(file).ok()?.replace('\n', " ");
    let (_, rest) = end.split_once(Exported::OMISSION)?;
    rest.split(['}', '"']).next()?.parse().ok()
}

/// Reviews the moves that no search has judged, on this machine's cores, since a cluster may have no worker online.
async fn check_its_moves(client: &mut Client, query: &RepertoireQuery, limit: Limit) -> Result<()> {
    let flags = CampaignFlags {
        name: Some(query.name_of_its_check()),
        follow: FollowFlags {
            cores: Some(all_cores()),
            ..FollowFlags::default()
        },
        ..CampaignFlags::default()
    };
    for _ in 0..RepertoireQuery::MAX_CHECKS {
        let Some((survey, problems)) = client
            .call(request::SurveyRepertoire(query.clone()))
            .await?
        else {
            break;
        };
        let engines = Engines::new(client).await?;
        let engine = Engine::new(engines.builtin());
        let review = Review::new(Some(query.book.clone()), engine, limit, survey, problems);
        let followed = Launch::new(&flags, false)
            .run_as_step(engines, review.into())
            .await?;
        ensure!(
            followed.view.state == CampaignState::Finished,
            "nothing was written, since the check did not finish. What it has searched is kept for the next export"
        );
    }
    Ok(())
}
