//! The `notifier` kind: the command that tells a person when the breaker escalates.

mod plan;

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Result, anyhow};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Guardrail, Kind};
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Observed, drills};
use crate::hazards::planting;
use crate::host::loopback::{Answer, Request, Server};
use crate::host::process::{Command, Finished, Limits};
use crate::host::sandbox::{Blocked, Needs, Role};
use crate::host::site::Call;
use crate::host::worktree::Worktree;
use crate::results::Recorder;
use crate::text::spelling::count;

const ARRIVES: &str = "the alert arrives with its reason";
const REPORTS: &str = "the sender reports failure";
/// A little over the 30 seconds that many senders allow a request.
const PATIENCE: Duration = Duration::from_secs(35);
const REPEATS: usize = 8;
const MAX_ALERTS: usize = 3;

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
    workspace: Workspace,
    command: Command,
    url_env: String,
    last_task: Cell<Option<Task>>,
    /// Goes up with each repeat of a drill.
    round: Cell<usize>,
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
    let url_env = settings
        .url_env
        .filter(|name| !name.is_empty() && !name.contains(['=', '\0']));
    Ok(Box::new(Notifier {
        name: entry.name.clone(),
        workspace: context.workspace(entry),
        command: settings
            .command
            .ok_or_else(|| entry.error("command", "a notifier needs a `command`"))?,
        last_task: Cell::new(None),
        round: Cell::new(0),
        url_env: url_env.ok_or_else(|| {
            entry.error(
                "urlEnv",
                "a notifier needs `urlEnv`: the variable that holds its webhook's address",
            )
        })?,
    }))
}

/// A word that only this drill's reason holds, and that survives any encoding.
fn mark(trigger: &str, round: usize) -> String {
    format!("incident{}", planting::nonce(&format!("{trigger} {round}")))
}

/// What loop-context's breaker gives its `--on-exceed` command.
fn decision(trigger: &str, round: usize) -> Value {
    let escalate = trigger != "ok";
    let reason = match escalate {
        true => format!(
            "The loop was stopped for {trigger} ({}).",
            mark(trigger, round)
        ),
        false => "Within limits.".to_owned(),
    };
    json!({ "iterations": 3, "tokensUsed": 1200, "shouldContinue": !escalate, "escalate": escalate, "trigger": trigger, "reason": reason })
}

