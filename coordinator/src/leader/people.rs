//! Tokens, and the standing of the contributors that they name.

use evobook_api::{ApiError, ContributorChange, Role};
use evobook_book_store::{Space, StoreError};
use evobook_campaigns::parts::check_identifier;
use evobook_game::Hash;

use super::Leader;
use crate::{
    ledger::Event,
    trust::{Caller, LAST_TOKEN_CHANGE_KEY, LOCAL, Login, STRANGER, Token},
};

impl Leader {
    /// Private books, campaigns, files, trust and drills all hang on a name. So a name is given only
    /// once, even if its token has been revoked.
    pub fn create_token(
        &mut self,
        holder: Caller,
        hash: Hash,
        is_self_registered: bool,
    ) -> Result<Token, ApiError> {
        let name = holder.name.clone();
        check_identifier("contributor", &name, "_-.@' ").map_err(ApiError::Invalid)?;
        refuse_if_reserved(&name)?;
        if self.derived.contributors.contains_key(&name) {
            return Err(ApiError::Invalid(format!(
                "the name {name} is taken, and stays with its holder after a revocation: choose another \
                 for somebody else, or give the same holder a new token with `evobook token replace`"
            )));
        }
        self.record_event(Event::Joined {
            name,
            is_self_registered,
        })?;
        Ok(self.add_token(holder, hash))
    }

    /// Gives a name's holder a new token, and ends the old one if it still works.
    pub fn replace_token(
        &mut self,
        name: String,
        role: Option<Role>,
        hash: Hash,
    ) -> Result<Token, ApiError> {
        refuse_if_reserved(&name)?;
        if !self.derived.contributors.contains_key(&name) {
            return Err(ApiError::NotFound(format!(
                "nobody has had a token named {name:?}: `evobook token create` makes a first one"
            )));
        }
        let old = self.token_of(&name);
        let old_role = old.map(|old| self.status.read().tokens[&old].holder.role);
        let Some(role) = role.or(old_role) else {
            return Err(ApiError::Invalid(format!(
                "the token of {name} has been revoked, and its role with it: give --role"
            )));
        };
        if old.is_some() {
            self.revoke_token(&name)?;
        }
        Ok(self.add_token(Caller { name, role }, hash))
    }

    fn add_token(&mut self, holder: Caller, hash: Hash) -> Token {
        tracing::info!(contributor = holder.name, role = ?holder.role, "token created");
        let token = Token {
            holder,
            created_at: self.unix_seconds(),
        };
        self.batch.put(
            Space::Tokens,
            hash.0,
            serde_json::to_vec(&token).expect("plain data"),
        );
        self.batch.put(
            Space::Meta,
            LAST_TOKEN_CHANGE_KEY,
            format!("created {hash}"),
        );
        self.status.write().tokens.insert(hash, token.clone());
        token
    }

    pub fn revoke_token(&mut self, name: &str) -> Result<(), ApiError> {
        let hash = self.token_of(name).ok_or_else(|| {
            ApiError::NotFound(format!(
                "no token is named {name:?}: see `evobook token list`"
            ))
        })?;
        tracing::info!(contributor = name, "token revoked");
        self.batch.delete(Space::Tokens, hash.0);
        self.batch.put(
            Space::Meta,
            LAST_TOKEN_CHANGE_KEY,
            format!("revoked {hash}"),
        );
        self.status.write().tokens.remove(&hash);
        self.scheduler.dismiss(|id, _| id.contributor == name);
        Ok(())
    }

    pub fn log_out(&mut self, login: Login) {
        self.status
            .write()
            .logouts
            .log_out(login, self.unix_seconds(), &mut self.batch);
    }

    pub fn change_contributor(
        &mut self,
        by: &str,
        name: &str,
        change: ContributorChange,
    ) -> Result<(), ApiError> {
        if !self.derived.contributors.contains_key(name) {
            return Err(ApiError::NotFound(format!(
                "no contributor is named {name:?}: see `evobook contributor list`"
            )));
        }
        tracing::info!(contributor = name, ?change, by, "standing changed");
        self.record_event(Event::Standing {
            name: name.to_owned(),
            change,
            by: by.to_owned(),
        })?;
        if change == ContributorChange::Exclude {
            self.scheduler.dismiss(|id, _| id.contributor == name);
        }
        self.after_commit.has_work = true;
        self.after_commit.has_exclusion = true;
        Ok(())
    }

    pub(super) fn ensure_local_contributor(&mut self) -> Result<(), StoreError> {
        if !self.derived.contributors.contains_key(LOCAL) {
            self.record_event(Event::Joined {
                name: LOCAL.to_owned(),
                is_self_registered: false,
            })?;
            self.record_event(Event::Standing {
                name: LOCAL.to_owned(),
                change: ContributorChange::Trust,
                by: LOCAL.to_owned(),
            })?;
        }
        Ok(())
    }

    fn token_of(&self, name: &str) -> Option<Hash> {
        self.status
            .read()
            .tokens
            .iter()
            .find(|(_, token)| token.holder.name == name)
            .map(|(&hash, _)| hash)
    }
}

fn refuse_if_reserved(name: &str) -> Result<(), ApiError> {
    if name == LOCAL || name == STRANGER {
        return Err(ApiError::Invalid(format!(
            "the name {name} is taken by the coordinator itself: choose another"
        )));
    }
    Ok(())
}
