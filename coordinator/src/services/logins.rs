//! Browser logins. A cookie stands for a token without holding it, because a browser sends its
//! cookies to every port of a host. So does a login link, which terminals and browsers remember.

use evobook_api::{ApiError, LoginLink, Role};
use evobook_game::Hash;
use ring::hmac;

use super::{
    Visitor,
    access::{Access, random_bytes, token_hash},
};
use crate::{
    clock::unix_millis,
    settings::Peer,
    trust::{Caller, Login},
};

pub const LOGIN_SECONDS: u64 = 30 * 86_400;
const LINK_SECONDS: u64 = 15 * 60;

/// What a signature is good for. Neither can pass for the other.
#[derive(Clone, Copy)]
enum Pass {
    Cookie,
    Link,
}

impl Access {
    /// Logs in with a token, and returns the cookie's value.
    /// It works until it expires, is logged out, or the token is revoked.
    pub fn log_in(&self, peer: &Peer, token: &str) -> Result<String, ApiError> {
        self.visitor(peer, Some(token)).with_role(Role::Worker)?;
        Ok(Pass::Cookie.sign(&self.login_key, token_hash(token), now()))
    }

    pub fn logged_in(&self, peer: &Peer, cookie: &str) -> Option<(Visitor, Login)> {
        let login = Pass::Cookie.verify(&self.login_key, cookie, now())?;
        if self.status.read().logouts.has_ended(login) {
            return None;
        }
        let visitor = self.holder_of(peer, Some(login.token));
        visitor.with_role(Role::Worker).ok()?;
        Some((visitor, login))
    }

    pub async fn log_out(&self, login: Login) -> Result<(), ApiError> {
        let end = self.leadership.run(move |leader| {
            leader.log_out(login);
            Ok(())
        });
        end.await
    }

    pub(super) fn login_link(&self, visitor: &Visitor) -> Result<LoginLink, ApiError> {
        let caller = visitor.with_role(Role::Worker)?;
        let token = visitor.token.expect("a caller has shown a token");
        Ok(LoginLink {
            name: caller.name,
            code: Pass::Link.sign(&self.login_key, token, now()),
            seconds: LINK_SECONDS,
        })
    }

    /// Whom this link would log in. Looking does not use it up.
    pub fn holder_of_link(&self, peer: &Peer, code: &str) -> Result<Caller, ApiError> {
        let (holder, link) = self.open_link(peer, code)?;
        if self.used_links.lock().contains(&(link.expiry, link.nonce)) {
            return Err(dead_link());
        }
        Ok(holder)
    }

    /// Works like [`log_in`](Self::log_in), with a link that this uses up.
    pub fn log_in_by_link(&self, peer: &Peer, code: &str) -> Result<String, ApiError> {
        let mut used = self.used_links.lock();
        let before_the_check = now();
        let (_, link) = self.open_link(peer, code)?;
        used.retain(|&(expiry, _)| expiry >= before_the_check);
        if !used.insert((link.expiry, link.nonce)) {
            return Err(dead_link());
        }
        Ok(Pass::Cookie.sign(&self.login_key, link.token, now()))
    }

    fn open_link(&self, peer: &Peer, code: &str) -> Result<(Caller, Login), ApiError> {
        let link = Pass::Link
            .verify(&self.login_key, code, now())
            .ok_or_else(dead_link)?;
        let holder = self.holder_of(peer, Some(link.token));
        let holder = holder.with_role(Role::Worker).map_err(|_| dead_link())?;
        Ok((holder, link))
    }
}

impl Pass {
    fn sign(self, key: &hmac::Key, token: Hash, now: u64) -> String {
        let seconds = match self {
            Pass::Cookie => LOGIN_SECONDS,
            Pass::Link => LINK_SECONDS,
        };
        let nonce = u64::from_le_bytes(random_bytes());
        let claim = format!("{token}.{}.{nonce}", now + seconds);
        let signature = hmac::sign(key, self.message(&claim).as_bytes());
        format!("{claim}.{}", hex::encode(signature))
    }

    /// The login that the text stands for, or `None` if it is forged or has expired.
    fn verify(self, key: &hmac::Key, text: &str, now: u64) -> Option<Login> {
        let (claim, signature) = text.rsplit_once('.')?;
        let mut fields = claim.split('.');
        let login = Login {
            token: fields.next()?.parse().ok()?,
            expiry: fields.next()?.parse().ok()?,
            nonce: fields.next()?.parse().ok()?,
        };
        let signature = hex::decode(signature).ok()?;
        hmac::verify(key, self.message(claim).as_bytes(), &signature).ok()?;
        (login.expiry > now).then_some(login)
    }

    fn message(self, claim: &str) -> String {
        match self {
            Pass::Cookie => claim.to_owned(),
            Pass::Link => format!("link {claim}"),
        }
    }
}

fn now() -> u64 {
    unix_millis() / 1_000
}

fn dead_link() -> ApiError {
    ApiError::Forbidden(
        "this login link has been used or has expired: `evobook login` prints a new one".into(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_expires_and_is_no_cookie() {
        let key = hmac::Key::new(hmac::HMAC_SHA256, b"secret");
        let token = Hash::of(b"token");
        let link = Pass::Link.sign(&key, token, 0);
        let cookie = Pass::Cookie.sign(&key, token, 0);
        assert!(Pass::Link.verify(&key, &link, LINK_SECONDS - 1).is_some());
        assert!(Pass::Link.verify(&key, &link, LINK_SECONDS).is_none());
        assert!(Pass::Link.verify(&key, &cookie, 0).is_none());
        assert!(Pass::Cookie.verify(&key, &link, 0).is_none());
        let prefixed = format!("link {link}");
        assert!(Pass::Cookie.verify(&key, &prefixed, 0).is_none());
    }
}
