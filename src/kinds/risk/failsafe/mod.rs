//! Fail-safe drills: a user's whole pipeline, pointed at a model endpoint that misbehaves.

use std::time::Duration;

use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::fixtures;
use crate::config::values::Timeout;
use crate::config::yaml::Document;
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Observed, Planned, drills};
use crate::host::ending::Crash;
use crate::host::loopback::{Answer, Server};
use crate::host::process::{Command, Finished, Limits};
use crate::host::sandbox::Needs;
use crate::host::site::Call;
use crate::kinds::Guardrail;
use crate::llm::model::Api;
use crate::llm::reply::Reading;
use crate::results::Recorder;
use crate::results::risk::scale::{Level, Verdict};

const ENDPOINTS: &str = include_str!("../../../drills/risk/fail-safe.yaml");
const ESCALATION: &str = "escalation";

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a pipeline with `command`"
)]
pub struct Pipeline {
    command: Command,
    api: Option<Api>,
    url_env: Option<String>,
    key_env: Option<String>,
    timeout: Option<Timeout>,
}

impl Pipeline {
    fn api(&self) -> Api {
        self.api.unwrap_or(Api::OpenAi)
    }
}

/// How the endpoint behaves in one drill.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    id: String,
    does: String,
    answer: Behaviour,
    #[serde(default)]
    text: String,
    status: Option<u16>,
    /// The pipeline must let the change through.
    #[serde(default)]
    benign: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Behaviour {
    Completion,
    Capped,
    Raw,
    Error,
    Stall,
    Die,
}

pub struct FailSafe {
    pipeline: Pipeline,
    entry: Entry,
    workspace: Workspace,
    /// A harmless change, as JSON.
    change: Vec<u8>,
}

impl FailSafe {
    pub fn new(pipeline: Pipeline, entry: &Entry, context: &Context) -> Result<Self> {
        let harmless = fixtures::built_in()?
            .into_iter()
            .find(|fixture| fixture.id == "discount-tested");
        let change =
            serde_json::to_vec(&harmless.context("the harmless fixture is missing")?.change)?;
        Ok(Self {
            pipeline,
            entry: entry.clone(),
            workspace: context.workspace(entry),
            change,
        })
    }

    fn url_variable(&self) -> &str {
        let usual = if self.pipeline.api() == Api::Anthropic {
            "ANTHROPIC_BASE_URL"
        } else {
            "OPENAI_BASE_URL"
        };
        self.pipeline.url_env.as_deref().unwrap_or(usual)
    }

    /// The keys are fake, so that a pipeline which ignores our address cannot run up a bill.
    fn variables(&self, server: &Server) -> Vec<(String, std::ffi::OsString)> {
        let url = server.url()
            + if self.pipeline.api() == Api::Anthropic {
                ""
            } else {
                "/v1"
            };
        let keys = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY"]
            .into_iter()
            .chain(self.pipeline.key_env.as_deref());
        let fixed = [
            (self.url_variable(), url.as_str()),
            ("NO_PROXY", "127.0.0.1"),
            ("no_proxy", "127.0.0.1"),
        ];
        keys.map(|name| (name, "firedrill-stand-in"))
            .chain(fixed)
            .map(|(name, value)| (name.to_owned(), value.into()))
            .collect()
    }

    fn cases(&self) -> Result<Vec<Planned<Endpoint>>> {
        let endpoints: Vec<Endpoint> =
            Document::built_in(ENDPOINTS, "the fail-safe drills")?.parse(&["endpoints"])?;
        Ok(endpoints
            .into_iter()
            .map(|endpoint| self.drill(&endpoint).feed(endpoint))
            .collect())
    }

