//! Games, read back from the ledger.

use std::io::Write;

use evobook_book_store::{StoreError, ledger};
use evobook_game::{Limit, job::Task, pgn};

use super::Service;
use crate::{
    api::{ApiError, CampaignId, GameRef, GameView},
    campaign::Done,
    records::{Accepted, Entry, Lane},
};

impl Service {
    pub fn game(&self, at: GameRef) -> Result<GameView, ApiError> {
        let found = match ledger::read(self.store(), at.entry).next().transpose()? {
            Some((number, Entry::Result(accepted))) if number == at.entry => {
                games_of(number, *accepted).nth(at.index.into())
            }
            _ => None,
        };
        found.ok_or_else(|| ApiError::NotFound("there is no such game".into()))
    }

    /// The games that count, in the order in which they arrived.
    pub(super) fn write_games(&self, id: CampaignId, out: &mut impl Write) -> Result<(), ApiError> {
        let (campaign, left_out) = (self.campaign(Some(id))?, self.board.read().left_out.clone());
        let (first, last) = campaign.entries;
        let mut written = Done::default();
        for entry in ledger::read(self.store(), first).take((last - first + 1) as usize) {
            let (number, Entry::Result(accepted)) = entry? else { continue };
            let unit = accepted.ticket.unit;
            let counts = (unit.campaign, unit.lane) == (id, Lane::Main)
                && unit.index < campaign.counted_below
                && !left_out.contains(&accepted.ticket.contributor)
                && !written.contains(unit.index);
            if counts {
                written.insert(unit.index);
                for game in games_of(number, *accepted) {
                    let round = format!("{}.{}", unit.index + 1, game.at.index + 1);
                    write_pgn(out, &game, &campaign.view.name, &round).map_err(StoreError::from)?;
                }
            }
        }
        Ok(())
    }
}

fn games_of(entry: u64, accepted: Accepted) -> impl Iterator<Item = GameView> {
    let Accepted { at: played_at, ticket, findings, .. } = accepted;
    let games = if let Task::Games(games) = ticket.task { games } else { Vec::new() };
    (0..).zip(games).zip(findings.games().to_vec()).map(move |((index, game), record)| GameView {
        at: GameRef { entry, index },
        campaign: ticket.unit.campaign,
        contributor: ticket.contributor.clone(),
        played_at,
        game,
        record,
    })
}

fn write_pgn(out: &mut impl Write, view: &GameView, event: &str, round: &str) -> std::io::Result<()> {
    let (white, black) = (&view.game.white, &view.game.black);
    let date = jiff::Timestamp::from_second(view.played_at as i64)
        .unwrap_or_default()
        .strftime("%Y.%m.%d")
        .to_string();
    let limits = [white.limit, black.limit].map(|limit| limit.to_string());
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
        _ => tags.extend([("WhiteLimit", limits[0].as_str()), ("BlackLimit", &limits[1])]),
    }
    pgn::write_game(out, &tags, &view.game.opening, &view.record)
}
