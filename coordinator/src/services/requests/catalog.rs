//! How each of [`evobook_api::request::catalog`] is answered.

use evobook_api::{Role, request::catalog::*};

use super::{Answered, Call, Handle};
use crate::services::blocking;

impl Handle for ListEngines {
    async fn handle(self, call: Call) -> Answered<Self> {
        blocking(move || call.services.engines(&call.scope)).await
    }
}

impl Handle for GetEngine {
    async fn handle(self, call: Call) -> Answered<Self> {
        let Call {
            services, scope, ..
        } = call;
        blocking(move || services.engine(&scope, &self.name, self.with_stopped)).await
    }
}

impl Handle for PublishEngine {
    async fn handle(self, call: Call) -> Answered<Self> {
        call.services
            .publish(call.caller()?, *self.profile, self.replaces)
            .await
    }
}

impl Handle for IsAuthor {
    async fn handle(self, call: Call) -> Answered<Self> {
        Ok(call.visitor.with_role(Role::Author).is_ok())
    }
}

impl Handle for BeginFile {
    const USES_UPLOADS: bool = true;

    async fn handle(self, call: Call) -> Answered<Self> {
        let BeginFile {
            hash,
            bytes,
            pieces,
        } = self;
        let files = &call.services.files;
        files.begin(&call.caller()?, hash, bytes, pieces).await
    }
}

impl Handle for EndFile {
    async fn handle(self, call: Call) -> Answered<Self> {
        call.services.files.end(self.0).await
    }
}

impl Handle for HasFile {
    async fn handle(self, call: Call) -> Answered<Self> {
        let files = call.services.files.clone();
        blocking(move || files.has_for(self.0, &call.scope.books.reader)).await
    }
}

impl Handle for ListFiles {
    async fn handle(self, call: Call) -> Answered<Self> {
        blocking(move || call.services.files.list()).await
    }
}

impl Handle for NameFile {
    const USES_UPLOADS: bool = true;

    async fn handle(self, call: Call) -> Answered<Self> {
        call.services.files.name(call.caller()?, self.0).await
    }
}

impl Handle for DeleteFile {
    async fn handle(self, call: Call) -> Answered<Self> {
        call.services.files.delete(call.caller()?, self.0).await
    }
}

impl Handle for ListAdminsSources {
    async fn handle(self, call: Call) -> Answered<Self> {
        let profiles = call.services.read(|services| services.profiles()).await?;
        let admins = profiles.into_iter().filter(|profile| profile.is_an_admins);
        Ok(admins.map(|profile| profile.url).collect())
    }
}
