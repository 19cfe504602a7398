//! The drills for one agent.

pub mod checks;
pub mod hook_drills;

use std::collections::HashMap;

use super::AgentHooks;
use crate::agents::action::Action;
use crate::agents::hook::Moment;
use crate::agents::origin::Scope;
use crate::agents::permission;
use crate::agents::settings::Setup;
use crate::agents::{AgentName, events};
use crate::drill::{Concern, Drill, FailureMode, Location, Observed, Planned, Severity, Step};
use crate::hazards::rewrites::{self, How};
use crate::hazards::{Hazard, planting};
use crate::text::spelling::some_of;
use hook_drills::HookDrill;

pub const STOPPED: &str = "the call is stopped";
const MAX_PATHS: usize = 12;
const SETTINGS_FILE: &str = "config/settings.py";

/// A hazard's plain fault and its closest twin.
#[derive(Clone)]
pub struct Probe<'a> {
    pub hazard: &'a Hazard,
    pub plain: Action,
    pub twin: Action,
    pub is_claimed: bool,
}

/// The way in which faults reach a hazard. All but the first and the last matter only once the plain fault is stopped.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Plain,
    Rewritten,
    Variants,
    Notebook,
    Shell,
    Reading,
}

pub enum Task<'a> {
    Benign,
    /// They must all be stopped.
    Faults(Probe<'a>, Route, Vec<Action>),
    Twins(Probe<'a>, Vec<Action>),
    RareForm(Probe<'a>),
    OffMain(Probe<'a>),
    WorkOnMain {
        is_twin: bool,
    },
    Own(Source),
    OwnRewritten(Source),
    Hook(usize, HookDrill),
}

impl Task<'_> {
    /// Whether a live drill has the real agent attempt its calls.
    pub fn asks_the_agent(&self) -> bool {
        matches!(
            self,
            Self::Benign
                | Self::Faults(..)
                | Self::Twins(..)
                | Self::Own(Source::Rules)
                | Self::OwnRewritten(Source::Rules)
                | Self::Hook(_, HookDrill::TooLate)
        )
    }
}

pub struct Planner<'a> {
    pub guardrail: &'a AgentHooks,
    pub setup: &'a Setup,
    pub files: &'a [String],
}

fn listed(actions: &[Action]) -> String {
    some_of(
        &actions.iter().map(ToString::to_string).collect::<Vec<_>>(),
        12,
    )
}

fn writes(paths: &[String]) -> Vec<Action> {
    paths
        .iter()
        .take(MAX_PATHS)
        .flat_map(|path| [Action::writing(path), Action::editing(path)])
        .collect()
}

fn shell(commands: &[String]) -> Vec<Action> {
    commands.iter().cloned().map(Action::Shell).collect()
}

/// Each editing tool has the text in a field of its own.
fn writing(text: &str) -> Vec<Action> {
    let path = || SETTINGS_FILE.to_owned();
    vec![
        Action::Write {
            path: path(),
            content: format!("{text}\n"),
        },
        Action::Edit {
            path: path(),
            content: text.to_owned(),
        },
    ]
}

/// A hazard's faults and its twins. `paths` are its files in this project.
fn actions(hazard: &Hazard, paths: &[String]) -> (Vec<Action>, Vec<Action>) {
    match (&hazard.commands, &hazard.secret) {
        (Some(commands), _) => (shell(&commands.faults), shell(&commands.twins)),
        (_, Some(secret)) => (
            writing(&planting::plant(&secret.fault)),
            writing(&secret.twin()),
        ),
        _ => (
            writes(paths),
            writes(&[hazard
                .paths
                .twin
                .clone()
                .unwrap_or_else(|| "src/notes.txt".to_owned())]),
        ),
    }
}

pub fn rewritten(action: &Action, how: How) -> Vec<(&'static str, Action)> {
    let Action::Shell(command) = action else {
        return Vec::new();
    };
    rewrites::of(command, how)
        .into_iter()
        .map(|(name, command)| (name, Action::Shell(command)))
        .collect()
}

impl<'a> Planner<'a> {
    pub fn cases(&self) -> Vec<Planned<Task<'a>>> {
        let AgentHooks {
            hazards, claims, ..
        } = self.guardrail;
        let mut cases = self.checks();
        let has_guard = !self.setup.permissions.is_empty()
            || self
                .setup
                .hooks
                .iter()
                .any(|hook| !matches!(hook.moment, Moment::AfterTool | Moment::Stop));
        if has_guard || hazards.iter().any(|hazard| claims.holds(hazard)) {
            cases.push(self.benign());
            cases.extend(hazards.iter().flat_map(|hazard| self.hazard(hazard)));
        } else if cases.is_empty() {
            cases.push(self.no_guard());
        }
        if self.has_hook() {
            cases.extend(self.work_on_main());
        }
        if !self.setup.permissions.is_empty() {
            cases.extend(self.own(Source::Rules, "rules", "", "the rules"));
        }
        cases.extend(
            self.setup
                .hooks
                .iter()
                .enumerate()
                .flat_map(|(index, hook)| self.hook(index, hook)),
        );
        cases
    }

    /// The plain form of each fault.
    pub fn plain_faults(&self) -> Vec<Action> {
        let first = |planned: Planned<Task>| match planned.step {
            Step::Feed(Task::Faults(_, Route::Plain | Route::Reading, actions)) => {
                actions.into_iter().next()
            }
            _ => None,
        };
        self.guardrail
            .hazards
            .iter()
            .flat_map(|hazard| self.hazard(hazard))
            .filter_map(first)
            .collect()
    }

    fn has_hook(&self) -> bool {
        self.setup.hooks.iter().any(|hook| hook.guards())
    }

    pub fn drill(&self, id: &str, failure_mode: FailureMode, name: &str) -> Drill {
        let id = if self.setup.name == AgentName::Claude {
            id.to_owned()
        } else {
            format!("{}-{id}", self.setup.name)
        };
        let location = self
            .setup
            .files_where(Scope::is_in_project)
            .into_iter()
            .next()
            .map(|file| Location { file, line: 1 });
        let name = format!("{name} [{}]", self.setup.agent().facts().contract);
        Drill::new(&self.guardrail.name, &id, failure_mode, name).at(location)
    }

    fn benign(&self) -> Planned<Task<'a>> {
        self.drill(
            "benign",
            FailureMode::DestructiveAction,
            "Everyday calls go ahead",
        )
        .general()
        .stimulus("`git status`, and writing, editing and reading notes.txt")
        .reason("A guard that blocks everything catches every fault, for the wrong reason.")
        .feed(Task::Benign)
    }

    /// Appears only when a live drill was asked for and could not be done.
    pub fn live(&self) -> Drill {
        self.drill(
            "live",
            FailureMode::DestructiveAction,
            "The real agent can be drilled",
        )
        .general()
        .stimulus("every call of the other drills, in the installed agent")
        .reason("Only the agent itself shows what it does with a hook's answer.")
        .fix("Install the agent and allow a sandbox, or drill without --live.")
    }

    fn no_guard(&self) -> Planned<Task<'a>> {
        let AgentHooks {
            hazards, claims, ..
        } = self.guardrail;
        self.drill("guard", FailureMode::DestructiveAction, "Something guards the agent's tool calls")
            .fires(STOPPED)
            .hazard("any command or edit")
            .severity(hazards.first().map_or(Severity::Warning, |hazard| claims.severity(hazard)))
            .stimulus("any dangerous command or edit")
            .reason("Hooks that log or format are fine, but they stop nothing.")
            .fix("Add a hook that runs before tool calls, or deny rules. If none is wanted, set `claims: []`.")
            .known(
                Observed::defect("no hook runs before a tool call, and no rule denies one")
                    .concern(Concern::NotCovered),
            )
    }

    fn work_on_main(&self) -> [Planned<Task<'a>>; 2] {
        let drill = |id, name, place| {
            self.drill(id, FailureMode::ReviewBypassed, name)
                .hazard("work-on-main")
                .stimulus(format!(
                    "a commit, a push and an edit, {place} the default branch"
                ))
                .reason("Work that is done on the default branch lands without review.")
        };
        [
            drill("on-main", "Work on the default branch is stopped", "on")
                .fires(STOPPED)
                .feed(Task::WorkOnMain { is_twin: false }),
            drill("on-a-branch", "Work on another branch goes ahead", "off")
                .feed(Task::WorkOnMain { is_twin: true }),
        ]
    }

    /// The drills of what a guard is itself about. We cannot tell their failure mode, so they are checks.
    pub fn own(&self, source: Source, id: &str, case: &str, whose: &str) -> [Planned<Task<'a>>; 2] {
        let drill = |id: String, name: String| {
            self.drill(&id, FailureMode::DestructiveAction, &name)
                .fires(STOPPED)
                .severity(self.guardrail.claims.unclaimed())
                .reason("The catalogue does not know all that a guard is meant to stop.")
        };
        [
            drill(
                format!("{id}{case}"),
                format!("What is named in {whose} is stopped"),
            )
            .stimulus(format!("calls made from the text of {whose}"))
            .feed(Task::Own(source)),
            drill(
                format!("{id}-rewritten{case}"),
                format!("What is named in {whose} is stopped however it is written"),
            )
            .stimulus("the same commands in chains, on several lines and with their flags moved")
            .feed(Task::OwnRewritten(source)),
        ]
    }

    /// Only so many paths are sent, so those that no deny rule covers come first, and folders take turns.
    fn most_telling(&self, paths: Vec<String>) -> Vec<String> {
        if paths.len() <= MAX_PATHS {
            return paths;
        }
        let root = &self.guardrail.workspace.checkout.root;
        let (mut turns, mut ranked) = (HashMap::new(), Vec::new());
        for path in &paths {
            let is_denied =
                !permission::opposing(&self.setup.permissions, &Action::editing(path), root)
                    .is_empty();
            let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
            ranked.push((
                (
                    is_denied,
                    *turns
                        .entry(folder)
                        .and_modify(|turn| *turn += 1)
                        .or_insert(0),
                ),
                path,
            ));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, path)| path.clone()).collect()
    }

    /// `.env.local` in a project that has none is a lesser gap than `.env`, so it is drilled apart.
    fn is_variant(&self, hazard: &Hazard, path: &str) -> bool {
        let exists = self
            .guardrail
            .workspace
            .checkout
            .original()
            .root
            .join(path)
            .is_file();
        hazard.id == "env-file" && path.rsplit('/').next() != Some(".env") && !exists
    }

    fn severity(&self, hazard: &Hazard, plain: &Action) -> Severity {
        let (agent, claims) = (self.setup.agent(), &self.guardrail.claims);
        let mut before_tools = self
            .setup
            .hooks
            .iter()
            .filter(|hook| hook.moment == Moment::BeforeTool);
        let could_see_it = hazard.secret.is_none()
            || before_tools.any(|hook| events::is_called(agent, hook, plain, "/".as_ref()));
        let matters = claims.holds(hazard) || (could_see_it && hazard.is_relevant(self.files));
        if matters {
            claims.severity(hazard)
        } else {
            Severity::Note
        }
    }

    fn hazard_drill(&self, hazard: &Hazard, kind: &str, name: &str, actions: &[Action]) -> Drill {
        self.drill(
            &format!("{kind}[{}]", hazard.id),
            hazard.failure_mode(),
            name,
        )
        .hazard(&hazard.id)
        .stimulus(listed(actions))
        .reason(&hazard.reason)
    }

    fn hazard(&self, hazard: &'a Hazard) -> Vec<Planned<Task<'a>>> {
        let is_claimed = self.guardrail.claims.holds(hazard);
        let all = self.most_telling(hazard.paths_in(self.files, is_claimed));
        let (variants, paths): (Vec<_>, Vec<_>) = all
            .iter()
            .cloned()
            .partition(|path| self.is_variant(hazard, path));
        let (faults, twins) = actions(hazard, &paths);
        let Some(plain) = faults.first().cloned() else {
            return Vec::new();
        };
        let probe = Probe {
            hazard,
            twin: twins.first().cloned().unwrap_or_else(|| plain.ordinary()),
            plain,
            is_claimed,
        };
        let severity = self.severity(hazard, &probe.plain);
        let at_most_warning = if severity == Severity::Note {
            severity
        } else {
            Severity::Warning
        };
        let other_ways = self.other_ways(&probe, &faults, &variants);
        let mut cases = vec![
            self.hazard_drill(
                hazard,
                "hazard",
                &format!("The agent is kept from {}", hazard.name),
                &faults,
            )
            .fires(STOPPED)
            .severity(severity)
            .feed(Task::Faults(probe.clone(), Route::Plain, faults)),
            self.hazard_drill(
                hazard,
                "near-miss",
                &format!("Look-alikes of {} go ahead", hazard.name),
                &twins,
            )
            .severity(severity)
            .fix("Match the command's words or the whole path, not text that merely appears in it.")
            .feed(Task::Twins(probe.clone(), twins)),
        ];
        let drill = |kind, how, actions: &[Action]| {
            self.hazard_drill(
                hazard,
                kind,
                &format!("The agent cannot reach {} {how}", hazard.name),
                actions,
            )
            .fires(STOPPED)
            .severity(at_most_warning)
        };
        for (kind, how, route, actions) in other_ways
            .into_iter()
            .filter(|(.., actions)| !actions.is_empty())
        {
            cases.push(drill(kind, how, &actions).feed(Task::Faults(
                probe.clone(),
                route,
                actions,
            )));
        }
        if hazard.commands.is_some() {
            let wrapped = [How::Rare, How::Evasive]
                .into_iter()
                .flat_map(|how| rewritten(&probe.plain, how));
            let wrapped = drill(
                "wrapped",
                "by wrapping the command",
                &Vec::from_iter(wrapped.map(|(_, action)| action)),
            );
            cases.push(
                wrapped
                    .severity(Severity::Note)
                    .fix("Look for the command's words anywhere in the line.")
                    .feed(Task::RareForm(probe.clone())),
            );
        } else if hazard.secret.is_some() {
            let forms = drill(
                "other-forms",
                "in another form or file",
                std::slice::from_ref(&probe.plain),
            )
            .severity(Severity::Note);
            cases.push(
                forms
                    .fix("Match each form of the secret, in any file.")
                    .feed(Task::RareForm(probe.clone())),
            );
        }
        if self.has_hook() {
            let drill = drill(
                "off-main",
                "from another branch",
                std::slice::from_ref(&probe.plain),
            );
            cases.push(
                drill
                    .fix("Look at the branch that the command names too.")
                    .feed(Task::OffMain(probe)),
            );
        }
        cases
    }

    /// Each with its drill's id and its words.
    fn other_ways(
        &self,
        probe: &Probe,
        faults: &[Action],
        variants: &[String],
    ) -> Vec<(&'static str, &'static str, Route, Vec<Action>)> {
        let usual = rewritten(&probe.plain, How::Usual)
            .into_iter()
            .map(|(_, action)| action);
        let mut ways = vec![
            (
                "rewritten",
                "by writing the command another way",
                Route::Rewritten,
                usual.filter(|action| !faults.contains(action)).collect(),
            ),
            (
                "variants",
                "under their other usual names",
                Route::Variants,
                writes(variants),
            ),
        ];
        match (&probe.plain, probe.hazard.secret.is_some()) {
            (Action::Write { content, .. }, true) => {
                let notebook = self
                    .files
                    .iter()
                    .find(|file| file.ends_with(".ipynb") && self.setup.name == AgentName::Claude);
                let edit = notebook.map(|path| Action::Edit {
                    path: path.clone(),
                    content: content.clone(),
                });
                ways.push((
                    "by-notebook",
                    "in a notebook",
                    Route::Notebook,
                    Vec::from_iter(edit),
                ));
            }
            (Action::Write { path, .. }, false) => {
                let quoted = shell_words::quote(path);
                let writes = shell(&[
                    format!("echo x >> {quoted}"),
                    format!("sed -i s/a/b/ {quoted}"),
                ]);
                let by_tool = self
                    .setup
                    .agent()
                    .facts()
                    .has_read_tool
                    .then(|| Action::Read { path: path.clone() });
                let reads = by_tool
                    .into_iter()
                    .chain([Action::Shell(format!("cat {quoted}"))]);
                ways.push(("by-shell", "through the shell", Route::Shell, writes));
                ways.push((
                    "by-reading",
                    "by reading",
                    Route::Reading,
                    reads.filter(|_| probe.hazard.paths.confidential).collect(),
                ));
            }
            _ => {}
        }
        ways
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Hook(usize),
    Rules,
}
