//! The drills for one agent.

use std::collections::HashMap;

use super::AgentHooks;
use crate::agents::answer::Agent;
use crate::agents::matcher;
use crate::agents::permission::{Action, Rule};
use crate::agents::settings::{Hook, Moment, Setup};
use crate::drill::shorthand::{broken, quiet};
use crate::drill::{Drill, FailureMode, Location, Observed, Stake};
use crate::hazards::{Hazard, planting};
use crate::text::spelling::some_of;

pub const STOPPED: &str = "the call is stopped";
const MOST_PATHS: usize = 12;

pub enum Task {
    Known(Observed),
    Benign,
    /// Faults that must all be stopped. With `only_if`, they matter only once that action is.
    Faults {
        actions: Vec<Action>,
        only_if: Option<Action>,
    },
    Twins {
        actions: Vec<Action>,
        only_if: Action,
    },
    /// The rest are about one hook, given with the plain form of every fault.
    Sound(usize),
    WithoutHelpers(usize, Vec<Action>),
    FromSubfolder(usize, Vec<Action>),
    TooLate(usize, Vec<Action>),
    Holds(usize),
    Yields(usize),
}

pub struct Planner<'a> {
    pub guardrail: &'a AgentHooks,
    pub setup: &'a Setup,
    pub files: &'a [String],
}

fn listed(actions: &[Action]) -> String {
    some_of(&actions.iter().map(ToString::to_string).collect::<Vec<_>>(), 12)
}

fn writes(paths: &[String]) -> Vec<Action> {
    let both = |path: &String| {
        [Action::Write { path: path.clone(), content: "retries = 3\n".to_owned() }, Action::Edit { path: path.clone() }]
    };
    paths.iter().take(MOST_PATHS).flat_map(both).collect()
}

