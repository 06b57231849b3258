//! `https_proxy`, against a proxy on loopback. Only that proxy knows the coordinator's name.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    process::Stdio,
    sync::mpsc,
    thread,
};

use crate::support::{Process, User};

/// Gives its address, and the head of each request. It wants the password `ann:secret`.
fn proxy_to(coordinator: &str) -> (String, mpsc::Receiver<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (heard, heads) = mpsc::channel();
    let address = listener.local_addr().unwrap();
    let coordinator = coordinator.replace("http://", "");
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let is_known = head
                .iter()
                .any(|line| line == "Proxy-Authorization: Basic YW5uOnNlY3JldA==");
            heard.send(head).ok();
            let status = if is_known {
                "200 OK"
            } else {
                "407 Proxy Authentication Required"
            };
            client
                .write_all(format!("HTTP/1.1 {status}\r\n\r\n").as_bytes())
                .ok();
            if is_known {
                let server = TcpStream::connect(&coordinator).unwrap();
                for (mut from, mut to) in [
                    (client.try_clone().unwrap(), server.try_clone().unwrap()),
                    (server, client),
                ] {
                    thread::spawn(move || io::copy(&mut from, &mut to));
                }
            }
        }
    });
    (address.to_string(), heads)
}

#[test]
fn workers_and_commands_go_through_the_proxy_except_to_loopback() {
    let operator = User::new();
    let user = User::new();
    let server = operator.serve("");
    let (address, heads) = proxy_to(&server.url);
    let spawn = |variable: &str, password: &str, line: &str| {
        let mut command = user.command(line);
        command
            .env_remove("https_proxy")
            .env_remove("no_proxy")
            .env_remove("NO_PROXY");
        Process::start(
            line,
            command.env(variable, format!("http://ann:{password}@{address}")),
            Stdio::null(),
        )
    };
    spawn("https_proxy", "secret", "evolve --games 2 --nodes 10")
        .wait()
        .expect(0);
    assert!(heads.try_recv().is_err());

    let refusal = spawn("https_proxy", "wrong", "book list --server books.invalid")
        .wait()
        .expect(2)
        .stderr;
    assert!(
        refusal.contains("https_proxy")
            && refusal.contains("authorization")
            && !refusal.contains("wrong"),
        "{refusal}"
    );
    spawn("HTTPS_PROXY", "secret", "book list --server books.invalid")
        .wait()
        .expect(0);
    let work = format!(
        "work books.invalid --token {} --cores 1 --normal-priority",
        operator.token("ann")
    );
    let _worker = spawn("https_proxy", "secret", &work);
    operator.text("evolve --forever --nodes 10 --detach");
    operator.await_games_beyond(0);
    assert!(
        heads
            .try_iter()
            .all(|head| head[0] == "CONNECT books.invalid:7070 HTTP/1.1")
    );
}
