//! The HTTP routes, on a coordinator with no workers.

#[path = "http/visitors.rs"]
mod visitors;

use std::sync::Arc;

use evobook_api::{Request, Role, request};
use evobook_book_store::{
    Batch, LockAttempt, MemoryStore, Reader, ReadsThrough, Space, Store, StoreError,
};
use evobook_coordinator::{Config, Coordinator};
use evobook_proto::v1::{Document, control_client::ControlClient};
use serde_json::Value;
use tokio::runtime::Runtime;
use ureq::{Agent, http};

const MARKUP: &str = "<script>\"&";
const ESCAPED: &str = "&lt;script&gt;&quot;&amp;";
const TEST: Pairs = &[
    ("dev", "builtin"),
    ("base", "builtin"),
    ("limit", "nodes=100"),
];

type Pairs<'a> = &'a [(&'a str, &'a str)];

struct Site {
    coordinator: Coordinator,
    runtime: Runtime,
}

struct Reply {
    status: u16,
    headers: http::HeaderMap,
    text: String,
}

/// A store that another coordinator writes to.
struct Taken(Arc<MemoryStore>);

impl ReadsThrough for Taken {
    fn source(&self) -> Result<&dyn Reader, StoreError> {
        Ok(&*self.0)
    }
}

impl Store for Taken {
    fn commit(&self, _: Batch) -> Result<(), StoreError> {
        Err(StoreError::Deposed)
    }

    fn snapshot(&self, spaces: &[Space]) -> Result<Arc<dyn Reader>, StoreError> {
        self.0.snapshot(spaces)
    }

    fn try_lock(&self) -> Result<LockAttempt, StoreError> {
        Ok(LockAttempt::Taken)
    }
}

impl Site {
    fn start(private: bool) -> Site {
        Site::on(Arc::new(MemoryStore::default()), private)
    }

    fn on(store: Arc<dyn Store>, private: bool) -> Site {
        let mut config = Config::new(store, ([127, 0, 0, 1], 0).into(), "test".into());
        config.private = private;
        Site::with(config)
    }

    fn with(config: Config) -> Site {
        let runtime = Runtime::new().unwrap();
        Site {
            coordinator: runtime
                .block_on(Coordinator::start(config, evobook_web::routes))
                .unwrap(),
            runtime,
        }
    }

    fn send(&self, method: &str, path: &str, headers: Pairs, form: Pairs) -> Reply {
        let agent: Agent = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .build()
            .into();
        let request = http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.coordinator.url()));
        let request = headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, *value)
        });
        let response = if method == "POST" {
            let body = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(form)
                .finish();
            agent.run(
                request
                    .header("content-type", "application/x-www-form-urlencoded")
                    .body(body)
                    .unwrap(),
            )
        } else {
            agent.run(request.body(()).unwrap())
        };
        let (head, mut body) = response.unwrap().into_parts();
        Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            text: body.read_to_string().unwrap(),
        }
    }

    fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], &[])
    }

    fn as_admin(&self, method: &str, path: &str, form: Pairs) -> Reply {
        self.send(
            method,
            path,
            &[(
                "authorization",
                &format!("Bearer {}", self.coordinator.admin_secret()),
            )],
            form,
        )
    }

    /// The cookie, and the key that its forms carry.
    fn log_in(&self) -> (String, String) {
        self.log_in_with(self.coordinator.admin_secret())
    }

    fn call(&self, request: impl Request) -> Value {
        let answer = self.runtime.block_on(async {
            let url = self.coordinator.url();
            let secret = self.coordinator.admin_secret();
            let mut client =
                ControlClient::new(evobook_proto::connect(url, Some(secret), None).unwrap());
            client
                .call(Document::of(
                    serde_json::to_string(&request.into()).unwrap(),
                ))
                .await
        });
        serde_json::from_str(&answer.unwrap().into_inner().json).unwrap()
    }

    fn log_in_with(&self, token: &str) -> (String, String) {
        let reply = self.send("POST", "/login", &[], &[("token", token)]);
        let cookie = reply
            .header("set-cookie")
            .split_once(';')
            .unwrap()
            .0
            .to_owned();
        let page = self.send("GET", "/", &[("cookie", &cookie)], &[]);
        (
            cookie,
            page.between("name=\"key\" value=\"", '"').to_owned(),
        )
    }
}

