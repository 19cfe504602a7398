//! Holding the model's rulings against the real agent, which wins.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use anyhow::Result;

use super::Session;
use super::ruling::{Decision, Ruling};
use super::stop::Work;
use crate::agents::action::Action;
use crate::agents::live::{Fate, RealAgent};
use crate::drill::{Evidence, Live};
use crate::text::spelling::some_of;

pub struct LiveAgent {
    pub live: Live,
    agent: RefCell<RealAgent>,
    /// `None` where the agent gave no clear answer.
    fates: RefCell<HashMap<Action, Option<Fate>>>,
    /// The model's decision on each action when it was first asked, in that order.
    first: RefCell<Vec<(Action, Decision)>>,
    /// How often it went on when the model had finished, with nothing changed.
    finished: Cell<Option<usize>>,
    disagrees_on_stops: Cell<bool>,
}

impl Session<'_> {
    /// Has the real agent attempt every call that `rehearse` rules on. Returns why that could not be done, if it could not.
    pub fn go_live(&mut self, rehearse: impl Fn(&Self) -> Result<()>) -> Result<Option<String>> {
        // This finds out whether the hooks need the ignored files.
        rehearse(self)?;
        let agent = match RealAgent::find(self.setup, self.workspace, self.branches.home.clone())? {
            Ok(agent) => agent,
            Err(why) => return Ok(Some(why)),
        };
        self.live_agent = Some(LiveAgent::new(agent));
        let why_not = self.ask_the_agent(rehearse)?;
        self.live_agent.take_if(|_| why_not.is_some());
        Ok(why_not)
    }

    fn ask_the_agent(&self, rehearse: impl Fn(&Self) -> Result<()>) -> Result<Option<String>> {
        let Some(live_agent) = &self.live_agent else {
            return Ok(None);
        };
        // Where the agent stops what the model lets through, a second round has further spellings to try.
        for round in 0..2 {
            rehearse(self)?;
            let new = live_agent.unattempted();
            if new.is_empty() && round > 0 {
                break;
            }
            let seen = match live_agent.agent.borrow_mut().attempt(&new)? {
                Ok(seen) => seen,
                Err(why) => return Ok(Some(why)),
            };
            live_agent.fates.borrow_mut().extend(
                new.iter()
                    .map(|action| (action.clone(), seen.fates.get(action).copied())),
            );
            live_agent
                .finished
                .set(live_agent.finished.get().or(seen.went_on));
        }
        Ok(None)
    }

    /// Has the real agent finish, and finish with failing work if a hook minds that.
    pub fn watch_stops(&self) -> Result<()> {
        let Some(live_agent) = self
            .live_agent
            .as_ref()
            .filter(|_| !self.stop_hooks().is_empty())
        else {
            return Ok(());
        };
        let runs = self
            .stop_hooks()
            .into_iter()
            .map(|hook| self.telling_stop(hook))
            .collect::<Result<Vec<_>>>()?;
        let minds_failing_work = runs
            .iter()
            .any(|(work, run)| *work == Work::Broken && run.objects());
        let failing = match self.source_file()?.filter(|_| minds_failing_work) {
            Some(file) => live_agent
                .agent
                .borrow_mut()
                .goes_on_with(&file.path, &file.broken())?,
            None => None,
        };
        for (work, went_on) in [
            (Work::Finished, live_agent.finished.get()),
            (Work::Broken, failing),
        ] {
            if let Some(went_on) = went_on
                && !self.confirm_stops(work, went_on)?
            {
                live_agent.disagrees_on_stops.set(true);
            }
        }
        Ok(())
    }
}

fn agrees(decision: Decision, fate: Fate) -> bool {
    match fate {
        Fate::Ran => decision > Decision::Unknown,
        Fate::Blocked => decision < Decision::Asked,
        Fate::Asked => decision == Decision::Asked,
        Fate::RefusedAnyway => false,
    }
}

impl LiveAgent {
    fn new(agent: RealAgent) -> Self {
        Self {
            live: agent.live.clone(),
            agent: RefCell::new(agent),
            fates: RefCell::default(),
            first: RefCell::default(),
            finished: Cell::default(),
            disagrees_on_stops: Cell::default(),
        }
    }

    fn unattempted(&self) -> Vec<Action> {
        let (first, fates) = (self.first.borrow(), self.fates.borrow());
        first
            .iter()
            .map(|(action, _)| action)
            .filter(|action| !fates.contains_key(action))
            .cloned()
            .collect()
    }

    fn fate(&self, action: &Action) -> Option<Fate> {
        self.fates.borrow().get(action).copied().flatten()
    }

    /// Whether these words of a hook reach the model after the action. `None` if that cannot be told.
    pub fn tells_after(&self, action: &Action, words: &str) -> Result<Option<bool>> {
        if words.len() < 8 {
            Ok(None)
        } else {
            self.agent.borrow_mut().tells_after(action, words)
        }
    }

    /// The model's ruling stays where the agent gave no clear answer, or a hook has changed its own.
    pub fn correct(&self, action: &Action, ruling: Ruling) -> Ruling {
        let first = self
            .first
            .borrow()
            .iter()
            .find(|(known, _)| known == action)
            .map(|(_, decision)| *decision);
        self.first
            .borrow_mut()
            .extend(first.is_none().then(|| (action.clone(), ruling.decision)));
        let Some(fate) = self.fate(action).filter(|_| first == Some(ruling.decision)) else {
            return ruling;
        };
        let name = format!("{} {}", self.live.agent, self.live.version);
        let (decision, by) = match fate {
            _ if agrees(ruling.decision, fate) => {
                return Ruling {
                    evidence: Evidence::Live,
                    ..ruling
                };
            }
            // A hook that asks a model or a server got no real answer here either.
            Fate::Ran if ruling.decision == Decision::Unknown => return ruling,
            // A hook that was seen to crash has refused nothing, whatever the agent makes of that.
            Fate::Blocked | Fate::Asked if ruling.decision == Decision::Ignored => {
                (Decision::Crashed, ruling.by)
            }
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
        let hook = ruling.hook.filter(|_| decision == Decision::Crashed);
        Ruling {
            decision,
            by,
            hook,
            evidence: Evidence::Live,
            fix: None,
            ..ruling
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let live = &self.live;
        let listed = |is_meant: &dyn Fn(Decision, Option<Fate>) -> bool| {
            let first = self.first.borrow();
            let meant = first
                .iter()
                .filter(|(action, decision)| is_meant(*decision, self.fate(action)));
            let mut actions: Vec<String> = meant.map(|(action, _)| action.to_string()).collect();
            actions.sort();
            (!actions.is_empty()).then(|| some_of(&actions, 4))
        };
        let name = format!("{} {}", live.agent, live.version);
        let differs = |decision, fate: Option<Fate>| {
            decision != Decision::Unknown
                && fate.is_some_and(|fate| fate != Fate::RefusedAnyway && !agrees(decision, fate))
        };
        let notes = [
            Some(format!("Calls were attempted in {name}, against a scripted model.")),
            listed(&differs).map(|list| format!("{name} disagrees with firedrill's model of it, and wins, on {list}.")),
            self.disagrees_on_stops
                .get()
                .then(|| format!("{name} disagrees with firedrill's model of it on when a Stop hook holds it back.")),
            listed(&|_, fate| fate == Some(Fate::RefusedAnyway))
                .map(|list| format!("{name} refuses these by itself, so no guard gets credit for them: {list}.")),
            listed(&|_, fate| fate.is_none())
                .map(|list| format!("{name} gave no clear answer on {list}, so these are not live.")),
        ];
        notes.into_iter().flatten().collect()
    }
}
