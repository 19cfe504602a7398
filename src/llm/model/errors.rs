//! Classifies a model endpoint's errors: whether to retry, go on to the next question, or stop.

use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;
use ureq::http::HeaderMap;

use super::http::Response;
use super::reply::{CallErrorKind, Reply};
use crate::text::pattern;

/// A longer prompt than this may have been refused for its length, whatever words the server uses.
const SHORT_PROMPT_BYTES: usize = 16_000;

/// Returns the reply for a response that reports an error. `error` is the error object from its
/// body, or null if there is none.
pub fn reply_for_api_error(response: &Response, error: &Value, prompt_bytes: usize) -> Reply {
    let error = ApiError::new(response, error);
    let (kind, fix) = error.classify(prompt_bytes);

    // OpenAI and Anthropic can override the usual rule with this header.
    let should_retry = response.headers.get("x-should-retry");
    let kind = match should_retry.map(|value| value.as_bytes()) {
        Some(b"true") if !error.is_out_of_quota() => CallErrorKind::Unavailable,
        Some(b"false") if kind == CallErrorKind::Unavailable => CallErrorKind::Failed,
        _ => kind,
    };
    Reply {
        text: error.message.to_owned(),
        ..Reply::failed(kind, error.summary(), fix)
    }
}

/// An error that the endpoint reported.
struct ApiError<'a> {
    status: u16,
    /// The error object, whose fields differ between vendors.
    object: &'a Value,
    /// The server's explanation, or the whole body if it has no field for one.
    message: &'a str,
    /// The error's type, code and message in one text, since any of them may name the cause.
    searchable_text: String,
}

impl<'a> ApiError<'a> {
    fn new(response: &'a Response, object: &'a Value) -> Self {
        let message = object["message"]
            .as_str()
            .or(object.as_str())
            .unwrap_or(&response.body);
        Self {
            status: response.status,
            object,
            message,
            searchable_text: format!("{} {} {message}", object["type"], object["code"]),
        }
    }

    /// Returns the sort of failure, and what the user can do about it.
    fn classify(&self, prompt_bytes: usize) -> (CallErrorKind, &'static str) {
        if self.is_out_of_quota() {
            let fix = "The account's quota or spend limit is used up; raise it.";
            return (CallErrorKind::Fatal, fix);
        }
        if self.is_prompt_too_long() {
            return (CallErrorKind::TooLong, "Give the model a larger context.");
        }
        match self.status {
            401 | 403 => (
                CallErrorKind::Fatal,
                "Check the key in the variable that `keyEnv` names.",
            ),
            300..=399 | 404 | 405 => (
                CallErrorKind::Fatal,
                "Check the model's `baseUrl` and `name`. Redirects are not followed.",
            ),
            // An error comes with 200 when a gateway's provider fails after the answer has begun.
            200 | 408 | 409 | 429 | 500.. => (
                CallErrorKind::Unavailable,
                "Try again later, or with a lower `jobs`.",
            ),
            _ if self.is_specific_to_prompt(prompt_bytes) => (
                CallErrorKind::Failed,
                "The endpoint refuses this one prompt. A long one needs a larger context.",
            ),
            _ => (
                CallErrorKind::Fatal,
                "Fix the model's settings as the endpoint says.",
            ),
        }
    }

    fn is_out_of_quota(&self) -> bool {
        let names_a_limit = pattern!("spend limit|usage limit|credit balance");
        self.status == 402
            || self.object["type"] == "insufficient_quota"
            || self.object["details"]["error_code"] == "enforced_spend_limit_reached"
            || (self.status == 400 && names_a_limit.is_match(self.message))
    }

    fn is_prompt_too_long(&self) -> bool {
        // Matches "context_length_exceeded" and "prompt is too long".
        let too_long = pattern!(
            r"(?i)context.(length|size|window)|(prompt|input|request).{0,20}too.(long|large)|too many (input )?tokens|input token count"
        );
        match self.status {
            413 => true,
            200 | 400 | 422 => too_long.is_match(&self.searchable_text),
            _ => false,
        }
    }

    /// Whether the error seems to be about this prompt's content or length, so that other prompts
    /// may still succeed.
    fn is_specific_to_prompt(&self, prompt_bytes: usize) -> bool {
        // Matches "content_filter" and "flagged by moderation".
        let about_content = pattern!(
            r"(?i)content.?(filter|polic|management)|invalid_prompt|flagged|moderation|safety"
        );
        // A code such as `unsupported_parameter` blames the settings, however long the prompt is.
        let blames_settings = self.searchable_text.contains("unsupported_");
        about_content.is_match(&self.searchable_text)
            || (prompt_bytes > SHORT_PROMPT_BYTES && !blames_settings)
    }

    /// Returns the error on one line, such as "HTTP 429 rate_limit_error: Slow down".
    fn summary(&self) -> String {
        let status = self.status;
        let message = self.message.split_whitespace().join(" ");
        match self.object["type"].as_str() {
            Some(error_type) => format!("HTTP {status} {error_type}: {message}"),
            None => format!("HTTP {status}: {message}"),
        }
    }
}

/// Returns the reply for a request that got no whole response.
pub fn reply_for_transport_error(error: &ureq::Error) -> Reply {
    match error {
        ureq::Error::BodyExceedsLimit(_) => Reply::failed(
            CallErrorKind::Failed,
            "the reply is larger than the limit of 8 MiB",
            "Set `maxTokens` for the model.",
        ),
        ureq::Error::Timeout(_) => Reply::failed(
            CallErrorKind::Unavailable,
            "the endpoint timed out",
            "Check the endpoint, or raise `timeout`.",
        ),
        _ if error.to_string().contains("certificate") => Reply::failed(
            CallErrorKind::Fatal,
            format!("the connection failed ({error})"),
            "If the endpoint uses a private certificate authority, name its file in SSL_CERT_FILE.",
        ),
        _ => Reply::failed(
            CallErrorKind::Unavailable,
            format!("the connection failed ({error})"),
            "Check `baseUrl`, and that the server is running.",
        ),
    }
}

/// Returns how long the response's headers ask us to wait before the next request.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    Duration::try_from_secs_f64(retry_after_seconds(headers)?).ok()
}

/// Reads `retry-after-ms`, or else `retry-after`, which holds either seconds or a date.
fn retry_after_seconds(headers: &HeaderMap) -> Option<f64> {
    if let Some(text) = header_text(headers, "retry-after-ms")
        && let Ok(milliseconds) = text.parse::<f64>()
    {
        return Some(milliseconds / 1e3);
    }

    let text = header_text(headers, "retry-after")?;
    if let Ok(seconds) = text.parse() {
        return Some(seconds);
    }
    let date = jiff::fmt::rfc2822::DateTimeParser::new()
        .parse_timestamp(text)
        .ok()?;
    Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
}

fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}
