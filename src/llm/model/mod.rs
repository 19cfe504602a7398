//! Asking a language model over HTTP, in OpenAI's or Anthropic's protocols.
//!
//! This file holds the `model` key of the config. A [`Client`] is built from it, and turns a prompt
//! into a [`Reply`].

mod api;
mod client;
mod errors;
mod http;
mod reply;
mod request;
mod response;
#[cfg(test)]
mod tests;

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use ureq::http::Uri;

pub use api::{Api, Finish};
pub use client::Client;
pub use reply::{CallError, CallErrorKind, Reply};

/// A model and the endpoint that serves it. No sampling field is sent unless it is set here.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a model with `api`, `baseUrl` and `name`"
)]
pub struct Model {
    /// The protocol that the endpoint speaks.
    api: Api,
    /// The endpoint's address, with `/v1` for the two OpenAI protocols.
    base_url: BaseUrl,
    /// The model's name, as the endpoint knows it.
    pub name: String,
    /// The environment variable that holds the API key. Without it no key is sent.
    key_env: Option<String>,
    /// The most tokens that a reply may have, reasoning included.
    max_tokens: Option<NonZeroU32>,
    /// The request field that carries `maxTokens` in the `openai` protocol.
    max_tokens_field: Option<request::CapField>,
    /// The sampling temperature, which is sent only if it is set.
    temperature: Option<f64>,
    /// The `anthropic-version` header. The default is 2023-06-01.
    anthropic_version: Option<String>,
    /// How often a request is repeated after a temporary error. The default is 2.
    retries: Option<u8>,
    /// How hard a reasoning model thinks, in the vendor's own word, such as `low`.
    reasoning_effort: Option<String>,
    /// More fields for the body of each request. They replace firedrill's, and `null` removes one.
    #[serde(default)]
    parameters: Map<String, Value>,
    /// With prices, the report shows what a run costs.
    pub prices: Option<Prices>,
    /// The tool that the model should call with its answer. It comes from the `reply` key.
    #[serde(skip)]
    pub tool: Option<Tool>,
}

/// A tool that is offered to the model in each request.
#[derive(Debug, Clone)]
pub struct Tool {
    pub name: String,
    /// The JSON Schema of the tool's arguments.
    pub schema: Value,
}

/// The price of a million tokens, in any one currency.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "prices with `input` and `output`")]
pub struct Prices {
    input: f64,
    output: f64,
}

/// An http or https address with no query, user name or password.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct BaseUrl(Uri);

impl Model {
    /// Returns a text that changes with every setting that can affect a reply, for use in a cache
    /// key. It holds neither a prompt nor the API key.
    pub fn identity(&self) -> String {
        let empty_request = self.body("", "");
        format!(
            "{} {:?} {empty_request}",
            self.url(),
            self.anthropic_version
        )
    }
}

impl Prices {
    /// Returns the price of the tokens that one reply used.
    pub fn cost_of(self, reply: &Reply) -> f64 {
        (reply.input_tokens as f64 * self.input + reply.output_tokens as f64 * self.output) / 1e6
    }
}

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim().parse() {
            Ok(url) if is_plain_http_url(&url) => Ok(Self(url)),
            _ => Err(
                "`baseUrl` must be an http or https address with no query or password; put a key in `keyEnv`",
            ),
        }
    }
}

/// Whether `url` is an http or https address without the parts in which a key could be written.
fn is_plain_http_url(url: &Uri) -> bool {
    let Some(authority) = url.authority() else {
        return false;
    };
    matches!(url.scheme_str(), Some("http" | "https"))
        && url.query().is_none()
        && !authority.as_str().contains('@')
}
