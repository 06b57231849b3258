use std::fs::File;

use anyhow::Result;
use evobook_api::request;
use evobook_coordinator::{Config, Coordinator};

use super::public_url::PublicUrl;
use super::{Access, Address, Caller, DataFolder, calls};

/// A coordinator in this process, which other commands on the folder can find.
pub struct Host {
    coordinator: Coordinator,
    address: Address,
    announcement: Option<File>,
}

impl Host {
    pub async fn start(folder: &DataFolder, config: Config) -> Result<Host> {
        let store = config.store.clone();
        let host = Host::unannounced(folder, config).await?;
        let announcement = match folder.announce(&host.address) {
            // This command can still read, and others wait for their turn.
            Err(_) if store.require_room(0).is_err() => None,
            announced => Some(announced?),
        };
        Ok(Host {
            announcement,
            ..host
        })
    }

    /// Starts a coordinator that other commands do not find.
    pub async fn unannounced(folder: &DataFolder, config: Config) -> Result<Host> {
        let public = PublicUrl::of(&config);
        let coordinator = Coordinator::start(config, evobook_web::routes).await?;
        let address = Address {
            url: coordinator.local_url().to_string(),
            pages: coordinator.url().to_string(),
            public: public.on(coordinator.address()),
            secret: coordinator.admin_secret().to_string(),
            database: folder.database(),
        };
        Ok(Host {
            announcement: None,
            coordinator,
            address,
        })
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The URLs of the engines that an admin has published.
    pub async fn admins_sources(&self) -> Result<Vec<String>> {
        let caller = Caller::new(calls::control(&Access::local(&self.address))?);
        caller.call(request::ListAdminsSources).await
    }

    pub fn is_announced(&self) -> bool {
        self.announcement.is_some()
    }

    /// Resolves when it can no longer work, as on a full disk.
    pub async fn failed(&self) -> anyhow::Error {
        self.coordinator.failed().await.into()
    }

    pub async fn stop(self) {
        drop(self.announcement);
        self.coordinator.stop().await;
    }
}
