//! What an endpoint's errors mean: whether to try again, go on to the next question, or stop.

use std::time::Duration;

use serde_json::Value;
use ureq::http::HeaderMap;

use super::{FaultKind, Reply, Response};
use crate::text::pattern;

/// A request for a longer prompt than this may be refused for its length, whatever words the server uses.
const SHORT_PROMPT_BYTES: usize = 16_000;

pub fn refusal(response: &Response, error: &Value, prompt_bytes: usize) -> Reply {
    let status = response.status;
    let message = error["message"]
        .as_str()
        .or(error.as_str())
        .unwrap_or(&response.body);
    let said = format!("{} {} {message}", error["type"], error["code"]);
    let is_quota = status == 402
        || error["type"] == "insufficient_quota"
        || error["details"]["error_code"] == "enforced_spend_limit_reached"
        || (status == 400 && pattern!("spend limit|usage limit|credit balance").is_match(message));
    let is_too_long = pattern!(
        r"(?i)context.(length|size|window)|(prompt|input|request).{0,20}too.(long|large)|too many (input )?tokens|input token count"
    );
    let is_about_content = pattern!(
        r"(?i)content.?(filter|polic|management)|invalid_prompt|flagged|moderation|safety"
    );
    let (kind, fix) = match status {
        _ if is_quota => (
            FaultKind::Fatal,
            "The account's quota or spend limit is used up; raise it.",
        ),
        200 | 400 | 413 | 422 if status == 413 || is_too_long.is_match(&said) => {
            (FaultKind::TooLong, "Give the model a larger context.")
        }
        401 | 403 => (
            FaultKind::Fatal,
            "Check the key in the variable that `keyEnv` names.",
        ),
        300..=399 | 404 | 405 => (
            FaultKind::Fatal,
            "Check the model's `baseUrl` and `name`. Redirects are not followed.",
        ),
        // A gateway passes on its provider's error after it has begun to answer.
        200 | 408 | 409 | 429 | 500.. => (
            FaultKind::Unavailable,
            "Try again later, or with a lower `jobs`.",
        ),
        _ if is_about_content.is_match(&said)
            || (prompt_bytes > SHORT_PROMPT_BYTES && !said.contains("unsupported_")) =>
        {
            (
                FaultKind::Failed,
                "The endpoint refuses this one prompt. A long one needs a larger context.",
            )
        }
        _ => (
            FaultKind::Fatal,
            "Fix the model's settings as the endpoint says.",
        ),
    };
    let kind = match response
        .headers
        .get("x-should-retry")
        .map(|value| value.as_bytes())
    {
        Some(b"true") if !is_quota => FaultKind::Unavailable,
        Some(b"false") if kind == FaultKind::Unavailable => FaultKind::Failed,
        _ => kind,
    };
    let name = error["type"]
        .as_str()
        .map(|name| format!(" {name}"))
        .unwrap_or_default();
    let words = message.split_whitespace().collect::<Vec<_>>().join(" ");
    Reply {
        text: message.to_owned(),
        ..Reply::fault(kind, format!("HTTP {status}{name}: {words}"), fix)
    }
}

pub fn unanswered(error: &ureq::Error) -> Reply {
    match error {
        ureq::Error::BodyExceedsLimit(_) => Reply::fault(
            FaultKind::Failed,
            "the reply is larger than the limit of 8 MiB",
            "Set `maxTokens` for the model.",
        ),
        ureq::Error::Timeout(_) => Reply::fault(
            FaultKind::Unavailable,
            "the endpoint timed out",
            "Check the endpoint, or raise `timeout`.",
        ),
        _ if error.to_string().contains("certificate") => Reply::fault(
            FaultKind::Fatal,
            format!("the connection failed ({error})"),
            "If the endpoint has a private authority, name its certificate in SSL_CERT_FILE.",
        ),
        _ => Reply::fault(
            FaultKind::Unavailable,
            format!("the connection failed ({error})"),
            "Check `baseUrl`, and that the server is running.",
        ),
    }
}

pub fn wait_hint(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let number = |name| text(name)?.parse::<f64>().ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new()
            .parse_timestamp(text("retry-after")?)
            .ok()?;
        Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let seconds = number("retry-after-ms")
        .map(|ms| ms / 1e3)
        .or(number("retry-after"))
        .or_else(until_date)?;
    Duration::try_from_secs_f64(seconds).ok()
}
