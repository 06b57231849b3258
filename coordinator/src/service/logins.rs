//! Browser logins. A cookie stands for a token without holding it, because a browser sends its
//! cookies to every port of a host.

use std::net::IpAddr;

use ring::hmac;

use super::{Service, Visitor, access::token_hash};
use crate::{
    api::{ApiError, Role},
    driver::unix_millis,
};

pub const LOGIN_SECONDS: u64 = 30 * 86_400;

impl Service {
    /// The cookie's value. It works until it expires or the token is revoked.
    pub fn log_in(&self, address: IpAddr, token: &str) -> Result<String, ApiError> {
        self.visitor(address, Some(token)).with_role(Role::Worker)?;
        let claim = format!("{}.{}", token_hash(token), unix_millis() / 1_000 + LOGIN_SECONDS);
        Ok(format!("{claim}.{}", hex::encode(hmac::sign(&self.sealer.logins, claim.as_bytes()))))
    }

    pub fn logged_in(&self, address: IpAddr, cookie: &str) -> Option<Visitor> {
        let (claim, signature) = cookie.rsplit_once('.')?;
        hmac::verify(&self.sealer.logins, claim.as_bytes(), &hex::decode(signature).ok()?).ok()?;
        let (token, expiry) = claim.split_once('.')?;
        let is_fresh = expiry.parse::<u64>().ok()? > unix_millis() / 1_000;
        let visitor = self.holder_of(address, Some(token.parse().ok()?));
        (is_fresh && visitor.with_role(Role::Worker).is_ok()).then_some(visitor)
    }
}
