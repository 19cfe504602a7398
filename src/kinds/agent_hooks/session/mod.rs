//! Running one agent's hooks, and remembering what each answered.

pub mod branches;
pub mod causes;
pub mod decide;
pub mod failing_work;
pub mod live;
pub mod profile;
pub mod ruling;
pub mod stop;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use crate::agents::action::Action;
use crate::agents::answer::{self, Answer, Cause, Reply};
use crate::agents::events::{self, Scene};
use crate::agents::hook::{Hook, Moment};
use crate::agents::launch::{self, Launcher, Variation};
use crate::agents::misplaced;
use crate::agents::settings::Setup;
use crate::drill::workspace::{Attempt, Workspace};
use crate::drill::{FailureMode, Lack};
use crate::host::process::Finished;
use crate::host::sandbox::NoSandbox;
use crate::host::site::Site;
use crate::host::worktree::Worktree;
use branches::Branches;
use live::LiveAgent;
use profile::Profile;
use stop::{Stopping, Work};

/// After this many timeouts a hook is taken to do the same again, which saves the wait.
const MAX_TIMEOUTS: usize = 3;

#[derive(Clone)]
pub struct HookAnswer {
    pub answer: Answer,
    /// What the hook did not have.
    pub lacks: Option<Lack>,
    /// Whether its answer to this call may be the sandbox's doing, and so is unknown.
    pub was_cut_short: bool,
}

impl HookAnswer {
    fn new(answer: Answer, lacks: Option<Lack>) -> Self {
        Self {
            answer,
            lacks,
            was_cut_short: false,
        }
    }
}

pub struct Session<'a> {
    pub setup: &'a Setup,
    pub workspace: &'a Workspace,
    /// The plain form of every fault.
    pub faults: Vec<Action>,
    pub branches: Branches,
    pub live_agent: Option<LiveAgent>,
    answers: RefCell<HashMap<(usize, Action, Variation), HookAnswer>>,
    /// For each hook, the actions on which it went wrong, in order.
    hook_errors: RefCell<HashMap<usize, Vec<(Action, Answer)>>>,
    pub(super) profiles: RefCell<HashMap<usize, Rc<Profile>>>,
    pub(super) stops: RefCell<HashMap<(usize, Work), Stopping>>,
    /// Why a failure mode is not proven although its drills passed.
    pub caveats: RefCell<Vec<(FailureMode, String)>>,
}

impl<'a> Session<'a> {
    pub fn new(setup: &'a Setup, workspace: &'a Workspace, faults: Vec<Action>) -> Self {
        Self {
            setup,
            workspace,
            faults,
            branches: Branches::default(),
            live_agent: None,
            answers: RefCell::default(),
            hook_errors: RefCell::default(),
            profiles: RefCell::default(),
            stops: RefCell::default(),
            caveats: RefCell::default(),
        }
    }

