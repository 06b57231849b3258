//! Who is asking, and what they may do how often.

use std::{
    collections::{BTreeSet, HashMap},
    hash::Hash as StdHash,
    net::IpAddr,
    num::NonZeroU32,
    sync::Arc,
};

use evobook_api::{ApiError, Role, TokenList, TokenView, Trust};
use evobook_campaigns::CampaignId;
use evobook_game::Hash;
use governor::{DefaultKeyedRateLimiter, Quota};
use parking_lot::Mutex;
use ring::{
    hmac,
    rand::{SecureRandom, SystemRandom},
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Leadership;
use crate::{
    leader::Leader,
    settings::{Config, Peer},
    shares::{Shares, network_of},
    status::SharedStatus,
    trust::{Caller, LOCAL, Token},
};

/// The longest stem of a name. With its suffix, a name has at most 64 bytes.
const MAX_STEM_BYTES: usize = 57;
/// An address's further requests wait, so that slow queries cannot take every thread.
const REQUESTS_AT_ONCE: usize = 4;
/// Each download holds a thread, and reads a whole book or campaign.
const DOWNLOADS_AT_ONCE: usize = 8;
const DOWNLOADS_OF_AN_ADDRESS: usize = 2;
const OPEN_SEARCHES_OF_AN_ADDRESS: usize = 2;

/// A request's sender.
#[derive(Clone, Debug)]
pub struct Visitor {
    pub peer: Peer,
    caller: Result<Caller, ApiError>,
    /// The hash of the token that was shown.
    pub(super) token: Option<Hash>,
}

pub struct Access {
    is_private: bool,
    open_registration: bool,
    /// The hash of the token of the admin `local`.
    admin: Hash,
    limits: Limits,
    pub(super) status: SharedStatus,
    pub(super) leadership: Leadership,
    pub(super) login_key: hmac::Key,
    /// The expiry and nonce of each login link that has been used here.
    pub(super) used_links: Mutex<BTreeSet<(u64, u64)>>,
}

struct Limits {
    requests_by_address: DefaultKeyedRateLimiter<IpAddr>,
    calls_by_contributor: DefaultKeyedRateLimiter<String>,
    registrations_by_address: DefaultKeyedRateLimiter<IpAddr>,
    registrations: DefaultKeyedRateLimiter<()>,
    searches_by_address: DefaultKeyedRateLimiter<IpAddr>,
    searches: DefaultKeyedRateLimiter<()>,
    open_searches: Shares,
    /// The places that searches hold until they end.
    search_places: Mutex<HashMap<CampaignId, OwnedSemaphorePermit>>,
    turns: Shares,
    downloads_by_address: Shares,
    downloads: Arc<Semaphore>,
}

impl Visitor {
    pub fn with_role(&self, least: Role) -> Result<Caller, ApiError> {
        let caller = self.caller.clone()?;
        if caller.role < least {
            let role = format!("{:?}", least.max(Role::Author)).to_lowercase();
            return Err(ApiError::Forbidden(format!(
                "this needs an {role}'s token, and that of {} is not one",
                caller.name
            )));
        }
        Ok(caller)
    }

    /// The network under which the visitor's limits are counted.
    pub(super) fn network(&self) -> IpAddr {
        network_of(self.peer.address)
    }

    /// The operator's own machine and the authors are not.
    fn is_limited(&self) -> bool {
        !self.peer.is_local && self.with_role(Role::Author).is_err()
    }
}

impl Default for Limits {
    fn default() -> Limits {
        let count = |count| NonZeroU32::new(count).expect("a limit is positive");
        Limits {
            requests_by_address: DefaultKeyedRateLimiter::keyed(
                Quota::per_second(count(100)).allow_burst(count(500)),
            ),
            calls_by_contributor: DefaultKeyedRateLimiter::keyed(Quota::per_second(count(1_000))),
            registrations_by_address: DefaultKeyedRateLimiter::keyed(Quota::per_hour(count(10))),
            registrations: DefaultKeyedRateLimiter::keyed(Quota::per_hour(count(600))),
            searches_by_address: DefaultKeyedRateLimiter::keyed(Quota::per_hour(count(10))),
            searches: DefaultKeyedRateLimiter::keyed(Quota::per_hour(count(60))),
            open_searches: Shares::new(OPEN_SEARCHES_OF_AN_ADDRESS),
            search_places: Mutex::default(),
            turns: Shares::new(REQUESTS_AT_ONCE),
            downloads_by_address: Shares::new(DOWNLOADS_OF_AN_ADDRESS),
            downloads: Arc::new(Semaphore::new(DOWNLOADS_AT_ONCE)),
        }
    }
}

impl Access {
    pub(super) fn new(
        config: &Config,
        admin_secret: &str,
        status: SharedStatus,
        leadership: Leadership,
        login_key: hmac::Key,
    ) -> Access {
        let admin = Hash::of(admin_secret.as_bytes());
        let limits = Limits::default();
        Access {
            is_private: config.private,
            open_registration: config.open_registration,
            admin,
            status,
            leadership,
            login_key,
            used_links: Mutex::default(),
            limits,
        }
    }

    pub fn visitor(&self, peer: &Peer, token: Option<&str>) -> Visitor {
        self.holder_of(peer, token.map(token_hash))
    }

    pub(super) fn holder_of(&self, peer: &Peer, token: Option<Hash>) -> Visitor {
        let missing = "this needs a token: the operator makes one with `evobook token create NAME`, and --token gives it";
        let caller = token.ok_or(missing).and_then(|hash| {
            // Hashes are compared, so the time taken tells nothing of a secret.
            if hash == self.admin {
                return Ok(Caller {
                    name: LOCAL.to_owned(),
                    role: Role::Admin,
                });
            }
            let known = self
                .status
                .read()
                .tokens
                .get(&hash)
                .map(|token| token.holder.clone());
            known.ok_or("the token is unknown or has been revoked: ask the operator for a new one")
        });
        Visitor {
            peer: peer.clone(),
            caller: caller.map_err(|cause| ApiError::Unauthenticated(cause.into())),
            token,
        }
    }

    pub fn allow_reading(&self, visitor: &Visitor) -> Result<(), ApiError> {
        if visitor.is_limited() {
            allow(
                &self.limits.requests_by_address,
                &visitor.network(),
                "over 100 requests a second from this address",
            )?;
        }
        if self.is_private {
            visitor.caller.clone().map(drop)
        } else {
            Ok(())
        }
    }

    /// The turn is to be held while the visitor's request is answered.
    pub async fn take_turn(&self, visitor: &Visitor) -> Option<OwnedSemaphorePermit> {
        if !visitor.is_limited() {
            return None;
        }
        Some(self.limits.turns.take(visitor.peer.address).await)
    }

    /// Gives the places that the download is to hold while it is made.
    pub(super) fn allow_download(
        &self,
        visitor: &Visitor,
    ) -> Result<Vec<OwnedSemaphorePermit>, ApiError> {
        let mut places = Vec::new();
        if visitor.is_limited() {
            let Some(place) = self
                .limits
                .downloads_by_address
                .try_take(visitor.peer.address)
            else {
                return Err(ApiError::Limited(format!(
                    "{DOWNLOADS_OF_AN_ADDRESS} downloads to this address are under way: try again when one has ended"
                )));
            };
            places.push(place);
        }
        if visitor.with_role(Role::Author).is_err() {
            let Ok(place) = self.limits.downloads.clone().try_acquire_owned() else {
                return Err(ApiError::Limited(format!(
                    "{DOWNLOADS_AT_ONCE} downloads are under way: try again later"
                )));
            };
            places.push(place);
        }
        Ok(places)
    }

    /// Stands for the visitor's address in what is stored, and does not give it away.
    pub fn pseudonym(&self, visitor: &Visitor) -> u64 {
        let claim = format!("address {}", visitor.network());
        let tag = hmac::sign(&self.login_key, claim.as_bytes());
        u64::from_le_bytes(*tag.as_ref().first_chunk().expect("a tag has 32 bytes"))
    }

    /// A worker gives up on a refused token, so only the leader, who knows them all, may judge one.
    pub fn allow_worker(&self, visitor: &Visitor) -> Result<Caller, ApiError> {
        self.leadership.require_leader()?;
        let caller = visitor.with_role(Role::Worker)?;
        if self
            .status
            .read()
            .contributors
            .get(&caller.name)
            .is_none_or(|found| found.standing != Trust::Trusted)
        {
            allow(
                &self.limits.calls_by_contributor,
                &caller.name,
                "over 1,000 calls a second with this token",
            )?;
        }
        Ok(caller)
    }

    /// Checks the limits of a stranger who asks for a position to be searched.
    /// It returns the place for the search to hold.
    pub(super) fn allow_request(
        &self,
        visitor: &Visitor,
    ) -> Result<Option<OwnedSemaphorePermit>, ApiError> {
        let mut place = None;
        if visitor.is_limited() {
            self.limits.search_places.lock().retain(|id, _| {
                let status = self.status.read();
                let campaign = status.campaigns.get(id);
                campaign.is_some_and(|campaign| !campaign.view.state.has_ended())
            });
            place = self.limits.open_searches.try_take(visitor.peer.address);
            if place.is_none() {
                return Err(ApiError::Limited(format!(
                    "{OPEN_SEARCHES_OF_AN_ADDRESS} searches for this address are under way: try again when one has ended"
                )));
            }
        }
        allow(
            &self.limits.searches_by_address,
            &visitor.network(),
            "10 searches an hour from this address",
        )?;
        allow(
            &self.limits.searches,
            &(),
            "60 searches an hour for visitors",
        )?;
        Ok(place)
    }

    pub(super) fn hold_for_search(&self, id: CampaignId, place: OwnedSemaphorePermit) {
        self.limits.search_places.lock().insert(id, place);
    }

    pub async fn register(&self, visitor: &Visitor, wanted: &str) -> Result<TokenView, ApiError> {
        self.leadership.require_leader()?;
        if !self.open_registration {
            return Err(ApiError::Forbidden(
                "registration is closed: ask the operator for a token, and give it with --token"
                    .into(),
            ));
        }
        allow(
            &self.limits.registrations_by_address,
            &visitor.network(),
            "10 registrations an hour from this address",
        )?;
        allow(&self.limits.registrations, &(), "600 registrations an hour")?;
        let is_kept = |letter: &char| letter.is_alphanumeric() || "-_.".contains(*letter);
        let mut stem: String = wanted
            .trim()
            .replace(' ', "-")
            .chars()
            .filter(is_kept)
            .take(40)
            .collect();
        stem.truncate(stem.floor_char_boundary(MAX_STEM_BYTES));
        // The suffix keeps a stranger from taking, or passing for, a name that the operator gives.
        let name = format!(
            "{}-{}",
            if stem.is_empty() { "volunteer" } else { &stem },
            hex::encode(random_bytes::<3>())
        );
        self.create_token(
            Caller {
                name,
                role: Role::Worker,
            },
            true,
        )
        .await
    }

    pub(super) async fn create_token(
        &self,
        holder: Caller,
        is_self_registered: bool,
    ) -> Result<TokenView, ApiError> {
        self.issue(move |leader, hash| leader.create_token(holder, hash, is_self_registered))
            .await
    }

    pub(super) async fn replace_token(
        &self,
        name: String,
        role: Option<Role>,
    ) -> Result<TokenView, ApiError> {
        self.issue(move |leader, hash| leader.replace_token(name, role, hash))
            .await
    }

    /// Makes a secret, of which the leader is shown only the hash.
    async fn issue(
        &self,
        store: impl FnOnce(&mut Leader, Hash) -> Result<Token, ApiError> + Send + 'static,
    ) -> Result<TokenView, ApiError> {
        let secret = new_secret();
        let hash = Hash::of(secret.as_bytes());
        let token = self
            .leadership
            .run(move |leader| store(leader, hash))
            .await?;
        Ok(TokenView {
            token: Some(secret),
            ..view(&token)
        })
    }

    pub(super) fn tokens(&self) -> TokenList {
        let mut tokens: Vec<TokenView> = self.status.read().tokens.values().map(view).collect();
        tokens.sort_by(|one, other| one.name.cmp(&other.name));
        TokenList { tokens }
    }
}

pub(super) fn token_hash(token: &str) -> Hash {
    Hash::of(token.trim().as_bytes())
}

pub fn new_secret() -> String {
    format!("evb_{}", hex::encode(random_bytes::<20>()))
}

pub(super) fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new()
        .fill(&mut bytes)
        .expect("the system has a source of randomness");
    bytes
}

fn view(token: &Token) -> TokenView {
    TokenView {
        name: token.holder.name.clone(),
        role: token.holder.role,
        created_at: token.created_at,
        token: None,
        join: None,
    }
}

fn allow<K: Clone + Eq + StdHash>(
    limiter: &DefaultKeyedRateLimiter<K>,
    key: &K,
    limit: &str,
) -> Result<(), ApiError> {
    if limiter.len() > 100_000 {
        limiter.retain_recent();
    }
    limiter
        .check_key(key)
        .map_err(|_| ApiError::Limited(format!("too many requests: {limit}; try again later")))
}
