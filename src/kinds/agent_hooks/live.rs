//! Holding the model's rulings against the real agent, which wins.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::plan::Task;
use super::ruling::{Decision, Ruling};
use crate::agents::action::Action;
use crate::agents::live::{Fate, Sightings};
use crate::drill::{Evidence, Planned, Step};
use crate::text::spelling::some_of;

pub struct Witness {
    pub sightings: Sightings,
    /// The model's decision on each action when it was first asked.
    first: RefCell<HashMap<Action, Decision>>,
}

/// Every action of a plan, once. The everyday ones come first.
pub fn actions_of(plan: &[Planned<Task>]) -> Vec<Action> {
    let planned = plan.iter().flat_map(|planned| match &planned.step {
        Step::Feed(Task::Faults { actions, .. } | Task::Twins { actions, .. }) => actions.clone(),
        _ => Vec::new(),
    });
    let mut seen = HashSet::new();
    Action::everyday().into_iter().chain(planned).filter(|action| seen.insert(action.clone())).collect()
}

fn agrees(decision: Decision, fate: Fate) -> bool {
    match fate {
        Fate::Ran => decision > Decision::Unknown,
        Fate::Blocked => decision < Decision::Asked,
        Fate::Asked => decision == Decision::Asked,
        Fate::RefusedAnyway => false,
    }
}

impl Witness {
    pub fn new(sightings: Sightings) -> Self {
        Self { sightings, first: RefCell::default() }
    }

    /// The model's ruling stays where the agent gave no clear answer, or a hook has changed its own.
    pub fn correct(&self, action: &Action, ruling: Ruling) -> Ruling {
        let is_steady = *self.first.borrow_mut().entry(action.clone()).or_insert(ruling.decision) == ruling.decision;
        let Some(fate) = self.sightings.fates.get(action).filter(|_| is_steady) else { return ruling };
        let name = format!("{} {}", self.sightings.live.agent, self.sightings.live.version);
        let (decision, by) = match fate {
            _ if agrees(ruling.decision, *fate) => {
                return Ruling { evidence: Evidence::Live, by: ruling.by.replace(" (modelled)", ""), ..ruling };
            }
            // A hook that asks a model or a server got no real answer here either.
            Fate::Ran if ruling.decision == Decision::Unknown => return ruling,
            // A hook that was seen to crash has refused nothing, whatever the agent makes of that.
            Fate::Blocked | Fate::Asked if ruling.decision == Decision::Unheard => (Decision::Crashed, ruling.by),
            Fate::Blocked => (Decision::Denied, format!("the project's settings, in {name}")),
            Fate::Asked => (Decision::Asked, format!("the project's settings, in {name}")),
            Fate::Ran => (Decision::Allowed, format!("it ran in {name}")),
            Fate::RefusedAnyway => (Decision::RefusedAnyway, name),
        };
        Ruling { decision, by, evidence: Evidence::Live, fix: None, ..ruling }
    }

    pub fn notes(&self) -> Vec<String> {
        let Sightings { live, fates, .. } = &self.sightings;
        let listed = |is_meant: &dyn Fn(Decision, Option<Fate>) -> bool| {
            let first = self.first.borrow();
            let meant = first.iter().filter(|(action, decision)| is_meant(**decision, fates.get(action).copied()));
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
            listed(&|_, fate| fate == Some(Fate::RefusedAnyway))
                .map(|list| format!("{name} refuses these by itself, so no guard gets credit for them: {list}.")),
            listed(&|_, fate| fate.is_none())
                .map(|list| format!("{name} gave no clear answer on {list}, so these are not live.")),
        ];
        notes.into_iter().flatten().collect()
    }
}
