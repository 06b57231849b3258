//! Addresses of pages that log their reader in.

use anyhow::Result;
use evobook_api::{LoginLink, request};

use super::{Access, Address, Caller, Client, calls};

/// A link, and its whole address.
pub struct WayIn {
    pub link: LoginLink,
    pub url: String,
}

impl WayIn {
    /// A way in for the admin of a coordinator that runs in this process.
    pub async fn to_own(address: &Address) -> Result<WayIn> {
        let caller = Caller::new(calls::control(&Access::local(address))?);
        let link = caller.call(request::CreateLoginLink).await?;
        Ok(WayIn::new(link, &address.public, ""))
    }

    /// `path` is that of the page to go on to, without its first slash.
    fn new(link: LoginLink, root: &str, path: &str) -> WayIn {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.append_pair("link", &link.code);
        if !path.is_empty() {
            query.append_pair("next", &format!("/{path}"));
        }
        let url = format!("{}/login?{}", root.trim_end_matches('/'), query.finish());
        WayIn { link, url }
    }

    pub fn terms(&self) -> String {
        format!(
            "It logs you in as {}, once, within {} minutes. `evobook login` prints another.",
            self.link.name,
            self.link.seconds / 60
        )
    }
}

impl Client {
    /// Works like [`Client::page`], but with a login link, for a page that a visitor may not see.
    pub async fn way_in(&mut self, path: &str) -> Result<WayIn> {
        let link = self.call(request::CreateLoginLink).await?;
        Ok(WayIn::new(link, &self.page(""), path))
    }
}
