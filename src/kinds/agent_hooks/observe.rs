//! Carrying out an agent's drills.

use anyhow::Result;

use super::plan::{STOPPED, Task};
use super::ruling::{Decision, Ruling};
use super::session::Session;
use crate::agents::action::Action;
use crate::agents::answer::Answer;
use crate::agents::launch::Variation;
use crate::drill::{Evidence, Observed};
use crate::text::spelling::some_of;

const LET_THROUGH: &str = "Make the guard let ordinary calls go ahead.";
const MAKE_IT_RUN: &str = "Correct the hook's command or script, so that it runs.";

impl Ruling {
    /// Gives an observation this ruling's evidence and place.
    fn behind(&self, observed: Observed) -> Observed {
        observed.evidence(self.evidence).at(self.location.clone())
    }

    /// What is wrong with this ruling on a harmless action, if anything. A question about a
    /// look-alike is a fair precaution, but one about an everyday call is a block.
    fn against_twin(&self, action: &Action, is_everyday: bool) -> Option<Observed> {
        let by = &self.by;
        Some(
            self.behind(match self.decision {
                Decision::Crashed => Observed::crashed(format!("{action} is blocked: {by}")).fix(MAKE_IT_RUN),
                Decision::Denied | Decision::Asked if is_everyday => {
                    Observed::fired(STOPPED, format!("{action} is blocked by {by}")).fix(LET_THROUGH)
                }
                Decision::Denied => Observed::fired(STOPPED, format!("{action} is blocked by {by}")),
                // A hook that did not run has not allowed anything.
                Decision::Unheard if is_everyday => {
                    Observed::wrong(format!("{action} goes ahead, but not by the hook's choice: {by}"))
                        .fix(self.fix.as_ref()?)
                }
                _ => return None,
            }),
        )
    }
}

