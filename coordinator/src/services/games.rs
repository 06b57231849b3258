//! Games, read back from the ledger.

use std::{collections::BTreeMap, io::Write, sync::Arc};

use evobook_api::{ApiError, GameView};
use evobook_book_store::{Space, Store, StoreError, ledger};
use evobook_campaigns::{
    CampaignId, CampaignView, Done, GameRef, UnitKind, telling_openings::Scores,
};
use evobook_game::{
    Limit, Opening, PositionKey,
    job::Task,
    pgn,
    training_data::{self, Filter, Format},
};
use shakmaty::Chess;

use super::campaigns::Campaigns;
use crate::{
    derived::baseline,
    ledger::{Accepted, Entry},
    status::SharedStatus,
};

const PRUNED: &str =
    "no longer stored, since the operator has pruned old games: books and results still count them";

#[derive(Clone)]
pub struct Games {
    pub(super) store: Arc<dyn Store>,
    pub(super) status: SharedStatus,
    pub(super) campaigns: Campaigns,
}

impl Games {
    pub fn get(&self, at: GameRef) -> Result<GameView, ApiError> {
        let found = self.games_at(at.entry)?.into_iter().nth(at.index.into());
        match found {
            Some(game) => Ok(game),
            None if (1..=self.pruned_through()?).contains(&at.entry) => {
                Err(ApiError::NotFound(format!("this game is {PRUNED}")))
            }
            None => Err(ApiError::NotFound("there is no such game".into())),
        }
    }

    /// The last entry whose games are gone.
    pub fn pruned_through(&self) -> Result<u64, ApiError> {
        Ok(baseline::pruned_through(&*self.store)?)
    }

    /// Whether any of a campaign's games may be gone.
    pub fn is_pruned(&self, id: CampaignId) -> Result<bool, ApiError> {
        let campaign = self.campaigns.get(id)?;
        Ok(campaign.view.games > 0 && campaign.entries.0 < self.pruned_through()?)
    }

    /// The game of an entry in which `played` was made in `position`, with the plies before it.
    pub fn through(
        &self,
        at: GameRef,
        position: &Chess,
        played: shakmaty::Move,
    ) -> Result<Option<(GameView, usize)>, ApiError> {
        let key = PositionKey::of(position);
        Ok(self.games_at(at.entry)?.into_iter().find_map(|view| {
            let is_it =
                |(before, made): (Chess, _)| made == played && PositionKey::of(&before) == key;
            let ply = view.steps().position(is_it)?;
            Some((view, ply))
        }))
    }

    pub fn pgn(&self, at: GameRef) -> Result<Vec<u8>, ApiError> {
        let game = self.get(at)?;
        let mut pgn = Vec::new();
        let campaign = self.campaigns.get(game.campaign)?;
        write_pgn(&mut pgn, &game, &campaign.view.name, "-").map_err(StoreError::from)?;
        Ok(pgn)
    }

    /// The `count` openings of a match in which its first engine scored best.
    pub(super) fn telling_openings(
        &self,
        id: CampaignId,
        count: usize,
    ) -> Result<Vec<Opening>, ApiError> {
        let mut scores = Scores::default();
        self.for_each_counted(id, |_, _, accepted| {
            let played = accepted
                .ticket
                .task
                .games()
                .iter()
                .zip(accepted.result.games());
            for (game, record) in played {
                scores.add(game, record);
            }
            Ok(())
        })?;
        Ok(scores.best(count))
    }

    fn games_at(&self, entry: u64) -> Result<Vec<GameView>, ApiError> {
        let snapshot = self.store.snapshot(&[Space::Ledger, Space::Snapshots])?;
        if entry <= baseline::pruned_through(&*snapshot)? {
            return Ok(Vec::new());
        }
        Ok(match ledger::read(&*snapshot, entry).next().transpose()? {
            Some((number, Entry::Result(accepted)))
                if number == entry && self.campaigns.get(accepted.ticket.unit.campaign).is_ok() =>
            {
                games_of(number, *accepted).collect()
            }
            _ => Vec::new(),
        })
    }

    pub(super) fn write_pgn(&self, id: CampaignId, out: &mut impl Write) -> Result<(), ApiError> {
        let mut is_note_due = self.is_pruned(id)?;
        self.for_each_counted(id, |campaign, number, accepted| {
            if std::mem::take(&mut is_note_due) {
                writeln!(out, "% Earlier games are {PRUNED}.\n")?;
            }
            let job = accepted.ticket.unit.index + 1;
            for game in games_of(number, accepted) {
                let round = format!("{job}.{}", game.at.index + 1);
                write_pgn(out, &game, &campaign.name, &round)?;
            }
            Ok(())
        })
    }

