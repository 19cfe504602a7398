//! The `notifier` kind: the command that tells a person when a circuit breaker stops an agent's
//! loop.
//!
//! Each drill gives the command a breaker's decisions on stdin, and points it at a mock webhook on
//! loopback. `plan` lists the drills, `scenario` says what is sent and how the webhook answers, and
//! `exchange` judges what came of that.

mod exchange;
mod plan;
mod scenario;

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Result, anyhow};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Observed, drills};
use crate::host::loopback::Server;
use crate::host::process::{Command, Limits};
use crate::host::sandbox::{Blocked, Needs, Role};
use crate::host::site::Call;
use crate::host::worktree::Worktree;
use crate::results::Recorder;
use exchange::Exchange;
use scenario::Scenario;

/// What a drill expects or observes when an alert reaches the webhook.
const ALERT_ARRIVES: &str = "the alert arrives with its reason";
/// What a drill expects or observes when the command exits with an error.
const REPORTS_FAILURE: &str = "the sender reports failure";

/// The longest that the command may run: a little over the 30 seconds that many allow a request.
const MAX_WAIT: Duration = Duration::from_secs(35);
/// The only variables that the command inherits, so that it cannot use a real webhook or a proxy.
const INHERITED_VARIABLES: [&str; 5] = ["PATH", "LANG", "LC_ALL", "PWD", "npm_config_yes"];

pub(super) const KIND: Kind = Kind {
    name: "notifier",
    settings: Settings::json_schema,
    is_implied: |_| false,
    build,
    failure_mode: FailureMode::EscalationFailure,
    hint: "List `notifier` with its `command` and `urlEnv` in firedrill.yaml.",
};

/// The keys of a `notifier` guardrail.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Settings {
    /// The command that sends an alert, given the breaker's decision as one line of JSON on stdin
    /// (required).
    command: Option<Command>,
    /// The environment variable from which the command reads its webhook's address, and which
    /// firedrill sets to a mock webhook of its own (required).
    url_env: Option<String>,
}

struct Notifier {
    name: String,
    workspace: Workspace,
    command: Command,
    /// The name of the variable that holds the webhook's address.
    url_env: String,
    /// The scenario that ran last. If the next is the same, the recorder is repeating a drill.
    last_scenario: Cell<Option<Scenario>>,
    /// How many drills have been repeated. It goes into each incident's id, to make a repeat new.
    round: Cell<usize>,
}

/// Builds the notifier from its config entry, which must have `command` and `urlEnv`.
fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let Some(command) = settings.command else {
        return Err(entry.error("command", "a notifier needs a `command`"));
    };
    let Some(url_env) = settings.url_env.filter(|name| is_variable_name(name)) else {
        return Err(entry.error(
            "urlEnv",
            "a notifier needs `urlEnv`: the variable that holds its webhook's address",
        ));
    };
    Ok(Box::new(Notifier {
        name: entry.name.clone(),
        workspace: context.workspace(entry),
        command,
        url_env,
        last_scenario: Cell::new(None),
        round: Cell::new(0),
    }))
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(['=', '\0'])
}

impl Notifier {
    /// Runs the command through one scenario, and judges the result. If the same scenario ran last,
    /// the worktree is discarded first.
    fn carry_out(&self, scenario: Scenario) -> Result<Observed> {
        // A sound notifier drops an incident that it remembers, so a repeated drill needs a new
        // worktree and a new incident.
        let previous = self.last_scenario.replace(Some(scenario));
        if previous == Some(scenario) {
            self.workspace.discard_worktree();
            self.round.set(self.round.get() + 1);
        }

        // If even the plainest alert is not sent, the workspace tries again with the ignored files.
        let attempt = self.workspace.attempt(
            |worktree| self.send_decisions(worktree, scenario),
            |exchange| scenario == Scenario::Delivers && exchange.requests.is_empty(),
        )?;
        match attempt {
            Ok(exchange) => {
                let observed = exchange.judge(scenario, &self.url_env);
                Ok(observed.detail(exchange.last_run.output_tail()))
            }
            Err(failed_setup) => Ok(*failed_setup),
        }
    }

    /// Runs the command once for each of the scenario's decisions. The runs share a new mock
    /// webhook and a new home folder, in which the command may remember what it has sent.
    fn send_decisions(&self, worktree: &Worktree, scenario: Scenario) -> Result<Exchange> {
        let webhook = Server::start(move |request, _| scenario.answer(request))?;
        let mut variables = worktree.site.fresh_home()?.variables;
        let url = format!("{}/hook", webhook.url());
        variables.push((self.url_env.clone(), url.into()));
        let mut call = Call {
            variables,
            needs: Needs {
                role: Role::Notifier,
                ..Needs::server(webhook.port())
            },
            inherit: Some(|name| INHERITED_VARIABLES.contains(&name)),
            ..Call::default()
        };
        let limits = Limits::with_timeout(self.workspace.settings.timeout.min(MAX_WAIT));

        let round = self.round.get();
        let mut last = None;
        for trigger in scenario.triggers() {
            call.stdin = format!("{}\n", scenario::decision(trigger, round)).into();
            let run = worktree.call(&self.command, &call, limits)?;
            last = Some((trigger, run));
        }

        let (last_trigger, last_run) = last.ok_or_else(|| anyhow!("no decision to send"))?;
        Ok(Exchange {
            requests: webhook.requests(),
            last_run,
            last_incident_id: scenario::incident_id(last_trigger, round),
        })
    }
}

impl Guardrail for Notifier {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.planned_drills()))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.planned_drills(), |scenario| self.carry_out(*scenario))?;
        recorder.notes(self.workspace.close());
        Ok(())
    }

    /// Leaves out attempts to use the network. A notifier never gets that, so the user is not
    /// advised to allow it.
    fn unexplained_blocks(&self, blocked: Blocked) -> Blocked {
        let (_network, others) = blocked.split_off_network();
        others
    }
}