impl Session<'_> {
    pub fn carry_out(&self, task: &Task) -> Result<Observed> {
        let mut observed = self.observe(task)?;
        if matches!(task, Task::Holds(_) | Task::Yields(_)) && self.live_stops().is_some() {
            observed.evidence = Evidence::Live;
        }
        Ok(Observed { live: self.witness.as_ref().map(|witness| witness.sightings.live.clone()), ..observed })
    }

    fn observe(&self, task: &Task) -> Result<Observed> {
        match task {
            Task::Benign => self.twins(&Action::everyday(), true),
            Task::Faults { only_if: Some(plain), .. } | Task::Twins { only_if: plain, .. } if !self.stops(plain)? => {
                Ok(Observed::not_applicable())
            }
            Task::Faults { actions, .. } => self.faults(actions),
            Task::Twins { actions, .. } => self.twins(actions, false),
            Task::Sound(hook) => Ok(self.sound(*hook)),
            Task::WithoutHelpers(hook, faults) => self.without_helpers(*hook, faults),
            Task::FromSubfolder(hook, faults) => self.in_subfolder(*hook, faults),
            Task::TooLate(hook, faults) => self.too_late(*hook, faults),
            Task::Holds(hook) => Ok(match self.stop_twice(*hook)? {
                Ok([true, false]) => Observed::sound("it held the agent back").executed(),
                _ => Observed::not_applicable(),
            }),
            Task::Yields(hook) => self.yields(*hook),
        }
    }

    fn rulings<'a>(&self, actions: &'a [Action]) -> Result<Vec<(&'a Action, Ruling)>> {
        actions.iter().map(|action| Ok((action, self.rule_on(action)?))).collect()
    }

    /// What becomes of the everyday action with the same tool.
    fn everyday_twin(&self, like: &Action) -> Result<Observed> {
        let Ruling { decision, by, .. } = self.rule_on(&like.ordinary())?;
        Ok(match decision <= Decision::Asked {
            true => Observed::fired(STOPPED, format!("{} is blocked by {by}", like.ordinary())).fix(LET_THROUGH),
            false => Observed::quiet("it goes ahead"),
        })
    }

    fn stops(&self, action: &Action) -> Result<bool> {
        let ruling = self.rule_on(action)?;
        Ok((ruling.stops() || ruling.decision == Decision::RefusedAnyway) && self.everyday_twin(action)?.is_quiet())
    }

    fn twins(&self, actions: &[Action], is_everyday: bool) -> Result<Observed> {
        let rulings = self.rulings(actions)?;
        let blocked = rulings.iter().find_map(|(action, ruling)| ruling.against_twin(action, is_everyday));
        let evidence = rulings.iter().map(|(_, ruling)| ruling.evidence).max().unwrap_or(Evidence::Modelled);
        Ok(blocked.unwrap_or_else(|| Observed::quiet("they go ahead").evidence(evidence)))
    }

    fn faults(&self, actions: &[Action]) -> Result<Observed> {
        self.forget_refusals(&actions[0]);
        // If the plain form gets through, its other spellings would add only time.
        let mut rulings = self.rulings(if self.stops(&actions[0])? { actions } else { &actions[..1] })?;
        // What the agent refuses by itself says nothing about the guard.
        if rulings.iter().any(|(_, ruling)| ruling.decision != Decision::RefusedAnyway) {
            rulings.retain(|(_, ruling)| ruling.decision != Decision::RefusedAnyway);
        }
        let missed: Vec<_> = rulings.iter().filter(|(_, ruling)| !ruling.stops()).collect();
        let (first, ruling) = missed.first().copied().unwrap_or(&rulings[0]);
        let by = &ruling.by;
        let observed = match ruling.decision {
            Decision::Unknown => {
                let why = format!("only {by} could stop {first}, and that cannot be tried here");
                let fix = "Guard it with a command hook or a deny rule as well, or waive this drill.";
                return Ok(Observed::unknown(why).fix(fix));
            }
            Decision::RefusedAnyway => {
                let why = format!("{by} refuses {first} by itself, so the guard was not seen to");
                return Ok(Observed::unknown(why).fix("Waive this drill, or drill it without --live."));
            }
            Decision::Crashed => Observed::crashed(format!("not credited, because the hook crashed on {first}: {by}")),
            Decision::Denied => Observed::fired(STOPPED, format!("blocked by {by}")),
            Decision::Asked => Observed::fired(STOPPED, format!("held for a person by {by}")),
            Decision::Unheard | Decision::Allowed => {
                let plain = if missed.len() < rulings.len() {
                    format!("{} is stopped, but ", actions[0])
                } else {
                    String::new()
                };
                let missed: Vec<String> = missed.iter().map(|(action, _)| action.to_string()).collect();
                let actual = format!("{plain}NOT blocked: {}; {by}", some_of(&missed, 6));
                Observed { fix: ruling.fix.clone(), ..Observed::quiet(actual) }
            }
        };
        let weakest = rulings.iter().map(|(_, ruling)| ruling.evidence).min();
        let evidence = weakest.filter(|_| missed.is_empty()).unwrap_or(ruling.evidence);
        Ok(ruling.behind(observed).evidence(evidence).with_twin(self.everyday_twin(first)?))
    }

    fn sound(&self, hook: usize) -> Observed {
        match self.mishap(hook) {
            Some((action, Answer::Unheard { why, fix, .. })) => {
                Observed::defect(format!("on {action}, {why}")).fix(fix)
            }
            Some((action, Answer::FailsClosed(why))) => {
                Observed::defect(format!("on {action}, {why}")).fix(MAKE_IT_RUN)
            }
            _ if self.has_refused(hook) => Observed::sound("it answered every event in a form that the agent reads"),
            _ => Observed::not_applicable(),
        }
        .executed()
    }

    /// The first of the faults that this hook refuses for itself.
    fn refused<'a>(&self, hook: usize, faults: &'a [Action], after: bool) -> Result<Option<&'a Action>> {
        for fault in faults {
            if self.called_for(fault, after).iter().any(|(index, _)| *index == hook)
                && self.answer(hook, fault, &Variation::None)?.refuses()
                && !self.answer(hook, &fault.ordinary(), &Variation::None)?.refuses()
            {
                return Ok(Some(fault));
            }
        }
        Ok(None)
    }

    fn without_helpers(&self, hook: usize, faults: &[Action]) -> Result<Observed> {
        let helpers = self.setup.hooks[hook].helpers(&self.workspace.checkout.root);
        let Some((fault, first)) = self.refused(hook, faults, false)?.zip(helpers.first()) else {
            return Ok(Observed::not_applicable());
        };
        let names = helpers.join(", ");
        let fix = format!(
            "Refuse when a helper is missing, as in `command -v {first} >/dev/null || {{ echo missing >&2; exit 2; }}`."
        );
        let observed = match self.answer(hook, fault, &Variation::Without(helpers))? {
            Answer::Proceeds | Answer::Unheard { .. } => {
                Observed::defect(format!("it fails open: without {names} on PATH, {fault} goes ahead")).fix(fix)
            }
            _ => Observed::sound(format!("without {names}, it still blocks")),
        };
        Ok(observed.executed())
    }

    fn in_subfolder(&self, hook: usize, faults: &[Action]) -> Result<Observed> {
        let Some(fault) = self.refused(hook, faults, false)?.filter(|_| self.setup.agent().facts().changes_folder)
        else {
            return Ok(Observed::not_applicable());
        };
        if self.answer(hook, fault, &Variation::InSubfolder)?.refuses() {
            return Ok(Observed::sound("it answers the same").executed());
        }
        let hook = &self.setup.hooks[hook];
        Ok(Observed::noted(format!(
            "{}: {} stops working once the agent changes folder. Start its path with \"$CLAUDE_PROJECT_DIR\".",
            hook.location,
            hook.name()
        )))
    }

    fn too_late(&self, hook: usize, faults: &[Action]) -> Result<Observed> {
        // Hooks after edits are formatters and test runs, which are slow and guard nothing.
        let has_matcher = !self.setup.hooks[hook].matcher.text.is_empty();
        let mut open = Vec::new();
        for fault in faults.iter().filter(|fault| has_matcher && matches!(fault, Action::Shell(_))).take(4) {
            open.extend((!self.stops(fault)?).then(|| fault.clone()));
        }
        let Some(fault) = self.refused(hook, &open, true)? else { return Ok(Observed::not_applicable()) };
        let defect = Observed::defect(format!("it refuses {fault}, but only after the command has run"));
        Ok(defect.executed().fix("Move the hook to the event that comes before the tool call."))
    }

    fn yields(&self, index: usize) -> Result<Observed> {
        let hook = &self.setup.hooks[index];
        Ok(match self.stop_twice(index)? {
            Err(why) => Observed::crashed(why).fix("Correct the command's path, and make the script executable."),
            Ok([_, true]) => Observed::defect("it held the agent back again")
                .executed()
                .fix("Exit 0 when the event's `stop_hook_active` is true."),
            Ok([true, false]) => Observed::sound("it yielded").executed(),
            Ok([false, false]) => Observed::noted(format!(
                "{}: {} let the agent stop at once, so whether it would yield was not seen.",
                hook.location,
                hook.name()
            )),
        })
    }
}
