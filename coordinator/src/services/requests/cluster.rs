//! How each of [`evobook_api::request::cluster`] is answered.

use evobook_api::request::cluster::*;

use super::{Answered, Call, Handle};
use crate::{
    clock::unix_millis, derived::Checkpoint, leader::Leader, services::blocking, trust::Caller,
};

impl Handle for GetCluster {
    async fn handle(self, call: Call) -> Answered<Self> {
        Ok(call.services.cluster.view())
    }
}

impl Handle for RequireLeader {
    async fn handle(self, call: Call) -> Answered<Self> {
        call.services.leadership.require_leader()
    }
}

impl Handle for AwaitChanges {
    async fn handle(self, call: Call) -> Answered<Self> {
        call.services.leadership.require_leader()?;
        call.services.maintenance.alone(async |_| Ok(())).await
    }
}

impl Handle for CreateToken {
    async fn handle(self, call: Call) -> Answered<Self> {
        let holder = Caller {
            name: self.name,
            role: self.role,
        };
        call.services.access.create_token(holder, false).await
    }
}

impl Handle for ReplaceToken {
    async fn handle(self, call: Call) -> Answered<Self> {
        let access = &call.services.access;
        access.replace_token(self.name, self.role).await
    }
}

impl Handle for ListTokens {
    async fn handle(self, call: Call) -> Answered<Self> {
        Ok(call.services.access.tokens())
    }
}

impl Handle for RevokeToken {
    async fn handle(self, call: Call) -> Answered<Self> {
        let revoke = move |leader: &mut Leader| leader.revoke_token(&self.0);
        call.services.leadership.run(revoke).await?;
        Ok(call.services.access.tokens())
    }
}

impl Handle for CreateLoginLink {
    async fn handle(self, call: Call) -> Answered<Self> {
        call.services.access.login_link(&call.visitor)
    }
}

impl Handle for ListContributors {
    async fn handle(self, call: Call) -> Answered<Self> {
        Ok(call.services.cluster.contributors())
    }
}

impl Handle for ListWorkers {
    async fn handle(self, call: Call) -> Answered<Self> {
        Ok((*call.services.cluster.workers()).clone())
    }
}

impl Handle for ChangeContributor {
    async fn handle(self, call: Call) -> Answered<Self> {
        let ChangeContributor(name, change) = self;
        let by = call.caller()?.name;
        let record = move |leader: &mut Leader| leader.change_contributor(&by, &name, change);
        call.services.leadership.run(record).await?;
        call.services.maintenance.recount_if_due().await?;
        Ok(call.services.cluster.contributors())
    }
}

impl Handle for Check {
    async fn handle(self, call: Call) -> Answered<Self> {
        call.services.maintenance.check(call.left()).await
    }
}

impl Handle for Repair {
    async fn handle(self, call: Call) -> Answered<Self> {
        call.services.maintenance.repair().await?;
        call.services.maintenance.check(call.left()).await
    }
}

impl Handle for PlanPrune {
    async fn handle(self, call: Call) -> Answered<Self> {
        let before = (unix_millis() / 1_000).saturating_sub(self.seconds);
        let maintenance = &call.services.maintenance;
        maintenance.plan_prune(before, u64::MAX, self.also).await
    }
}

impl Handle for Prune {
    async fn handle(self, call: Call) -> Answered<Self> {
        let blobs = call.services.blobs.clone();
        let maintenance = &call.services.maintenance;
        maintenance
            .prune(self.plan, self.also, blobs, call.left())
            .await
    }
}

impl Handle for GetLastPruned {
    async fn handle(self, call: Call) -> Answered<Self> {
        blocking(move || call.scope.games.pruned_through()).await
    }
}

impl Handle for GetLastRemoval {
    async fn handle(self, call: Call) -> Answered<Self> {
        let store = call.services.config.store.clone();
        let checkpoint = blocking(move || Checkpoint::load(&*store)).await?;
        Ok(checkpoint.last_removal)
    }
}