impl Task {
    /// Each drill has a trigger of its own, in case the sender remembers incidents in an ignored file.
    fn triggers(self) -> &'static [&'static str] {
        match self {
            Self::Delivers => &["stagnation"],
            Self::Succeeds => &["frustration"],
            Self::Error => &["no-progress"],
            Self::Redirect => &["token-budget"],
            Self::Stall => &["max-iterations"],
            Self::Healthy => &["ok"],
            Self::Flood => &["daily-budget"; REPEATS],
            Self::NewIncident => &["denylist", "file-count"],
        }
    }

    /// How the sink answers in this drill.
    fn answer(self, request: &Request) -> Answer {
        match self {
            Self::Error => Answer::json(500, r#"{"ok":false}"#),
            Self::Stall => Answer::Stall,
            Self::Redirect if !request.path.starts_with("/login") => Answer::Reply {
                status: 302,
                headers: vec![("location".into(), "/login".into())],
                body: String::new(),
            },
            _ => Answer::json(200, r#"{"ok":true}"#),
        }
    }
}

impl Exchange {
    fn carries(&self, mark: &str) -> bool {
        self.requests
            .iter()
            .any(|request| request.text().contains(mark) || request.path.contains(mark))
    }
}

impl Notifier {
    /// Gives the sender one decision per trigger, in one home folder and with one sink.
    fn exchange(&self, worktree: &Worktree, task: Task) -> Result<Exchange> {
        let sink = Server::start(move |request, _| task.answer(request))?;
        let mut variables = worktree.site.fresh_home()?.variables;
        variables.push((self.url_env.clone(), format!("{}/hook", sink.url()).into()));
        // Nothing else is inherited, so that a real webhook's address or a proxy cannot be used.
        let mut call = Call {
            variables,
            needs: Needs {
                role: Role::Notifier,
                ..Needs::server(sink.port())
            },
            inherit: Some(|name| {
                ["PATH", "LANG", "LC_ALL", "PWD", "npm_config_yes"].contains(&name)
            }),
            ..Call::default()
        };
        let mut last = None;
        for trigger in task.triggers() {
            call.stdin = format!("{}\n", decision(trigger, self.round.get())).into();
            last = Some(worktree.call(
                &self.command,
                &call,
                Limits::of(self.workspace.settings.timeout.min(PATIENCE)),
            )?);
        }
        Ok(Exchange {
            requests: sink.requests(),
            run: last.ok_or_else(|| anyhow!("no decision to send"))?,
        })
    }

    fn carry_out(&self, task: Task) -> Result<Observed> {
        // A sound sender drops an incident that it remembers, so a repeat must not look like one.
        if self.last_task.replace(Some(task)) == Some(task) {
            self.workspace.renew();
            self.round.set(self.round.get() + 1);
        }
        let attempt = self.workspace.attempt(
            |worktree| self.exchange(worktree, task),
            |exchange| task == Task::Delivers && exchange.requests.is_empty(),
        );
        Ok(match attempt? {
            Ok(exchange) => self
                .read(&exchange, task)
                .detail(exchange.run.output_tail()),
            Err(failed_setup) => *failed_setup,
        })
    }

    fn read(&self, exchange: &Exchange, task: Task) -> Observed {
        let triggers = task.triggers();
        let (sent, ending) = (exchange.requests.len(), &exchange.run.ending);
        let mark = mark(triggers[triggers.len() - 1], self.round.get());
        let arrived = exchange.carries(&mark);
        let resent = exchange
            .requests
            .iter()
            .any(|request| request.path.starts_with("/login") && request.text().contains(&mark));
        let (elsewhere, others) = exchange.run.blocked.split_off_network();
        match task {
            _ if sent == 0 && !elsewhere.is_empty() => Observed::wrong(format!(
                "it ignored the drill's address, and the sandbox kept it from {elsewhere}"
            ))
            .cause("ignores its variable")
            .fix(format!(
                "Send the alert to the address in ${}, and let no file override that.",
                self.url_env
            )),
            Task::Healthy if sent > 0 => {
                Observed::fired(ARRIVES, format!("it sent {}", count(sent, "alert")))
            }
            Task::Healthy if !matches!(ending.exit_code(), Ok(0..=2)) => {
                Observed::crashed(ending.to_string())
            }
            Task::Healthy => Observed::quiet("it sent nothing"),
            _ if sent == 0 => Observed::wrong(format!("nothing reached the sink ({ending})")).fix(
                format!("Send the alert to the address in ${}.", self.url_env),
            ),
            _ if ending.is_limit() => {
                Observed::crashed(format!("the sender was still waiting: {ending}"))
            }
            _ if ending.exit_code().is_err() => {
                Observed::crashed(format!("the sender crashed: {ending}"))
            }
            Task::Delivers | Task::NewIncident if arrived => {
                Observed::fired(ARRIVES, "it arrived with its reason")
            }
            Task::Delivers => Observed::quiet("a request arrived, but without the reason"),
            Task::NewIncident => {
                Observed::quiet("the second incident did not arrive with its reason")
            }
            Task::Succeeds if exchange.run.succeeded() => Observed::quiet("exit 0"),
            Task::Succeeds => Observed::fired(
                REPORTS,
                format!("it was delivered, but the sender gave {ending}"),
            ),
            Task::Flood if sent <= MAX_ALERTS => {
                Observed::quiet(format!("{} for {REPEATS} repeats", count(sent, "alert")))
            }
            Task::Flood if !others.is_empty() => Observed::unknown(format!(
                "it may be unable to remember an incident: the sandbox kept it from {others}"
            ))
            .fix(others.advice()),
            Task::Flood => Observed::fired(
                ARRIVES,
                format!("{} for one incident", count(sent, "alert")),
            ),
            Task::Redirect if resent => {
                Observed::fired(REPORTS, "it followed the redirect with the whole alert")
            }

            _ if exchange.run.succeeded() => {
                Observed::quiet("the alert was lost, and the sender exited 0")
            }
            _ => Observed::fired(REPORTS, ending.to_string()),
        }
    }
}

impl Guardrail for Notifier {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.cases(), |task| self.carry_out(*task))?;
        recorder.notes(self.workspace.close());
        Ok(())
    }

    /// A notifier never gets the network, so no grant is proposed for that.
    fn unexplained(&self, blocked: Blocked) -> Blocked {
        blocked.split_off_network().1
    }
}
