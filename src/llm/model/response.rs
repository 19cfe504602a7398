//! Reads a model endpoint's HTTP response, in each protocol, into a [`Reply`].

use serde_json::{Value, json};

use super::Model;
use super::api::Api;
use super::errors::reply_for_api_error;
use super::http::Response;
use super::reply::{CallError, CallErrorKind, Reply};

impl Model {
    /// Turns a response into a reply. `prompt_bytes` helps to tell whether an error is about the
    /// prompt's length.
    pub(super) fn read_response(&self, response: &Response, prompt_bytes: usize) -> Reply {
        let body: Value = serde_json::from_str(&response.body).unwrap_or_default();

        // A gateway may answer 200 and report the error in the body, or in the first choice.
        let choice = &body["choices"][0];
        let error = if body["error"].is_null() {
            &choice["error"]
        } else {
            &body["error"]
        };
        let has_failed = response.status != 200
            || !error.is_null()
            || choice["finish_reason"] == "error"
            || body["status"] == "failed";
        if has_failed {
            return reply_for_api_error(response, error, prompt_bytes);
        }

        let Some(completion) = Completion::read(self.api, &body) else {
            return Reply {
                text: response.body.clone(),
                ..Reply::failed(
                    CallErrorKind::Failed,
                    "the endpoint's response is not a model completion",
                    "Check that `api` and `baseUrl` name this server's protocol and address.",
                )
            };
        };
        Reply {
            text: completion.text(),
            fault: completion
                .stop_reason
                .and_then(|reason| self.fault_for_stop_reason(reason)),
            input_tokens: input_tokens(self.api, &body["usage"]),
            output_tokens: output_tokens(self.api, &body["usage"]),
            ..Reply::default()
        }
    }

    /// Returns the error that the model's reason for stopping stands for, or `None` if it finished
    /// its answer or called the tool that it was offered. Any other reason, even an unknown one,
    /// means that the text is not an answer.
    fn fault_for_stop_reason(&self, reason: &str) -> Option<CallError> {
        let (why, fix) = match reason {
            "stop" | "end_turn" | "stop_sequence" | "completed" => return None,
            "tool_calls" | "tool_use" if self.tool.is_some() => return None,
            "length" | "max_tokens" | "max_output_tokens" | "model_context_window_exceeded" => (
                format!("the reply was cut off ({reason})"),
                "Raise `maxTokens`, or ask for a shorter reply.",
            ),
            _ => (
                format!("the model gave no answer ({reason})"),
                "Reword the prompt so that the model answers, or name its tool under `reply`.",
            ),
        };
        Some(CallError {
            kind: CallErrorKind::Declined,
            why,
            fix: fix.to_owned(),
        })
    }
}

/// What a model produced, without its reasoning.
struct Completion<'a> {
    texts: Vec<&'a str>,
    tool_calls: Vec<ToolCall<'a>>,
    /// Why the model stopped, in the vendor's word. A refusal is "refusal" in every protocol.
    stop_reason: Option<&'a str>,
}

struct ToolCall<'a> {
    name: &'a Value,
    /// An object from Anthropic, and a string of JSON from OpenAI.
    arguments: &'a Value,
}

impl<'a> Completion<'a> {
    /// Reads the completion from a response's body. Returns `None` if the body does not have the
    /// shape of this protocol's responses.
    fn read(api: Api, body: &'a Value) -> Option<Self> {
        match api {
            Api::OpenAi => Self::from_chat_choice(&body["choices"][0]),
            Api::Responses => Self::from_responses_object(body),
            Api::Anthropic => Self::from_anthropic_message(body),
        }
    }

    fn from_chat_choice(choice: &'a Value) -> Option<Self> {
        let message = &choice["message"];
        if !message.is_object() {
            return None;
        }
        if let Some(refusal) = message["refusal"].as_str()
            && !refusal.is_empty()
        {
            return Some(Self {
                texts: vec![refusal],
                tool_calls: Vec::new(),
                stop_reason: Some("refusal"),
            });
        }

        // The content is usually a string, but some servers send a list of blocks.
        let texts = match message["content"].as_str() {
            Some(text) => vec![text],
            None => text_blocks(&message["content"]),
        };
        let tool_calls = items(&message["tool_calls"]).map(|call| ToolCall {
            name: &call["function"]["name"],
            arguments: &call["function"]["arguments"],
        });
        Some(Self {
            texts,
            tool_calls: tool_calls.collect(),
            stop_reason: choice["finish_reason"].as_str(),
        })
    }

    fn from_responses_object(body: &'a Value) -> Option<Self> {
        let output = &body["output"];
        if !output.is_array() {
            return None;
        }

        let mut texts = Vec::new();
        let mut refusals = Vec::new();
        for message in items_of_type(output, "message") {
            let parts = items_of_type(&message["content"], "output_text");
            texts.extend(parts.filter_map(|part| part["text"].as_str()));
            refusals.extend(items_of_type(&message["content"], "refusal"));
        }
        let stop_reason = if refusals.is_empty() {
            let incomplete_reason = body["incomplete_details"]["reason"].as_str();
            incomplete_reason.or(body["status"].as_str())
        } else {
            Some("refusal")
        };
        texts.extend(
            refusals
                .into_iter()
                .filter_map(|part| part["refusal"].as_str()),
        );

        let tool_calls = items_of_type(output, "function_call").map(|call| ToolCall {
            name: &call["name"],
            arguments: &call["arguments"],
        });
        Some(Self {
            texts,
            tool_calls: tool_calls.collect(),
            stop_reason,
        })
    }

    fn from_anthropic_message(body: &'a Value) -> Option<Self> {
        let content = &body["content"];
        if !content.is_array() {
            return None;
        }
        let tool_calls = items_of_type(content, "tool_use").map(|call| ToolCall {
            name: &call["name"],
            arguments: &call["input"],
        });
        Some(Self {
            texts: text_blocks(content),
            tool_calls: tool_calls.collect(),
            stop_reason: body["stop_reason"].as_str(),
        })
    }

    /// Returns the model's text, followed by one line of JSON for each tool call.
    fn text(&self) -> String {
        let mut text = self.texts.concat();
        for call in &self.tool_calls {
            let call = json!({"name": call.name, "arguments": call.arguments});
            text += &format!("\n{call}");
        }
        text
    }
}

/// Returns the items of a JSON array, and nothing for any other value.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn items_of_type<'a>(list: &'a Value, wanted: &'static str) -> impl Iterator<Item = &'a Value> {
    items(list).filter(move |item| item["type"] == wanted)
}

/// Returns the text of each block of the type `text`, which leaves out the model's thinking.
fn text_blocks(content: &Value) -> Vec<&str> {
    items_of_type(content, "text")
        .filter_map(|block| block["text"].as_str())
        .collect()
}

/// Returns the tokens of the whole prompt, including those that the vendor had cached.
fn input_tokens(api: Api, usage: &Value) -> u64 {
    let fields: &[&str] = match api {
        Api::OpenAi => &["prompt_tokens"],
        Api::Responses => &["input_tokens"],
        Api::Anthropic => &[
            "input_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
        ],
    };
    fields
        .iter()
        .filter_map(|field| usage[field].as_u64())
        .fold(0, u64::saturating_add)
}

fn output_tokens(api: Api, usage: &Value) -> u64 {
    let field = match api {
        Api::OpenAi => "completion_tokens",
        Api::Responses | Api::Anthropic => "output_tokens",
    };
    usage[field].as_u64().unwrap_or(0)
}
