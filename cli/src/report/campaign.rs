use std::collections::HashSet;

use anyhow::Result;
use console::style;
use evobook_api::{BookList, BookProgress, CampaignList, PositionQuery, request};
use evobook_campaigns::{
    CampaignState, CampaignView,
    kinds::Kind,
    numbers::{count, counted, duration},
    section::Section,
};
use evobook_game::{Outcome, Verdict};

use super::{ago, book, sections};
use crate::{
    client::Client,
    output::{self, Table, one_line},
};

const FIRST_MOVES: usize = 8;
const SHOWN_FAULTS: usize = 3;
const TRANSCRIPT_LINES: usize = 12;

pub async fn show(client: &mut Client, view: &CampaignView, json: bool) -> Result<()> {
    let text = if json {
        String::new()
    } else {
        in_full(client, view).await?
    };
    output::show(json, view, |_| text)
}

pub fn headline(view: &CampaignView) -> String {
    let took = view
        .ended_at
        .map(|end| format!(" in {}", duration(end.saturating_sub(view.started_at))));
    let plays_games = view.spec.plan.needs().problems.is_none();
    let done = if plays_games {
        counted(view.games, "game")
    } else {
        view.summary().to_string()
    };
    let mut headline = format!(
        "Campaign {}, {}: {done}{}",
        view.id,
        view.state,
        took.unwrap_or_default()
    );
    if let Some(name) = view
        .stopped_by
        .as_ref()
        .filter(|&name| *name != view.author)
    {
        headline += &format!(", when {name} stopped it");
    }
    if let Some(id) = view.spec.rerun_of {
        headline += &format!(", as a rerun of campaign {id}");
    }
    style(one_line(&headline)).bold().to_string()
}

pub async fn in_full(client: &mut Client, view: &CampaignView) -> Result<String> {
    let mut parts = vec![headline(view)];
    for section in view.sections() {
        parts.push(match section {
            Section::Book { name, fen } => first_moves(client, name, fen).await?,
            other => sections::in_words(&other),
        });
    }
    if let Some(verdict) = view.verdict() {
        let label = if view.state.has_ended() {
            "Verdict"
        } else {
            "Verdict so far"
        };
        parts.push(format!("{label}: {}", style(verdict).bold()));
    }
    if view.fault_count > 0 {
        parts.push(faults(client, view).await);
    }
    Ok(parts
        .iter()
        .filter(|part| !part.is_empty())
        .map(|part| format!("{}\n\n", part.trim_end()))
        .collect())
}

/// One line on the campaign's progress, to show beside a progress bar.
pub fn progress(view: &CampaignView, book: Option<&BookProgress>) -> String {
    if view.awaits_approval {
        return "Waiting for an author's approval".into();
    } else if view.state == CampaignState::Preflight {
        return if view.engine().is_some() {
            "Building and checking the engines"
        } else {
            "Checking the engines"
        }
        .into();
    }
    let rate = view.games_per_second;
    let parts = [
        book.and_then(|book| book.answers_per_game)
            .map(|answers| format!("{answers:.1} answers a game")),
        book.map(|book| format!("lines to ply {}", book.depth)),
        (view.games > 0).then(|| counted(view.games, "game")),
        Some(view.summary().to_string()).filter(|summary| !summary.is_empty()),
        (rate > 0.0).then(|| {
            if rate < 2.0 {
                format!("{:.0}/min", 60.0 * rate)
            } else {
                format!("{rate:.0}/s")
            }
        }),
        (view.state == CampaignState::Paused).then(|| "paused".into()),
        book.and_then(|book| book.changes.first())
            .map(ToString::to_string),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn list(list: &CampaignList) -> String {
    let mut table = Table::new(&[
        ">Id", "Kind", "Name", "State", ">Games", "Result", "Author", "Started",
    ]);
    for view in &list.campaigns {
        let done = view
            .progress
            .filter(|_| !view.state.has_ended())
            .map(|done| format!(" {:.0}%", 100.0 * done));
        table.row([
            view.id.to_string(),
            view.kind().into(),
            console::truncate_str(&one_line(&view.name), 48, "…").into_owned(),
            if view.awaits_approval {
                "awaits approval".into()
            } else {
                format!("{}{}", view.state, done.unwrap_or_default())
            },
            count(view.games),
            view.summary().to_string(),
            view.author.clone(),
            ago(view.started_at),
        ]);
    }
    if list.campaigns.is_empty() {
        "There is no campaign yet: try `evobook evolve`.".into()
    } else {
        table.to_string()
    }
}

/// The latest of each kind, with the end of its transcript.
async fn faults(client: &mut Client, view: &CampaignView) -> String {
    let mut text = format!(
        "An engine's fault lost {}. The latest of each kind:\n",
        counted(view.fault_count, "game")
    );
    let mut seen = HashSet::new();
    let distinct = view
        .faults
        .iter()
        .filter(|fault| seen.insert((&fault.engine, fault.ending as u8)));
    for fault in distinct.take(SHOWN_FAULTS) {
        let ending = Verdict {
            outcome: Outcome::White,
            ending: fault.ending,
        };
        text += &format!(
            "\n{}: {ending}, {}\nTo replay it: evobook doctor --replay {}\n",
            one_line(&fault.engine),
            client.page(&format!("games/{}", fault.game)),
            fault.game
        );
        let transcript = match client.call(request::GetTranscript(fault.game)).await {
            Ok(transcript) => transcript.unwrap_or_default(),
            Err(error) => error.to_string(),
        };
        let lines: Vec<_> = transcript.lines().collect();
        text.extend(
            lines[lines.len().saturating_sub(TRANSCRIPT_LINES)..]
                .iter()
                .map(|line| format!("  {}\n", one_line(line))),
        );
    }
    text
}

async fn first_moves(client: &mut Client, book: String, fen: Option<String>) -> Result<String> {
    let BookList { books } = client.call(request::ListBooks).await?;
    let Some(stats) = books.into_iter().find(|stats| stats.name == book) else {
        return Ok(format!("There is no book {} now.", one_line(&book)));
    };
    let scope = match fen {
        Some(_) => "From the position above:\n",
        None => "",
    };
    let query = PositionQuery {
        book,
        fen: fen.unwrap_or_default(),
        ..PositionQuery::default()
    };
    let position = client.call(request::GetPosition(query.clone())).await?;
    let progress: BookProgress = client.call(request::GetProgress(query)).await?;
    Ok(format!(
        "{}\nBook {} has {} from {}, at generation {}. `{}` looks deeper.\n{scope}{}",
        book::moves(&position, FIRST_MOVES)?,
        one_line(&stats.name),
        counted(stats.positions, "position"),
        counted(stats.games, "game"),
        stats.generation,
        book::query_command(&stats.name, &[]),
        progress.sentences().join("\n")
    ))
}
