//! Builds the URL, the headers and the body of a request to a model, in each protocol.

use serde_json::{Map, Value, json};

use super::Model;
use super::api::Api;
use crate::text::words::words;

const DEFAULT_ANTHROPIC_VERSION: &str = "2023-06-01";
/// Anthropic requires `max_tokens` in every request, so this is sent if the user sets none.
const DEFAULT_ANTHROPIC_MAX_TOKENS: u32 = 8192;

words!(
    /// The request field that caps a reply's tokens. No one name works on every OpenAI-style
    /// server.
    CapField, "field": MaxCompletionTokens = "max_completion_tokens", MaxTokens = "max_tokens"
);

/// Fields of a request's body, in the order in which they are sent. A null one is left out.
type Fields = Vec<(&'static str, Value)>;

impl Model {
    /// Returns the address to which requests are posted.
    pub(super) fn url(&self) -> String {
        let base = self.base_url.0.to_string();
        let base = base.trim_end_matches('/');
        match self.api {
            Api::OpenAi => format!("{base}/chat/completions"),
            Api::Responses => format!("{base}/responses"),
            Api::Anthropic => format!("{}/v1/messages", base.trim_end_matches("/v1")),
        }
    }

    /// Returns the headers of a request, with `api_key` in the one that the protocol expects.
    pub(super) fn headers(&self, api_key: Option<&str>) -> Vec<(&'static str, String)> {
        let mut headers = vec![("content-type", "application/json".to_owned())];

        let version = self
            .anthropic_version
            .as_deref()
            .unwrap_or(DEFAULT_ANTHROPIC_VERSION);
        if self.api == Api::Anthropic {
            headers.push(("anthropic-version", version.to_owned()));
        }

        if let Some(key) = api_key {
            // Any other version of Anthropic's API is sent a bearer token, as OpenAI's is.
            if self.api == Api::Anthropic && version == DEFAULT_ANTHROPIC_VERSION {
                headers.push(("x-api-key", key.to_owned()));
            } else {
                headers.push(("authorization", format!("Bearer {key}")));
            }
        }
        headers
    }

    /// Returns the JSON body of a request. An empty `system` means that there is no system message.
    pub(super) fn body(&self, system: &str, prompt: &str) -> Value {
        let system = if system.is_empty() {
            None
        } else {
            Some(system)
        };
        let user_message = json!({"role": "user", "content": prompt});

        let mut fields: Fields = vec![("model", json!(self.name))];
        fields.extend(match self.api {
            Api::OpenAi => self.chat_fields(system, user_message),
            Api::Responses => self.responses_fields(system, user_message),
            Api::Anthropic => self.anthropic_fields(system, user_message),
        });
        fields.push(("temperature", json!(self.temperature)));
        fields.push(("tools", self.tools()));

        let mut body: Map<String, Value> = fields
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        // The user's parameters replace our fields, and can remove one by making it null.
        body.extend(self.parameters.clone());
        body.retain(|_, value| !value.is_null());
        Value::Object(body)
    }

    /// Returns the fields of the body that are particular to OpenAI's chat completions.
    fn chat_fields(&self, system: Option<&str>, user_message: Value) -> Fields {
        let mut messages = Vec::new();
        if let Some(system) = system {
            messages.push(json!({"role": "system", "content": system}));
        }
        messages.push(user_message);

        let cap_field = self
            .max_tokens_field
            .unwrap_or(CapField::MaxCompletionTokens);
        vec![
            ("messages", Value::Array(messages)),
            (cap_field.word(), json!(self.max_tokens)),
            ("reasoning_effort", json!(self.reasoning_effort)),
        ]
    }

    /// Returns the fields of the body that are particular to OpenAI's Responses API.
    fn responses_fields(&self, system: Option<&str>, user_message: Value) -> Fields {
        vec![
            ("input", json!([user_message])),
            ("instructions", json!(system)),
            ("max_output_tokens", json!(self.max_tokens)),
            ("reasoning", self.effort_object()),
            ("store", json!(false)),
        ]
    }

    /// Returns the fields of the body that are particular to Anthropic's Messages API.
    fn anthropic_fields(&self, system: Option<&str>, user_message: Value) -> Fields {
        let max_tokens = self
            .max_tokens
            .map_or(DEFAULT_ANTHROPIC_MAX_TOKENS, u32::from);
        vec![
            ("messages", json!([user_message])),
            ("system", json!(system)),
            ("max_tokens", json!(max_tokens)),
            ("output_config", self.effort_object()),
        ]
    }

    /// Returns `reasoningEffort` as an object such as `{"effort": "low"}`, or null if it is not
    /// set.
    fn effort_object(&self) -> Value {
        match &self.reasoning_effort {
            Some(effort) => json!({"effort": effort}),
            None => Value::Null,
        }
    }

    /// Returns the `tools` field that offers the model its one tool, or null if it has none.
    fn tools(&self) -> Value {
        let Some(tool) = &self.tool else {
            return Value::Null;
        };
        match self.api {
            Api::OpenAi => json!([{
                "type": "function",
                "function": {"name": tool.name, "parameters": tool.schema},
            }]),
            Api::Responses => json!([{
                "type": "function",
                "name": tool.name,
                "parameters": tool.schema,
                "strict": false,
            }]),
            Api::Anthropic => json!([{"name": tool.name, "input_schema": tool.schema}]),
        }
    }
}
