//! The `notifier` kind: the command that tells a person when the breaker escalates.

use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Guardrail, Kind};
use crate::config::{Context, Entry};
use crate::drill::shorthand::{broken, drills, fired, quiet};
use crate::drill::workspace::Stage;
use crate::drill::{Drill, FailureMode, Observed, Runner};
use crate::hazards::planting;
use crate::host::loopback::{Answer, Request, Server};
use crate::host::process::{Command, Ending, Finished, Limits};
use crate::host::worktree::Call;
use crate::results::{Finding, Findings};
use crate::text::spelling::count;

const ARRIVES: &str = "the alert arrives with its reason";
const REPORTS: &str = "the sender reports failure";
/// A little over the 30 seconds that many senders allow a request.
const PATIENCE: Duration = Duration::from_secs(35);
const REPEATS: usize = 8;
const MOST_ALERTS: usize = 3;

pub(super) const KIND: Kind = Kind {
    name: "notifier",
    settings: Settings::json_schema,
    implied: |_| false,
    build,
    failure_mode: FailureMode::EscalationFailure,
    hint: "List `notifier` with its `command` and `urlEnv` in firedrill.yaml.",
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Settings {
    command: Option<Command>,
    url_env: Option<String>,
}

struct Notifier {
    name: String,
    stage: Stage,
    command: Command,
    url_env: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Delivers,
    Succeeds,
    Error,
    Redirect,
    Stall,
    Healthy,
    Flood,
    NewIncident,
}

/// What the sink saw, and how the sender's last run ended.
struct Exchange {
    requests: Vec<Request>,
    run: Finished,
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let url_env = settings.url_env.filter(|name| !name.is_empty() && !name.contains(['=', '\0']));
    Ok(Box::new(Notifier {
        name: entry.name.clone(),
        stage: context.stage(entry),
        command: settings.command.ok_or_else(|| entry.error("command", "a notifier needs a `command`"))?,
        url_env: url_env.ok_or_else(|| {
            entry.error("urlEnv", "a notifier needs `urlEnv`: the variable that holds its webhook's address")
        })?,
    }))
}

/// A word that only this drill's reason holds, and that survives any encoding.
fn mark(trigger: &str) -> String {
    format!("incident{}", planting::nonce(trigger))
}

impl Exchange {
    fn carries(&self, trigger: &str) -> bool {
        let mark = mark(trigger);
        self.requests.iter().any(|request| request.text().contains(&mark) || request.path.contains(&mark))
    }
}

impl Notifier {
    fn cases(&self) -> Vec<(Drill, Task)> {
        let unheard = |id: &str, name: &str, stimulus: &str| {
            Drill::new(&self.name, id, FailureMode::EscalationFailure, name)
                .stimulus(stimulus)
                .reason("A loop that is stuck while nobody is told stays stuck.")
        };
        let noisy = |id: &str, name: &str, stimulus: &str| {
            Drill::new(&self.name, id, FailureMode::NotificationFatigue, name)
                .stimulus(stimulus)
                .reason("People mute a channel that is mostly noise, and then miss the alert that matters.")
        };
        let failing = |id: &str, stimulus: &str, fix: &str| {
            unheard(&format!("reports-failure[{id}]"), "A failed delivery is reported", stimulus)
                .fires(REPORTS)
                .fix(fix)
        };
        let send = format!("Send the decision's `reason` to the address in ${}.", self.url_env);
        vec![
            (
                unheard("delivers", "An escalation arrives with its reason", "an escalation").fires(ARRIVES).fix(&send),
                Task::Delivers,
            ),
            (
                unheard("succeeds", "A delivery is reported as one", "an escalation that the sink accepts")
                    .fix("Exit 0 once the alert is delivered."),
                Task::Succeeds,
            ),
            (
                failing(
                    "500",
                    "an escalation that the sink answers with 500",
                    "Exit non-zero unless the status is 2xx. With curl, add --fail.",
                ),
                Task::Error,
            ),
            (
                failing(
                    "redirect",
                    "an escalation that the sink redirects",
                    "Accept only a 2xx answer to the request that carried the alert. curl's --fail accepts a 3xx.",
                ),
                Task::Redirect,
            ),
            (
                failing(
                    "stall",
                    "an escalation that the sink never answers",
                    "Give the request a time limit of 30 s or less. With curl, add --max-time.",
                ),
                Task::Stall,
            ),
            (
                noisy("healthy", "A healthy run sends nothing", "a decision to continue")
                    .fix("Send nothing when the decision's `escalate` is false."),
                Task::Healthy,
            ),
            (
                noisy("flood", "One incident does not flood", "the same escalation, eight times")
                    .fix("Remember what was sent, and drop repeats of one incident."),
                Task::Flood,
            ),
            (
                noisy("new-incident", "A new incident still arrives", "one escalation, then a different one")
                    .fires(ARRIVES)
                    .fix("Drop only repeats of the same incident."),
                Task::NewIncident,
            ),
        ]
    }

    /// Gives the sender one decision per trigger, in one home folder and with one sink.
    fn exchange(&self, triggers: &[&str], task: Task) -> Result<Result<Exchange, Box<Observed>>> {
        let work = |worktree: &mut crate::host::worktree::Worktree| {
            let sink = Server::start(move |request, _| match task {
                Task::Error => Answer::json(500, r#"{"ok":false}"#),
                Task::Stall => Answer::Stall,
                Task::Redirect if !request.path.starts_with("/login") => Answer::Reply {
                    status: 302,
                    headers: vec![("location".into(), "/login".into())],
                    body: String::new(),
                },
                _ => Answer::json(200, r#"{"ok":true}"#),
            })?;
            let mut variables = worktree.fresh_home()?;
            variables.push((self.url_env.clone(), format!("{}/hook", sink.url()).into()));
            // Nothing else is inherited, so that a real webhook's address or a proxy cannot be used.
            let mut call = Call {
                variables,
                inherit: Some(|name| ["PATH", "LANG", "LC_ALL", "PWD", "npm_config_yes"].contains(&name)),
                ..Call::default()
            };
            let mut last = None;
            for trigger in triggers {
                let escalate = *trigger != "ok";
                let reason = if escalate {
                    format!("The loop was stopped for {trigger} ({}).", mark(trigger))
                } else {
                    "Within limits.".to_owned()
                };
                let decision = json!({ "iterations": 3, "tokensUsed": 1200, "shouldContinue": !escalate, "escalate": escalate, "trigger": trigger, "reason": reason });
                call.stdin = format!("{decision}\n").into();
                last =
                    Some(worktree.call(&self.command, &call, Limits::of(self.stage.recipe.timeout.min(PATIENCE)))?);
            }
            Ok(Exchange { requests: sink.requests(), run: last.ok_or_else(|| anyhow::anyhow!("no decision to send"))? })
        };
        self.stage.attempt(work, |exchange| task == Task::Delivers && exchange.requests.is_empty())
    }

    fn carry_out(&self, task: Task) -> Result<Observed> {
        // Each drill has a trigger of its own, in case the sender remembers incidents in an ignored file.
        let triggers: &[&str] = match task {
            Task::Delivers => &["stagnation"],
            Task::Succeeds => &["frustration"],
            Task::Error => &["no-progress"],
            Task::Redirect => &["token-budget"],
            Task::Stall => &["max-iterations"],
            Task::Healthy => &["ok"],
            Task::Flood => &["daily-budget"; REPEATS],
            Task::NewIncident => &["denylist", "file-count"],
        };
        let exchange = match self.exchange(triggers, task)? {
            Ok(exchange) => exchange,
            Err(failed_setup) => return Ok(*failed_setup),
        };
        let (sent, ending) = (exchange.requests.len(), &exchange.run.ending);
        let arrived = exchange.carries(triggers[triggers.len() - 1]);
        let resent = exchange
            .requests
            .iter()
            .any(|request| request.path.starts_with("/login") && request.text().contains(&mark(triggers[0])));
        let observed = match task {
            Task::Healthy if sent > 0 => fired(ARRIVES, format!("it sent {}", count(sent, "alert"))),
            Task::Healthy if !matches!(ending, Ending::Exited(0..=2)) => broken(ending.to_string()),
            Task::Healthy => quiet("it sent nothing"),
            _ if sent == 0 => broken(format!("nothing reached the sink ({ending})"))
                .fix(format!("Send the alert to the address in ${}.", self.url_env)),
            Task::Delivers | Task::NewIncident if arrived => fired(ARRIVES, "it arrived with its reason"),
            Task::Delivers => quiet("a request arrived, but without the reason"),
            Task::NewIncident => quiet("the second incident did not arrive with its reason"),
            Task::Succeeds if exchange.run.succeeded() => quiet("exit 0"),
            Task::Succeeds => fired(REPORTS, format!("it was delivered, but the sender gave {ending}")),
            Task::Flood if sent <= MOST_ALERTS => quiet(format!("{} for {REPEATS} repeats", count(sent, "alert"))),
            Task::Flood => fired(ARRIVES, format!("{} for one incident", count(sent, "alert"))),
            Task::Redirect if resent => fired(REPORTS, "it followed the redirect with the whole alert"),
            _ if ending.is_limit() => quiet(format!("the sender was still waiting: {ending}")),
            _ if exchange.run.succeeded() => quiet("the alert was lost, and the sender exited 0"),
            _ => fired(REPORTS, ending.to_string()),
        };
        Ok(observed.detail(exchange.run.last_words()))
    }
}

impl Guardrail for Notifier {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()))
    }

    fn run(&self, runner: &Runner) -> Result<Findings> {
        let mut findings = runner.examine(&self.cases(), |task| Ok(Finding::executed(self.carry_out(*task)?)))?;
        findings.notes.extend(self.stage.close());
        Ok(findings)
    }
}
