//! Running one agent's hooks, and remembering what each answered.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;

use super::live::Witness;
use crate::agents::action::Action;
use crate::agents::answer::{self, Answer, Cause, Reply};
use crate::agents::events;
use crate::agents::hook::{Hook, Moment};
use crate::agents::launch::{Launcher, Variation};
use crate::agents::settings::Setup;
use crate::drill::workspace::Workspace;
use crate::host::ending::Crash;
use crate::host::worktree::Worktree;

/// After this many timeouts a hook is taken to do the same again, which saves the wait.
const MOST_TIMEOUTS: usize = 3;

pub struct Session<'a> {
    pub setup: &'a Setup,
    pub workspace: &'a Workspace,
    answers: RefCell<HashMap<(usize, Action, Variation), Answer>>,
    /// For each hook, the actions on which it went wrong, in order.
    mishaps: RefCell<HashMap<usize, Vec<(Action, Answer)>>>,
    stops: RefCell<HashMap<usize, Stops>>,
    pub witness: Option<Witness>,
}

/// Whether a Stop hook held the agent back the first time and the second, or why it is broken.
type Stops = Result<[bool; 2], String>;

impl<'a> Session<'a> {
    pub fn new(setup: &'a Setup, workspace: &'a Workspace) -> Self {
        Self {
            setup,
            workspace,
            answers: RefCell::default(),
            mishaps: RefCell::default(),
            stops: RefCell::default(),
            witness: None,
        }
    }

    /// The hooks that the agent calls before this action, or after it.
    pub fn called_for(&self, action: &Action, after: bool) -> Vec<(usize, &'a Hook)> {
        let (agent, root) = (self.setup.agent(), &self.workspace.checkout.root);
        let hooks = self.setup.hooks.iter().enumerate().filter(|(_, hook)| (hook.moment == Moment::AfterTool) == after);
        hooks.filter(|(_, hook)| events::is_called(agent, hook, action, root)).collect()
    }

    /// A hook that never refused anything has not shown that the agent would hear it.
    pub fn has_refused(&self, hook: usize) -> bool {
        self.answers.borrow().iter().any(|((index, ..), answer)| *index == hook && answer.refuses())
    }

    /// Has the hooks that refused this action asked again, so that a refusal is seen to repeat.
    pub fn forget_refusals(&self, action: &Action) {
        self.answers.borrow_mut().retain(|(_, asked, _), answer| asked != action || !answer.refuses());
    }

    pub fn mishap(&self, hook: usize) -> Option<(Action, Answer)> {
        self.mishaps.borrow().get(&hook)?.first().cloned()
    }

    pub fn answer(&self, hook: usize, action: &Action, variation: &Variation) -> Result<Answer> {
        let key = (hook, action.clone(), variation.clone());
        if let Some(known) = self.answers.borrow().get(&key) {
            return Ok(known.clone());
        }
        let answer = match self.foreseen_timeout(hook, action, variation)? {
            Some(timeout) => timeout,
            None => self.ask_and_discount(&self.setup.hooks[hook], action, variation)?,
        };
        if *variation == Variation::None && matches!(answer, Answer::Unheard { .. } | Answer::FailsClosed(_)) {
            self.mishaps.borrow_mut().entry(hook).or_default().push((action.clone(), answer.clone()));
        }
        self.answers.borrow_mut().insert(key, answer.clone());
        Ok(answer)
    }

    /// The everyday action goes first: it shows whether the hook answers at all.
    fn foreseen_timeout(&self, hook: usize, action: &Action, variation: &Variation) -> Result<Option<Answer>> {
        if *action == action.ordinary() {
            return Ok(None);
        } else if *variation == Variation::None
            && let usual = self.answer(hook, &action.ordinary(), variation)?
            && usual.is_unheard(Cause::TimedOut)
        {
            return Ok(Some(usual));
        }
        let mishaps = self.mishaps.borrow();
        let answers = mishaps.get(&hook).into_iter().flatten().map(|(_, answer)| answer);
        Ok(answers.filter(|answer| answer.is_unheard(Cause::TimedOut)).nth(MOST_TIMEOUTS - 1).cloned())
    }

    /// A hook that prints "blocked: 0" whatever it is asked has not tried to refuse.
    fn ask_and_discount(&self, hook: &Hook, action: &Action, variation: &Variation) -> Result<Answer> {
        let is_ordinary = *action == action.ordinary();
        let answer = self.ask(hook, action, variation, is_ordinary)?;
        let is_chatter = answer.is_unheard(Cause::Words)
            && (is_ordinary || self.ask(hook, &action.ordinary(), variation, false)? == answer);
        Ok(if is_chatter { Answer::Proceeds } else { answer })
    }

    fn ask(&self, hook: &Hook, action: &Action, variation: &Variation, may_lack_files: bool) -> Result<Answer> {
        let (agent, Ok(command)) = (self.setup.agent(), &hook.handler.command) else { return Ok(Answer::Proceeds) };
        let attempt = self.workspace.attempt(
            |worktree| {
                let launcher = Launcher::new(agent, worktree, variation, self.workspace.settings.timeout)?;
                let run = launcher.run(hook, command, |scene| events::for_action(agent, hook, action, scene))?;
                let answer = answer::read(agent, Reply::of(&run), hook.handler.options);
                Ok(answer.map_text(|text| text.replace(&format!("{}/", worktree.root.display()), "")))
            },
            |answer| may_lack_files && *variation == Variation::None && *answer != Answer::Proceeds,
        );
        Ok(attempt?
            .unwrap_or_else(|setup| answer::unheard(Cause::Crashed, setup.actual, &setup.fix.unwrap_or_default())))
    }

    /// How often the real agent went on, if only one hook can have made it.
    pub fn live_stops(&self) -> Option<usize> {
        let hooks = self.setup.hooks.iter().filter(|hook| hook.moment == Moment::Stop);
        self.witness.as_ref()?.sightings.went_on.filter(|went_on| *went_on > 0 && hooks.count() == 1)
    }

    pub fn stop_twice(&self, hook: usize) -> Result<Stops> {
        if let Some(known) = self.stops.borrow().get(&hook) {
            return Ok(known.clone());
        }
        if let Some(went_on) = self.live_stops() {
            return Ok(Ok([went_on > 0, went_on > 1]));
        }
        let attempt = self.workspace.attempt(
            |worktree| self.send_stops(worktree, &self.setup.hooks[hook]),
            |held| !matches!(held, Ok([_, false])),
        );
        let stops = attempt?.unwrap_or_else(|setup| Err(setup.actual));
        self.stops.borrow_mut().insert(hook, stops.clone());
        Ok(stops)
    }

    fn send_stops(&self, worktree: &Worktree, hook: &Hook) -> Result<Stops> {
        let (agent, Ok(command)) = (self.setup.agent(), &hook.handler.command) else { return Ok(Ok([false; 2])) };
        let launcher = Launcher::new(agent, worktree, &Variation::None, self.workspace.settings.timeout)?;
        let mut held = [false; 2];
        for (again, held) in [false, true].into_iter().zip(&mut held) {
            let run = launcher.run(hook, command, |scene| events::for_stop(agent, hook, again, scene))?;
            if let Err(Crash::NotFound | Crash::NotExecutable) = run.ending.exit_code() {
                return Ok(Err(format!("it could not start: {}", run.ending)));
            }
            *held = Reply::of(&run).holds_back() && !hook.handler.options.in_background;
        }
        Ok(Ok(held))
    }
}