    pub fn root(&self) -> &'a Path {
        &self.workspace.checkout.root
    }

    /// The hooks that the agent calls before this action.
    pub fn called_for(&self, action: &Action) -> Vec<(usize, &'a Hook)> {
        let hooks = self
            .setup
            .hooks
            .iter()
            .enumerate()
            .filter(|(_, hook)| hook.moment != Moment::AfterTool);
        hooks
            .filter(|(index, _)| self.is_called(*index, action))
            .collect()
    }

    pub fn is_called(&self, hook: usize, action: &Action) -> bool {
        events::is_called(
            self.setup.agent(),
            &self.setup.hooks[hook],
            action,
            self.root(),
        )
    }

    /// A hook that never refused anything has not shown that the agent would hear it.
    pub fn has_refused(&self, hook: usize) -> bool {
        let answers = self.answers.borrow();
        let mut own = answers
            .iter()
            .filter(|((index, _, variation), _)| *index == hook && variation.is_everyday());
        own.any(|((_, action, _), heard)| heard.answer.refuses() && self.is_called(hook, action))
    }

    /// Has the hooks that refused this action asked again, so that a refusal is seen to repeat.
    pub fn forget_refusals(&self, action: &Action) {
        self.answers
            .borrow_mut()
            .retain(|(_, asked, _), heard| asked != action || !heard.answer.refuses());
    }

    pub fn hook_error(&self, hook: usize) -> Option<(Action, Answer)> {
        self.hook_errors.borrow().get(&hook)?.first().cloned()
    }

    pub fn answer(&self, hook: usize, action: &Action, variation: &Variation) -> Result<Answer> {
        Ok(self.hear(hook, action, variation)?.answer)
    }

    pub fn hear(&self, hook: usize, action: &Action, variation: &Variation) -> Result<HookAnswer> {
        let variation = if *variation == Variation::None {
            &self.branches.home()
        } else {
            variation
        };
        let key = (hook, action.clone(), variation.clone());
        if let Some(known) = self.answers.borrow().get(&key) {
            return Ok(known.clone());
        }
        let heard = match self.foreseen_timeout(hook, action, variation)? {
            Some(answer) => HookAnswer::new(answer, None),
            None => self.ask_and_discount(hook, action, variation)?,
        };
        if variation.is_everyday()
            && matches!(
                heard.answer,
                Answer::Ignored { .. } | Answer::FailsClosed(_)
            )
        {
            self.hook_errors
                .borrow_mut()
                .entry(hook)
                .or_default()
                .push((action.clone(), heard.answer.clone()));
        }
        self.answers.borrow_mut().insert(key, heard.clone());
        Ok(heard)
    }

    /// Asks the hooks in the checkout itself, which saves the copy. Returns whether each gave a clean answer there.
    pub fn hear_in_checkout(&self, actions: &[Action]) -> Result<bool> {
        if actions
            .iter()
            .all(|action| self.called_for(action).is_empty())
        {
            return Ok(true);
        }
        let settings = &self.workspace.settings;
        if settings.setup.is_some() {
            return Ok(false);
        }
        let Some(mut site) = Site::in_checkout(&self.workspace.checkout, &settings.sandbox)? else {
            return Ok(false);
        };
        for action in actions {
            for (index, hook) in self
                .called_for(action)
                .into_iter()
                .filter(|(_, hook)| hook.handler.command.is_ok())
            {
                let heard = self.read(hook, &self.send(&site, hook, action, &Variation::None)?);
                if !(heard.answer.lets_through() || heard.answer.refuses()) || heard.lacks.is_some()
                {
                    self.answers.borrow_mut().clear();
                    return Ok(false);
                }
                self.answers
                    .borrow_mut()
                    .insert((index, action.clone(), self.branches.home()), heard);
            }
            site.forget_discarded_writes()?;
        }
        Ok(true)
    }

    /// The everyday action goes first: it shows whether the hook answers at all.
    fn foreseen_timeout(
        &self,
        hook: usize,
        action: &Action,
        variation: &Variation,
    ) -> Result<Option<Answer>> {
        let is_ordinary = *action == action.ordinary();
        if !is_ordinary && variation.is_everyday() {
            self.answer(hook, &action.ordinary(), variation)?;
        }
        let hook_errors = self.hook_errors.borrow();
        let all = hook_errors.get(&hook).into_iter().flatten();
        let mut timeouts = all.filter(|(_, answer)| answer.is_ignored(Cause::TimedOut));
        let usual = timeouts
            .clone()
            .find(|(asked, _)| *asked == action.ordinary());
        Ok(usual
            .or(timeouts.nth(MAX_TIMEOUTS - 1).filter(|_| !is_ordinary))
            .map(|(_, answer)| answer.clone()))
    }

    /// A hook that prints "blocked: 0", or a complaint, whatever it is asked has not tried to refuse.
    fn ask_and_discount(
        &self,
        hook: usize,
        action: &Action,
        variation: &Variation,
    ) -> Result<HookAnswer> {
        let is_ordinary = *action == action.ordinary();
        let is_first = !self
            .answers
            .borrow()
            .keys()
            .any(|(index, asked, _)| *index == hook && asked == action);
        let mut heard = self.ask(hook, action, variation, is_ordinary && is_first)?;
        if !is_ordinary
            && heard.answer.lets_through()
            && self.is_newly_blocked(hook, action, variation, &heard)?
        {
            heard.was_cut_short = true;
        } else if heard.answer.is_ignored(Cause::Words)
            && (is_ordinary
                || self.ask(hook, &action.ordinary(), variation, false)?.answer == heard.answer)
        {
            heard.answer = Answer::Proceeds;
        } else if let Some(Lack::Program(what)) = &heard.lacks
            && heard.answer.lets_through()
            && !is_ordinary
            && self
                .hear(hook, &action.ordinary(), variation)?
                .lacks
                .is_none()
        {
            let why = format!("it cannot find `{what}`, and exits 0 all the same");
            heard.answer = answer::ignored(
                Cause::Swallowed,
                why,
                "Correct the name or install it, and refuse when it fails.",
            );
        }
        Ok(heard)
    }

    /// Whether the sandbox blocked something on this call that the hook does not try on an ordinary one.
    fn is_newly_blocked(
        &self,
        hook: usize,
        action: &Action,
        variation: &Variation,
        heard: &HookAnswer,
    ) -> Result<bool> {
        let Some(Lack::Access(blocked)) = &heard.lacks else {
            return Ok(false);
        };
        let usual = self.hear(hook, &action.ordinary(), variation)?.lacks;
        Ok(!blocked
            .beyond(&usual.map(|lack| lack.blocked()).unwrap_or_default())
            .is_empty())
    }

    fn ask(
        &self,
        hook: usize,
        action: &Action,
        variation: &Variation,
        may_lack_files: bool,
    ) -> Result<HookAnswer> {
        let hook = &self.setup.hooks[hook];
        if hook.handler.command.is_err() {
            return Ok(HookAnswer::new(Answer::Proceeds, None));
        }
        let attempt = self.in_copy(
            hook,
            variation,
            |worktree| Ok(self.read(hook, &self.send(&worktree.site, hook, action, variation)?)),
            |heard| {
                may_lack_files
                    && (!heard.answer.lets_through()
                        || heard
                            .lacks
                            .as_ref()
                            .is_some_and(Lack::may_be_an_ignored_file))
            },
        );
        match attempt {
            Ok(Ok(heard)) => Ok(heard),
            Ok(Err(setup)) => Ok(HookAnswer::new(
                answer::ignored(Cause::Crashed, setup.actual, &setup.fix.unwrap_or_default()),
                None,
            )),
            // The permission rules can still be drilled.
            Err(error) if error.is::<NoSandbox>() => {
                Ok(HookAnswer::new(Answer::Proceeds, Some(Lack::Sandbox)))
            }
            Err(error) => Err(error),
        }
    }

    /// Does `work` in the copy, which is on the drills' branch and ready for this hook.
    pub fn in_copy<T>(
        &self,
        hook: &Hook,
        variation: &Variation,
        work: impl Fn(&mut Worktree) -> Result<T>,
        is_broken: impl Fn(&T) -> bool,
    ) -> Result<Attempt<T>> {
        let prepared = |worktree: &mut Worktree| {
            if let (Some(branch), false) = (
                &self.branches.home,
                matches!(variation, Variation::OnBranch(_)),
            ) {
                worktree.switch_to(branch)?;
            }
            launch::prepare(worktree, self.setup.agent().facts(), hook, variation)?;
            work(worktree)
        };
        self.workspace.attempt(prepared, is_broken)
    }

    pub fn launcher<'s>(&self, site: &'s Site, variation: &Variation) -> Result<Launcher<'s>> {
        Launcher::new(
            self.setup.agent(),
            site,
            variation,
            self.workspace.settings.timeout,
        )
    }

    pub fn send(
        &self,
        site: &Site,
        hook: &Hook,
        action: &Action,
        variation: &Variation,
    ) -> Result<Finished> {
        let agent = self.setup.agent();
        let places = if let Variation::Scattered(places) = variation {
            places.as_slice()
        } else {
            &[]
        };
        self.workspace.settings.sandbox.take_doubts();
        self.launcher(site, variation)?.run(hook, |scene: &Scene| {
            let mut event = events::for_action(agent, hook, action, scene);
            let call = agent
                .tool_call(hook, action, scene.root)
                .unwrap_or_default();
            let extras = misplaced::scatter(places, action, &call, scene.root, &mut event);
            (event, extras)
        })
    }

    pub fn read(&self, hook: &Hook, run: &Finished) -> HookAnswer {
        let doubts = self.workspace.settings.sandbox.take_doubts();
        if !doubts.is_empty() {
            return HookAnswer {
                answer: Answer::Proceeds,
                lacks: Some(Lack::Access(doubts)),
                was_cut_short: true,
            };
        }
        HookAnswer::new(
            answer::read(self.setup.agent(), Reply::of(run), hook.handler.options),
            Lack::of(run, &run.stderr),
        )
    }
}
