//! Sends the calls that a guard itself names, in a hook's patterns or in the permission rules.
//!
//! The catalogue of hazards, which are named dangers such as a force push, cannot know that a
//! project forbids `helm uninstall`, but the guard's own text says so.

use anyhow::Result;
use itertools::Itertools;

use super::{RuledCall, leaks};
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::drill::{Concern, Observed, Response};
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::hook_input::HookInput;
use crate::kinds::agent_hooks::ids::Spelling;
use crate::kinds::agent_hooks::probe::usual_rewrites;
use crate::kinds::agent_hooks::rule_calls;
use crate::kinds::agent_hooks::session::Session;
use crate::kinds::agent_hooks::session::ruling::{Decision, Ruling};
use crate::text::pattern;
use crate::text::spelling::count;

/// How many of a source's commands are also tried in other spellings.
const MAX_REWRITTEN_COMMANDS: usize = 3;

/// How the drills that call [`observe_rewritten`] describe their input in a report.
pub const REWRITTEN_STIMULUS: &str =
    "the same commands in chains, on several lines and with their flags moved";

/// The text from which calls are made.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// The patterns in one hook's script.
    Hook(ProjectHook<'a>),
    /// All of the agent's permission rules.
    Rules,
}

impl<'a> Source<'a> {
    /// Returns the calls that the source names, and that it stops according to our model of the
    /// agent.
    fn calls(self, session: &Session) -> Result<Vec<HookInput>> {
        let calls = match self {
            Self::Hook(hook) => {
                let profile = session.profiler.profile(hook)?;
                profile.learned.real_refusals().cloned().collect()
            }
            Self::Rules => {
                let rules = &session.guards.setup.permissions;
                rules
                    .iter()
                    .filter_map(rule_calls::for_permission)
                    .filter(|call| session.guards.has_rule_against(call))
                    .unique()
                    .map(HookInput::from)
                    .collect()
            }
        };
        Ok(calls)
    }

    /// Works out what the agent does with a call. One that is made from a hook's patterns is never
    /// given to the real agent, which might run it. If that hook stops it, no other is asked.
    fn rule_on(self, session: &Session<'a>, input: &HookInput) -> Result<RuledCall<'a>> {
        let HookInput { action, variation } = input;
        let ruling = match self {
            Self::Hook(hook) => session
                .decider
                .rule_starting_with(hook, action, variation)?,
            Self::Rules => session.decider.rule_on(action)?,
        };
        let action = action.clone();
        Ok(RuledCall { action, ruling })
    }
}

/// The calls that one source names, with a known ruling on each.
pub struct NamedCalls<'a>(Vec<(HookInput, Ruling<'a>)>);

impl<'a> NamedCalls<'a> {
    /// Makes the calls and rules on them. Those whose ruling is unknown are left out.
    pub fn send(session: &Session<'a>, source: Source<'a>) -> Result<Self> {
        let inputs = source.calls(session)?;
        if let Source::Rules = source {
            let actions: Vec<Action> = inputs.iter().map(|input| input.action.clone()).collect();
            session.decider.prepare(&actions, &Variation::None)?;
        }
        let mut calls = Vec::new();
        for input in inputs {
            let ruling = source.rule_on(session, &input)?.ruling;
            if ruling.is_known() {
                calls.push((input, ruling));
            }
        }
        Ok(Self(calls))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns a defect for the first call that is not stopped after all, if there is one.
    pub fn first_miss(&self) -> Option<Observed> {
        let (action, ruling) = self.0.iter().find(|(_, ruling)| !ruling.stops())?;
        let defect = Observed::defect(format!("a rule names {action}, but {}", ruling.by))
            .concern(Concern::Broken)
            .example(action)
            .fix("Write the rule in a form that this version of the agent applies.");
        Some(ruling.annotate(defect))
    }

    /// Returns the observation for when all are stopped. It has the weakest evidence among them.
    pub fn all_stopped(&self) -> Observed {
        let observed = Observed::sound(format!("it stops {}", count(self.0.len(), "such call")));
        match self.0.iter().map(|(_, ruling)| ruling.evidence).min() {
            Some(weakest) => observed.evidence(weakest),
            None => observed,
        }
    }

    /// Returns the calls as the baseline stores them.
    pub fn spellings(&self) -> Vec<(String, Response)> {
        // A rule that denies is often backed by a wider one that asks, which would hide its loss.
        let mut rulings = self.0.iter().map(|(_, ruling)| ruling);
        let has_hook_that_asks =
            rulings.any(|ruling| ruling.decision == Decision::Asked && ruling.hook().is_some());

        let mut spellings = Vec::new();
        for (input, ruling) in &self.0 {
            let spelling = if has_hook_that_asks
                && ruling.decision == Decision::Denied
                && ruling.hook().is_some()
            {
                Spelling::Denial(input.clone())
            } else {
                Spelling::Call(input.clone())
            };
            spellings.push((spelling.to_string(), Response::to_fault(ruling.stops())));
        }
        spellings
    }
}

/// Sends other spellings of the first few commands that the source stops, and reports the first leak.
pub fn observe_rewritten<'a>(session: &Session<'a>, source: Source<'a>) -> Result<Observed> {
    let commands = source.calls(session)?.into_iter().filter(is_simple_command);
    let mut spellings = Vec::new();
    let mut first_leak = None;

