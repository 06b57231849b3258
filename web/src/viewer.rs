//! Who is looking at a page, and from where.

use axum::http::{HeaderMap, header, request::Parts};
use evobook_api::{ApiError, Role};
use evobook_campaigns::CampaignView;
use evobook_coordinator::{
    Caller, Login, Peer,
    services::{Learner, Scope, Services, Visitor},
};
use evobook_game::Hash;
use maud::{Markup, html};
use shakmaty::{ByColor, Color};

const COOKIE: &str = "evobook";
const LEARNER_COOKIE: &str = "evobook-learner";
const CHOICES_COOKIES: ByColor<&str> = ByColor {
    white: "evobook-white",
    black: "evobook-black",
};
/// Browsers keep a cookie for 400 days at most.
const LONGEST_SECONDS: u64 = 400 * 86_400;

#[derive(Clone)]
pub struct Viewer {
    pub visitor: Visitor,
    pub scope: Scope,
    /// The login, if a cookie vouches for the visitor.
    pub login: Option<Login>,
    /// This coordinator as the browser names it: `https://host:port`.
    pub origin: String,
    /// Where to come back to after a login, or for an update. Absent for a form's answer.
    pub here: Option<String>,
    /// The page of this site on which they sent a form or followed a link.
    pub came_from: Option<String>,
    /// What a form must carry when a cookie vouches for it. No other site can know it.
    form_key: Option<String>,
    /// Names the drill progress of one who is not logged in.
    learner_cookie: Option<String>,
    choices_cookies: ByColor<Option<String>>,
}

impl Viewer {
    pub fn of(services: &Services, peer: Peer, request: &Parts) -> Viewer {
        let text = |name: &str| request.headers.get(name)?.to_str().ok();
        let bearer = text("authorization")
            .and_then(|value| value.split_once(' '))
            .and_then(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer").then_some(token));
        let login = cookies(&request.headers, COOKIE)
            .filter(|_| bearer.is_none())
            .find_map(|cookie| Some((services.access.logged_in(&peer, cookie)?, cookie)));
        let (visitor, login, form_key) = match login {
            Some(((visitor, login), cookie)) => (visitor, Some(login), Some(form_key(cookie))),
            None => (services.access.visitor(&peer, bearer), None, None),
        };
        // The host goes into commands that people paste into a shell.
        let is_plain = |host: &&str| {
            host.chars()
                .all(|letter| letter.is_ascii_alphanumeric() || ".-_:[]".contains(letter))
        };
        let host = text("host")
            .or(request.uri.authority().map(|found| found.as_str()))
            .filter(is_plain);
        let has_tls = services.config.tls.is_some() || text("x-forwarded-proto") == Some("https");
        let origin = format!(
            "{}://{}",
            if has_tls { "https" } else { "http" },
            host.unwrap_or("HOST")
        );
        let came_from = text("referer").filter(|referer| {
            let path = referer.strip_prefix(&origin);
            path.is_some_and(|path| path.starts_with('/'))
        });
        Viewer {
            came_from: came_from.map(str::to_owned),
            scope: services.scope(&visitor),
            learner_cookie: cookies(&request.headers, LEARNER_COOKIE)
                .next()
                .map(str::to_owned),
            choices_cookies: CHOICES_COOKIES
                .map(|name| cookies(&request.headers, name).next().map(str::to_owned)),
            visitor,
            login,
            origin,
            here: request
                .uri
                .path_and_query()
                .filter(|_| request.method.is_safe())
                .map(|path| path.to_string()),
            form_key,
        }
    }

    /// The same viewer, as they will be once they hold this login's cookie.
    pub fn logged_in(self, services: &Services, cookie: &str) -> Viewer {
        let Some((visitor, login)) = services.access.logged_in(&self.visitor.peer, cookie) else {
            return self;
        };
        Viewer {
            scope: services.scope(&visitor),
            visitor,
            login: Some(login),
            form_key: Some(form_key(cookie)),
            ..self
        }
    }

    pub fn caller(&self) -> Option<Caller> {
        self.visitor.with_role(Role::Worker).ok()
    }

    pub fn may_change(&self, campaign: &CampaignView) -> bool {
        let author = self.visitor.with_role(Role::Submitter);
        author.is_ok_and(|author| {
            author.name == campaign.author
                || author
                    .role
                    .may_change_others_campaign(campaign.is_submission)
        })
    }

    /// The hidden field with the key, which every form that changes something needs.
    pub fn key_field(&self) -> Markup {
        html! { input type="hidden" name="key" value=[&self.form_key]; }
    }

    pub fn check_key(&self, sent: &str) -> Result<(), ApiError> {
        // Hashes are compared, so the time taken tells nothing of the key.
        match &self.form_key {
            Some(key) if Hash::of(key.as_bytes()) != Hash::of(sent.as_bytes()) => Err(ApiError::Forbidden(
                "this form is not from your present login, so nothing was done: reload its page".into(),
            )),
            _ => Ok(()),
        }
    }

    /// The viewer as a learner, with the `Set-Cookie` value that keeps a stranger's progress theirs.
    pub fn learner(&self, services: &Services) -> (Learner, Option<String>) {
        let address = services.access.pseudonym(&self.visitor);
        if let Some(caller) = self.caller() {
            let could_be_anyone = services.config.open_registration && caller.role == Role::Worker;
            let address = could_be_anyone.then_some(address);
            return (Learner::of_account(&caller.name, address), None);
        }
        let value = self
            .learner_cookie
            .clone()
            .unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        (
            Learner::of_cookie(&value, address),
            Some(self.set_cookie(LEARNER_COOKIE, &value, LONGEST_SECONDS)),
        )
    }

    /// What they last asked of a repertoire for this colour.
    pub fn kept_choices(&self, color: Color) -> Option<&str> {
        self.choices_cookies[color].as_deref()
    }

    /// The `Set-Cookie` value that has the browser keep those. `choices` is percent-encoded.
    pub fn keep_choices(&self, color: Color, choices: &str) -> String {
        self.set_cookie(CHOICES_COOKIES[color], choices, LONGEST_SECONDS)
    }

    /// The value of a login's `Set-Cookie` header.
    pub fn cookie(&self, value: &str, seconds: u64) -> String {
        self.set_cookie(COOKIE, value, seconds)
    }

    fn set_cookie(&self, name: &str, value: &str, seconds: u64) -> String {
        let secure = if self.origin.starts_with("https:") {
            "; Secure"
        } else {
            ""
        };
        format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}")
    }
}

fn form_key(cookie: &str) -> String {
    Hash::of(cookie.as_bytes()).to_string()
}

fn cookies<'a>(headers: &'a HeaderMap, name: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = headers
        .get_all(header::COOKIE)
        .iter()
        .filter_map(|line| line.to_str().ok());
    lines
        .flat_map(|line| line.split(';'))
        .filter_map(move |pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}
