//! A player's games from lichess and chess.com, by their published APIs.

use std::{
    fmt,
    fs::File,
    io::{self, Seek, Write},
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use evobook_book::archive::{Fetched, Filter, FilterText};
use evobook_game::pgn;
use jiff::{
    civil::{Date, DateTime},
    tz::Offset,
};
use serde::Deserialize;

use super::download::{WAYS_OUT, download, user_agent};
use crate::output::Progress;

const PGN: &str = "application/x-chess-pgn";
const JSON: &str = "application/json";
const MAX_PGN_BYTES: u64 = 4 << 30;
const MAX_LIST_BYTES: u64 = 1 << 20;

#[derive(Args)]
#[command(next_help_heading = "Sites")]
pub struct SiteFlags {
    /// Where lichess:USER is fetched from
    #[arg(
        long,
        env = "EVOBOOK_LICHESS_URL",
        default_value = "https://lichess.org",
        value_name = "URL"
    )]
    lichess_url: String,
    /// Where chesscom:USER is fetched from
    #[arg(
        long,
        env = "EVOBOOK_CHESSCOM_URL",
        default_value = "https://api.chess.com",
        value_name = "URL"
    )]
    chesscom_url: String,
    /// An email address or URL at which the site can reach you before it blocks your requests
    #[arg(long, env = "EVOBOOK_CONTACT", value_name = "ADDRESS", value_parser = contact)]
    contact: Option<String>,
}

pub struct Account {
    site: Site,
    base: String,
    user_agent: String,
    pub user: String,
}

#[derive(Clone, Copy)]
enum Site {
    Lichess,
    Chesscom,
}

impl Account {
    /// The account that the text names, or `None` if the text is a path.
    pub fn named(typed: &str, flags: &SiteFlags) -> Result<Option<Account>> {
        let Some((site, user)) = typed.split_once(':') else {
            return Ok(None);
        };
        let (site, base) = match &*site.to_lowercase() {
            "lichess" | "lichess.org" => (Site::Lichess, &flags.lichess_url),
            "chesscom" | "chess.com" => (Site::Chesscom, &flags.chesscom_url),
            _ => return Ok(None),
        };
        let user = user.trim().trim_start_matches('@').to_owned();
        let is_plain = user
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
        ensure!(
            is_plain && (1..=50).contains(&user.len()),
            "{user:.60?} is not a user name: it has only letters, digits, - and _"
        );
        Ok(Some(Account {
            site,
            base: base.trim_end_matches('/').into(),
            user_agent: user_agent(flags.contact.as_deref()),
            user,
        }))
    }

    /// The games that the spans in `held` leave out, and the span that need not be fetched again.
    pub fn fetch(
        &self,
        text: &FilterText,
        filter: &Filter,
        held: &[Fetched],
    ) -> Result<(File, Fetched)> {
        let conditions = text.pairs().map(|(_, value)| value.trim()).join("|");
        let account = format!("{self}|{conditions}").to_lowercase();
        let mut spans = Vec::from_iter(held.iter().filter(|span| span.account == account));
        spans.sort_by_key(|span| span.from);
        // A removed source leaves a gap, and the fetch starts there.
        let from = spans.iter().fold(0, |end, span| {
            if span.from <= end {
                end.max(span.to)
            } else {
                end
            }
        });
        let first_wanted = filter
            .since
            .and_then(|day| Date::new((day / 10_000) as i16, (day / 100 % 100) as i8, 1).ok());
        let since = from.max(first_wanted.map_or(0, |date| seconds(date.into())));
        let mut file = tempfile::tempfile()?;
        let to = match self.site {
            Site::Lichess => self.export(since, &mut file)?,
            Site::Chesscom => self.monthly_archives(since, &mut file)?,
        };
        file.rewind()?;
        Ok((
            file,
            Fetched {
                account,
                from,
                to: to.max(from),
            },
        ))
    }

