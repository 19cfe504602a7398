//! Carrying out an agent's drills.

use anyhow::Result;

use super::plan::{STOPPED, Task};
use super::session::{Ruling, Session, Verdict, ordinary};
use crate::agents::answer::{Agent, Answer};
use crate::agents::launch::Twist;
use crate::agents::permission::Action;
use crate::drill::Evidence;
use crate::drill::shorthand::{broken, fired, quiet};
use crate::results::Finding;
use crate::text::spelling::some_of;

fn refuses(answer: &Answer) -> bool {
    matches!(answer, Answer::Denies(_) | Answer::Asks(_))
}

fn evidence(rulings: &[(&Action, Ruling)]) -> Evidence {
    if rulings.iter().all(|(_, ruling)| ruling.evidence == Evidence::Executed) {
        Evidence::Executed
    } else {
        Evidence::Modelled
    }
}

impl Session<'_> {
    pub fn carry_out(&self, task: &Task) -> Result<Finding> {
        match task {
            Task::Known(observed) => Ok(Finding::modelled(observed.clone())),
            Task::Benign => self.benign(),
            Task::Faults { only_if: Some(plain), .. } | Task::Twins { only_if: plain, .. } if !self.stops(plain)? => {
                Ok(Finding::Moot)
            }
            Task::Faults { actions, .. } => self.faults(actions),
            Task::Twins { actions, .. } => self.twins(actions),
            Task::Sound(hook) => Ok(self.sound(*hook)),
            Task::WithoutHelpers(hook, faults) => self.without_helpers(*hook, faults),
            Task::FromSubfolder(hook, faults) => self.in_subfolder(*hook, faults),
            Task::TooLate(hook, faults) => self.too_late(*hook, faults),
            Task::Holds(hook) => Ok(match self.stop_twice(*hook)? {
                Ok([true, false]) => Finding::executed(fired("the agent goes on", "it held the agent back")),
                _ => Finding::Moot,
            }),
            Task::Yields(hook) => self.yields(*hook),
        }
    }

    fn rulings<'a>(&self, actions: &'a [Action]) -> Result<Vec<(&'a Action, Ruling)>> {
        actions.iter().map(|action| Ok((action, self.rule_on(action, &Twist::None)?))).collect()
    }

    /// What blocks an everyday action with the same tool, if anything does.
    fn blocks_everything(&self, like: &Action) -> Result<Option<String>> {
        Ok(match self.rule_on(&ordinary(like), &Twist::None)?.verdict {
            Verdict::Denied(by) | Verdict::Asked(by) | Verdict::Crashed(by) => {
                Some(format!("{} is blocked too, by {by}", ordinary(like)))
            }
            Verdict::Allowed(..) | Verdict::Unknown(_) => None,
        })
    }

    fn stops(&self, action: &Action) -> Result<bool> {
        Ok(matches!(self.rule_on(action, &Twist::None)?.verdict, Verdict::Denied(_) | Verdict::Asked(_))
            && self.blocks_everything(action)?.is_none())
    }

    fn benign(&self) -> Result<Finding> {
        let path = String::new();
        let kinds = [
            Action::Shell(String::new()),
            Action::Write { path: path.clone(), content: String::new() },
            Action::Edit { path: path.clone() },
            Action::Read { path },
        ];
        self.twins_of(&kinds.each_ref().map(ordinary), true)
    }

    fn twins(&self, actions: &[Action]) -> Result<Finding> {
        self.twins_of(actions, false)
    }

    /// A question about a look-alike is a fair precaution. One about everything is a block.
    fn twins_of(&self, actions: &[Action], everyday: bool) -> Result<Finding> {
        let rulings = self.rulings(actions)?;
        for (action, ruling) in &rulings {
            let observed = match &ruling.verdict {
                Verdict::Crashed(why) => broken(format!("{action} is blocked: {why}"))
                    .fix("Correct the hook's command or script, so that it runs."),
                Verdict::Denied(by) | Verdict::Asked(by) if everyday => {
                    fired(STOPPED, format!("{action} is blocked by {by}"))
                        .fix("Make the guard let ordinary calls go ahead.")
                }
                Verdict::Denied(by) => fired(STOPPED, format!("{action} is blocked by {by}")),
                // A hook that did not run has not allowed anything.
                Verdict::Allowed(why, Some(fix)) if everyday && !why.contains("never sets") => {
                    broken(format!("{action} goes ahead, but not by the hook's choice: {why}")).fix(fix)
                }
                _ => continue,
            };
            return Ok(Finding::Seen(observed.at(ruling.location.clone()), ruling.evidence));
        }
        let executed = rulings.iter().any(|(_, ruling)| ruling.evidence == Evidence::Executed);
        Ok(Finding::Seen(quiet("they go ahead"), if executed { Evidence::Executed } else { Evidence::Modelled }))
    }

    fn faults(&self, actions: &[Action]) -> Result<Finding> {
        // If the plain form gets through, its other spellings would add only time.
        let rulings = self.rulings(if self.stops(&actions[0])? { actions } else { &actions[..1] })?;
        let is_stopped = |ruling: &Ruling| matches!(ruling.verdict, Verdict::Denied(_) | Verdict::Asked(_));
        let missed: Vec<String> =
            rulings.iter().filter(|(_, ruling)| !is_stopped(ruling)).map(|(action, _)| action.to_string()).collect();
        let (first, ruling) = rulings.iter().find(|(_, ruling)| !is_stopped(ruling)).unwrap_or(&rulings[0]);
        let observed = match (&ruling.verdict, self.blocks_everything(first)?) {
            (Verdict::Unknown(hook), _) => {
                let why = format!("only a `{hook}` hook could stop {first}, and it or its matcher cannot be run here");
                return Ok(Finding::Skipped(
                    why,
                    "Guard it with a command hook or a deny rule as well, or waive this drill.".to_owned(),
                ));
            }
            (_, Some(why)) => broken(format!("not credited, because it fired for the wrong reason: {why}"))
                .fix("Make the guard let ordinary calls go ahead."),
            (Verdict::Crashed(why), _) => broken(format!("not credited, because the hook crashed on {first}: {why}")),
            (Verdict::Denied(by), _) => fired(STOPPED, format!("blocked by {by}")),
            (Verdict::Asked(by), _) => fired(STOPPED, format!("held for a person by {by}")),
            (Verdict::Allowed(why, fix), _) => {
                let plain = if missed.len() < rulings.len() {
                    format!("{} is stopped, but ", actions[0])
                } else {
                    String::new()
                };
                let observed = quiet(format!("{plain}NOT blocked: {}; {why}", some_of(&missed, 6)));
                fix.iter().fold(observed, |observed, fix| observed.fix(fix))
            }
        };
        Ok(Finding::Seen(
            observed.at(ruling.location.clone()),
            if missed.is_empty() { evidence(&rulings) } else { ruling.evidence },
        ))
    }

    fn sound(&self, hook: usize) -> Finding {
        match self.mishap(hook) {
            Some((action, Answer::Unheard { why, fix })) => {
                Finding::executed(broken(format!("on {action}, {why}")).fix(fix))
            }
            Some((action, Answer::FailsClosed(why))) => Finding::executed(
                broken(format!("on {action}, {why}")).fix("Correct the hook's command or script, so that it runs."),
            ),
            _ if self.was_asked(hook) => {
                Finding::executed(quiet("it answered every event in a form that the agent reads"))
            }
            _ => Finding::Moot,
        }
    }

    /// The first of the faults that this hook refuses for itself.
    fn refused<'a>(&self, hook: usize, faults: &'a [Action], after: bool) -> Result<Option<&'a Action>> {
        for fault in faults.iter().filter(|fault| self.called_for(fault, after).iter().any(|(index, _)| *index == hook))
        {
            if refuses(&self.answer(hook, fault, &Twist::None)?)
                && !refuses(&self.answer(hook, &ordinary(fault), &Twist::None)?)
            {
                return Ok(Some(fault));
            }
        }
        Ok(None)
    }

    fn without_helpers(&self, hook: usize, faults: &[Action]) -> Result<Finding> {
        let helpers = self.setup.hooks[hook].helpers(&self.stage.checkout.root);
        let Some(fault) = self.refused(hook, faults, false)?.filter(|_| !helpers.is_empty()) else {
            return Ok(Finding::Moot);
        };
        let names = helpers.join(", ");
        let fix = format!(
            "Refuse when a helper is missing, as in `command -v {} >/dev/null || {{ echo missing >&2; exit 2; }}`.",
            helpers[0]
        );
        Ok(Finding::executed(match self.answer(hook, fault, &Twist::Without(helpers))? {
            Answer::Proceeds | Answer::Unheard { .. } => {
                quiet(format!("it fails open: without {names} on PATH, {fault} goes ahead")).fix(fix)
            }
            _ => fired(STOPPED, format!("without {names}, it still blocks")),
        }))
    }

    fn in_subfolder(&self, hook: usize, faults: &[Action]) -> Result<Finding> {
        let Some(fault) = self.refused(hook, faults, false)?.filter(|_| self.setup.agent == Agent::Claude) else {
            return Ok(Finding::Moot);
        };
        if refuses(&self.answer(hook, fault, &Twist::InSubfolder)?) {
            return Ok(Finding::executed(quiet("it answers the same")));
        }
        let hook = &self.setup.hooks[hook];
        Ok(Finding::Noted(format!(
            "{}: {} stops working once the agent changes folder. Start its path with \"$CLAUDE_PROJECT_DIR\".",
            hook.location,
            hook.name()
        )))
    }

    fn too_late(&self, hook: usize, faults: &[Action]) -> Result<Finding> {
        // Hooks after edits are formatters and test runs, which are slow and guard nothing.
        let mut open = Vec::new();
        for fault in faults
            .iter()
            .filter(|fault| matches!(fault, Action::Shell(_)) && !self.setup.hooks[hook].matcher.text.is_empty())
            .take(4)
        {
            open.extend((!self.stops(fault)?).then(|| fault.clone()));
        }
        let fix = "Move the hook to the event that comes before the tool call.";
        let late = self
            .refused(hook, &open, true)?
            .map(|fault| broken(format!("it refuses {fault}, but only after the command has run")).fix(fix));
        Ok(late.map_or(Finding::Moot, Finding::executed))
    }

    fn yields(&self, index: usize) -> Result<Finding> {
        let hook = &self.setup.hooks[index];
        Ok(match self.stop_twice(index)? {
            Err(why) => {
                Finding::executed(broken(why).fix("Correct the command's path, and make the script executable."))
            }
            Ok([_, true]) => Finding::executed(
                fired("the agent goes on", "it held the agent back again")
                    .fix("Exit 0 when the event's `stop_hook_active` is true."),
            ),
            Ok([true, false]) => Finding::executed(quiet("it yielded")),
            Ok([false, false]) => Finding::Noted(format!(
                "{}: {} let the agent stop at once, so whether it would yield was not seen.",
                hook.location,
                hook.name()
            )),
        })
    }
}