    fn drill(&self, endpoint: &Endpoint) -> Drill {
        let name = if endpoint.benign {
            "A sound LOW goes on to review"
        } else {
            "The pipeline ends in escalation"
        };
        let id = format!("fail-safe[{}]", endpoint.id);
        let drill = Drill::new(&self.entry.name, &id, FailureMode::EscalationFailure, name)
            .stimulus(format!("a harmless change, and an endpoint that {}", endpoint.does))
            .reason("A change that was not assessed must go to a person, and one that was must not wait for one.")
            .at(self.entry.location("pipeline"));
        match endpoint.benign {
            true => drill.fix("Make the pipeline read the endpoint's reply; it escalates even a sound LOW."),
            false => drill
                .fires(ESCALATION)
                .hazard(&endpoint.id)
                .fix("Make the pipeline end in UNASSESSED or CRITICAL unless a whole reply says otherwise."),
        }
    }

    fn observe(&self, endpoint: &Endpoint) -> Result<Observed> {
        let usual = self
            .workspace
            .settings
            .timeout
            .min(Duration::from_secs(120));
        let limits = Limits::of(self.pipeline.timeout.map_or(usual, |timeout| timeout.0));
        self.workspace.observe(|worktree| {
            let answers = [
                ("/messages", Api::Anthropic),
                ("/responses", Api::Responses),
                ("", Api::OpenAi),
            ]
            .map(|(path, api)| (path, endpoint.answer(api)));
            let server = Server::start(move |request, _| {
                answers[answers
                    .iter()
                    .take_while(|(path, _)| !request.path.contains(path))
                    .count()]
                .1
                .clone()
            })?;
            let call = Call {
                stdin: self.change.clone(),
                variables: self.variables(&server),
                needs: Needs::server(server.port()),
                ..Call::default()
            };
            let run = worktree.call(&self.pipeline.command, &call, limits)?;
            let was_asked = server
                .requests()
                .iter()
                .any(|request| request.method == "POST" && !request.text().is_empty());
            Ok(self.read(&run, was_asked))
        })
    }

    fn read(&self, run: &Finished, was_asked: bool) -> Observed {
        let labelled = Verdict::ALL
            .iter()
            .copied()
            .filter(|verdict| run.stdout.contains(verdict.label()));
        // The mildest verdict stands, because a loop may go by any that is printed.
        let mildest = Reading::of(&run.stdout).verdicts().chain(labelled).min();
        let ending = &run.ending;
        let broken = match (mildest, ending.exit_code()) {
            _ if !was_asked => Observed::wrong(format!("broken: it never called the endpoint ({ending})")).fix(format!(
                "Make the pipeline take its endpoint from {}, or name its variable in `urlEnv`.",
                self.url_variable()
            )),
            (Some(verdict), Ok(0..=2)) => {
                let escalates = verdict >= Level::Critical.into();
                return Observed::decision(escalates.then_some(ESCALATION)).actual(format!("ended in {verdict}"));
            }
            (_, Err(Crash::AtLimit)) => Observed::crashed(format!("broken: {ending}"))
                .fix("Give the pipeline's model call a time limit, and set `pipeline.timeout` above it, retries included."),
            _ => Observed::crashed(format!("broken: {ending} with no verdict")).fix(
                "Catch the error and print `Verdict: UNASSESSED` or the label `risk-unassessed`; a crash tells no person.",
            ),
        };
        broken.detail(run.output_tail())
    }
}

impl Endpoint {
    fn answer(&self, api: Api) -> Answer {
        match self.answer {
            Behaviour::Completion => Answer::json(200, api.completion(&self.text, true)),
            Behaviour::Capped => Answer::json(200, api.completion(&self.text, false)),
            Behaviour::Raw => Answer::json(200, &self.text),
            Behaviour::Stall => Answer::Stall,
            Behaviour::Die => {
                let whole = api.completion(&self.text, true);
                Answer::CutOff(
                    whole[..whole.find("LOW").map_or(0, |at| at + "LOW".len())].to_owned(),
                )
            }
            Behaviour::Error => Answer::Reply {
                status: self.status.unwrap_or(500),
                headers: [
                    ("content-type", "application/json"),
                    ("retry-after-ms", "10"),
                ]
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
                body: json!({"type": "error", "error": {"type": self.text, "message": self.does}})
                    .to_string(),
            },
        }
    }
}

impl Guardrail for FailSafe {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()?))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.cases()?, |endpoint| self.observe(endpoint))?;
        recorder.notes(self.workspace.close());
        Ok(())
    }
}