    /// `since` goes by a game's start, so the span ends before the oldest game that is still being played.
    fn export(&self, since: u64, file: &mut File) -> Result<u64> {
        let since_part = if since > 0 {
            format!("&since={}", since * 1_000)
        } else {
            String::new()
        };
        let url = format!(
            "{}/api/games/user/{}?ongoing=true&evals=false&clocks=false{since_part}",
            self.base, self.user
        );
        if !download(&url, &self.user_agent, PGN, MAX_PGN_BYTES, file)? {
            bail!(self.why_not_found()?);
        }
        file.rewind()?;
        let mut newest = 0;
        let mut oldest_ongoing = u64::MAX;
        for game in pgn::Reader::new(&*file).first_plies(0) {
            let Ok(game) = game? else { continue };
            let tags = ["UTCDate", "UTCTime"]
                .map(|tag| game.tags.get(tag).unwrap_or_default())
                .join(" ");
            let Ok(start) = DateTime::strptime("%Y.%m.%d %H:%M:%S", tags).map(seconds) else {
                continue;
            };
            newest = newest.max(start + 1);
            oldest_ongoing = oldest_ongoing.min(if game.outcome.is_none() {
                start
            } else {
                u64::MAX
            });
        }
        Ok(newest.min(oldest_ongoing))
    }

    /// The last month may still grow, so the span ends at its start.
    fn monthly_archives(&self, since: u64, file: &mut File) -> Result<u64> {
        #[derive(Deserialize)]
        struct List {
            archives: Vec<String>,
        }
        let games = format!(
            "{}/pub/player/{}/games",
            self.base,
            self.user.to_lowercase()
        );
        let mut list = Vec::new();
        let url = format!("{games}/archives");
        if !download(&url, &self.user_agent, JSON, MAX_LIST_BYTES, &mut list)? {
            bail!(self.why_not_found()?);
        }
        let List { archives } =
            serde_json::from_slice(&list).context("the site's list of months cannot be read")?;
        // Only the month is taken from an address, so the list cannot send us elsewhere.
        let month = |url: &String| {
            let mut parts = url.trim_end_matches('/').rsplit('/');
            let month = parts.next()?.parse().ok()?;
            let year = parts.next()?.parse().ok()?;
            Date::new(year, month, 1).ok()
        };
        let mut months = archives
            .iter()
            .map(month)
            .collect::<Option<Vec<_>>>()
            .context("the site's list has an address that is no month")?;
        months.retain(|&month| seconds(month.into()) >= since);
        months.sort();
        months.dedup();
        for (done, month) in months.iter().enumerate() {
            let name = month.strftime("%Y/%m");
            let before = file.stream_position()?;
            Progress::start().set(
                Some(done as f64 / months.len() as f64),
                &format!("Fetching {name}"),
            );
            ensure!(
                download(
                    &format!("{games}/{name}/pgn"),
                    &self.user_agent,
                    PGN,
                    MAX_PGN_BYTES.saturating_sub(before),
                    file
                )?,
                "the site lists {name}, but does not have it"
            );
            if file.stream_position()? > before {
                file.write_all(b"\n\n")?;
            }
        }
        Ok(months.last().map_or(0, |&month| seconds(month.into())))
    }

    /// Both sites also answer 404 when they fail or refuse a program. The user's profile tells which it is.
    fn why_not_found(&self) -> Result<String> {
        let (site, path) = match self.site {
            Site::Lichess => ("lichess", "api/user"),
            Site::Chesscom => ("chess.com", "pub/player"),
        };
        let url = format!("{}/{path}/{}", self.base, self.user.to_lowercase());
        if download(
            &url,
            &self.user_agent,
            JSON,
            MAX_LIST_BYTES,
            &mut io::sink(),
        )? {
            Ok(format!(
                "{site} knows this user, but does not give out their games: {WAYS_OUT}"
            ))
        } else {
            Ok(format!(
                "{site} says that it has no such user. If the name is right, {WAYS_OUT}"
            ))
        }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let site = match self.site {
            Site::Lichess => "lichess",
            Site::Chesscom => "chesscom",
        };
        write!(f, "{site}:{}", self.user)
    }
}

/// Checks the contact address, which becomes part of a header's comment.
fn contact(text: &str) -> Result<String> {
    let is_plain = |letter: char| letter.is_ascii_graphic() && !"()\\".contains(letter);
    ensure!(
        (1..=200).contains(&text.len()) && text.chars().all(is_plain),
        "give an email address or a URL, in ASCII and without spaces or brackets"
    );
    Ok(text.to_owned())
}

fn seconds(time: DateTime) -> u64 {
    Offset::UTC
        .to_timestamp(time)
        .map_or(0, |stamp| stamp.as_second().max(0) as u64)
}
