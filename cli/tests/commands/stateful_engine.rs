//! A real engine that passes the preflight, and then shows that it keeps state across `ucinewgame`.

use serde_json::Value;

use crate::support::{User, eventually, list};

const COUNTS_ITS_GAMES: &str = r#"games=0
while read -r line; do
  case $line in
    ucinewgame) games=$((games + 1)) ;;
    "go nodes"*) [ "$games" -gt 8 ] && line="go nodes $((300 + 50 * games))" ;;
  esac
  echo "$line"
done | "$ENGINE" uci"#;

#[test]
fn an_engine_that_keeps_state_is_named_and_its_volunteer_stays() {
    let operator = User::new();
    operator.script("counter", COUNTS_ITS_GAMES);
    let server = operator.serve("");
    let program = operator.path("counter");
    let join = |user: &User, name: &str| {
        let offer = format!("--engine counter={} --cores 1", program.display());
        let token = operator.token(name);
        let mut worker = user.spawn(&format!("work {} --token {token} {offer}", server.url));
        worker.await_words("No work");
        worker
    };
    let team = User::new();
    let volunteer = User::new();
    let _workers = [join(&team, "team"), join(&volunteer, "vera")];
    operator.text("contributor trust team");
    let flags = "--nodes 100 --max-moves 4 --games 100k --detach";
    operator.text(&format!("match counter builtin {flags}"));
    let notice = eventually("the notice", || {
        let notices = operator.json("campaign show")["notices"].clone();
        let mut notices = list(&notices).iter().filter_map(Value::as_str);
        let found = notices.find(|notice| notice.contains("keeps state across `ucinewgame`"));
        found.map(str::to_owned)
    });
    assert!(notice.contains(", counter played "), "{notice}");
    let vera = eventually("her audits", || {
        let contributors = operator.json("contributor list")["contributors"].clone();
        let vera = list(&contributors)
            .iter()
            .find(|one| one["name"] == "vera")?;
        (vera["audits_passed"].as_u64() >= Some(10)).then(|| vera.clone())
    });
    assert_eq!(vera["standing"], "untrusted");
    assert_eq!(vera["audits_failed"], 0);
}
