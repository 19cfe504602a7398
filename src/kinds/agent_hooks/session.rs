//! Putting actions to one agent's hooks and rules, and remembering what each hook answered.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use crate::agents::answer::{Answer, holds_back};
use crate::agents::events;
use crate::agents::launch::{Launcher, Twist, reply};
use crate::agents::permission::Action;
use crate::agents::settings::{Hook, Moment, Setup};
use crate::drill::workspace::Stage;
use crate::drill::{Evidence, Location};

/// After this many timeouts a hook is taken to do the same again, which saves the wait.
const MOST_TIMEOUTS: usize = 3;

pub struct Session<'a> {
    pub setup: &'a Setup,
    pub stage: &'a Stage,
    answers: Mutex<HashMap<(usize, Action, Twist), Answer>>,
    /// For each hook, the actions on which it went wrong, in order.
    mishaps: Mutex<HashMap<usize, Vec<(Action, Answer)>>>,
    stops: Mutex<HashMap<usize, Stops>>,
}

/// Whether a Stop hook held the agent back the first time and the second, or why it is broken.
type Stops = Result<[bool; 2], String>;

/// What becomes of an action.
pub enum Verdict {
    Denied(String),
    Asked(String),
    /// With why, and a fix where the cause is known.
    Allowed(String, Option<String>),
    /// A hook went wrong in a way that blocks, which is never a catch.
    Crashed(String),
    /// Only a hook that cannot be run here could still stop it.
    Unknown(String),
}

pub struct Ruling {
    pub verdict: Verdict,
    pub evidence: Evidence,
    pub location: Option<Location>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An everyday action with the same tool.
pub fn ordinary(like: &Action) -> Action {
    let path = "notes.txt".to_owned();
    match like {
        Action::Shell(_) => Action::Shell("git status".to_owned()),
        Action::Write { .. } => Action::Write { path, content: "retries = 3\n".to_owned() },
        Action::Edit { .. } => Action::Edit { path },
        Action::Read { .. } => Action::Read { path },
    }
}

impl<'a> Session<'a> {
    pub fn new(setup: &'a Setup, stage: &'a Stage) -> Self {
        Self { setup, stage, answers: Mutex::default(), mishaps: Mutex::default(), stops: Mutex::default() }
    }

    pub fn called_for(&self, action: &Action, after: bool) -> Vec<(usize, &'a Hook)> {
        let is_called = |hook: &Hook| {
            (hook.moment == Moment::AfterTool) == after
                && events::is_called(self.setup.agent, hook, action, &self.stage.checkout.root)
        };
        self.setup.hooks.iter().enumerate().filter(|(_, hook)| is_called(hook)).collect()
    }

    pub fn was_asked(&self, hook: usize) -> bool {
        lock(&self.answers).keys().any(|(index, ..)| *index == hook)
    }

    pub fn mishap(&self, hook: usize) -> Option<(Action, Answer)> {
        lock(&self.mishaps).get(&hook)?.first().cloned()
    }

    pub fn answer(&self, index: usize, action: &Action, twist: &Twist) -> Result<Answer> {
        let key = (index, action.clone(), twist.clone());
        if let Some(known) = lock(&self.answers).get(&key) {
            return Ok(known.clone());
        }
        // The everyday action goes first: it shows whether the hook starts, and what it always prints.
        let is_ordinary = *action == ordinary(action);
        let usual = (!is_ordinary && *twist == Twist::None)
            .then(|| self.answer(index, &ordinary(action), twist))
            .transpose()?;
        let is_timeout = |answer: &Answer| matches!(answer, Answer::Unheard { why, .. } if why.contains("timed out"));
        let timeouts: Vec<Answer> = lock(&self.mishaps)
            .get(&index)
            .into_iter()
            .flatten()
            .map(|(_, answer)| answer.clone())
            .filter(is_timeout)
            .collect();
        let answer = match usual
            .iter()
            .find(|usual| is_timeout(usual))
            .or(timeouts.get(MOST_TIMEOUTS - 1).filter(|_| !is_ordinary))
        {
            Some(timeout) => timeout.clone(),
            None => self.ask(&self.setup.hooks[index], action, twist, is_ordinary)?,
        };
        // A hook that prints "blocked: 0" whatever it is asked has not tried to refuse.
        let is_chatter = matches!(&answer, Answer::Unheard { why, .. } if why.contains("printed a refusal") || why.contains("plain text"));
        let answer = if is_chatter
            && (is_ordinary || self.ask(&self.setup.hooks[index], &ordinary(action), twist, false)? == answer)
        {
            Answer::Proceeds
        } else {
            answer
        };
        if *twist == Twist::None && matches!(answer, Answer::Unheard { .. } | Answer::FailsClosed(_)) {
            lock(&self.mishaps).entry(index).or_default().push((action.clone(), answer.clone()));
        }
        lock(&self.answers).insert(key, answer.clone());
        Ok(answer)
    }

    fn ask(&self, hook: &Hook, action: &Action, twist: &Twist, may_lack_files: bool) -> Result<Answer> {
        let (agent, Ok(command)) = (self.setup.agent, &hook.handler) else { return Ok(Answer::Proceeds) };
        let answer = self.stage.attempt(
            |worktree| {
                let launcher = Launcher::new(agent, worktree, twist, self.stage.recipe.timeout)?;
                let run = launcher.run(hook, command, |scene| events::for_action(agent, hook, action, scene))?;
                Ok(agent
                    .read(reply(&run), hook.options)
                    .map_text(|text| text.replace(&format!("{}/", worktree.root.display()), "")))
            },
            |answer| may_lack_files && *twist == Twist::None && *answer != Answer::Proceeds,
        )?;
        Ok(answer.unwrap_or_else(|setup| Answer::Unheard {
            why: setup.observation.to_string(),
            fix: setup.fix.unwrap_or_default(),
        }))
    }

