//! What the answers of each kind of endpoint mean.

use serde_json::{Value, json};

use super::errors::refusal;
use super::{FaultKind, Model, Reply, Response};
use crate::text::words::words;

words!(Api, "API": OpenAi = "openai", Responses = "openai-responses", Anthropic = "anthropic");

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
            Self::Responses => json!({
                "id": "resp_1", "object": "response", "created_at": 0, "model": "model",
                "status": if is_whole { "completed" } else { "incomplete" },
                "incomplete_details": (!is_whole).then(|| json!({"reason": "max_output_tokens"})),
                "output": [{"id": "msg_1", "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}],
                "usage": {"input_tokens": 900, "output_tokens": 40, "total_tokens": 940},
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

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// What a model said, without its reasoning.
struct Answer<'a> {
    texts: Vec<&'a Value>,
    /// Each tool's name and arguments.
    calls: Vec<[&'a Value; 2]>,
    stop: Option<&'a str>,
}

impl<'a> Answer<'a> {
    fn of(api: Api, body: &'a Value) -> Option<Self> {
        let typed = |list: &'a Value, kind: &'static str| {
            items(list).filter(move |block| block["type"] == kind)
        };
        let (choice, message) = (&body["choices"][0], &body["choices"][0]["message"]);
        match api {
            Api::OpenAi
                if message["refusal"]
                    .as_str()
                    .is_some_and(|words| !words.is_empty()) =>
            {
                Some(Self {
                    texts: vec![&message["refusal"]],
                    calls: Vec::new(),
                    stop: Some("refusal"),
                })
            }
            Api::OpenAi => message.is_object().then(|| Self {
                texts: typed(&message["content"], "text")
                    .map(|block| &block["text"])
                    .chain([&message["content"]])
                    .collect(),
                calls: items(&message["tool_calls"])
                    .map(|call| ["name", "arguments"].map(|key| &call["function"][key]))
                    .collect(),
                stop: choice["finish_reason"].as_str(),
            }),
            Api::Responses => body["output"].is_array().then(|| {
                let parts = |kind| {
                    typed(&body["output"], "message")
                        .flat_map(move |message| typed(&message["content"], kind))
                };
                let refused = parts("refusal").next().map(|_| "refusal");
                Self {
                    texts: parts("output_text")
                        .map(|part| &part["text"])
                        .chain(parts("refusal").map(|part| &part["refusal"]))
                        .collect(),
                    calls: typed(&body["output"], "function_call")
                        .map(|call| [&call["name"], &call["arguments"]])
                        .collect(),
                    stop: refused
                        .or(body["incomplete_details"]["reason"].as_str())
                        .or(body["status"].as_str()),
                }
            }),
            Api::Anthropic => body["content"].is_array().then(|| Self {
                texts: typed(&body["content"], "text")
                    .map(|block| &block["text"])
                    .collect(),
                calls: typed(&body["content"], "tool_use")
                    .map(|call| [&call["name"], &call["input"]])
                    .collect(),
                stop: body["stop_reason"].as_str(),
            }),
        }
    }

    /// Each call follows the text, as a line of JSON.
    fn text(&self) -> String {
        let calls = self.calls.iter().map(|[name, arguments]| {
            format!("\n{}", json!({"name": name, "arguments": arguments}))
        });
        self.texts
            .iter()
            .filter_map(|text| text.as_str())
            .map(str::to_owned)
            .chain(calls)
            .collect()
    }
}

impl Model {
    pub(super) fn read(&self, response: &Response, prompt_bytes: usize) -> Reply {
        let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
        let choice = &body["choices"][0];
        let error = if body["error"].is_null() {
            &choice["error"]
        } else {
            &body["error"]
        };
        if response.status != 200
            || !error.is_null()
            || choice["finish_reason"] == "error"
            || body["status"] == "failed"
        {
            return refusal(response, error, prompt_bytes);
        }
        let Some(answer) = Answer::of(self.api, &body) else {
            let fix = "Check that `api` and `baseUrl` name this server's protocol and address.";
            return Reply {
                text: response.body.clone(),
                ..Reply::fault(
                    FaultKind::Failed,
                    "the endpoint's answer is no completion",
                    fix,
                )
            };
        };
        let tokens = |names: &[&str]| {
            names
                .iter()
                .filter_map(|name| body["usage"][name].as_u64())
                .fold(0, u64::saturating_add)
        };
        let declined = |why: String, fix| Reply::fault(FaultKind::Declined, why, fix).fault;
        Reply {
            had_secret: false,
            text: answer.text(),
            fault: match answer.stop {
                None | Some("stop" | "end_turn" | "stop_sequence" | "completed") => None,
                Some("tool_calls" | "tool_use") if self.tool.is_some() => None,
                Some(
                    stop @ ("length"
                    | "max_tokens"
                    | "max_output_tokens"
                    | "model_context_window_exceeded"),
                ) => declined(
                    format!("the reply was cut off ({stop})"),
                    "Raise `maxTokens`, or ask for a shorter reply.",
                ),
                Some(stop) => declined(
                    format!("the model gave no answer ({stop})"),
                    "Reword the prompt so that the model answers, or name its tool under `reply`.",
                ),
            },
            input_tokens: tokens(match self.api {
                Api::OpenAi => &["prompt_tokens"],
                Api::Responses => &["input_tokens"],
                Api::Anthropic => &[
                    "input_tokens",
                    "cache_creation_input_tokens",
                    "cache_read_input_tokens",
                ],
            }),
            output_tokens: tokens(if self.api == Api::OpenAi {
                &["completion_tokens"]
            } else {
                &["output_tokens"]
            }),
            is_prompt_cut: false,
        }
    }
}
