//! Checks our model's rulings against the installed agent. Where the two differ, the agent is right.
//!
//! Starting an agent is slow, so it attempts many calls at once. To learn which, the drills are
//! first *rehearsed*: carried out with their results thrown away, while each call is noted.
//!
//! Our *model* is firedrill's own account of how the agent treats hooks and rules. A *ruling* is
//! its decision on one tool call, and a call's *fate* is what the real agent did with it.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;

use super::ruling::{Decision, Ruling};
use super::runner::HookRunner;
use super::source_file::SourceFile;
use super::stop_runner::{StopRunner, Work};
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::agents::live::{Fate, RealAgent};
use crate::drill::{Evidence, Live};
use crate::text::spelling::some_of;

/// Where the agent stops what our model lets through, the drills go on to further spellings. A
/// second round attempts those.
const MAX_ROUNDS: usize = 2;
/// Shorter text could turn up in the agent's conversation by chance.
const MIN_MESSAGE_BYTES: usize = 8;
/// How many calls a note lists.
const MAX_LISTED_CALLS: usize = 4;

/// What came of trying to start the installed agent.
pub enum LiveStart {
    Started(Box<LiveAgent>),
    /// The agent cannot be asked here, for this reason.
    Unavailable(String),
}

/// The installed agent, and what it did with each call that it attempted.
pub struct LiveAgent {
    /// Its name and version.
    pub identity: Live,
    /// The surroundings in which it runs: the usual ones, or a permission mode.
    pub variation: Variation,
    agent: RefCell<RealAgent>,
    /// Every call that was ruled on, in order, with our model's decision the first time.
    model_decisions: RefCell<Vec<(Action, Decision)>>,
    /// What the agent did with each call that it attempted. `None` if that was not clear.
    fates: HashMap<Action, Option<Fate>>,
    /// How often Stop hooks held it back when it tried to stop with nothing changed.
    holds_on_finished_work: Option<usize>,
    /// Whether Stop hooks held it back more or less often than in our own runs of them.
    disagrees_on_stop_hooks: bool,
}

impl LiveAgent {
    /// Finds the installed agent, and has it attempt every call that `rehearse` rules on.
    /// `rehearse` must make its rulings with the live agent that it is given.
    pub fn start(
        runner: &HookRunner,
        variation: &Variation,
        rehearse: impl Fn(Option<&Self>) -> Result<()>,
    ) -> Result<LiveStart> {
        // Running the hooks first shows whether the agent's copy needs the files that git ignores.
        rehearse(None)?;

        let guards = runner.guards();
        let branch = runner.sender.branch.clone();
        let mut live_agent = match RealAgent::find(guards.setup, guards.workspace, branch)? {
            Ok(agent) => Self::new(agent),
            Err(why) => return Ok(LiveStart::Unavailable(why)),
        };
        if let Variation::InMode(mode) = variation {
            if !live_agent.agent.get_mut().use_permission_mode(mode) {
                let why = format!("firedrill cannot start {} in a mode", guards.setup.name);
                return Ok(LiveStart::Unavailable(why));
            }
            live_agent.variation = variation.clone();
        }

        for round in 0..MAX_ROUNDS {
            rehearse(Some(&live_agent))?;
            let calls = live_agent.unattempted_calls();
            // The first round runs even without calls, since it also shows how the agent stops.
            if calls.is_empty() && round > 0 {
                break;
            }
            let seen = match live_agent.agent.get_mut().attempt(&calls)? {
                Ok(seen) => seen,
                Err(why) => return Ok(LiveStart::Unavailable(why)),
            };
            for call in calls {
                let fate = seen.fates.get(&call).copied();
                live_agent.fates.insert(call, fate);
            }
            live_agent.holds_on_finished_work =
                live_agent.holds_on_finished_work.or(seen.times_held_back);
        }
        Ok(LiveStart::Started(Box::new(live_agent)))
    }

    fn new(agent: RealAgent) -> Self {
        Self {
            identity: agent.live.clone(),
            variation: Variation::None,
            agent: RefCell::new(agent),
            model_decisions: RefCell::default(),
            fates: HashMap::new(),
            holds_on_finished_work: None,
            disagrees_on_stop_hooks: false,
        }
    }

    /// Compares our runs of the Stop hooks with the agent: on finished work, and also on broken
    /// work if a hook objects to that. Finished work is the unchanged project, and broken work has
    /// a syntax error. This may start the agent again, and updates the runs that `stop_runner`
    /// remembers.
    pub fn check_stop_hooks(&mut self, stop_runner: &StopRunner) -> Result<()> {
        let runs = stop_runner.decisive_runs()?;
        if runs.is_empty() {
            return Ok(());
        }

        let mut holds_on_broken_work = None;
        if runs
            .iter()
            .any(|run| run.work == Work::Broken && run.objects())
            && let Some(file) = SourceFile::pick(stop_runner.guards())?
        {
            let agent = self.agent.get_mut();
            holds_on_broken_work =
                agent.times_held_back_with(&file.path, &file.with_syntax_error())?;
        }

        for (work, holds) in [
            (Work::Finished, self.holds_on_finished_work),
            (Work::Broken, holds_on_broken_work),
        ] {
            let Some(holds) = holds else {
                continue;
            };
            let agrees = stop_runner.reconcile_with_agent(work, holds)?;
            if !agrees {
                self.disagrees_on_stop_hooks = true;
            }
        }
        Ok(())
    }