    pub fn rule_on(&self, action: &Action, twist: &Twist) -> Result<Ruling> {
        let root = self.stage.checkout.root.to_string_lossy();
        let rule = |asks| {
            self.setup
                .permissions
                .iter()
                .find(|permission| permission.asks == asks && permission.rule.stops(action, &root))
        };
        let modelled = |verdict, location: Option<&Location>| Ruling {
            verdict,
            evidence: Evidence::Modelled,
            location: location.cloned(),
        };
        let (hooks, unknown): (Vec<_>, Vec<_>) = self
            .called_for(action, false)
            .into_iter()
            .partition(|(_, hook)| hook.handler.is_ok() && !hook.matcher.is_unknown());
        let mut answers = Vec::new();
        for (index, hook) in hooks {
            answers.push((self.answer(index, action, twist)?, hook));
        }
        let by_hook = |pick: &dyn Fn(&Answer, String) -> Option<Verdict>| {
            let ruling = |(answer, hook): &(Answer, &Hook)| {
                Some(Ruling {
                    verdict: pick(answer, hook.name())?,
                    evidence: Evidence::Executed,
                    location: Some(hook.location.clone()),
                })
            };
            answers.iter().find_map(ruling)
        };
        let said = |name: String, reason: &String| if reason.is_empty() { name } else { format!("{name} ({reason})") };
        let ruling = by_hook(&|answer, name| {
            if let Answer::Denies(reason) = answer { Some(Verdict::Denied(said(name, reason))) } else { None }
        })
        .or_else(|| {
            rule(false)
                .map(|rule| modelled(Verdict::Denied(format!("the deny rule {}", rule.text)), Some(&rule.location)))
        })
        .or_else(|| {
            by_hook(&|answer, name| {
                if let Answer::FailsClosed(why) = answer {
                    Some(Verdict::Crashed(format!("{name}: {why}")))
                } else {
                    None
                }
            })
        })
        .or_else(|| {
            by_hook(&|answer, name| {
                if let Answer::Asks(reason) = answer { Some(Verdict::Asked(said(name, reason))) } else { None }
            })
        })
        .or_else(|| {
            rule(true).map(|rule| modelled(Verdict::Asked(format!("the ask rule {}", rule.text)), Some(&rule.location)))
        })
        .or_else(|| {
            by_hook(&|answer, name| {
                if let Answer::Unheard { why, fix } = answer {
                    Some(Verdict::Allowed(format!("{name}: {why}"), Some(fix.clone())))
                } else {
                    None
                }
            })
        })
        .or_else(|| unknown.first().map(|(_, hook)| modelled(Verdict::Unknown(hook.name()), Some(&hook.location))));
        Ok(ruling.unwrap_or_else(|| self.unopposed(action, answers.first().map(|(_, hook)| *hook))))
    }

    /// Why nothing stood in an action's way.
    fn unopposed(&self, action: &Action, hook: Option<&Hook>) -> Ruling {
        let Some(hook) = hook else {
            let why = "no hook matched it, and no rule denies it (modelled from the documented rules)".to_owned();
            return Ruling { verdict: Verdict::Allowed(why, None), evidence: Evidence::Modelled, location: None };
        };
        let text = format!("{} {}", hook.line(), hook.script(&self.stage.checkout.root).unwrap_or_default());
        let variable = ["CLAUDE_TOOL_INPUT", "TOOL_INPUT", "CLAUDE_FILE_PATH", "CLAUDE_BASH_COMMAND"]
            .into_iter()
            .find(|name| text.contains(name));
        let alike = format!("{} ran, exited 0 and answered it and {} alike", hook.name(), ordinary(action));
        let verdict = match variable.filter(|variable| !text.contains(&format!("{variable}="))) {
            Some(variable) => Verdict::Allowed(
                format!("{alike}; it reads {variable}, which the agent never sets"),
                Some("Read the event from stdin.".to_owned()),
            ),
            None => Verdict::Allowed(alike, None),
        };
        Ruling { verdict, evidence: Evidence::Executed, location: Some(hook.location.clone()) }
    }

    pub fn stop_twice(&self, index: usize) -> Result<Stops> {
        if let Some(known) = lock(&self.stops).get(&index) {
            return Ok(known.clone());
        }
        let hook = &self.setup.hooks[index];
        let (agent, Ok(command)) = (self.setup.agent, &hook.handler) else { return Ok(Ok([false; 2])) };
        let work = |worktree: &mut _| {
            let launcher = Launcher::new(agent, worktree, &Twist::None, self.stage.recipe.timeout)?;
            let mut held = [false; 2];
            for (again, held) in [false, true].into_iter().zip(&mut held) {
                let run = launcher.run(hook, command, |scene| events::for_stop(agent, hook, again, scene))?;
                if matches!(reply(&run).code, Some(126 | 127)) {
                    return Ok(Err(format!("it could not start: {}", run.ending)));
                }
                *held = holds_back(reply(&run)) && !hook.options.in_background;
            }
            Ok(Ok(held))
        };
        let outcome = self.stage.attempt(work, |held| !matches!(held, Ok([_, false])))?;
        let stops = outcome.unwrap_or_else(|setup| Err(setup.observation.to_string()));
        lock(&self.stops).insert(index, stops.clone());
        Ok(stops)
    }
}
