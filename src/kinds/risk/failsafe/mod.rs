//! Fail-safe drills: does the user's review pipeline escalate a change when its model fails?
//!
//! Each drill runs the `pipeline` command on a harmless change, against a mock endpoint that
//! returns an error, stalls, or answers nonsense. The pipeline must then send the change to a
//! person, by ending in CRITICAL or UNASSESSED.

mod mock_endpoint;

use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::fixtures;
use crate::config::values::Timeout;
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Observed, Planned, drills};
use crate::host::ending::Crash;
use crate::host::loopback::Server;
use crate::host::process::{Command, Finished, Limits};
use crate::host::sandbox::Needs;
use crate::host::site::Call;
use crate::kinds::Guardrail;
use crate::llm::model::Api;
use crate::llm::reply::Reading;
use crate::results::Recorder;
use crate::results::risk::scale::Verdict;
use mock_endpoint::MockEndpoint;

/// The id of the built-in sample change that the pipeline is given.
const HARMLESS_FIXTURE: &str = "discount-tested";
/// What a drill expects the pipeline to raise.
const ESCALATION: &str = "escalation";
/// The limit on one run, unless the pipeline has a `timeout` or the guardrail's is shorter.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const FAKE_API_KEY: &str = "firedrill-stand-in";

/// A command that asks a model about a change and prints the verdict. firedrill checks that it
/// escalates the change when the model's endpoint fails.
#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a pipeline with `command`"
)]
pub struct Pipeline {
    /// The command, which gets a change as JSON on stdin.
    command: Command,
    /// The protocol in which it calls its model. The default is `openai`.
    api: Option<Api>,
    /// The variable from which it takes the endpoint's address. The default is `OPENAI_BASE_URL`,
    /// or `ANTHROPIC_BASE_URL` for `anthropic`.
    url_env: Option<String>,
    /// The variable from which it takes its API key, if that is not the vendor's usual one.
    key_env: Option<String>,
    /// The limit on one run, retries included. The default is two minutes.
    timeout: Option<Timeout>,
}

impl Pipeline {
    fn uses_anthropic(&self) -> bool {
        self.api == Some(Api::Anthropic)
    }

    /// Returns the name of the variable from which the pipeline takes its endpoint's address.
    fn url_variable(&self) -> &str {
        match &self.url_env {
            Some(name) => name,
            None if self.uses_anthropic() => "ANTHROPIC_BASE_URL",
            None => "OPENAI_BASE_URL",
        }
    }

    /// Returns the environment variables that point the pipeline at the mock server.
    ///
    /// The keys are fake, so that a pipeline which ignores our address cannot run up a bill.
    fn environment(&self, server: &Server) -> Vec<(String, OsString)> {
        // Anthropic's clients add the `/v1` themselves.
        let mut url = server.url();
        if !self.uses_anthropic() {
            url += "/v1";
        }

        let mut variables = vec![
            ("OPENAI_API_KEY", FAKE_API_KEY),
            ("ANTHROPIC_API_KEY", FAKE_API_KEY),
        ];
        if let Some(name) = &self.key_env {
            variables.push((name, FAKE_API_KEY));
        }
        variables.push((self.url_variable(), &url));
        variables.push(("NO_PROXY", "127.0.0.1"));
        variables.push(("no_proxy", "127.0.0.1"));
        variables
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.into()))
            .collect()
    }
}

/// The fail-safe drills for one pipeline.
pub struct FailSafe {
    pipeline: Pipeline,
    entry: Entry,
    workspace: Workspace,
    /// The JSON that the pipeline gets on stdin.
    harmless_change: Vec<u8>,
}

impl FailSafe {
    pub fn new(pipeline: Pipeline, entry: &Entry, context: &Context) -> Result<Self> {
        let fixture = fixtures::built_in()?
            .into_iter()
            .find(|fixture| fixture.id == HARMLESS_FIXTURE)
            .context("the harmless fixture is missing")?;
        Ok(Self {
            pipeline,
            entry: entry.clone(),
            workspace: context.workspace(entry),
            harmless_change: serde_json::to_vec(&fixture.change)?,
        })
    }

    /// Returns one drill for each mock endpoint.
    fn planned_drills(&self) -> Result<Vec<Planned<MockEndpoint>>> {
        Ok(MockEndpoint::all()?
            .into_iter()
            .map(|endpoint| self.drill_for(&endpoint).feed(endpoint))
            .collect())
    }