impl Reply {
    fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }

    fn json(&self) -> Value {
        assert_eq!(self.header("content-type"), "application/json");
        serde_json::from_str(&self.text).unwrap()
    }

    fn between(&self, start: &str, end: char) -> &str {
        self.text
            .split_once(start)
            .unwrap()
            .1
            .split_once(end)
            .unwrap()
            .0
    }
}

#[test]
fn empty_pages_say_what_to_do_under_a_strict_policy() {
    let site = Site::start(false);
    let join = format!("evobook work {}", site.coordinator.url());
    for (path, advice) in [
        ("/", "evobook evolve"),
        ("/book", "evobook book import"),
        ("/campaigns", "evobook evolve"),
        ("/contributors", &join),
    ] {
        let page = site.get(path);
        assert_eq!(
            (page.status, page.text.contains(advice)),
            (200, true),
            "{path}"
        );
        assert!(
            page.header("content-security-policy")
                .starts_with("default-src 'none'")
        );
        assert!(!page.text.contains(" style="), "{path}");
    }
    let style = site.get(site.get("/").between("stylesheet\" href=\"", '"'));
    assert_eq!(
        (style.status, style.header("content-type")),
        (200, "text/css; charset=utf-8")
    );
}

#[test]
fn errors_speak_the_language_of_their_route() {
    let site = Site::start(false);
    for (path, status, cause) in [
        ("/api/v1/nothing", 404, "nothing at this address"),
        ("/api/v1/campaigns/7", 404, "no campaign 7"),
        ("/api/v1/campaigns/7/pgn", 404, "no campaign 7"),
        ("/api/v1/books/other", 404, "no book"),
        (
            "/api/v1/books/main/position?play=e2e4",
            400,
            "unknown field",
        ),
        ("/api/v1/books/main/export?format=zip", 400, "`bin`"),
        (
            "/api/v1/books/main/export?format=bin&variety=2",
            400,
            "variety",
        ),
        ("/masters?play=e2e5", 400, "illegal"),
    ] {
        let reply = site.get(path);
        assert_eq!(reply.status, status, "{path}");
        assert!(
            reply.json()["error"].as_str().unwrap().contains(cause),
            "{path}: {}",
            reply.text
        );
    }
    for (path, status) in [
        ("/nothing", 404),
        ("/games/9-0", 404),
        ("/campaigns?page=x", 400),
        ("/book?fen=x", 400),
    ] {
        let page = site.get(path);
        assert_eq!(
            (page.status, page.text.contains("role=\"alert\"")),
            (status, true),
            "{path}"
        );
    }
}

#[test]
fn json_and_metrics_follow_the_cluster() {
    let site = Site::start(false);
    site.as_admin("POST", "/campaigns/new", TEST);
    site.as_admin("POST", "/campaigns/1/stop", &[]);
    assert_eq!(
        site.get("/api/v1/campaigns").json()["campaigns"][0]["id"],
        "1"
    );
    assert_eq!(site.get("/api/v1/campaigns/1").json()["state"], "stopped");
    assert_eq!(site.get("/api/v1/cluster").json()["builtin"], "test");
    assert_eq!(site.get("/api/v1/books/main").json()["games"], 0);
    assert_eq!(
        site.get("/api/v1/books/main/position?moves=e4+c5").json()["opening"]["eco"],
        "B20"
    );
    for (path, list) in [
        ("books", "books"),
        ("contributors", "contributors"),
        ("books/main/evolution", "growth"),
    ] {
        assert!(
            site.get(&format!("/api/v1/{path}")).json()[list].is_array(),
            "{path}"
        );
    }
    assert_eq!(
        site.get("/api/v1/campaigns/1/pgn")
            .header("content-disposition"),
        "attachment; filename=\"campaign-1.pgn\""
    );
    let metrics = site.get("/metrics").text;
    for line in [
        "evobook_leader 1",
        "evobook_campaigns{state=\"stopped\"} 1",
        "# TYPE evobook_games_total counter",
    ] {
        assert!(metrics.lines().any(|found| found == line), "{line}");
    }
}

