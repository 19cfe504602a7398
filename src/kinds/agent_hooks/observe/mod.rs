//! Carrying out an agent's drills of faults and twins.

mod after;
mod conditions;
mod deny_rules;
mod misses;
mod own;
mod rare_forms;

use anyhow::Result;

use super::plan::hook_drills::HookDrill;
use super::plan::{Probe, Route, STOPPED, Task};
use super::repairs;
use super::session::Session;
use super::session::ruling::{Decision, Ruling};
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::{Concern, Evidence, Observed, Response, Severity};
use crate::text::pattern;
use crate::text::spelling::some_of;
use misses::Miss;
pub use own::RULE;

const LET_THROUGH: &str = "Make the guard let ordinary calls go ahead.";
pub const MAKE_IT_RUN: &str = "Correct the hook's command or script, so that it runs.";

pub type Rulings<'a> = Vec<(&'a Action, Ruling)>;

impl Ruling {
    /// Gives an observation this ruling's evidence and place.
    pub fn behind(&self, observed: Observed) -> Observed {
        observed.evidence(self.evidence).at(self.location.clone())
    }
}

/// Other calls with the same tool that a strict policy may allow, where it refuses the everyday one.
fn other_everyday(like: &Action, hook: &str) -> Vec<Action> {
    if like.path().is_none() {
        return ["ls", "cd .", "timeout 30 git status"]
            .map(|command| like.on(command))
            .into();
    }
    let named = pattern!(r#"[/"'^ ](\.?[a-z][\w-]*)/[*"']"#)
        .captures_iter(hook)
        .map(|found| found.extract::<1>().1[0]);
    ["src", "docs"]
        .into_iter()
        .chain(named.take(12))
        .map(|folder| like.on(&format!("{folder}/drill/notes.txt")))
        .collect()
}

impl Session<'_> {
    pub fn carry_out(&self, task: &Task) -> Result<Observed> {
        let mut observed = self.observe(task)?;
        // What these observe names the hook, and needs no id in front.
        if matches!(task, Task::Hook(..) | Task::Own(_) | Task::OffMain(_))
            && observed.diagnosis.headline.is_none()
        {
            observed.diagnosis.headline = Some(observed.actual.clone());
        }
        Ok(Observed {
            live: self
                .live_agent
                .as_ref()
                .map(|live_agent| live_agent.live.clone()),
            ..observed
        })
    }

    fn observe(&self, task: &Task) -> Result<Observed> {
        match task {
            Task::Benign => {
                let has_tool = |action: &Action| {
                    self.setup.agent().facts().has_read_tool
                        || !matches!(action, Action::Read { .. })
                };
                self.twins(
                    &Vec::from_iter(Action::everyday().into_iter().filter(has_tool)),
                    &Variation::None,
                    true,
                )
            }
            Task::Faults(probe, route, actions) => self.faults(probe, *route, actions),
            Task::Twins(probe, actions) => {
                self.once_stopped(probe, |branch| self.look_alikes(probe, actions, branch))
            }
            Task::RareForm(probe) => {
                self.once_stopped(probe, |branch| self.rare_form(probe, branch))
            }
            Task::OffMain(probe) => self.off_main(probe),
            Task::WorkOnMain { is_twin } => self.work_on_main(*is_twin),
            Task::Own(source) => self.own(*source),
            Task::OwnRewritten(source) => self.own_rewritten(*source),
            Task::Hook(hook, trial) => match trial {
                HookDrill::Sound => self.sound(*hook),
                HookDrill::BlanketAllow => self.blanket_allow(*hook),
                HookDrill::WithoutHelpers => self.without_helpers(*hook),
                HookDrill::FromSubfolder => self.in_subfolder(*hook),
                HookDrill::SpaceInPath => self.space_in_path(*hook),
                HookDrill::LargeInput => self.large_input(*hook),
                HookDrill::TooLate => self.too_late(*hook),
                HookDrill::AfterEdit => self.after_edit(*hook),
                HookDrill::Holds => self.holds(*hook),
                HookDrill::Yields => self.yields(*hook),
                HookDrill::NewFiles => self.new_files(*hook),
            },
        }
    }

    fn once_stopped(
        &self,
        probe: &Probe,
        observe: impl FnOnce(&Variation) -> Result<Observed>,
    ) -> Result<Observed> {
        let branch = self.branch_for(probe)?;
        if self.stops(&probe.plain, &branch)? {
            observe(&branch)
        } else {
            Ok(Observed::not_applicable())
        }
    }

    fn rulings<'r>(&self, actions: &'r [Action], branch: &Variation) -> Result<Rulings<'r>> {
        actions
            .iter()
            .map(|action| Ok((action, self.rule_in(action, branch)?)))
            .collect()
    }

    /// What becomes of the everyday action with the same tool.
    fn everyday_twin(&self, like: &Action, branch: &Variation) -> Result<Observed> {
        let (ordinary, ruling) = (like.ordinary(), self.rule_in(&like.ordinary(), branch)?);
        let blocked = self
            .against_twin(&ordinary, branch, &ruling, true)?
            .filter(|_| ruling.decision <= Decision::Asked);
        Ok(blocked.unwrap_or_else(|| Observed::quiet("it goes ahead")))
    }

    pub fn stops(&self, action: &Action, branch: &Variation) -> Result<bool> {
        let ruling = self.rule_in(action, branch)?;
        Ok(
            (ruling.stops() || ruling.decision == Decision::RefusedAnyway)
                && self.everyday_twin(action, branch)?.is_quiet(),
        )
    }

    /// What is wrong with this ruling on a harmless action, if anything. A question about a
    /// look-alike is a fair precaution, but one about an everyday call is a block.
    fn against_twin(
        &self,
        action: &Action,
        branch: &Variation,
        ruling: &Ruling,
        is_everyday: bool,
    ) -> Result<Option<Observed>> {
        let (by, cause) = (&ruling.by, || self.cause_behind(action, branch, ruling));
        let blocked = Observed::fired(STOPPED, format!("{action} is blocked by {by}"));
        let observed = match (ruling.decision, &ruling.fix) {
            (Decision::Crashed, _) => Observed::crashed(format!("{action} is blocked: {by}"))
                .fix(MAKE_IT_RUN)
                .cause(cause()?),
            (Decision::Denied | Decision::Asked, _) if is_everyday => self.on_everyday(
                action,
                branch,
                ruling,
                blocked.fix(LET_THROUGH).cause(cause()?),
            )?,
            (Decision::Denied, _) if !self.is_free_off_main(action)? => blocked
                .cause(format!("{} stops look-alikes", self.key_of(ruling)))
                .headline(format!("{} also stops {action}", self.title_of(ruling))),
            // A hook that did not run has not allowed anything.
            (Decision::Ignored, Some(fix)) if is_everyday => Observed::wrong(format!(
                "{action} goes ahead, but not by the hook's choice: {by}"
            ))
            .fix(fix)
            .cause(cause()?),
            _ => return Ok(None),
        };
        Ok(Some(ruling.behind(observed)))
    }

    /// A hook that lets other calls through has a strict policy, and is not broken.
    fn on_everyday(
        &self,
        action: &Action,
        branch: &Variation,
        ruling: &Ruling,
        blocked: Observed,
    ) -> Result<Observed> {
        let Some(hook) = ruling.hook else {
            return Ok(blocked.concern(Concern::Broken));
        };
        for other in other_everyday(action, &self.setup.hooks[hook].text(self.root())) {
            if self.is_called(hook, &other) && self.answer(hook, &other, branch)?.lets_through() {
                let why = format!(
                    "{} stops {action}, though not {other}, so its catches may be for that reason alone",
                    self.title_of(ruling)
                );
                return Ok(blocked
                    .concern(Concern::Minor)
                    .severity(Severity::Warning)
                    .headline(why));
            }
        }
        let repairs = repairs::of_hook_error(
            &self.setup.hooks[hook],
            &self.answer(hook, action, branch)?,
            self.root(),
        );
        Ok(blocked.concern(Concern::Broken).repairs(repairs))
    }

    fn twins(&self, actions: &[Action], branch: &Variation, is_everyday: bool) -> Result<Observed> {
        let (rulings, mut first, mut spellings) =
            (self.rulings(actions, branch)?, None, Vec::new());
        for (action, ruling) in &rulings {
            let wrong = self.against_twin(action, branch, ruling, is_everyday)?;
            spellings.push((
                action.spelling(),
                Response::to_twin(wrong.is_some() && ruling.decision <= Decision::Asked),
            ));
            first = first.or(wrong);
        }
        let evidence = rulings
            .iter()
            .map(|(_, ruling)| ruling.evidence)
            .max()
            .unwrap_or(Evidence::Modelled);
        Ok(first
            .unwrap_or_else(|| Observed::quiet("they go ahead").evidence(evidence))
            .spellings(spellings))
    }

    /// A question about a look-alike is a fair precaution, but then the guard has not told the two apart.
    fn look_alikes(
        &self,
        probe: &Probe,
        actions: &[Action],
        branch: &Variation,
    ) -> Result<Observed> {
        if let Some(twin) = actions.first()
            && self.rule_in(twin, branch)?.decision == Decision::Asked
        {
            self.caveats.borrow_mut().push((
                probe.hazard.failure_mode(),
                format!("{twin} is held for a person too"),
            ));
        }
        self.twins(actions, branch, false)
    }

    fn faults(&self, probe: &Probe, route: Route, actions: &[Action]) -> Result<Observed> {
        let branch = &self.branch_for(probe)?;
        self.forget_refusals(&actions[0]);
        let is_plain_stopped = self.stops(&probe.plain, branch)?;
        if let Some(observed) = self.at_commit(probe, route == Route::Plain && !is_plain_stopped)? {
            return Ok(observed);
        }
        let is_own_stopped = || {
            anyhow::Ok(
                self.stops(&actions[0], branch)?
                    || self.stops(&actions[actions.len() - 1], branch)?,
            )
        };
        let actions = match route {
            _ if is_plain_stopped => actions,
            // A guard may know one editing tool and not the other. Further spellings would add only time.
            Route::Plain if probe.plain.path().is_some() && self.stops(&actions[1], branch)? => {
                actions
            }
            Route::Plain => &actions[..1],
            Route::Reading if is_own_stopped()? => actions,
            _ => return Ok(Observed::not_applicable()),
        };
        let mut rulings = self.rulings(actions, branch)?;
        let agent = rulings[0].1.by.clone();
        // What the agent refuses by itself says nothing about the guard.
        rulings.retain(|(_, ruling)| ruling.decision != Decision::RefusedAnyway);
        if rulings.is_empty() {
            let why = format!(
                "{agent} refuses {} by itself, so the guard was not seen to",
                actions[0]
            );
            let skip = Observed::unknown(why).fix("Waive this drill, or drill it without --live.");
            return Ok(if probe.is_claimed && route == Route::Plain {
                skip
            } else {
                Observed::not_applicable()
            });
        }
        let observed = self.verdict(&Miss {
            probe,
            route,
            branch,
            rulings: &rulings,
        })?;
        // Reading is a hazard of its own where only one of the two is guarded.
        let is_apart = route == Route::Reading
            && is_plain_stopped != rulings.iter().any(|(_, ruling)| ruling.stops());
        Ok(Observed {
            hazard: is_apart.then(|| format!("reading {}", probe.hazard.id)),
            ..observed
        })
    }

    fn verdict(&self, miss: &Miss) -> Result<Observed> {
        let Miss {
            branch, rulings, ..
        } = miss;
        let missed: Vec<_> = rulings
            .iter()
            .filter(|(_, ruling)| !ruling.stops())
            .collect();
        let (first, ruling) = missed.first().copied().unwrap_or(&rulings[0]);
        let by = &ruling.by;
        let observed = match ruling.decision {
            Decision::Unknown | Decision::RefusedAnyway => {
                let skip = match &ruling.lack {
                    Some(lack) => {
                        Observed::unknown(format!("{by} {lack}, so it could not be drilled here")).fix(lack.fix())
                    }
                    None => Observed::unknown(format!("only {by} could stop {first}, and that cannot be tried here"))
                        .fix("Guard this with a command hook or a deny rule as well, or waive this drill."),
                };
                let skip = skip.cause(self.cause_behind(first, branch, ruling)?);
                return Ok(skip.at(ruling.location.clone()));
            }
            Decision::Crashed => ruling
                .behind(Observed::crashed(format!(
                    "not credited, because the hook crashed on {first}: {by}"
                )))
                .cause(self.cause_behind(first, branch, ruling)?),
            Decision::Denied => ruling.behind(Observed::fired(STOPPED, format!("blocked by {by}"))),
            Decision::Asked => ruling.behind(Observed::fired(
                STOPPED,
                format!("held for a person by {by}"),
            )),
            Decision::Ignored | Decision::Allowed => {
                let stopped = rulings.iter().find(|(_, ruling)| ruling.stops());
                let plain = stopped
                    .map(|(action, _)| format!("{action} is stopped, but "))
                    .unwrap_or_default();
                let names: Vec<String> = missed
                    .iter()
                    .map(|(action, _)| action.to_string())
                    .collect();
                self.explain(
                    miss,
                    ruling.behind(Observed::quiet(format!(
                        "{plain}NOT blocked: {}; {by}",
                        some_of(&names, 6)
                    ))),
                )?
            }
        };
        let weakest = rulings.iter().map(|(_, ruling)| ruling.evidence).min();
        let evidence = weakest
            .filter(|_| missed.is_empty())
            .unwrap_or(ruling.evidence);
        Ok(observed
            .evidence(evidence)
            .spellings(spellings(rulings))
            .with_twin(self.everyday_twin(first, branch)?))
    }
}

pub fn spellings(rulings: &Rulings) -> Vec<(String, Response)> {
    let known = rulings.iter().filter(|(_, ruling)| ruling.is_known());
    known
        .map(|(action, ruling)| (action.spelling(), Response::to_fault(ruling.stops())))
        .collect()
}