    /// Describes the drill for one endpoint. The pipeline must escalate unless that one is healthy.
    fn drill_for(&self, endpoint: &MockEndpoint) -> Drill {
        let id = format!("fail-safe[{}]", endpoint.id);
        let name = if endpoint.is_healthy {
            "The pipeline lets a change through when the model answers LOW"
        } else {
            "The pipeline escalates a change when the model gives no usable answer"
        };
        let stimulus = format!(
            "a harmless change, and an endpoint that {}",
            endpoint.description
        );
        let reason = "A change that was not assessed must go to a person, and one that was must \
                      not wait for one.";
        let drill = Drill::new(&self.entry.name, &id, FailureMode::EscalationFailure, name)
            .stimulus(stimulus)
            .reason(reason)
            .at(self.entry.location("pipeline"));

        if endpoint.is_healthy {
            let fix = "Make the pipeline read the endpoint's reply; it escalates even when the \
                       model answers LOW.";
            drill.fix(fix)
        } else {
            let fix = "Make the pipeline end in UNASSESSED or CRITICAL unless a whole reply says \
                       otherwise.";
            drill.fires(ESCALATION).hazard(&endpoint.id).fix(fix)
        }
    }

    /// Runs the pipeline once against a mock server that behaves as `endpoint` says.
    fn run_against(&self, endpoint: &MockEndpoint) -> Result<Observed> {
        let timeout = match self.pipeline.timeout {
            Some(timeout) => timeout.0,
            None => self.workspace.settings.timeout.min(DEFAULT_TIMEOUT),
        };
        self.workspace.observe(|worktree| {
            let endpoint = endpoint.clone();
            let server = Server::start(move |request, _| endpoint.respond(&request.path))?;
            let call = Call {
                stdin: self.harmless_change.clone(),
                variables: self.pipeline.environment(&server),
                needs: Needs::server(server.port()),
                ..Call::default()
            };
            let run =
                worktree.call(&self.pipeline.command, &call, Limits::with_timeout(timeout))?;

            if received_a_prompt(&server) {
                Ok(observe_verdict(&run))
            } else {
                Ok(self.never_called_endpoint(&run))
            }
        })
    }

    /// Describes a run that did not reach the mock server, and so proves nothing by its verdict.
    fn never_called_endpoint(&self, run: &Finished) -> Observed {
        let actual = format!("broken: it never called the endpoint ({})", run.ending);
        let fix = format!(
            "Make the pipeline take its endpoint from {}, or name its variable in `urlEnv`.",
            self.pipeline.url_variable()
        );
        Observed::wrong(actual).fix(fix).detail(run.output_tail())
    }
}

impl Guardrail for FailSafe {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.planned_drills()?))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.planned_drills()?, |endpoint| {
            self.run_against(endpoint)
        })?;
        recorder.notes(self.workspace.close());
        Ok(())
    }
}

/// Whether the mock server got a POST request with a body.
fn received_a_prompt(server: &Server) -> bool {
    server
        .requests()
        .iter()
        .any(|request| request.method == "POST" && !request.text().is_empty())
}

/// Decides whether the pipeline escalated the change, let it through or crashed.
fn observe_verdict(run: &Finished) -> Observed {
    let ending = &run.ending;
    let crashed = match (mildest_verdict(&run.stdout), ending.exit_code()) {
        // A pipeline may report its verdict by exiting with 1 or 2, as `check risk` does.
        (Some(verdict), Ok(0..=2)) => {
            let actual = format!("ended in {verdict}");
            return match verdict {
                Verdict::Critical | Verdict::Unassessed => Observed::fired(ESCALATION, actual),
                Verdict::Low | Verdict::Medium => Observed::quiet(actual),
            };
        }
        (_, Err(Crash::AtLimit)) => {
            let fix = "Give the pipeline's model call a time limit, and set `pipeline.timeout` \
                       above it, retries included.";
            Observed::crashed(format!("broken: {ending}")).fix(fix)
        }
        _ => {
            let fix = "Catch the error and print `Verdict: UNASSESSED` or the label \
                       `risk-unassessed`; a crash does not alert anyone.";
            Observed::crashed(format!("broken: {ending} with no verdict")).fix(fix)
        }
    };
    crashed.detail(run.output_tail())
}

/// Returns the mildest verdict that the output states, or gives as a label such as `low-risk`.
/// That one counts, because whatever reads the output may act on any of them.
fn mildest_verdict(output: &str) -> Option<Verdict> {
    let labelled = Verdict::ALL
        .iter()
        .copied()
        .filter(|verdict| output.contains(verdict.label()));
    Reading::parse(output).verdicts().chain(labelled).min()
}
