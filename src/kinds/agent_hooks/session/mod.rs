//! Running one agent's hooks, and working out what the agent does with a call.
//!
//! Each part has one job, and uses only those above it:
//!
//! | Type | Job |
//! |---|---|
//! | `EventSender` | Runs a hook once, in a copy of the project |
//! | `HookRunner` | Asks a hook about a call, and remembers the answer |
//! | `StopRunner` | Sends a Stop hook the events of one turn, and remembers what it did |
//! | `Profiler` | Finds out what a hook refuses, through `learning`, and why if it refuses nothing |
//! | `LiveAgent` | Has the installed agent attempt calls |
//! | `Decider` | Combines all hooks and rules into one `Ruling` on a call |
//! | `Branches` | Deals with guards that look at the git branch |

pub mod branches;
pub mod decider;
pub mod learning;
pub mod live;
mod memo;
pub mod profiler;
pub mod ruling;
pub mod runner;
pub mod sender;
pub mod source_file;
pub mod stop_runner;

use std::cell::RefCell;

use anyhow::Result;

use super::guards::Guards;
use crate::agents::action::Action;
use crate::drill::FailureMode;
use branches::Branches;
use decider::Decider;
use live::LiveAgent;
use profiler::Profiler;
use runner::HookRunner;
use stop_runner::StopRunner;

/// The parts that one agent's drills share. It has no logic: each drill takes the parts it needs.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub guards: Guards<'a>,
    pub runner: &'a HookRunner<'a>,
    pub stop_runner: &'a StopRunner<'a>,
    pub profiler: &'a Profiler<'a>,
    pub decider: Decider<'a>,
    pub branches: &'a Branches,
    pub caveats: &'a Caveats,
}

impl<'a> Session<'a> {
    /// Sets up the parts, which already runs hooks to choose a branch, and lends them to `work`.
    /// `plain_faults` has the simplest dangerous call of each hazard, or named danger.
    pub fn run(
        guards: Guards,
        plain_faults: Vec<Action>,
        work: impl FnOnce(Session) -> Result<()>,
    ) -> Result<()> {
        let mut runner = HookRunner::new(guards);
        let branches = Branches::choose(&mut runner)?;
        let profiler = Profiler::new(&runner, plain_faults);
        work(Session {
            guards,
            runner: &runner,
            stop_runner: &StopRunner::new(&runner.sender),
            profiler: &profiler,
            decider: Decider::new(&profiler),
            branches: &branches,
            caveats: &Caveats::default(),
        })
    }

    /// Returns the same session, with the real agent having the last word on calls.
    pub fn with_live_agent(self, live_agent: Option<&'a LiveAgent>) -> Self {
        Self {
            decider: self.decider.with_live_agent(live_agent),
            ..self
        }
    }
}

/// Collects the reasons why a failure mode is not proven although its drills passed.
#[derive(Default)]
pub struct Caveats(RefCell<Vec<(FailureMode, String)>>);

impl Caveats {
    pub fn add(&self, failure_mode: FailureMode, why: String) {
        self.0.borrow_mut().push((failure_mode, why));
    }

    /// Removes and returns all that were added.
    pub fn take(&self) -> Vec<(FailureMode, String)> {
        self.0.take()
    }
}