    pub(super) fn write_training_data(
        &self,
        id: CampaignId,
        format: Format,
        filter: Filter,
        out: &mut impl Write,
    ) -> Result<(), ApiError> {
        self.for_each_counted(id, |_, _, accepted| {
            let mut played = accepted
                .ticket
                .task
                .games()
                .iter()
                .zip(accepted.result.games());
            Ok(played.try_for_each(|(game, record)| {
                training_data::write(out, format, filter, &game.opening, record)
            })?)
        })
    }

    /// The results that count, with their campaigns and numbers, in the order in which they arrived.
    fn for_each_counted(
        &self,
        id: CampaignId,
        mut visit: impl FnMut(&CampaignView, u64, Accepted) -> Result<(), StoreError>,
    ) -> Result<(), ApiError> {
        self.scan(id, 0, u64::MAX, |campaign, number, accepted| {
            visit(campaign, number, accepted).map(|()| true)
        })
        .map(drop)
    }

    /// Reads at most `entries` from entry `from` on, while `visit` asks for more. Gives the entry to go on from, if any is left.
    ///
    /// A campaign's games include those of its children.
    pub(super) fn scan(
        &self,
        id: CampaignId,
        from: u64,
        entries: u64,
        mut visit: impl FnMut(&CampaignView, u64, Accepted) -> Result<bool, StoreError>,
    ) -> Result<Option<u64>, ApiError> {
        let campaign = self.campaigns.get(id)?;
        let left_out = self.status.read().left_out.clone();
        let (first, mut last) = campaign.entries;
        let mut family = BTreeMap::from([(id, (campaign.clone(), Done::default()))]);
        for &child in &campaign.view.children {
            let found = self.campaigns.get(child)?;
            last = last.max(found.entries.1);
            family.insert(child, (found, Done::default()));
        }
        let snapshot = self.store.snapshot(&[Space::Ledger, Space::Snapshots])?;
        let first = first.max(baseline::pruned_through(&*snapshot)? + 1);
        if first > last && campaign.view.games > 0 {
            return Err(ApiError::NotFound(format!(
                "the games of campaign {id} are {PRUNED}"
            )));
        }
        let first = first.max(from);
        let mut end = (last + 1).min(first.saturating_add(entries));
        for entry in ledger::read(&*snapshot, first).take(end.saturating_sub(first) as usize) {
            let (number, Entry::Result(accepted)) = entry? else {
                continue;
            };
            let unit = accepted.ticket.unit;
            let Some((member, visited)) = family.get_mut(&unit.campaign) else {
                continue;
            };
            let counts = unit.kind == UnitKind::Main
                && unit.index < member.counted_below
                && !left_out.contains(&accepted.ticket.contributor)
                && !member.view.purged.contains(&accepted.ticket.contributor)
                && !visited.contains(unit.index);
            if counts {
                visited.insert(unit.index);
                if !visit(&member.view, number, *accepted)? {
                    end = number + 1;
                    break;
                }
            }
        }
        Ok((end <= last).then_some(end))
    }
}

pub(super) fn games_of(entry: u64, accepted: Accepted) -> impl Iterator<Item = GameView> {
    let Accepted {
        at: played_at,
        ticket,
        result,
        ..
    } = accepted;
    let games = if let Task::Games(games) = ticket.task {
        games
    } else {
        Vec::new()
    };
    (0..)
        .zip(games)
        .zip(result.games().to_vec())
        .map(move |((index, game), record)| GameView {
            at: GameRef { entry, index },
            campaign: ticket.unit.campaign,
            contributor: ticket.contributor.clone(),
            played_at,
            game,
            record,
        })
}

fn write_pgn(
    out: &mut impl Write,
    view: &GameView,
    event: &str,
    round: &str,
) -> std::io::Result<()> {
    let white = &view.game.white;
    let black = &view.game.black;
    let date = jiff::Timestamp::from_second(view.played_at as i64)
        .unwrap_or_default()
        .strftime("%Y.%m.%d")
        .to_string();
    let percent = view.record.clock_percent;
    let limits =
        [white.limit, black.limit].map(|limit| limit.scaled(percent.unwrap_or(100)).to_string());
    let factor = percent.map_or("?".to_owned(), |percent| {
        format!("{:.2}", f64::from(percent) / 100.0)
    });
    let mut tags = vec![
        ("Event", event),
        ("Site", &view.contributor),
        ("Date", &date),
        ("Round", round),
        ("White", &white.name),
        ("Black", &black.name),
    ];
    match white.limit {
        Limit::Clock(_) if white.limit == black.limit => tags.push(("TimeControl", &limits[0])),
        _ => tags.extend([
            ("WhiteLimit", limits[0].as_str()),
            ("BlackLimit", &limits[1]),
        ]),
    }
    tags.extend(
        (white.limit.is_timed() || black.limit.is_timed())
            .then_some(("ClockFactor", factor.as_str())),
    );
    pgn::write_game(out, &tags, &view.game.opening, &view.record, view.books())
}