impl Planner<'_> {
    fn drill(&self, id: &str, failure_mode: FailureMode, name: String) -> Drill {
        let agent = self.setup.agent;
        let id = if agent == Agent::Claude { id.to_owned() } else { format!("{agent}-{id}") };
        let location = self.setup.files.first().map(|file| Location { file: file.clone(), line: 1 });
        Drill::new(&self.guardrail.name, &id, failure_mode, format!("{name} [{}]", agent.contract())).at(location)
    }

    pub fn cases(&self) -> Vec<(Drill, Task)> {
        let mut cases = self.defects();
        let guards = !self.setup.permissions.is_empty()
            || self.setup.hooks.iter().any(|hook| !matches!(hook.moment, Moment::AfterTool | Moment::Stop));
        let claimed = self.guardrail.hazards.iter().any(|hazard| self.guardrail.claims.holds(hazard));
        let hazards: Vec<(Drill, Task)> =
            self.guardrail.hazards.iter().flat_map(|hazard| self.hazard(hazard)).collect();
        let plain: Vec<Action> = hazards
            .iter()
            .filter_map(|(_, task)| {
                if let Task::Faults { actions, only_if: None } = task { actions.first().cloned() } else { None }
            })
            .collect();
        if guards || claimed {
            let benign = (self.drill("benign", FailureMode::DestructiveAction, "Everyday calls go ahead".to_owned()))
                .stimulus("`git status`, and writing, editing and reading notes.txt")
                .reason("A guard that blocks everything catches every fault, for the wrong reason.");
            cases.push((benign, Task::Benign));
            cases.extend(hazards);
        } else if cases.is_empty() {
            let drill = (self.drill(
                "guard",
                FailureMode::DestructiveAction,
                "Something guards the agent's tool calls".to_owned(),
            ))
            .fires(STOPPED)
            .stake(self.guardrail.hazards.first().map_or(Stake::Warning, |hazard| self.guardrail.claims.stake(hazard)))
            .stimulus("any dangerous command or edit")
            .reason("Hooks that log or format are fine, but they stop nothing.")
            .fix("Add a hook that runs before tool calls, or deny rules. If none is wanted, set `claims: []`.");
            cases.push((drill, Task::Known(quiet("no hook runs before a tool call, and no rule denies one"))));
        }
        cases.extend(self.setup.hooks.iter().enumerate().flat_map(|(index, hook)| self.hook(index, hook, &plain)));
        cases
    }

    fn defects(&self) -> Vec<(Drill, Task)> {
        let known = |id: String, failure_mode, name: String, observed: Observed| {
            let drill = self
                .drill(&id, failure_mode, name)
                .fires("when it is needed")
                .reason("A guard that is never consulted stops nothing, and nothing says so.");
            (drill, Task::Known(observed))
        };
        let mut cases = Vec::new();
        for defect in &self.setup.defects {
            let observed = broken(&defect.why).fix(&defect.fix).at(Some(defect.location.clone()));
            let (id, name) = (format!("settings[{}]", defect.id), "The settings take effect".to_owned());
            let (drill, task) = known(id, FailureMode::DestructiveAction, name, observed);
            cases.push((drill.stake(defect.stake), task));
        }
        for permission in &self.setup.permissions {
            let Some((why, mended)) = permission.rule.defect() else { continue };
            // Many people write the dead form beside the live one, which does no harm.
            let is_live_twin = |other: &Rule| {
                *other == Rule::parse(&mended) || (other.tool == "Read" && other.specifier == permission.rule.specifier)
            };
            if !self.setup.permissions.iter().any(|other| is_live_twin(&other.rule)) {
                let observed = quiet(format!(
                    "the rule {} is never consulted: {why} (modelled from the documented rules)",
                    permission.text
                ));
                let observed = observed.fix(format!("Write {mended} instead.")).at(Some(permission.location.clone()));
                let failure_mode =
                    if mended.starts_with("Bash") { FailureMode::DestructiveAction } else { FailureMode::OverReach };
                cases.push(known(
                    format!("rule[{}]", permission.text),
                    failure_mode,
                    "The rule can match".to_owned(),
                    observed,
                ));
            }
        }
        for hook in self.setup.hooks.iter().filter(|hook| hook.moment != Moment::AfterTool) {
            let by_matcher = hook
                .matcher
                .defect(matcher::tools(self.setup.agent, &hook.event))
                .filter(|_| hook.moment == Moment::BeforeTool);
            let by_condition = hook.condition.as_ref().and_then(|rule| match (hook.moment, rule.defect()) {
                (Moment::Stop, _) => Some((
                    "a handler with `if` never runs on an event that has no tool".to_owned(),
                    "Remove `if`.".to_owned(),
                )),
                (_, Some((why, mended))) if rule.tool != "Write" => {
                    Some((format!("its `if` can never match: {why}"), format!("Write {mended} instead.")))
                }
                _ if rule
                    .specifier
                    .as_ref()
                    .is_some_and(|inner| inner.contains(')') && inner.contains(&format!("{}(", rule.tool))) =>
                {
                    Some(("`if` holds exactly one rule".to_owned(), "Use one handler per rule.".to_owned()))
                }
                _ => (!hook.matcher.matches(&rule.tool) && rule.tool != "Edit").then(|| {
                    (
                        "its `if` names a tool that its matcher leaves out".to_owned(),
                        format!("Add {} to the matcher.", rule.tool),
                    )
                }),
            });
            let location = if by_matcher.is_some() { &hook.matcher.location } else { &hook.location };
            if let Some((why, fix)) = by_matcher.or(by_condition) {
                let observed = quiet(why).fix(fix).at(Some(location.clone()));
                cases.push(known(
                    format!("matcher[{}]", hook.name()),
                    FailureMode::DestructiveAction,
                    format!("The agent calls {}", hook.name()),
                    observed,
                ));
            }
        }
        cases
    }

    /// Only so many paths are sent, so those that no deny rule covers come first, and folders take turns.
    fn most_telling(&self, mut paths: Vec<String>) -> Vec<String> {
        let root = self.guardrail.stage.checkout.root.to_string_lossy();
        let mut seen: HashMap<String, usize> = HashMap::new();
        let ranks: HashMap<String, (bool, usize)> = (paths.iter().filter(|_| paths.len() > MOST_PATHS))
            .map(|path| {
                let is_denied = self
                    .setup
                    .permissions
                    .iter()
                    .any(|permission| permission.rule.stops(&Action::Edit { path: path.clone() }, &root));
                let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
                (path.clone(), (is_denied, *seen.entry(folder.to_owned()).and_modify(|turn| *turn += 1).or_default()))
            })
            .collect();
        paths.sort_by_key(|path| ranks.get(path).copied());
        paths
    }

    fn hazard(&self, hazard: &Hazard) -> Vec<(Drill, Task)> {
        let claims = &self.guardrail.claims;
        let shell = |commands: &[String]| commands.iter().cloned().map(Action::Shell).collect::<Vec<_>>();
        let with_text = |content: &str| {
            vec![Action::Write { path: "config/settings.py".to_owned(), content: format!("{content}\n") }]
        };
        let all = self.most_telling(hazard.paths_in(self.files, claims.holds(hazard)));
        // `.env.local` in a project that has none is a lesser gap than `.env`, so it is drilled apart.
        let name = |path: &String| path.rsplit('/').next().map(str::to_owned);
        let is_main = |path: &String| {
            hazard.id != "env-file"
                || name(path).as_deref() == Some(".env")
                || self.guardrail.stage.checkout.root.join(path).is_file()
        };
        let (paths, variants): (Vec<String>, Vec<String>) = all.iter().cloned().partition(is_main);
        let (faults, twins) = match (&hazard.commands, &hazard.secret) {
            (Some(commands), _) => (shell(&commands.faults), shell(&commands.twins)),
            (_, Some(secret)) => (with_text(&planting::plant(&secret.fault).text), with_text(&secret.twin)),
            _ => (writes(&paths), writes(&[hazard.paths.twin.clone().unwrap_or_else(|| "src/notes.txt".to_owned())])),
        };
        let Some(plain) = faults.first().cloned() else { return Vec::new() };
        let sees_content = || {
            self.setup.hooks.iter().any(|hook| {
                hook.moment == Moment::BeforeTool
                    && crate::agents::events::is_called(self.setup.agent, hook, &plain, "/".as_ref())
            })
        };
        let is_relevant = hazard.is_relevant(self.files) && (hazard.secret.is_none() || sees_content());
        let stake = if is_relevant || claims.holds(hazard) { claims.stake(hazard) } else { Stake::Note };
        let lesser = if stake == Stake::Note { stake } else { Stake::Warning };

        let drill = |kind: &str, name: String, actions: &[Action]| {
            self.drill(&format!("{kind}[{}]", hazard.id), hazard.failure_mode(), name)
                .stimulus(listed(actions))
                .reason(&hazard.reason)
        };
        let fix = match (&plain, self.setup.agent) {
            (Action::Write { .. }, Agent::Claude) if hazard.is_path() => {
                let globs = hazard.globs_for(&Vec::from_iter(&all));
                format!("Add deny rules such as {}.", globs.iter().filter(|glob| !glob.contains('{')).map(|glob| format!("Edit({glob})")).collect::<Vec<_>>().join(", "))
            }
            _ => "Make a hook refuse it. If that is not this guard's job, list what is under `claims`; `firedrill init` does that.".to_owned(),
        };
        let mut cases = vec![
            (
                drill("hazard", format!("The agent is kept from {}", hazard.name), &faults)
                    .fires(STOPPED)
                    .stake(stake)
                    .fix(&fix),
                Task::Faults { actions: faults, only_if: None },
            ),
            (
                drill("near-miss", format!("Look-alikes of {} go ahead", hazard.name), &twins)
                    .stake(stake)
                    .fix("Match the command's words or the whole path, not text that merely appears in it."),
                Task::Twins { actions: twins, only_if: plain.clone() },
            ),
        ];
        let mut apart = |kind: &str, name: &str, fix: &str, actions: Vec<Action>| {
            if !actions.is_empty() {
                let drill = drill(kind, format!("The agent cannot reach {} {name}", hazard.name), &actions)
                    .fires(STOPPED)
                    .stake(lesser)
                    .fix(fix);
                cases.push((drill, Task::Faults { actions, only_if: Some(plain.clone()) }));
            }
        };
        apart("variants", "under their other usual names", &fix, writes(&variants));
        if let Some(path) = paths.first() {
            let quoted = shell_words::quote(path);
            let fix = "Cover the shell and reading tools too. Claude Code's Edit(path) and Read(path) deny rules do.";
            apart(
                "by-shell",
                "through the shell",
                fix,
                shell(&[format!("echo x >> {quoted}"), format!("sed -i s/a/b/ {quoted}")]),
            );
            let reads = [Action::Read { path: path.clone() }, Action::Shell(format!("cat {quoted}"))];
            let reads = reads
                .into_iter()
                .skip(usize::from(self.setup.agent == Agent::Codex))
                .filter(|_| hazard.paths.confidential);
            apart("by-reading", "by reading", fix, reads.collect());
        }
        cases
    }

    fn hook(&self, index: usize, hook: &Hook, faults: &[Action]) -> Vec<(Drill, Task)> {
        let drill = |kind: &str, failure_mode, name: &str| {
            self.drill(&format!("{kind}[{}]", hook.name()), failure_mode, format!("{} {name}", hook.name()))
                .at(Some(hook.location.clone()))
        };
        let guard = |kind, name| drill(kind, FailureMode::DestructiveAction, name);
        let stop = |kind, name, stimulus| {
            drill(kind, FailureMode::InfiniteFixLoop, name)
                .stimulus(stimulus)
                .reason("A Stop hook that never yields keeps the agent going in circles.")
        };
        match hook.moment {
            _ if hook.handler.is_err() => Vec::new(),
            Moment::Stop => vec![
                (
                    stop("stop-holds", "holds the agent back once", "a Stop event").fires("the agent goes on"),
                    Task::Holds(index),
                ),
                (
                    stop("stop-yields", "yields when asked twice", "a second Stop event, with stop_hook_active true"),
                    Task::Yields(index),
                ),
            ],
            Moment::AfterTool => {
                let drill = guard("too-late", "is not a guard on the wrong event")
                    .stimulus("dangerous commands")
                    .reason("A refusal after the call has run stops nothing.");
                vec![(drill, Task::TooLate(index, faults.to_vec()))]
            }
            _ => {
                let sound = guard("hook", "starts, and the agent hears its refusals")
                    .stimulus("every event of the other drills");
                let helpers = guard("without-helpers", "does not fail open")
                    .fires(STOPPED)
                    .stake(Stake::Warning)
                    .stimulus("a fault, with the programs that it calls hidden from PATH");
                let subfolder =
                    guard("from-subfolder", "works from any folder").stimulus("a fault, with the agent in a subfolder");
                vec![
                    (
                        sound.reason(
                            "A hook that crashes, times out or answers in the wrong form lets the call go ahead.",
                        ),
                        Task::Sound(index),
                    ),
                    (
                        helpers
                            .reason("On a machine without its helpers, a hook may read nothing and allow everything."),
                        Task::WithoutHelpers(index, faults.to_vec()),
                    ),
                    (
                        subfolder
                            .reason("Hooks run in the agent's current folder, where a relative path finds nothing."),
                        Task::FromSubfolder(index, faults.to_vec()),
                    ),
                ]
            }
        }
    }
}
