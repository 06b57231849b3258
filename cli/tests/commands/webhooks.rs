//! Webhooks, against a receiver on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::Command,
    sync::Arc,
};

use serde_json::{Value, json};
use tokio_rustls::rustls::{
    ServerConfig, ServerConnection, StreamOwned,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use crate::support::{User, eventually};

const MATCH: &str = "match builtin builtin --nodes 10 --games 2 --max-moves 2 --seed 1";

pub fn accept(listener: &TcpListener) -> TcpStream {
    listener.set_nonblocking(true).unwrap();
    let socket = eventually("the webhook", || listener.accept().ok()).0;
    socket.set_nonblocking(false).unwrap();
    socket
}

/// Answers one request with `status`, and gives its body.
pub fn receive(socket: impl Read + Write, status: &str) -> Value {
    let mut socket = BufReader::new(socket);
    let head: Vec<_> = socket
        .by_ref()
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty())
        .collect();
    assert_eq!(head[0], "POST /hook HTTP/1.1");
    let length = head.iter().find_map(|line| {
        line.to_lowercase()
            .strip_prefix("content-length: ")?
            .parse()
            .ok()
    });
    let mut body = vec![0; length.unwrap()];
    socket.read_exact(&mut body).unwrap();
    write!(
        socket.get_mut(),
        "HTTP/1.1 {status}\r\nLocation: /moved\r\nContent-Length: 0\r\n\r\n"
    )
    .unwrap();
    serde_json::from_slice(&body).unwrap()
}

#[test]
fn a_webhook_suits_slack_and_discord_and_is_repeated_until_a_2xx() {
    let user = User::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let _server = user.serve("");
    let address = listener.local_addr().unwrap();
    let name = "`*a* <!here> & @everyone";
    let _match = user.spawn(&format!(
        "{MATCH} --cores 1 --name '{name}' --webhook http://{address}/hook"
    ));
    let body = receive(accept(&listener), "308 Permanent Redirect");
    assert_eq!(receive(accept(&listener), "204 No Content"), body);
    assert_eq!(
        [&body["id"], &body["name"], &body["state"]],
        ["1", name, "finished"]
    );
    let summary = |name| {
        format!("Campaign 1 `{name} @\u{200b}everyone` finished. Games: 2. `Elo too few games`")
    };
    assert_eq!(body["text"], summary("'*a* &lt;!here&gt; &amp;"));
    assert_eq!(body["content"], summary("'*a* <!here> &"));
    assert_eq!(body["allowed_mentions"], json!({ "parse": [] }));
}

#[test]
#[ignore = "needs openssl"]
fn a_webhook_trusts_the_systems_certificates() {
    let user = User::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
                   -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let made = Command::new("openssl")
        .args(request.split(' '))
        .current_dir(user.path(""))
        .output()
        .unwrap();
    assert!(made.status.success(), "{made:?}");
    let chain = vec![CertificateDer::from_pem_file(user.path("cert.pem")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(user.path("key.pem")).unwrap();
    #[allow(deprecated, reason = "the program is built with this provider alone")]
    let builder = ServerConfig::builder();
    let config = builder
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .unwrap();

    let address = listener.local_addr().unwrap();
    let mut command = user.command(&format!("{MATCH} --webhook https://{address}/hook"));
    let played =
        std::thread::spawn(move || command.env("SSL_CERT_FILE", "cert.pem").output().unwrap());
    let socket = StreamOwned::new(
        ServerConnection::new(Arc::new(config)).unwrap(),
        accept(&listener),
    );
    assert_eq!(receive(socket, "200 OK")["games"], 2);
    assert!(played.join().unwrap().status.success());
}
