//! Accepts connections, and serves gRPC and HTTP on each.

use std::{convert::Infallible, net::IpAddr, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::Request,
    http::{header::CONTENT_TYPE, request::Parts},
    response::{IntoResponse, Response},
};
use http_body_util::BodyExt;
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
    service::TowerToHyperService,
};
use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::{Semaphore, watch},
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;
use tower_http::timeout::{DeadlineBody, TimeoutBody};

use super::{StartError, entrance::Entrance};
use crate::{
    settings::{Peer, Tls, crypto_provider},
    shares::Shares,
};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(60);
const MAX_STREAMS: u32 = 32;
/// A whole body may take long: it can be a 64 MiB file on a slow line.
const PATIENCE: Patience = Patience {
    first_request: KEEPALIVE,
    pause_in_body: Duration::from_secs(30),
    whole_body: Duration::from_secs(3_600),
};

/// How long a peer may keep the coordinator waiting.
#[derive(Clone, Copy)]
struct Patience {
    first_request: Duration,
    pause_in_body: Duration,
    whole_body: Duration,
}

#[derive(Clone)]
pub(super) struct Routers {
    pub grpc: Router,
    pub http: Router,
}

pub(super) struct Port {
    pub listener: TcpListener,
    pub tls: Option<TlsAcceptor>,
    pub entrance: Entrance,
    /// The most that it holds at once.
    pub connections: usize,
}

/// What the requests of one connection have in common.
#[derive(Clone)]
struct Connection {
    address: IpAddr,
    entrance: Arc<Entrance>,
    routers: watch::Receiver<Routers>,
}

pub(super) fn acceptor(tls: &Tls) -> Result<TlsAcceptor, StartError> {
    let bad =
        |what: &str, error: &dyn std::error::Error| StartError::Tls(format!("{what}: {error}"));
    let chain = CertificateDer::pem_slice_iter(&tls.certificate)
        .collect::<Result<_, _>>()
        .map_err(|error| bad("the certificate", &error))?;
    let key = PrivateKeyDer::from_pem_slice(&tls.key).map_err(|error| bad("the key", &error))?;
    let mut config = ServerConfig::builder_with_provider(crypto_provider())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| bad("the certificate and key", &error))?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(TlsAcceptor::from(Arc::new(config)))
}

pub(super) async fn accept(port: Port, routers: watch::Receiver<Routers>, stop: CancellationToken) {
    let listener = port.listener;
    let entrance = Arc::new(port.entrance);
    let places = Arc::new(Semaphore::new(port.connections));
    // A whole fleet can be behind one address, so it may have half.
    let shares = Shares::new(port.connections / 2);
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let Ok((socket, address)) =
            accepted.inspect_err(|error| tracing::warn!("cannot accept a connection: {error}"))
        else {
            tokio::time::sleep(Duration::from_millis(200)).await;
            continue;
        };
        let Ok(place) = places.clone().try_acquire_owned() else {
            continue;
        };
        let share = shares.try_take(address.ip());
        if share.is_none() && !entrance.may_be_proxy(address.ip()) {
            continue;
        }
        let tls = port.tls.clone();
        let connection = Connection {
            address: address.ip(),
            entrance: entrance.clone(),
            routers: routers.clone(),
        };
        tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
            let _held = (place, share);
            socket.set_nodelay(true).ok()?;
            // A connection that never speaks would otherwise keep its place for good.
            tokio::time::timeout(HANDSHAKE_TIMEOUT, socket.readable())
                .await
                .ok()?
                .ok()?;
            match tls {
                Some(tls) => {
                    Box::pin(async {
                        serve(
                            tokio::time::timeout(HANDSHAKE_TIMEOUT, tls.accept(socket))
                                .await
                                .ok()?
                                .ok()?,
                            connection,
                            PATIENCE,
                        )
                        .await
                    })
                    .await
                }
                None => serve(socket, connection, PATIENCE).await,
            }
        }));
    }
}

