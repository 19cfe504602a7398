//! Asking a model over HTTP, with the vendors' own rules for retries.

mod protocol;
#[cfg(test)]
mod tests;

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ureq::http::{HeaderMap, HeaderValue, Uri};

use crate::host::secret::without_key;
use crate::host::{interrupt, log};
pub use protocol::Api;

const MAX_REPLY_BYTES: u64 = 8 << 20;
const LONGEST_HINT: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(50);

/// The `model` of a guardrail. No sampling field is sent unless it is set here.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a model with `api`, `baseUrl` and `name`")]
pub struct Model {
    api: Api,
    base_url: BaseUrl,
    pub name: String,
    /// The variable that holds the key. Without it no key is sent.
    key_env: Option<String>,
    max_tokens: Option<std::num::NonZeroU32>,
    max_tokens_field: Option<protocol::CapField>,
    temperature: Option<f64>,
    anthropic_version: Option<String>,
    retries: Option<u8>,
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
                && url.authority().is_some_and(|authority| !authority.as_str().contains('@'))
        };
        let url = text.trim().parse().ok().filter(is_usable);
        url.map(Self)
            .ok_or("`baseUrl` must be an http or https address with no query or password; put a key in `keyEnv`")
    }
}

impl Reply {
    pub fn fault(kind: FaultKind, why: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { fault: Some(Fault { kind, why: why.into(), fix: fix.into() }), ..Self::default() }
    }

    pub fn kind(&self) -> Option<FaultKind> {
        self.fault.as_ref().map(|fault| fault.kind)
    }

    /// Servers and programs repeat what they were given.
    pub fn redact(&mut self, blank: impl Fn(&str) -> String) {
        for text in [&mut self.text].into_iter().chain(self.fault.as_mut().map(|fault| &mut fault.why)) {
            *text = blank(text);
        }
    }
}

impl Model {
    /// Everything but the prompt that decides a reply.
    pub fn identity(&self) -> String {
        format!("{} {:?} {}", self.url(), self.anthropic_version, self.body(""))
    }
}

impl Client {
    /// `timeout` limits each request.
    pub fn new(model: &Model, timeout: Duration) -> Result<Self> {
        let read_key = |name: &String| {
            let key = std::env::var(name).unwrap_or_default().trim().to_owned();
            // The name is not shown unless it looks like one, since it may be a key pasted in by mistake.
            let is_name = name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
            let name =
                if is_name { format!("{name}, which `keyEnv` names,") } else { "that `keyEnv` names".to_owned() };
            ensure!(
                !key.is_empty(),
                "the variable {name} is not set; set it, or remove `keyEnv` if the server needs no key"
            );
            ensure!(HeaderValue::from_str(&key).is_ok(), "the variable {name} holds characters that no key has");
            Ok(key)
        };
        let is_local = matches!(model.base_url.0.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds with only a C compiler")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .timeout_connect(Some(Duration::from_secs(5)))
            .timeout_global(Some(timeout))
            .tls_config(ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build());
        let key = model.key_env.as_ref().map(read_key).transpose()?;
        Ok(Self { model: model.clone(), key, agent: config.build().new_agent() })
    }

    /// `may_call` is asked before each request, retries included.
    pub fn ask(&self, prompt: &str, may_call: impl Fn() -> bool) -> Result<Option<Reply>> {
        let mut last = None;
        let retries = self.model.retries.unwrap_or(2);
        for attempt in (0..=retries).take_while(|_| may_call()) {
            let started = Instant::now();
            let (mut reply, hint) = match self.send(prompt)? {
                Ok(response) => (self.model.read(&response), wait_hint(&response.headers)),
                Err(error) => (unanswered(&error), None),
            };
            if let Some(key) = self.key.as_ref().filter(|key| key.len() >= 8) {
                reply.redact(|text| without_key(text, key));
            }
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
            pause(hint.unwrap_or_else(|| backoff(attempt)))?;
        }
        Ok(last)
    }

    /// The request runs on a thread of its own, so that Ctrl-C does not wait for it.
    fn send(&self, prompt: &str) -> Result<Result<Response, ureq::Error>> {
        let headers = self.model.headers(self.key.as_deref());
        let request = headers
            .iter()
            .fold(self.agent.post(self.model.url()), |request, (name, value)| request.header(*name, value));
        let body = self.model.body(prompt).to_string();
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let response = request.send(body).and_then(|response| {
                let (head, body) = response.into_parts();
                let bytes = body.into_with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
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

fn unanswered(error: &ureq::Error) -> Reply {
    match error {
        ureq::Error::BodyExceedsLimit(_) => Reply::fault(
            FaultKind::Failed,
            "the reply is larger than the limit of 8 MiB",
            "Set `maxTokens` for the model.",
        ),
        ureq::Error::Timeout(_) => {
            Reply::fault(FaultKind::Unavailable, "the endpoint timed out", "Check the endpoint, or raise `timeout`.")
        }
        _ => Reply::fault(
            FaultKind::Unavailable,
            format!("the connection failed ({error})"),
            "Check `baseUrl`, and that the server is running.",
        ),
    }
}

fn wait_hint(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let number = |name| text(name)?.parse::<f64>().ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text("retry-after")?).ok()?;
        Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let seconds = number("retry-after-ms").map(|ms| ms / 1e3).or(number("retry-after")).or_else(until_date)?;
    Duration::try_from_secs_f64(seconds).ok().filter(|wait| *wait <= LONGEST_HINT)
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
