//! What is sent to an OpenAI-style or Anthropic-style endpoint, and what its answers mean.

use serde_json::{Value, json};

use super::{FaultKind, Model, Reply, Response};
use crate::text::words::words;

const ANTHROPIC_VERSION: &str = "2023-06-01";
/// Anthropic requires a cap.
const ANTHROPIC_CAP: u32 = 8192;

words!(Api, "API": OpenAi = "openai", Anthropic = "anthropic");
words!(
    /// No one name for the cap works on every OpenAI-style server.
    CapField, "field": MaxCompletionTokens = "max_completion_tokens", MaxTokens = "max_tokens"
);

impl Api {
    /// The body with which an endpoint gives `text`, whole or cut off at the token cap.
    pub fn completion(self, text: &str, is_whole: bool) -> String {
        let body = match self {
            Self::OpenAi => json!({
                "id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": "model",
                "choices": [{
                    "index": 0, "message": {"role": "assistant", "content": text},
                    "finish_reason": if is_whole { "stop" } else { "length" },
                }],
                "usage": {"prompt_tokens": 900, "completion_tokens": 40, "total_tokens": 940},
            }),
            Self::Anthropic => json!({
                "id": "msg_1", "type": "message", "role": "assistant", "model": "model",
                "content": [{"type": "text", "text": text}],
                "stop_reason": if is_whole { "end_turn" } else { "max_tokens" },
                "usage": {"input_tokens": 900, "output_tokens": 40},
            }),
        };
        body.to_string()
    }
}

impl Model {
    pub(super) fn url(&self) -> String {
        let base = self.base_url.0.to_string();
        let base = base.trim_end_matches('/');
        match self.api {
            Api::OpenAi => format!("{base}/chat/completions"),
            Api::Anthropic => format!("{}/v1/messages", base.trim_end_matches("/v1")),
        }
    }

    pub(super) fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let mut headers = vec![("content-type", "application/json".to_owned())];
        let version =
            (self.api == Api::Anthropic).then(|| self.anthropic_version.as_deref().unwrap_or(ANTHROPIC_VERSION));
        headers.extend(version.map(|version| ("anthropic-version", version.to_owned())));
        headers.extend(key.map(|key| match version {
            Some(ANTHROPIC_VERSION) => ("x-api-key", key.to_owned()),
            _ => ("authorization", format!("Bearer {key}")),
        }));
        headers
    }

    pub(super) fn body(&self, prompt: &str) -> Value {
        let mut body = json!({"model": self.name, "messages": [{"role": "user", "content": prompt}]});
        match (self.api, self.max_tokens, self.max_tokens_field) {
            (Api::Anthropic, cap, _) => body["max_tokens"] = json!(cap.map_or(ANTHROPIC_CAP, u32::from)),
            (Api::OpenAi, Some(cap), Some(CapField::MaxTokens)) => body["max_tokens"] = json!(cap),
            (Api::OpenAi, Some(cap), _) => body["max_completion_tokens"] = json!(cap),
            (Api::OpenAi, None, _) => {}
        }
        if let Some(temperature) = self.temperature {
            body["temperature"] = json!(temperature);
        }
        body
    }

    pub(super) fn read(&self, response: &Response) -> Reply {
        let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
        if response.status != 200 || !body["error"].is_null() {
            return error(response, &body["error"]);
        }
        let tokens =
            |names: &[&str]| names.iter().filter_map(|name| body["usage"][name].as_u64()).fold(0, u64::saturating_add);
        let (choice, message) = (&body["choices"][0], &body["choices"][0]["message"]);
        let (content, stop) = match self.api {
            Api::OpenAi if message["refusal"].as_str().is_some_and(|words| !words.is_empty()) => {
                (&message["refusal"], Some("refusal"))
            }
            Api::OpenAi if message.is_object() => (&message["content"], choice["finish_reason"].as_str()),
            Api::Anthropic if body["content"].is_array() => (&body["content"], body["stop_reason"].as_str()),
            _ => {
                let fix = "Check that `api` and `baseUrl` name this server's protocol and address.";
                return Reply {
                    text: response.body.clone(),
                    ..Reply::fault(FaultKind::Failed, "the endpoint's answer is no completion", fix)
                };
            }
        };
        let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
        let declined = |why: String, fix| Reply::fault(FaultKind::Declined, why, fix).fault;
        Reply {
            text: content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect(),
            fault: match stop {
                None | Some("stop" | "end_turn" | "stop_sequence") => None,
                Some(stop @ ("length" | "max_tokens" | "model_context_window_exceeded")) => declined(
                    format!("the reply was cut off ({stop})"),
                    "Raise `maxTokens`, or ask for a shorter reply.",
                ),
                Some(stop) => declined(
                    format!("the model gave no answer ({stop})"),
                    "Reword the prompt so that the model answers in plain text.",
                ),
            },
            input_tokens: tokens(match self.api {
                Api::OpenAi => &["prompt_tokens"],
                Api::Anthropic => &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"],
            }),
            output_tokens: tokens(if self.api == Api::OpenAi { &["completion_tokens"] } else { &["output_tokens"] }),
        }
    }
}

fn error(response: &Response, error: &Value) -> Reply {
    let status = response.status;
    let message = error["message"].as_str().or(error.as_str()).unwrap_or(&response.body);
    let is_quota = status == 402
        || error["type"] == "insufficient_quota"
        || error["details"]["error_code"] == "enforced_spend_limit_reached"
        || (status == 400
            && ["spend limit", "usage limit", "credit balance"].iter().any(|words| message.contains(words)));
    let is_setting = status == 400 && error["code"].as_str().is_some_and(|code| code.starts_with("unsupported_"));
    let (kind, fix) = match status {
        _ if is_quota => (FaultKind::Fatal, "The account's quota or spend limit is used up; raise it."),
        _ if is_setting => {
            (FaultKind::Fatal, "Remove `temperature`, or change `maxTokensField`, as the endpoint says.")
        }
        401 | 403 => (FaultKind::Fatal, "Check the key in the variable that `keyEnv` names."),
        300..=399 | 404 => (FaultKind::Fatal, "Check the model's `baseUrl` and `name`. Redirects are not followed."),
        408 | 409 | 429 | 500.. => (FaultKind::Unavailable, "Try again later, or with a lower `jobs`."),
        _ => {
            (FaultKind::Failed, "Mend the model's settings as the endpoint says. A long prompt needs a larger context.")
        }
    };
    let kind = match response.headers.get("x-should-retry").map(|value| value.as_bytes()) {
        Some(b"true") if !is_quota => FaultKind::Unavailable,
        Some(b"false") if kind == FaultKind::Unavailable => FaultKind::Failed,
        _ => kind,
    };
    let name = error["type"].as_str().map(|name| format!(" {name}")).unwrap_or_default();
    Reply { text: message.to_owned(), ..Reply::fault(kind, format!("HTTP {status}{name}"), fix) }
}
