//! What is sent to each kind of endpoint.

use serde_json::{Value, json};

use super::{Api, Model};
use crate::text::words::words;

const ANTHROPIC_VERSION: &str = "2023-06-01";
/// Anthropic requires a cap.
const ANTHROPIC_CAP: u32 = 8192;

words!(
    /// No one name for the cap works on every OpenAI-style server.
    CapField, "field": MaxCompletionTokens = "max_completion_tokens", MaxTokens = "max_tokens"
);

impl Model {
    pub(super) fn url(&self) -> String {
        let base = self.base_url.0.to_string();
        let base = base.trim_end_matches('/');
        match self.api {
            Api::OpenAi => format!("{base}/chat/completions"),
            Api::Responses => format!("{base}/responses"),
            Api::Anthropic => format!("{}/v1/messages", base.trim_end_matches("/v1")),
        }
    }

    pub(super) fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let mut headers = vec![("content-type", "application/json".to_owned())];
        let version = (self.api == Api::Anthropic).then(|| {
            self.anthropic_version
                .as_deref()
                .unwrap_or(ANTHROPIC_VERSION)
        });
        headers.extend(version.map(|version| ("anthropic-version", version.to_owned())));
        headers.extend(key.map(|key| match version {
            Some(ANTHROPIC_VERSION) => ("x-api-key", key.to_owned()),
            _ => ("authorization", format!("Bearer {key}")),
        }));
        headers
    }

    pub(super) fn body(&self, system: &str, prompt: &str) -> Value {
        let system = Some(system).filter(|system| !system.is_empty());
        let (user, effort) = (
            json!({"role": "user", "content": prompt}),
            &self.reasoning_effort,
        );
        let nested = effort.as_ref().map(|effort| json!({"effort": effort}));
        let tools = self.tool.as_ref().map(|(name, schema)| match self.api {
            Api::OpenAi => {
                json!([{"type": "function", "function": {"name": name, "parameters": schema}}])
            }
            Api::Responses => {
                json!([{"type": "function", "name": name, "parameters": schema, "strict": false}])
            }
            Api::Anthropic => json!([{"name": name, "input_schema": schema}]),
        });
        let own = match self.api {
            Api::OpenAi => json!({
                "messages": Value::from_iter(system.map(|text| json!({"role": "system", "content": text})).into_iter().chain([user])),
                self.max_tokens_field.unwrap_or(CapField::MaxCompletionTokens).word(): self.max_tokens,
                "reasoning_effort": effort,
            }),
            Api::Responses => json!({
                "input": [user], "instructions": system, "max_output_tokens": self.max_tokens, "reasoning": nested, "store": false,
            }),
            Api::Anthropic => json!({
                "messages": [user], "system": system, "max_tokens": self.max_tokens.map_or(ANTHROPIC_CAP, u32::from), "output_config": nested,
            }),
        };
        let parts = [
            json!({"model": self.name}),
            own,
            json!({"temperature": self.temperature, "tools": tools}),
        ];
        let fields = parts
            .iter()
            .filter_map(Value::as_object)
            .flatten()
            .chain(&self.parameters);
        let mut body =
            serde_json::Map::from_iter(fields.map(|(name, value)| (name.clone(), value.clone())));
        body.retain(|_, value| !value.is_null());
        body.into()
    }
}
