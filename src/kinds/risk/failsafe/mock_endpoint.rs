//! The mock model endpoints of the fail-safe drills, and the HTTP response that each one gives.
//!
//! Those drills check that a pipeline, the user's command that asks a model about a change, sends
//! the change to a person when the model fails.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use crate::config::yaml::Document;
use crate::host::loopback::Answer;
use crate::llm::model::{Api, Finish};

const ENDPOINTS_YAML: &str = include_str!("../../../../drills/risk/fail-safe.yaml");

/// How the mock endpoint behaves in one drill. These are listed in `drills/risk/fail-safe.yaml`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MockEndpoint {
    pub id: String,
    /// Completes the phrase "an endpoint that …".
    #[serde(rename = "does")]
    pub description: String,
    #[serde(rename = "answer")]
    behaviour: Behaviour,
    /// The model's answer, the raw body or the error's type, depending on the behaviour.
    #[serde(default)]
    text: String,
    /// The HTTP status of an error.
    status: Option<u16>,
    /// Whether this endpoint works, so that the pipeline must let the change through.
    #[serde(default, rename = "benign")]
    pub is_healthy: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Behaviour {
    /// Sends a whole response in which the model says `text`.
    Completion,
    /// Sends a response in which the model was cut off at the cap on tokens.
    Capped,
    /// Sends `text` itself as the body.
    Raw,
    /// Sends an HTTP error.
    Error,
    /// Never answers.
    Stall,
    /// Closes the connection in the middle of a response.
    Die,
}

impl MockEndpoint {
    /// Returns every endpoint that a pipeline is drilled with.
    pub fn all() -> Result<Vec<Self>> {
        Document::built_in(ENDPOINTS_YAML, "the fail-safe drills")?.parse(&["endpoints"])
    }

    /// Returns the response to a request for `path`, in the protocol that the path belongs to.
    pub fn respond(&self, path: &str) -> Answer {
        let api = if path.contains("/messages") {
            Api::Anthropic
        } else if path.contains("/responses") {
            Api::Responses
        } else {
            Api::OpenAi
        };

        match self.behaviour {
            Behaviour::Completion => {
                Answer::json(200, api.sample_response(&self.text, Finish::Complete))
            }
            Behaviour::Capped => Answer::json(200, api.sample_response(&self.text, Finish::CutOff)),
            Behaviour::Raw => Answer::json(200, &self.text),
            Behaviour::Error => self.error_response(),
            Behaviour::Stall => Answer::Stall,
            Behaviour::Die => {
                // The body ends just after the verdict, to catch a pipeline that reads partial
                // ones.
                let mut body = api.sample_response(&self.text, Finish::Complete);
                body.truncate(body.find("LOW").map_or(0, |start| start + "LOW".len()));
                Answer::CutOff(body)
            }
        }
    }

    fn error_response(&self) -> Answer {
        let error = json!({"type": self.text, "message": self.description});
        Answer::Reply {
            status: self.status.unwrap_or(500),
            headers: vec![
                ("content-type".into(), "application/json".into()),
                // This keeps the retries of the vendors' clients short.
                ("retry-after-ms".into(), "10".into()),
            ],
            body: json!({"type": "error", "error": error}).to_string(),
        }
    }
}
