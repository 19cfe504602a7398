//! Sends a prompt to a model, and retries by the same rules as the vendors' own clients.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use ureq::http::HeaderValue;

use super::Model;
use super::errors::{reply_for_transport_error, retry_after};
use super::http::{self, Exchange, INTERRUPT_POLL};
use super::reply::{CallErrorKind, Reply};
use crate::host::{interrupt, log, secrets};
use crate::text::pattern;

const DEFAULT_RETRIES: u8 = 2;
/// If the server asks for a longer wait than this, the run stops calling it.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(120);
const FIRST_BACKOFF_SECONDS: f64 = 0.5;
const MAX_BACKOFF_SECONDS: f64 = 8.0;
/// The reason for a failure quotes the server, and is shortened to this many characters.
const MAX_REASON_LENGTH: usize = 300;

/// A connection to one model, which several jobs may use at once.
pub struct Client {
    model: Model,
    pub(super) api_key: Option<String>,
    agent: ureq::Agent,
    /// The earliest time for the next request. When the server asks one job to wait, all of them
    /// do.
    not_before: Mutex<Instant>,
}

/// The outcome of a single request.
struct Attempt {
    reply: Reply,
    /// How long the server asked us to wait before the next request.
    retry_after: Option<Duration>,
}

impl Client {
    /// Reads the API key from the environment and prepares the connection. `timeout` limits each
    /// request.
    pub fn new(model: &Model, timeout: Duration) -> Result<Self> {
        Ok(Self {
            model: model.clone(),
            api_key: model.key_env.as_deref().map(read_api_key).transpose()?,
            agent: http::agent(&model.base_url.0, timeout),
            not_before: Mutex::new(Instant::now()),
        })
    }

    /// Sends a prompt with its secrets overwritten, and retries while the server is unavailable.
    ///
    /// `reserve_call` runs before each request, retries included, and may forbid it. The result is
    /// the last reply, or `None` if even the first request was forbidden.
    pub fn ask(
        &self,
        system: &str,
        prompt: &str,
        reserve_call: impl Fn() -> bool,
    ) -> Result<Option<Reply>> {
        let system = secrets::disguise(system);
        let prompt = without_secrets(prompt);
        let retries = self.model.retries.unwrap_or(DEFAULT_RETRIES);

        let mut last_reply = None;
        for attempt_number in 0..=retries {
            if !reserve_call() {
                break;
            }
            let attempt = self.attempt(&system, &prompt)?;
            let is_retryable = attempt.reply.error_kind() == Some(CallErrorKind::Unavailable);
            last_reply = Some(attempt.reply);
            if !is_retryable || attempt_number == retries {
                break;
            }
            // A wait that the server asked for is kept by the next attempt, through `not_before`.
            if attempt.retry_after.is_none() {
                sleep_interruptibly(backoff(attempt_number))?;
            }
        }
        Ok(last_reply)
    }

    /// Waits until the server allows a request, makes one, and logs how it ended.
    fn attempt(&self, system: &str, prompt: &str) -> Result<Attempt> {
        let not_before = *self.not_before.lock();
        sleep_interruptibly(not_before.saturating_duration_since(Instant::now()))?;

        let started = Instant::now();
        let (mut reply, retry_after) = match self.post(system, prompt)? {
            Exchange::Answered(response) => {
                let prompt_bytes = system.len() + prompt.len();
                let reply = self.model.read_response(&response, prompt_bytes);
                (reply, retry_after(&response.headers))
            }
            Exchange::Failed(error) => (reply_for_transport_error(&error), None),
        };
        reply.is_prompt_cut = is_prompt_cut(&format!("{system}{prompt}"), reply.input_tokens);
        if let Some(wait) = retry_after {
            self.obey_retry_after(wait, &mut reply);
        }

        // Mask before shortening, because a secret that is cut in two might not be recognised.
        reply.mask_secrets();
        if let Some(fault) = &mut reply.fault {
            fault.why = fault.why.chars().take(MAX_REASON_LENGTH).collect();
        }

        tracing::info!(
            time = %log::seconds(started.elapsed()),
            ending = reply.fault.as_ref().map_or("answered", |fault| &fault.why),
            "asked the model {}",
            self.model.name
        );
        Ok(Attempt { reply, retry_after })
    }

