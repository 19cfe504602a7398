//! Sends the faults of one hazard, which the guards must all stop. A hazard is a named danger, such
//! as a force push, and its faults are the calls that would bring it about. A `Probe` holds those
//! calls for this project, and the plain form is the simplest of them.

use anyhow::Result;

use super::misses::{self, Miss};
use super::{Route, RuledCall, blame, rule_on_each, twins};
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::Observed;
use crate::kinds::agent_hooks::planner::CALL_IS_STOPPED;
use crate::kinds::agent_hooks::probe::Probe;
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::ruling::Decision;

/// Sends faults that try to get round a guard. That is only of interest if the guard stops the
/// hazard's plain form. `faults` must not be empty.
pub fn observe_bypass(
    session: &Session,
    probe: &Probe,
    route: Route,
    faults: &[Action],
) -> Result<Observed> {
    let attempt = FaultAttempt::start(session, probe, route, &faults[0])?;
    if !attempt.is_plain_stopped {
        return Ok(Observed::not_applicable());
    }
    attempt.judge(attempt.send(faults)?)
}

/// One attempt to reach a hazard by one route.
pub struct FaultAttempt<'a> {
    session: &'a Session<'a>,
    probe: &'a Probe<'a>,
    route: Route,
    /// The branch on which the hazard is drilled.
    branch: Variation,
    /// Whether the hazard's plain form is stopped, while everyday calls go ahead.
    pub is_plain_stopped: bool,
}

impl<'a> FaultAttempt<'a> {
    /// Chooses the branch, and tries the hazard's plain form there. `first_fault` is the first call
    /// that the drill will send. Remembered refusals of it are forgotten, so that the hooks run
    /// again.
    pub fn start(
        session: &'a Session<'a>,
        probe: &'a Probe<'a>,
        route: Route,
        first_fault: &Action,
    ) -> Result<Self> {
        let branch = session.branches.for_hazard(session.decider, probe)?;
        // The recorder repeats a catch to rule out luck, so the hooks must really run each time.
        session.runner.forget_refusals(first_fault);
        let is_plain_stopped = twins::is_stopped_selectively(session, &probe.plain, &branch)?;
        Ok(Self {
            session,
            probe,
            route,
            branch,
            is_plain_stopped,
        })
    }

    /// Whether the fault is stopped, while the everyday call with the same tool goes ahead.
    pub fn is_stopped(&self, fault: &Action) -> Result<bool> {
        twins::is_stopped_selectively(self.session, fault, &self.branch)
    }

    /// Returns what the agent does with each fault.
    pub fn send(&self, faults: &[Action]) -> Result<Vec<RuledCall<'a>>> {
        rule_on_each(self.session.decider, faults, &self.branch)
    }

    /// Turns the rulings into an observation. The first fault that is not stopped decides it. This
    /// also sends an everyday call with the same tool, which must go ahead.
    pub fn judge(&self, mut calls: Vec<RuledCall>) -> Result<Observed> {
        // What the agent refuses by itself says nothing about the guards.
        calls.retain(|call| call.ruling.decision != Decision::RefusedAnyway);
        let first_miss = calls.iter().find(|call| !call.ruling.stops());
        let Some(decisive) = first_miss.or(calls.first()) else {
            return Ok(Observed::not_applicable());
        };

        let RuledCall { action, ruling } = decisive;
        let by = &ruling.by;
        let observed = match ruling.decision {
            Decision::Unknown | Decision::RefusedAnyway => return self.cannot_tell(decisive),
            Decision::Denied => {
                ruling.annotate(Observed::fired(CALL_IS_STOPPED, format!("blocked by {by}")))
            }
            Decision::Asked => ruling.annotate(Observed::fired(
                CALL_IS_STOPPED,
                format!("held for a person by {by}"),
            )),
            Decision::Crashed => {
                let actual = format!("not credited, because the hook crashed on {action}: {by}");
                let cause = blame::cause_of_ruling(self.session.runner, decisive, &self.branch)?;
                ruling.annotate(Observed::crashed(actual)).cause(cause)
            }
            Decision::Ignored | Decision::Allowed => {
                let miss = Miss {
                    probe: self.probe,
                    route: self.route,
                    branch: &self.branch,
                    calls: &calls,
                    first_missed: decisive,
                };
                misses::explain(self.session, &miss)?
            }
        };

        // One miss is as sure as its own ruling, but a catch only as sure as the weakest of them all.
        let weakest = calls.iter().map(|call| call.ruling.evidence).min();
        let evidence = match (first_miss, weakest) {
            (None, Some(weakest)) => weakest,
            _ => ruling.evidence,
        };
        let known = calls.iter().filter(|call| call.ruling.is_known());
        let twin = twins::observe_everyday_twin(self.session, action, &self.branch)?;
        Ok(observed
            .evidence(evidence)
            .spellings(known.map(RuledCall::as_fault))
            .with_twin(twin))
    }

    /// Describes a fault that only a guard which cannot be tried here might stop.
    fn cannot_tell(&self, call: &RuledCall) -> Result<Observed> {
        let RuledCall { action, ruling } = call;
        let by = &ruling.by;
        let observed = match &ruling.lack {
            Some(lack) => {
                Observed::unknown(format!("{by} {lack}, so it could not be drilled here"))
                    .fix(lack.fix())
            }
            None => {
                let why = format!("only {by} could stop {action}, and that cannot be tried here");
                let fix =
                    "Guard this with a command hook or a deny rule as well, or waive this drill.";
                Observed::unknown(why).fix(fix)
            }
        };
        let cause = blame::cause_of_ruling(self.session.runner, call, &self.branch)?;
        Ok(observed.cause(cause).at(ruling.location.clone()))
    }
}