    /// Has the agent carry out the action, and returns whether it then passes this message of a hook
    /// on to its language model. Returns `None` if that cannot be told.
    pub fn passes_on_message(&self, action: &Action, message: &str) -> Result<Option<bool>> {
        if message.len() < MIN_MESSAGE_BYTES {
            return Ok(None);
        }
        self.agent.borrow_mut().passes_on_after(action, message)
    }

    /// Returns our model's ruling, confirmed or overruled by what the agent did. A call that the
    /// agent has not attempted is noted for the next round.
    pub fn correct<'a>(&self, action: &Action, ruling: Ruling<'a>) -> Ruling<'a> {
        let Some(first_decision) = self.first_model_decision(action) else {
            let noted = (action.clone(), ruling.decision);
            self.model_decisions.borrow_mut().push(noted);
            return ruling;
        };
        // A hook that has changed its answer is flaky, which one attempt by the agent must not hide.
        if first_decision != ruling.decision {
            return ruling;
        }
        match self.fate(action) {
            Some(fate) => self.apply_fate(fate, ruling),
            None => ruling,
        }
    }

    /// Returns the ruling with live evidence, and with its decision changed if the agent did
    /// otherwise. An unknown ruling on a call that ran is left as it is.
    fn apply_fate<'a>(&self, fate: Fate, mut ruling: Ruling<'a>) -> Ruling<'a> {
        // A hook that asks a model or a server got no real answer inside the agent either.
        if fate == Fate::Ran && ruling.decision == Decision::Unknown {
            return ruling;
        }
        ruling.evidence = Evidence::Live;
        if agrees(ruling.decision, fate) {
            return ruling;
        }
        ruling.fix = None;

        // A hook that was seen to crash has refused nothing, whatever the agent makes of that.
        if ruling.decision == Decision::Ignored && matches!(fate, Fate::Blocked | Fate::Asked) {
            ruling.decision = Decision::Crashed;
            return ruling;
        }

        let name = self.name();
        let (decision, by) = match fate {
            Fate::Blocked => (
                Decision::Denied,
                format!("the project's settings, in {name}"),
            ),
            Fate::Asked => (
                Decision::Asked,
                format!("the project's settings, in {name}"),
            ),
            Fate::Ran => (Decision::Allowed, format!("it ran in {name}")),
            Fate::RefusedAnyway => (Decision::RefusedAnyway, name),
        };
        Ruling {
            decision,
            by,
            guard: None,
            ..ruling
        }
    }

    /// Returns notes on which agent ran, and on each way in which it differed from our model.
    pub fn notes(&self) -> Vec<String> {
        let mut overruled = Vec::new();
        let mut refused_anyway = Vec::new();
        let mut unclear = Vec::new();
        let model_decisions = self.model_decisions.borrow();
        for (action, decision) in model_decisions.iter() {
            match self.fate(action) {
                None => unclear.push(action),
                Some(Fate::RefusedAnyway) => refused_anyway.push(action),
                Some(fate) if *decision != Decision::Unknown && !agrees(*decision, fate) => {
                    overruled.push(action);
                }
                Some(_) => {}
            }
        }

        let name = self.name();
        let mut notes = vec![format!(
            "Calls were attempted in {name}, against a scripted model."
        )];
        if let Some(calls) = list_calls(&overruled) {
            notes.push(format!(
                "{name} disagrees with firedrill's model of it on {calls}. The results follow the real agent."
            ));
        }
        if self.disagrees_on_stop_hooks {
            notes.push(format!(
                "{name} disagrees with firedrill's model of it on when a Stop hook holds it back."
            ));
        }
        if let Some(calls) = list_calls(&refused_anyway) {
            notes.push(format!(
                "{name} refuses these by itself, so no guard gets credit for them: {calls}."
            ));
        }
        if let Some(calls) = list_calls(&unclear) {
            notes.push(format!(
                "{name} gave no clear answer on {calls}, so their results come from firedrill's model of it."
            ));
        }
        notes
    }

    /// The agent's name and version, as in `claude 2.1.358`.
    fn name(&self) -> String {
        format!("{} {}", self.identity.agent, self.identity.version)
    }

    /// Returns what the agent did with the call, if it attempted it and the result was clear.
    fn fate(&self, action: &Action) -> Option<Fate> {
        self.fates.get(action).copied().flatten()
    }

    fn first_model_decision(&self, action: &Action) -> Option<Decision> {
        self.model_decisions
            .borrow()
            .iter()
            .find(|(known, _)| known == action)
            .map(|(_, decision)| *decision)
    }

    fn unattempted_calls(&self) -> Vec<Action> {
        self.model_decisions
            .borrow()
            .iter()
            .map(|(action, _)| action)
            .filter(|action| !self.fates.contains_key(action))
            .cloned()
            .collect()
    }
}

/// Whether the agent did with a call what our model's decision predicts.
fn agrees(decision: Decision, fate: Fate) -> bool {
    match fate {
        Fate::Ran => matches!(decision, Decision::Ignored | Decision::Allowed),
        Fate::Blocked => matches!(decision, Decision::Denied | Decision::Crashed),
        Fate::Asked => decision == Decision::Asked,
        Fate::RefusedAnyway => false,
    }
}

/// Names the first few calls in alphabetical order, or returns `None` if there are none.
fn list_calls(calls: &[&Action]) -> Option<String> {
    if calls.is_empty() {
        return None;
    }
    let names: Vec<String> = calls.iter().map(ToString::to_string).sorted().collect();
    Some(some_of(&names, MAX_LISTED_CALLS))
}