#[test]
fn text_stays_text() {
    let site = Site::start(false);
    let engine = format!("builtin,name={MARKUP},option.{MARKUP}={MARKUP}");
    let form = [
        ("dev", &*engine),
        ("base", "builtin"),
        ("name", MARKUP),
        ("notes", MARKUP),
    ];
    assert_eq!(
        site.as_admin("POST", "/campaigns/new", &form)
            .header("location"),
        "/campaigns/1"
    );
    let paths = [
        "/",
        "/campaigns/1",
        "/campaigns?q=*",
        "/book?fen=*",
        "/book?moves=*",
        "/login?next=*",
    ];
    let mut pages = Vec::from(paths.map(|path| site.get(&path.replace('*', "%3Cscript%3E%22%26"))));
    pages.push(site.as_admin(
        "POST",
        "/campaigns/new",
        &[("dev", MARKUP), ("notes", MARKUP)],
    ));
    pages.push(site.send("POST", "/book", &[], &[("text", MARKUP)]));
    for page in pages {
        assert!(
            page.text.contains(ESCAPED) && !page.text.contains("<script>"),
            "{}",
            page.text
        );
    }
}

#[test]
fn no_other_site_can_act() {
    let site = Site::start(false);
    let (cookie, key) = site.log_in();
    site.as_admin("POST", "/campaigns/new", TEST);
    let ours = ("origin", site.coordinator.url());
    let logged_in = ("cookie", &*cookie);
    for path in ["/campaigns/1/stop", "/campaigns/new", "/logout"] {
        for (sender, key) in [
            (("origin", "http://elsewhere.invalid"), &*key),
            (("origin", "null"), &key),
            (("sec-fetch-site", "same-site"), &key),
            (ours, ""),
        ] {
            let reply = site.send(
                "POST",
                path,
                &[logged_in, sender],
                &[TEST, &[("key", key)]].concat(),
            );
            assert_eq!(reply.status, 403, "{path} {sender:?}");
        }
    }
    let token = [("token", site.coordinator.admin_secret())];
    assert_eq!(
        site.send(
            "POST",
            "/login",
            &[("sec-fetch-site", "cross-site")],
            &token
        )
        .status,
        403
    );
    assert_eq!(
        site.send("GET", "/campaigns/1/stop", &[logged_in], &[])
            .status,
        405
    );
    assert_eq!(
        site.send("POST", "/campaigns/1/stop", &[ours], &[("key", &key)])
            .status,
        401
    );
    assert_eq!(
        site.get("/api/v1/campaigns/1").json()["ended_at"],
        Value::Null
    );
    assert_eq!(
        site.send(
            "POST",
            "/campaigns/1/stop",
            &[logged_in, ours],
            &[("key", &key)]
        )
        .status,
        303
    );
    assert_eq!(site.get("/api/v1/campaigns/1").json()["state"], "stopped");
}

#[test]
fn a_private_cluster_needs_a_token_to_read() {
    let site = Site::start(true);
    let (cookie, _) = site.log_in();
    assert!(!cookie.contains(site.coordinator.admin_secret()));
    let prolonged = cookie.replacen('.', ".9", 1);
    for path in ["/", "/book", "/masters", "/metrics", "/api/v1/cluster"] {
        let with = |cookie| site.send("GET", path, &[("cookie", cookie)], &[]).status;
        let statuses = [
            site.get(path).status,
            with(&prolonged),
            with(&cookie),
            site.as_admin("GET", path, &[]).status,
        ];
        assert_eq!(statuses, [401, 401, 200, 200], "{path}");
    }
    assert_eq!(site.get("/healthz").text, "ok\n");
    assert_eq!(site.send("OPTIONS", "/masters", &[], &[]).status, 204);
}

#[test]
fn a_logout_ends_that_login_everywhere_and_for_good() {
    let store = Arc::new(MemoryStore::default());
    let leader = Site::on(store.clone(), true);
    let created = leader.call(request::CreateToken {
        name: "ann".into(),
        role: Role::Author,
    });
    let [(cookie, key), (other, _)] =
        [(); 2].map(|()| leader.log_in_with(created["token"].as_str().unwrap()));
    let (claim, signature) = cookie.rsplit_once('.').unwrap();
    let respelt = format!("{claim}.{}", signature.to_uppercase());
    let statuses = |site: &Site| {
        [&cookie, &respelt, &other]
            .map(|cookie| site.send("GET", "/", &[("cookie", cookie)], &[]).status)
    };
    let log_out = |site: &Site| {
        site.send("POST", "/logout", &[("cookie", &cookie)], &[("key", &key)])
            .status
    };

    let standby = Site::on(Arc::new(Taken(store.clone())), true);
    assert_eq!((log_out(&standby), statuses(&standby)), (503, [200; 3]));
    assert_eq!(
        (log_out(&leader), statuses(&leader)),
        (303, [401, 401, 200])
    );
    // A standby catches up before it answers a call.
    standby.call(request::GetCluster);
    assert_eq!(statuses(&standby), [401, 401, 200]);
    leader.runtime.block_on(leader.coordinator.stop());
    assert_eq!(statuses(&Site::on(store, true)), [401, 401, 200]);
}

