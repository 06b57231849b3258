use anyhow::{Result, ensure};
use clap::Args;
use evobook_api::request;
use evobook_campaigns::{
    CampaignId, CampaignView,
    kinds::{Kind, Plan},
    rerun::{Changes, rerun},
};

use crate::{
    campaign::{Engines, Launch, new_seed},
    client::Client,
    exit::Exit,
    flags::{ConditionFlags, TestFlags},
};

#[derive(Args)]
pub struct Rerun {
    /// [default: your own latest campaign]
    id: Option<CampaignId>,
    #[command(flatten)]
    flags: TestFlags,
}

impl Rerun {
    pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
        let mut earlier: CampaignView = client.call(request::GetCampaign(self.id)).await?;
        if client.call(request::IsAuthor).await? {
            earlier
                .check_rerun_by_an_author()
                .map_err(anyhow::Error::msg)?;
        }
        let changes = self.changes(&earlier.spec.plan, client).await?;
        let mut engines = Engines::new(client).await?;
        earlier.spec = rerun(
            earlier.id,
            &earlier.spec,
            changes,
            &engines.builtin(),
            new_seed(),
        )?;
        let plan = earlier.spec.plan.clone();
        for (engine, _) in plan.needs().engines() {
            engines.lend_program(&engine.id);
        }
        let launch = Launch {
            earlier: Some(&earlier),
            ..Launch::of_games(&self.flags.common, json)
        };
        launch.run(engines, plan).await
    }

    /// The changes that the flags ask for. With a preset, a test keeps only its engines.
    async fn changes(&self, plan: &Plan, client: &mut Client) -> Result<Changes> {
        let flags = &self.flags;
        let common = &flags.common;
        let mut changes = Changes {
            preset: common.preset.clone(),
            settings: client.settings(&common.each()).await?,
            limit: common.limit.limit(),
            ..Changes::default()
        };
        // A preset may serve several kinds, so it may hold flags that this one has no use for.
        if common.preset.is_none() {
            ensure!(
                flags.suit(plan),
                "`{}` has no use for the flags of a test that you gave, such as --sprt or --then: leave them out",
                plan.name()
            );
        }
        if let Plan::Match(earlier) = plan {
            let mut test = earlier.clone();
            if common.preset.is_some() && test.sprt.is_some() {
                test = TestFlags::usual(test.players);
            }
            flags.apply(&mut test, client).await?;
            changes.test = Some(test);
            return Ok(changes);
        }
        let earlier = plan.needs().conditions.cloned();
        let earlier = earlier.unwrap_or_else(ConditionFlags::usual);
        let mut conditions = earlier.clone();
        common.conditions.apply(&mut conditions, client).await?;
        if conditions != earlier {
            changes.conditions = Some(conditions);
        }
        changes.games = flags.games;
        Ok(changes)
    }
}
