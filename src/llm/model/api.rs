//! The protocols that a model endpoint may speak, and a sample response in each for mock servers.

use serde_json::{Value, json};

use crate::text::words::words;

words!(
    /// OpenAI's chat completions, OpenAI's Responses API or Anthropic's Messages API.
    Api, "API": OpenAi = "openai", Responses = "openai-responses", Anthropic = "anthropic"
);

/// How the model's text ends in a sample response.
#[derive(Clone, Copy)]
pub enum Finish {
    /// The model ended its answer by itself.
    Complete,
    /// The answer was cut off at the cap on tokens.
    CutOff,
}

impl Api {
    /// Returns the JSON body with which an endpoint of this protocol would answer `text`.
    pub fn sample_response(self, text: &str, finish: Finish) -> String {
        let body = match self {
            Self::OpenAi => chat_completion(text, finish),
            Self::Responses => responses_object(text, finish),
            Self::Anthropic => anthropic_message(text, finish),
        };
        body.to_string()
    }
}

/// Returns a sample response of OpenAI's chat completions.
fn chat_completion(text: &str, finish: Finish) -> Value {
    let finish_reason = match finish {
        Finish::Complete => "stop",
        Finish::CutOff => "length",
    };
    json!({
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "model",
        "choices": [{
            "index": 0,
            "message": {"role": "assistant", "content": text},
            "finish_reason": finish_reason,
        }],
        "usage": {"prompt_tokens": 900, "completion_tokens": 40, "total_tokens": 940},
    })
}

/// Returns a sample response of OpenAI's Responses API.
fn responses_object(text: &str, finish: Finish) -> Value {
    let (status, incomplete_details) = match finish {
        Finish::Complete => ("completed", Value::Null),
        Finish::CutOff => ("incomplete", json!({"reason": "max_output_tokens"})),
    };
    json!({
        "id": "resp_1",
        "object": "response",
        "created_at": 0,
        "model": "model",
        "status": status,
        "incomplete_details": incomplete_details,
        "output": [{
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }],
        "usage": {"input_tokens": 900, "output_tokens": 40, "total_tokens": 940},
    })
}

/// Returns a sample response of Anthropic's Messages API.
fn anthropic_message(text: &str, finish: Finish) -> Value {
    let stop_reason = match finish {
        Finish::Complete => "end_turn",
        Finish::CutOff => "max_tokens",
    };
    json!({
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "model",
        "content": [{"type": "text", "text": text}],
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 900, "output_tokens": 40},
    })
}
