//! Accepts connections, and serves gRPC and HTTP on each.

use std::{net::IpAddr, sync::Arc, time::Duration};

use axum::{Router, body::Body, http::header::CONTENT_TYPE};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::{Semaphore, watch},
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::CryptoProvider,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::{StartError, Tls};

pub const MOST_CONNECTIONS: usize = 30_000;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(60);
const MOST_STREAMS: u32 = 32;

/// The address that a request came from.
#[derive(Clone, Copy, Debug)]
pub struct Peer(pub IpAddr);

#[derive(Clone)]
pub(super) struct Routers {
    pub grpc: Router,
    pub http: Router,
}

#[allow(deprecated, reason = "the other provider, aws-lc, needs more than a C compiler to build everywhere")]
pub fn crypto_provider() -> Arc<CryptoProvider> {
    Arc::new(tokio_rustls::rustls::crypto::ring::default_provider())
}

pub(super) fn acceptor(tls: &Tls) -> Result<TlsAcceptor, StartError> {
    let bad = |what: &str, error: &dyn std::error::Error| StartError::Tls(format!("{what}: {error}"));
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

pub(super) async fn accept(
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    routers: watch::Receiver<Routers>,
    stop: CancellationToken,
) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let Ok((socket, address)) =
            accepted.inspect_err(|error| tracing::warn!("cannot accept a connection: {error}"))
        else {
            tokio::time::sleep(Duration::from_millis(200)).await;
            continue;
        };
        let Ok(place) = places.clone().try_acquire_owned() else { continue };
        let (tls, routers, peer) = (tls.clone(), routers.clone(), Peer(address.ip()));
        tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
            let _place = place;
            socket.set_nodelay(true).ok()?;
            // A connection that never speaks would otherwise keep its place for good.
            tokio::time::timeout(HANDSHAKE_TIMEOUT, socket.readable()).await.ok()?.ok()?;
            match tls {
                Some(tls) => {
                    Box::pin(async {
                        serve(
                            tokio::time::timeout(HANDSHAKE_TIMEOUT, tls.accept(socket)).await.ok()?.ok()?,
                            peer,
                            routers,
                        )
                        .await
                    })
                    .await
                }
                None => serve(socket, peer, routers).await,
            }
        }));
    }
}

/// How a connection ends is the peer's business, so nothing is made of it.
async fn serve(
    socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    peer: Peer,
    routers: watch::Receiver<Routers>,
) -> Option<()> {
    let route = tower::service_fn(move |mut request: axum::http::Request<_>| {
        request.extensions_mut().insert(peer);
        let is_grpc = request
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"));
        let routers = routers.borrow();
        (if is_grpc { &routers.grpc } else { &routers.http }).clone().oneshot(request.map(Body::new))
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new()).header_read_timeout(KEEPALIVE).max_buf_size(64 << 10);
    builder
        .http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(KEEPALIVE)
        .max_concurrent_streams(MOST_STREAMS);
    builder.serve_connection(TokioIo::new(socket), TowerToHyperService::new(route)).await.ok()
}