    /// Makes every job wait as long as an unavailable server asks. If that is too long, it makes
    /// the failure fatal instead.
    fn obey_retry_after(&self, wait: Duration, reply: &mut Reply) {
        let Some(fault) = &mut reply.fault else {
            return;
        };
        if fault.kind != CallErrorKind::Unavailable {
            return;
        }
        if wait > MAX_RETRY_AFTER {
            fault.kind = CallErrorKind::Fatal;
            fault.fix = format!("Try again in {} s, as the endpoint asks.", wait.as_secs());
        } else {
            *self.not_before.lock() = Instant::now() + wait;
        }
    }

    /// Sends one HTTP request with the prompt, and waits for it to end.
    fn post(&self, system: &str, prompt: &str) -> Result<Exchange> {
        let mut request = self.agent.post(self.model.url());
        for (name, value) in self.model.headers(self.api_key.as_deref()) {
            request = request.header(name, value);
        }
        http::send(request, self.model.body(system, prompt).to_string())
    }
}

/// Reads the API key from the environment variable `variable`, and masks it from then on.
fn read_api_key(variable: &str) -> Result<String> {
    // An error shows the name only if it looks like one. It may be a key, pasted in by mistake.
    let looks_like_name = variable
        .chars()
        .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let name = if looks_like_name {
        format!("{variable}, which `keyEnv` names,")
    } else {
        "that `keyEnv` names".to_owned()
    };

    let key = std::env::var(variable)
        .unwrap_or_default()
        .trim()
        .to_owned();
    ensure!(
        !key.is_empty(),
        "the variable {name} is not set; set it, or remove `keyEnv` if the server needs no key"
    );
    ensure!(
        HeaderValue::from_str(&key).is_ok(),
        "the variable {name} holds characters that are not allowed in an API key"
    );
    secrets::learn_value(&key);
    Ok(key)
}

/// Returns the prompt with its secrets overwritten. If it had any, a first line says so, or the
/// model could take a leaked secret for a harmless placeholder.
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

/// Whether the server counted too few tokens to have read the whole prompt. Some servers drop what
/// does not fit in the context, and answer anyway.
pub(super) fn is_prompt_cut(prompt: &str, counted_tokens: u64) -> bool {
    /// No model's context is smaller, so a lower count does not come from a cut.
    const SMALLEST_CONTEXT: u64 = 256;
    /// Text takes three to five bytes for a token, so more than this means that some is missing.
    const MAX_BYTES_PER_TOKEN: u64 = 6;
    /// A count that just fills a context is suspicious in itself, so a lower rate is enough.
    const MAX_BYTES_PER_TOKEN_IN_FULL_CONTEXT: u64 = 4;
    /// How far a count may be from the size of a context, and still be taken to fill it.
    const CONTEXT_SLACK: u64 = 8;

    // Whitespace and runs such as `=====` cost almost no tokens, so they are not measured.
    let dense_bytes = pattern!(r"\s+|[=*#_.-]{4,}").replace_all(prompt, "").len() as u64;

    // The usual contexts are the powers of two from 1,024 to 524,288 tokens.
    let fills_context = (10..20).any(|power| counted_tokens.abs_diff(1 << power) <= CONTEXT_SLACK);
    let bytes_per_token = if fills_context {
        MAX_BYTES_PER_TOKEN_IN_FULL_CONTEXT
    } else {
        MAX_BYTES_PER_TOKEN
    };
    counted_tokens >= SMALLEST_CONTEXT && counted_tokens < dense_bytes / bytes_per_token
}

/// Returns how long to wait after a failed attempt, counted from 0. The wait doubles each time.
pub(super) fn backoff(attempt_number: u8) -> Duration {
    let seconds = FIRST_BACKOFF_SECONDS * 2_f64.powi(attempt_number.into());

    // A factor from 0.75 to 1, taken from the clock, keeps the jobs from all retrying together.
    let noise = jiff::Timestamp::now().subsec_microsecond() % 1000;
    let jitter = 0.75 + f64::from(noise) / 4000.0;
    Duration::from_secs_f64(seconds.min(MAX_BACKOFF_SECONDS) * jitter)
}

/// Sleeps for `wait`, or fails as soon as the user presses Ctrl-C.
fn sleep_interruptibly(wait: Duration) -> Result<()> {
    let started = Instant::now();
    while let Some(remaining) = wait.checked_sub(started.elapsed()) {
        interrupt::check()?;
        std::thread::sleep(remaining.min(INTERRUPT_POLL));
    }
    Ok(())
}