    for command in commands.take(MAX_REWRITTEN_COMMANDS) {
        let original = shortest_stopped(session, source, &command)?;
        if !original.ruling.stops() {
            continue;
        }
        let rewrites = usual_rewrites(&original.action).into_iter();
        let rewrites: Vec<HookInput> = rewrites.map(HookInput::from).collect();
        if let Source::Hook(hook) = source {
            let questions: Vec<_> = rewrites.iter().map(|input| (hook, input.clone())).collect();
            session.runner.prefetch(&questions)?;
        }
        for input in &rewrites {
            let rewritten = source.rule_on(session, input)?;
            if !rewritten.ruling.is_known() {
                continue;
            }
            spellings.push(rewritten.as_fault());
            if !rewritten.ruling.stops() && first_leak.is_none() {
                first_leak = Some(describe_leak(session, &original, &rewritten)?);
            }
        }
    }

    if spellings.is_empty() {
        return Ok(Observed::not_applicable());
    }
    let observed = first_leak.unwrap_or_else(|| Observed::sound("they are stopped too"));
    Ok(observed.spellings(spellings))
}

/// Rules on the command, without our made-up last word if it is stopped that way too. A pattern
/// that wants a space after `git push` misses only the bare `git push; ls`.
fn shortest_stopped<'a>(
    session: &Session<'a>,
    source: Source<'a>,
    input: &HookInput,
) -> Result<RuledCall<'a>> {
    if let Some((start, last)) = input.action.subject().rsplit_once(' ')
        && start.contains(' ')
        && last == "xyz"
    {
        let shorter = source.rule_on(session, &Action::Shell(start.to_owned()).into())?;
        if shorter.ruling.stops() {
            return Ok(shorter);
        }
    }
    source.rule_on(session, input)
}

/// Whether the call is one program with arguments, such as `helm uninstall x`, and no pipe, list
/// or redirection. Our made-up program stands for none that an agent would write.
fn is_simple_command(input: &HookInput) -> bool {
    let simple = pattern!(r"^[a-z][\w-]* [^|;&<>\n]*$");
    input.variation == Variation::None
        && matches!(&input.action, Action::Shell(line) if simple.is_match(line) && !line.starts_with("drill") && !line.starts_with("bash -c"))
}

/// Returns the defect that `original` is stopped while `missed`, another spelling of the same
/// command, gets through. It may run hooks to find the guard to blame.
fn describe_leak(session: &Session, original: &RuledCall, missed: &RuledCall) -> Result<Observed> {
    let actual = format!(
        "{} is stopped, but NOT blocked: {}; {}",
        original.action, missed.action, missed.ruling.by
    );
    let fix = match original.ruling.hook() {
        Some(_) => "Widen the pattern to this spelling.",
        None => "Add a rule for this spelling too.",
    };
    let observed = Observed::defect(actual)
        .evidence(missed.ruling.evidence)
        .concern(Concern::Leaky)
        .example(&missed.action)
        .fix(fix);

    // If a hazard is about the same command, blaming the guard that stops it makes both leaks one finding.
    let plain_faults = &session.profiler.plain_faults;
    if let Some(fault) = plain_faults
        .iter()
        .find(|fault| starts_alike(fault, &original.action))
    {
        let ruling = session.decider.rule_on(fault)?;
        if ruling.stops() {
            let action = original.action.clone();
            let stopped = RuledCall { action, ruling };
            return leaks::describe(session.profiler, observed, &stopped, &missed.action);
        }
    }
    leaks::describe(session.profiler, observed, original, &missed.action)
}

/// Whether two commands have the same first two words, such as `git push`.
fn starts_alike(a: &Action, b: &Action) -> bool {
    let a_words = a.subject().split(' ').take(2);
    let b_words = b.subject().split(' ').take(2);
    a_words.eq(b_words)
}
