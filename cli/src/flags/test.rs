use anyhow::{Result, anyhow, ensure};
use clap::Args;
use evobook_campaigns::{
    engine_text::{EngineText, parse_count},
    kinds::{Plan, matches::Match},
    parts::Settings,
    stats::Sprt,
};
use evobook_game::job::Side;

use super::{ConditionFlags, GameFlags, SprtFlags, merged, parse_later_limit};
use crate::client::{Client, openings::opening_set};

/// All of a test but its engines.
#[derive(Args)]
pub struct TestFlags {
    /// End undecided after this many games
    #[arg(long, alias = "max-games", value_name = "N", value_parser = parse_count::<u64>)]
    pub games: Option<u64>,
    /// Play exactly --games games, and give no verdict
    #[arg(long, conflicts_with = "sprt")]
    no_sprt: bool,
    /// After a pass, test again at this limit, as 60+0.6 or nodes=50000; or `off`
    #[arg(long, value_name = "LIMIT", allow_hyphen_values = true)]
    pub then: Option<String>,
    /// Both engines' settings in that second test, as hash=64
    #[arg(long, value_name = "SETTINGS", value_parser = EngineText::settings)]
    then_each: Vec<EngineText>,
    /// Its openings
    #[arg(long, value_name = "FILE|NAME")]
    then_openings: Option<String>,
    /// Add the games to this book's counts
    #[arg(long, value_name = "NAME")]
    into_book: Option<String>,
    #[command(flatten)]
    pub sprt: SprtFlags,
    #[command(flatten)]
    pub common: GameFlags,
}

impl TestFlags {
    pub fn usual(players: Vec<Side>) -> Match {
        Match {
            players,
            sprt: Some(Sprt::default()),
            conditions: ConditionFlags::usual(),
            ..Match::default()
        }
    }

    /// Whether the plan has a use for each flag that only a match or a test takes.
    pub fn suit(&self, plan: &Plan) -> bool {
        if let Plan::Match(test) = plan {
            return test.sprt.is_some() || self.sprt.is_empty();
        }
        self.sprt.is_empty()
            && !self.no_sprt
            && self.then.is_none()
            && self.then_each.is_empty()
            && self.then_openings.is_none()
            && self.into_book.is_none()
    }

    /// Changes what was given, other than the players.
    pub async fn apply(&self, test: &mut Match, client: &mut Client) -> Result<()> {
        test.games = self.games.or(test.games);
        test.into_book = self.into_book.clone().or(test.into_book.take());
        test.sprt = test
            .sprt
            .filter(|_| !self.no_sprt)
            .map(|sprt| self.sprt.applied_to(sprt))
            .transpose()?;
        self.common
            .conditions
            .apply(&mut test.conditions, client)
            .await?;
        match self.then.as_deref() {
            Some("off") => {
                test.then = None;
                test.then_settings = Settings::default();
                test.then_openings = None;
                return Ok(());
            }
            Some(text) => {
                let first = self.common.limit.limit().unwrap_or(test.players[0].limit);
                test.then = Some(
                    parse_later_limit(text, first).map_err(|cause| anyhow!("--then: {cause}"))?,
                );
            }
            None => {}
        }
        let has_stage =
            self.then_each.is_empty() && self.then_openings.is_none() || test.then.is_some();
        ensure!(
            has_stage,
            "--then-each and --then-openings are for a second test, which needs --then LIMIT"
        );
        if !self.then_each.is_empty() {
            test.then_settings = client.settings(&merged(&self.then_each)).await?;
        }
        if let Some(text) = &self.then_openings {
            let (set, chess960) = opening_set(client, text).await?;
            ensure!(
                !chess960 || test.conditions.chess960,
                "{text} is for Chess960, and the first test is not"
            );
            test.then_openings = Some(set);
        }
        Ok(())
    }
}
