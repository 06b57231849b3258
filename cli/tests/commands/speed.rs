//! `speed`, with real searches.

use crate::support::{User, list};

#[test]
fn two_builds_that_search_alike_are_timed_and_others_are_told_apart() {
    let user = User::new();
    let alike = user.json("speed builtin builtin --nodes 2000 --games 10");
    assert_eq!(alike["same_search"], true);
    assert!(alike["searches"].as_u64() >= Some(60), "{alike}");
    let [low, ratio, high] = ["ratio_low", "ratio", "ratio_high"].map(|name| alike[name].as_f64());
    assert!(Some(0.0) < low && low <= ratio && ratio <= high, "{alike}");
    let [machine] = list(&alike["machines"]) else {
        panic!("{alike}")
    };
    assert!(machine["cpu"] != "" && machine["ratio"] == alike["ratio"]);
    assert!(user.text("campaign show").contains("nodes a second"));

    let unlike = "speed builtin,option.Seed=5,name=noisy builtin --nodes 2000 --json";
    let unlike = user.run(unlike).expect(1).json();
    assert_eq!(unlike["same_search"], false);
    assert!(unlike["ratio"].is_null());
    assert!(
        unlike["difference"]
            .as_str()
            .unwrap()
            .contains("noisy played ")
    );

    user.is_refused(
        "speed builtin builtin --tc 1+0.01",
        "give --nodes or --depth",
    );
    user.is_refused("campaign list --kind sped", "write one of");
    assert_eq!(
        list(&user.json("campaign list --kind speed")["campaigns"]).len(),
        2
    );
}
