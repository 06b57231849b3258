//! A cluster whose machines are network namespaces, joined by a bridge in the coordinator's.

use std::process::{self, Command};

use crate::{
    fleet::Fleet,
    support::{User, eventually, list},
};

const COORDINATOR: &str = "10.70.0.1";
const WORKERS: [&str; 3] = ["ann", "bob", "cyd"];

struct Namespace(String);

#[test]
#[ignore = "needs root, iproute2, nftables and openssl"]
fn a_partition_and_a_rolling_restart_leave_it_exact() {
    let hub = Namespace::new("hub");
    hub.run("ip link add lan type bridge");
    hub.join("lan", COORDINATOR);
    let machines = WORKERS.map(Namespace::new);
    for (index, machine) in machines.iter().enumerate() {
        hub.run(&format!(
            "ip link add {} type veth peer name eth0 netns {}",
            WORKERS[index], machine.0
        ));
        hub.run(&format!("ip link set {} master lan up", WORKERS[index]));
        machine.join("eth0", &format!("10.70.0.{}", index + 2));
    }

    let host = User::within(&hub.0);
    let [certificate, key] =
        ["cert.pem", "key.pem"].map(|name| host.path(name).display().to_string());
    hub.run(&format!(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=evobook -keyout {key} \
         -out {certificate} -addext subjectAltName=IP:{COORDINATOR} -addext basicConstraints=CA:FALSE"
    ));
    let serve = || {
        host.serve_at(
            &format!("{COORDINATOR}:7070"),
            "--tls-cert cert.pem --tls-key key.pem",
        )
    };
    let server = serve();
    let way_in = format!("{} --ca {certificate}", server.url);
    let token = host.token("operator --role admin");
    User::within(&machines[0].0)
        .is_refused(&format!("book list --server {}", server.url), "certificate");
    let mut fleet = Fleet::new(
        User::within(&hub.0),
        format!("--server {way_in} --token {token}"),
    );
    for (name, machine) in WORKERS.iter().zip(&machines) {
        fleet.hire(name, User::within(&machine.0), &way_in);
    }

    // One worker hears nothing. The other's reports still arrive, but not their receipts.
    fleet.start_match();
    hub.run("nft add table ip cut");
    for (chain, rule) in [
        ("input", "saddr 10.70.0.2"),
        ("output", "daddr { 10.70.0.2, 10.70.0.3 }"),
    ] {
        hub.run(&format!(
            "nft add chain ip cut {chain} {{ type filter hook {chain} priority 0 ; }}"
        ));
        hub.run(&format!("nft add rule ip cut {chain} ip {rule} drop"));
    }
    eventually("the leases to expire", || {
        let contributors = fleet.ask("contributor list");
        let online = list(&contributors["contributors"])
            .iter()
            .filter(|each| each["workers"] != 0);
        online.map(|each| &each["name"]).eq(["cyd"]).then_some(())
    });
    fleet.await_games_by("cyd");
    hub.run("nft delete table ip cut");
    for name in WORKERS.iter() {
        fleet.await_games_by(name);
    }

    fleet.start_match();
    server.process.signal("TERM");
    server.process.wait().expect(0);
    let _server = serve();
    for name in WORKERS {
        fleet.start_match();
        fleet.restart_worker();
        fleet.await_games_by(name);
    }
    fleet.assert_exact();
}

impl Namespace {
    fn new(name: &str) -> Namespace {
        let name = format!("evobook-{}-{name}", process::id());
        ip(&format!("netns add {name}"));
        Namespace(name)
    }

    fn join(&self, link: &str, address: &str) {
        self.run(&format!("ip address add {address}/24 dev {link}"));
        self.run(&format!("ip link set {link} up"));
        self.run("ip link set lo up");
    }

    fn run(&self, line: &str) {
        ip(&format!("netns exec {} {line}", self.0));
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        Command::new("ip")
            .args(["netns", "delete", &self.0])
            .status()
            .ok();
    }
}

fn ip(line: &str) {
    let output = Command::new("ip")
        .args(line.split_whitespace())
        .output()
        .expect("iproute2 is installed");
    assert!(
        output.status.success(),
        "ip {line}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}