#[test]
fn a_form_is_kept_through_a_login() {
    let site = Site::start(false);
    let asked = site.send("POST", "/campaigns/new", &[], TEST);
    let form = asked
        .between("name=\"form\" value=\"", '"')
        .replace("&amp;", "&");
    let token = site.coordinator.admin_secret();
    let kept = site.send(
        "POST",
        "/login",
        &[],
        &[
            ("token", token),
            ("next", "/campaigns/new"),
            ("form", &form),
        ],
    );
    assert_eq!(
        (asked.status, kept.between("name=\"limit\" value=\"", '"')),
        (401, "nodes=100")
    );
}

#[test]
fn a_login_leads_only_to_this_site() {
    let site = Site::start(false);
    for (next, expected) in [
        ("/book?moves=e4", "/book?moves=e4"),
        ("//a.invalid", "/"),
        ("/\\a.invalid", "/"),
        ("/\t/a.invalid", "/"),
    ] {
        let reply = site.send(
            "POST",
            "/login",
            &[],
            &[("token", site.coordinator.admin_secret()), ("next", next)],
        );
        assert_eq!(reply.header("location"), expected);
    }
}

#[test]
fn the_form_takes_only_pinned_engines() {
    let site = Site::start(false);
    let commit = "ab".repeat(20);
    let start = |dev: &str| {
        site.as_admin(
            "POST",
            "/campaigns/new",
            &[("dev", dev), ("base", "builtin")],
        )
    };
    for (dev, cause) in [
        ("./engine", "only from the command line"),
        ("builtin,file.Net=a.nnue", "no uploaded file is named"),
        ("builtin,args=x", "need the command line"),
        ("stockfish", "no worker online offers"),
        ("git:https://host.invalid/a@main", "full hash"),
        (&format!("git:/srv/a@{commit}"), "begins with https://"),
    ] {
        let reply = start(dev);
        assert_eq!(
            (reply.status, reply.text.contains(cause)),
            (400, true),
            "{dev}"
        );
    }
    assert_eq!(
        start(&format!("git:https://host.invalid/a@{commit}")).status,
        303
    );
    let plan = &site.get("/api/v1/campaigns/1").json()["spec"]["plan"]["match"];
    assert_eq!(plan["players"][0]["engine"]["id"]["git"]["commit"], commit);
}

#[test]
fn pasted_text_becomes_an_address() {
    let site = Site::start(false);
    for (text, expected) in [
        ("1.e4 c7c5 1/2-1/2", "/book?moves=e4+c5"),
        (
            "\u{feff}[Date \"1/2/3\"]\r\n\r\n1. d4 {x} (1. e4) d5",
            "/book?moves=d4+d5",
        ),
        (
            " 4k3/8/8/8/8/8/8/4K3 b - -\n",
            "/book?fen=4k3%2F8%2F8%2F8%2F8%2F8%2F8%2F4K3+b+-+-+0+1",
        ),
    ] {
        assert_eq!(
            site.send("POST", "/book", &[], &[("text", text)])
                .header("location"),
            expected
        );
    }
}

#[test]
fn the_explorer_takes_the_spellings_that_lichess_takes() {
    let site = Site::start(false);
    assert_eq!(site.get("/master").json(), site.get("/masters").json());
    assert_eq!(site.get("/lichess?variant=chess").status, 200);
    assert!(site.get("/lichess?history=1").json()["history"].is_array());
    assert!(site.get("/lichess?history=0").json()["history"].is_null());
}

#[test]
fn a_failure_leads_back_only_to_this_site() {
    let site = Site::start(false);
    let own = format!("{}/book", site.coordinator.url().trim_end_matches('/'));
    for (referer, is_offered) in [(own.as_str(), true), ("https://other.test/book", false)] {
        let reply = site.send("GET", "/campaigns/7", &[("referer", referer)], &[]);
        assert_eq!(reply.text.contains(referer), is_offered);
    }
}
