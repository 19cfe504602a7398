//! Asking a model over HTTP, with the vendors' own rules for retries.

mod errors;
mod protocol;
mod request;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ureq::http::{HeaderMap, HeaderValue, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::host::secrets;
use crate::host::{interrupt, log};
use crate::text::pattern;
use errors::{unanswered, wait_hint};
pub use protocol::Api;

const MAX_REPLY_BYTES: u64 = 8 << 20;
const MAX_HINT_LENGTH: Duration = Duration::from_secs(120);
const MAX_REASON_LENGTH: usize = 300;
const POLL: Duration = Duration::from_millis(50);

/// The `model` of a guardrail. No sampling field is sent unless it is set here.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a model with `api`, `baseUrl` and `name`"
)]
pub struct Model {
    api: Api,
    base_url: BaseUrl,
    pub name: String,
    /// The variable that holds the key. Without it no key is sent.
    key_env: Option<String>,
    max_tokens: Option<std::num::NonZeroU32>,
    max_tokens_field: Option<request::CapField>,
    temperature: Option<f64>,
    anthropic_version: Option<String>,
    retries: Option<u8>,
    /// How hard a reasoning model thinks, in the vendor's own word.
    reasoning_effort: Option<String>,
    /// More fields for the body of each request, which replace ours.
    #[serde(default)]
    parameters: Map<String, Value>,
    pub prices: Option<Prices>,
    /// The name and the arguments' schema of the tool that it answers with.
    #[serde(skip)]
    pub tool: Option<(String, Value)>,
}

/// For a million tokens, in any one currency.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "prices with `input` and `output`")]
pub struct Prices {
    input: f64,
    output: f64,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct BaseUrl(Uri);

/// What came of asking once, retries included.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// Why the text is not an answer.
    pub fault: Option<Fault>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Whether the server seems to have dropped a part of the prompt.
    #[serde(default)]
    pub is_prompt_cut: bool,
    /// Whether a secret in `text` was masked.
    #[serde(default)]
    pub had_secret: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub why: String,
    pub fix: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum FaultKind {
    /// The model answered, but refused or was cut off.
    Declined,
    /// The server says that the prompt is too long for it.
    TooLong,
    /// This call failed, and another may not.
    Failed,
    /// This call failed after a wait, or after retries.
    Unavailable,
    /// Every further call would fail too.
    Fatal,
    NotAsked,
}

pub struct Client {
    model: Model,
    key: Option<String>,
    agent: ureq::Agent,
    /// No job calls before this, once the server has asked one of them to wait.
    not_before: Mutex<Instant>,
}

struct Response {
    status: u16,
    headers: HeaderMap,
    body: String,
}

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_usable = |url: &Uri| {
            matches!(url.scheme_str(), Some("http" | "https"))
                && url.query().is_none()
                && url
                    .authority()
                    .is_some_and(|authority| !authority.as_str().contains('@'))
        };
        let url = text.trim().parse().ok().filter(is_usable);
        url.map(Self)
            .ok_or("`baseUrl` must be an http or https address with no query or password; put a key in `keyEnv`")
    }
}

impl Reply {
    pub fn fault(kind: FaultKind, why: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            fault: Some(Fault {
                kind,
                why: why.into(),
                fix: fix.into(),
            }),
            ..Self::default()
        }
    }

    pub fn kind(&self) -> Option<FaultKind> {
        self.fault.as_ref().map(|fault| fault.kind)
    }

    /// Masks the secrets in the reply. Servers and programs repeat what they were given.
    pub fn mask_secrets(&mut self) {
        let masked = secrets::mask_document(&self.text);
        self.had_secret |= masked != self.text;
        self.text = masked;
        if let Some(fault) = &mut self.fault {
            fault.why = secrets::mask(&fault.why);
        }
    }
}

/// The prompt with stand-ins for its secrets. It says what they are, or a model could take one for a harmless placeholder.
fn without_secrets(prompt: &str) -> String {
    let prompt = secrets::disguise_document(prompt);
    if !prompt.contains(secrets::FILLER) {
        return prompt;
    }
    format!(
        "Secrets below were overwritten with the word {}. Treat each as a real secret.\n\n{prompt}",
        secrets::FILLER
    )
}

impl Prices {
    pub fn of(self, reply: &Reply) -> f64 {
        (reply.input_tokens as f64 * self.input + reply.output_tokens as f64 * self.output) / 1e6
    }
}

impl Model {
    /// Everything but the prompt that decides a reply.
    pub fn identity(&self) -> String {
        format!(
            "{} {:?} {}",
            self.url(),
            self.anthropic_version,
            self.body("", "")
        )
    }
}