/// How a connection ends is the peer's business, so nothing is made of it.
async fn serve(
    socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    connection: Connection,
    patience: Patience,
) -> Option<()> {
    let silence = CancellationToken::new();
    let broken_silence = silence.clone();
    let route = tower::service_fn(move |request: axum::http::Request<_>| {
        broken_silence.cancel();
        let request = request.map(|body| {
            Body::new(DeadlineBody::new(
                patience.whole_body,
                TimeoutBody::new(patience.pause_in_body, body),
            ))
        });
        connection.clone().answer(request)
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder
        .http1()
        .timer(TokioTimer::new())
        .header_read_timeout(KEEPALIVE)
        .max_buf_size(64 << 10);
    builder
        .http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(KEEPALIVE)
        .max_concurrent_streams(MAX_STREAMS);
    // hyper's own timers start only once the first bytes have told HTTP/1 from HTTP/2.
    let mute = silence.run_until_cancelled(tokio::time::sleep(patience.first_request));
    tokio::select! {
        served = builder.serve_connection(TokioIo::new(socket), TowerToHyperService::new(route)) => served.ok(),
        Some(()) = mute => None,
    }
}

impl Connection {
    /// hyper drops this future, or later the answer's body, when the asker goes away.
    async fn answer(self, request: Request) -> Result<Response, Infallible> {
        let (mut head, body) = request.into_parts();
        let left = CancellationToken::new();
        let waiting = left.clone().drop_guard();
        let peer = Peer {
            address: self.entrance.visitor_address(self.address, &head.headers),
            is_local: self.entrance.is_local(self.address, &head),
            left,
        };
        head.extensions.insert(peer);
        let router = match self.router_for(&mut head) {
            Ok(router) => router,
            Err(refusal) => return Ok(*refusal),
        };
        let response = router.oneshot(Request::from_parts(head, body)).await?;
        Ok(response.map(|body| {
            Body::new(body.map_err(move |error| {
                let _lives_as_long_as_the_body = &waiting;
                error
            }))
        }))
    }

    /// The error is the answer to a request that is not let in.
    fn router_for(&self, request: &mut Parts) -> Result<Router, Box<Response>> {
        let is_grpc = request
            .headers
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"));
        let admitted = if is_grpc {
            self.entrance.admit_call(request).map(|()| None)
        } else {
            self.entrance.admit_page(request)
        };
        match admitted {
            Ok(Some(open_to)) => {
                request.extensions.insert(open_to);
            }
            Ok(None) => {}
            Err(error) => {
                let body = Json(json!({ "error": error.to_string() }));
                return Err(Box::new((error.http_status(), body).into_response()));
            }
        }
        let routers = self.routers.borrow();
        let router = if is_grpc {
            &routers.grpc
        } else {
            &routers.http
        };
        Ok(router.clone())
    }
}

#[cfg(test)]
mod tests {
    use axum::{http::Request, routing::post};
    use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

    use super::*;

    const SOON: Duration = Duration::from_millis(20);
    const NEVER: Duration = Duration::from_secs(86_400);
    const ENDLESS: Patience = Patience {
        first_request: NEVER,
        pause_in_body: NEVER,
        whole_body: NEVER,
    };

    fn connect(patience: Patience) -> DuplexStream {
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        let grpc = tonic::service::Routes::new(tonic_health::server::health_reporter().1)
            .into_axum_router();
        let http = Router::new().route("/", post(async |body: String| body));
        let routers = watch::channel(Routers { grpc, http }).1;
        let connection = Connection {
            address: [127, 0, 0, 1].into(),
            entrance: Arc::default(),
            routers,
        };
        tokio::spawn(serve(theirs, connection, patience));
        ours
    }

    /// The deadline only turns a hang into a failure.
    async fn in_the_end<T>(future: impl Future<Output = T>) -> T {
        tokio::time::timeout(Duration::from_secs(120), future)
            .await
            .expect("it was never timed out")
    }

    async fn answer_before_closing(patience: Patience, sent: &str) -> String {
        let mut socket = connect(patience);
        let mut answer = String::new();
        socket.write_all(sent.as_bytes()).await.unwrap();
        in_the_end(socket.read_to_string(&mut answer))
            .await
            .unwrap();
        answer
    }

    #[tokio::test]
    async fn a_half_sent_request_is_timed_out() {
        let half = "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nhalf";
        for patience in [
            Patience {
                pause_in_body: SOON,
                ..ENDLESS
            },
            Patience {
                whole_body: SOON,
                ..ENDLESS
            },
        ] {
            assert!(
                answer_before_closing(patience, half)
                    .await
                    .starts_with("HTTP/1.1 400")
            );
        }
        assert_eq!(
            answer_before_closing(
                Patience {
                    first_request: SOON,
                    ..ENDLESS
                },
                "P"
            )
            .await,
            ""
        );
    }

    #[tokio::test]
    async fn a_half_sent_body_is_timed_out_in_http2_and_grpc() {
        let socket = connect(Patience {
            pause_in_body: SOON,
            ..ENDLESS
        });
        let (mut client, connection) = h2::client::handshake(socket).await.unwrap();
        tokio::spawn(connection);
        let mut send_half = async |path: &str, kind: &str| {
            let request = Request::post(format!("http://localhost{path}"))
                .header(CONTENT_TYPE, kind)
                .body(());
            let (answer, mut body) = client.send_request(request.unwrap(), false).unwrap();
            body.send_data(b"\0\0\0\0\x09half"[..].into(), false)
                .unwrap();
            in_the_end(answer).await.unwrap()
        };
        assert_eq!(send_half("/", "text/plain").await.status(), 400);
        let answer = send_half("/grpc.health.v1.Health/Check", "application/grpc").await;
        let status = tonic::Status::from_header_map(answer.headers()).unwrap();
        assert!(status.message().contains("timeout"), "{status}");
    }
}
