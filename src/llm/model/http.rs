//! The HTTP transport for model calls: TLS, proxies, timeouts, and a request that Ctrl-C can end.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;
use ureq::http::{HeaderMap, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::WithBody;
use ureq::{Agent, Proxy, RequestBuilder};

use crate::host::interrupt;

const MAX_BODY_BYTES: u64 = 8 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// How often a waiting thread checks whether the user has pressed Ctrl-C.
pub const INTERRUPT_POLL: Duration = Duration::from_millis(50);

/// An HTTP response of any status, with its whole body.
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

/// How one request ended.
pub enum Exchange {
    Answered(Response),
    /// No whole response arrived: the connection failed, it timed out, or the body was too large.
    Failed(ureq::Error),
}

/// Builds the HTTP agent for the endpoint at `url`. `timeout` limits each request.
///
/// The agent follows no redirect, so a prompt goes only to the address that the user configured.
pub fn agent(url: &Uri, timeout: Duration) -> Agent {
    let is_local = matches!(url.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
    let proxy = if is_local {
        None
    } else {
        Proxy::try_from_env()
    };

    Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(timeout))
        .tls_config(tls_config(url))
        .build()
        .new_agent()
}

fn tls_config(url: &Uri) -> TlsConfig {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds with only a C compiler"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());

    // The system's certificates are read from disk, which a plain http endpoint does not need.
    let roots = if url.scheme_str() == Some("https") {
        trusted_roots()
    } else {
        RootCerts::WebPki
    };
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(roots)
        .build()
}

/// Returns Mozilla's certificate authorities together with the system's. `SSL_CERT_FILE` and
/// `SSL_CERT_DIR`, if they are set, take the place of the system's.
fn trusted_roots() -> RootCerts {
    let system = rustls_native_certs::load_native_certs().certs;
    let all = system
        .iter()
        .chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    RootCerts::from(all.map(|der| Certificate::from_der(der).to_owned()))
}

/// Sends a request and waits for it to end. The result is an error if the user interrupts the wait.
///
/// The request runs on a thread of its own, so that Ctrl-C does not have to wait for the server.
pub fn send(request: RequestBuilder<WithBody>, body: String) -> Result<Exchange> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let exchange = match send_blocking(request, body) {
            Ok(response) => Exchange::Answered(response),
            Err(error) => Exchange::Failed(error),
        };
        // After an interrupt nobody is listening any more.
        let _ = sender.send(exchange);
    });

    loop {
        match receiver.recv_timeout(INTERRUPT_POLL) {
            Ok(exchange) => return Ok(exchange),
            Err(mpsc::RecvTimeoutError::Timeout) => interrupt::check()?,
            Err(disconnected) => return Err(disconnected.into()),
        }
    }
}

/// Sends the request on this thread, and reads the response. A body of more than [`MAX_BODY_BYTES`]
/// is an error.
fn send_blocking(request: RequestBuilder<WithBody>, body: String) -> Result<Response, ureq::Error> {
    let (head, body) = request.send(body)?.into_parts();
    let bytes = body
        .into_with_config()
        .limit(MAX_BODY_BYTES)
        .read_to_vec()?;
    Ok(Response {
        status: head.status.as_u16(),
        headers: head.headers,
        body: String::from_utf8_lossy(&bytes).into_owned(),
    })
}