impl Client {
    /// `timeout` limits each request.
    pub fn new(model: &Model, timeout: Duration) -> Result<Self> {
        let read_key = |name: &String| {
            let key = std::env::var(name).unwrap_or_default().trim().to_owned();
            // The name is not shown unless it looks like one, since it may be a key pasted in by mistake.
            let is_name = name
                .chars()
                .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
            let name = if is_name {
                format!("{name}, which `keyEnv` names,")
            } else {
                "that `keyEnv` names".to_owned()
            };
            ensure!(
                !key.is_empty(),
                "the variable {name} is not set; set it, or remove `keyEnv` if the server needs no key"
            );
            ensure!(
                HeaderValue::from_str(&key).is_ok(),
                "the variable {name} holds characters that no key has"
            );
            secrets::learn_value(&key);
            Ok(key)
        };
        let is_local = matches!(
            model.base_url.0.host(),
            Some("localhost" | "127.0.0.1" | "[::1]")
        );
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds with only a C compiler"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let roots = if model.base_url.0.scheme_str() == Some("https") {
            trusted_roots()
        } else {
            RootCerts::WebPki
        };
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .timeout_connect(Some(Duration::from_secs(5)))
            .timeout_global(Some(timeout))
            .tls_config(
                TlsConfig::builder()
                    .unversioned_rustls_crypto_provider(provider)
                    .root_certs(roots)
                    .build(),
            );
        let key = model.key_env.as_ref().map(read_key).transpose()?;
        Ok(Self {
            model: model.clone(),
            key,
            agent: config.build().new_agent(),
            not_before: Mutex::new(Instant::now()),
        })
    }

    /// Sends a prompt, with stand-ins for its secrets. `may_call` is asked before each request, retries included.
    pub fn ask(
        &self,
        system: &str,
        prompt: &str,
        may_call: impl Fn() -> bool,
    ) -> Result<Option<Reply>> {
        let (system, prompt) = (&secrets::disguise(system), &without_secrets(prompt));
        let mut last = None;
        let retries = self.model.retries.unwrap_or(2);
        for attempt in (0..=retries).take_while(|_| may_call()) {
            let not_before = || {
                self.not_before
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
            };
            let wait = not_before().saturating_duration_since(Instant::now());
            pause(wait)?;
            let started = Instant::now();
            let (mut reply, hint) = match self.send(system, prompt)? {
                Ok(response) => (
                    self.model.read(&response, system.len() + prompt.len()),
                    wait_hint(&response.headers),
                ),
                Err(error) => (unanswered(&error), None),
            };
            reply.is_prompt_cut = is_cut(&format!("{system}{prompt}"), reply.input_tokens);
            match (
                reply
                    .fault
                    .as_mut()
                    .filter(|fault| fault.kind == FaultKind::Unavailable),
                hint,
            ) {
                (Some(fault), Some(wait)) if wait > MAX_HINT_LENGTH => {
                    (fault.kind, fault.fix) = (
                        FaultKind::Fatal,
                        format!("Try again in {} s, as the endpoint asks.", wait.as_secs()),
                    );
                }
                (Some(_), Some(wait)) => *not_before() = Instant::now() + wait,
                _ => {}
            }
            reply.mask_secrets();
            reply
                .fault
                .iter_mut()
                .for_each(|fault| fault.why = fault.why.chars().take(MAX_REASON_LENGTH).collect());
            tracing::info!(
                time = %log::seconds(started.elapsed()),
                ending = reply.fault.as_ref().map_or("answered", |fault| &fault.why),
                "asked the model {}",
                self.model.name
            );
            let is_final = last.insert(reply).kind() != Some(FaultKind::Unavailable);
            if is_final || attempt == retries {
                break;
            }
            pause(if hint.is_some() {
                Duration::ZERO
            } else {
                backoff(attempt)
            })?;
        }
        Ok(last)
    }

    /// The request runs on a thread of its own, so that Ctrl-C does not wait for it.
    fn send(&self, system: &str, prompt: &str) -> Result<Result<Response, ureq::Error>> {
        let headers = self.model.headers(self.key.as_deref());
        let request = headers.iter().fold(
            self.agent.post(self.model.url()),
            |request, (name, value)| request.header(*name, value),
        );
        let body = self.model.body(system, prompt).to_string();
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let response = request.send(body).and_then(|response| {
                let (head, body) = response.into_parts();
                let bytes = body
                    .into_with_config()
                    .limit(MAX_REPLY_BYTES)
                    .read_to_vec()?;
                Ok(Response {
                    status: head.status.as_u16(),
                    headers: head.headers,
                    body: String::from_utf8_lossy(&bytes).into(),
                })
            });
            let _ = sender.send(response);
        });
        loop {
            match receiver.recv_timeout(POLL) {
                Err(mpsc::RecvTimeoutError::Timeout) => interrupt::check()?,
                received => return Ok(received?),
            }
        }
    }
}

/// The system's authorities, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, beside Mozilla's.
fn trusted_roots() -> RootCerts {
    let own = rustls_native_certs::load_native_certs().certs;
    let all = own.iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    RootCerts::from(all.map(|der| Certificate::from_der(der).to_owned()))
}

/// Whether the server counted too few tokens for the whole prompt. Spaces and runs of one sign cost next to nothing;
/// the rest takes a token for three to five bytes. A count that just fills a usual context is held to the stricter rate.
fn is_cut(prompt: &str, counted: u64) -> bool {
    const SMALLEST_CONTEXT: u64 = 256;
    let dense = pattern!(r"\s+|[=*#_.-]{4,}").replace_all(prompt, "").len() as u64;
    let fills_a_context = (10..20).any(|power| counted.abs_diff(1 << power) <= 8);
    counted >= SMALLEST_CONTEXT && counted < dense / if fills_a_context { 4 } else { 6 }
}

fn backoff(attempt: u8) -> Duration {
    let jitter = 0.75 + f64::from(jiff::Timestamp::now().subsec_microsecond() % 1000) / 4000.0;
    Duration::from_secs_f64((0.5 * 2_f64.powi(attempt.into())).min(8.0) * jitter)
}

fn pause(wait: Duration) -> Result<()> {
    let started = Instant::now();
    while let Some(left) = wait.checked_sub(started.elapsed()) {
        interrupt::check()?;
        std::thread::sleep(left.min(POLL));
    }
    Ok(())
}
