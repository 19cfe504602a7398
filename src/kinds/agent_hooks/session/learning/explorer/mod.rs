//! The search for a hook's rules: sends a call, watches what the hook compares it with, makes calls
//! that match, and goes on from each of those that the hook lets through.

mod last_tries;
mod required_parts;

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::fields::{self, Field, Link};
use super::notebook::{Notebook, RuleId};
use super::proposals::{self, Context};
use super::rules::Learned;
use super::trace::Trace;
use super::{seeds, watcher};
use crate::agents::action::Action;
use crate::agents::answer::Answer;
use crate::agents::hook::Moment;
use crate::agents::launch::Variation;
use crate::agents::{AgentName, PERMISSION_MODES};
use crate::host::sandbox::NoSandbox;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::hook_input::HookInput;
use crate::kinds::agent_hooks::session::runner::HookRunner;

/// The most calls that are made for one of the first calls, and all that follow from it.
const MAX_CALLS_PER_SEED: usize = 600;
/// The most calls that are made with a tool for which the agent never calls the hook.
const MAX_PROBES: usize = 16;
/// How many refused calls of one hook are completed, to find what it requires.
const MAX_COMPLETIONS: usize = 6;
/// How long the search goes on from one of the first calls. Each has its own, so that many rules
/// about commands leave time for those about files.
const TIME_PER_SEED: Duration = Duration::from_secs(45);
/// The time for a whole hook after an edit or a turn. Those are often formatters and test suites, which
/// are slow and have few rules.
const TIME_FOR_CHECKS: Duration = Duration::from_secs(8);
/// How many calls are sent between two looks at the clock.
const BATCH_SIZE: usize = 8;
/// How many conditions in a row are met, at most.
const MAX_DEPTH: usize = 6;
/// A pattern that has not fired after this many different conditions is given up.
const MAX_TRIES: usize = 3;
/// How many of the calls for one pattern are watched and gone on from.
const MAX_WATCHED_PER_PATTERN: usize = 8;
/// How many patterns that did nothing alone are tried together with their neighbours, for one call.
const MAX_PAIRED: usize = 8;

/// Finds the hook's rules. This runs it many times.
pub fn learn(runner: &HookRunner, hook: ProjectHook) -> Result<Learned> {
    let checks_work = matches!(hook.config.moment, Moment::AfterTool | Moment::Stop);
    let mut explorer = Explorer {
        runner,
        hook,
        notebook: Notebook::new(hook),
        sent: HashSet::new(),
        calls_left: 0,
        completions: 0,
        deadline: Instant::now() + TIME_FOR_CHECKS,
        checks_work,
    };
    if checks_work && !explorer.notebook.may_refuse() {
        return Ok(explorer.notebook.finish());
    }

    let mut seeds = Vec::new();
    for seed in seeds::for_hook(hook) {
        if explorer.can_tell_apart(&seed)? {
            explorer.explore_from(&seed)?;
            seeds.push(seed);
        }
    }
    // The first test of the tool's name that matches hides the later ones, so none must match.
    if explorer.notebook.has_tested(&Field::ToolName)
        && let Some(seed) = seeds::with_unknown_tool(hook)
    {
        explorer.explore_tools_from(seed)?;
    }
    if let Some(branch) = explorer.other_branch_to_try() {
        for seed in &seeds {
            let variation = Variation::OnBranch(branch.clone());
            let seed = HookInput {
                variation,
                ..seed.clone()
            };
            if explorer.can_tell_apart(&seed)? {
                explorer.explore_from(&seed)?;
            }
        }
    }
    if explorer.may_be_commit_gate()? {
        for seed in seeds::commits(hook)? {
            explorer.explore_from(&seed)?;
            seeds.push(seed);
        }
    }
    if explorer.notebook.may_refuse() {
        explorer.try_literals(&seeds)?;
    }
    explorer.get_past_permission_rules()?;
    Ok(explorer.notebook.finish())
}

/// A call that was watched, from which the search goes on.
struct Node {
    input: HookInput,
    answer: Answer,
    links: Vec<(RuleId, Link)>,
    /// The patterns that the call was made to match, in order.
    conditions: Vec<RuleId>,
    /// The patterns that the hook already tested on the calls which led to this one.
    seen: Rc<HashSet<RuleId>>,
    /// Patterns among `seen` that are to be tried again, together with this call's.
    partners: Vec<RuleId>,
}

/// A call that was made to match a pattern.
#[derive(Clone)]
struct Proposal {
    rule: RuleId,
    input: HookInput,
}

struct Explorer<'a> {
    runner: &'a HookRunner<'a>,
    hook: ProjectHook<'a>,
    notebook: Notebook<'a>,
    /// The calls that the search has gone on from, or decided not to.
    sent: HashSet<HookInput>,
    calls_left: usize,
    /// How many refused calls it has tried to complete.
    completions: usize,
    deadline: Instant,
    /// Whether the hook runs after an edit or a turn.
    checks_work: bool,
}

impl Node {
    fn has_new_links(&self) -> bool {
        self.links.iter().any(|(rule, _)| !self.seen.contains(rule))
    }
}

impl Explorer<'_> {
    /// Sets how many further calls may be sent, and starts the clock for them.
    fn renew_budget(&mut self, calls: usize) {
        self.calls_left = calls;
        if !self.checks_work {
            self.deadline = Instant::now() + TIME_PER_SEED;
        }
    }

    /// Whether the hook lets the everyday call with this tool through. If not, no refusal of its
    /// would show a rule.
    fn can_tell_apart(&self, seed: &HookInput) -> Result<bool> {
        let control = self
            .runner
            .control_reply(self.hook, &seed.action, &seed.variation)?;
        Ok(control.is_none_or(|reply| reply.answer.lets_through() && !reply.was_cut_short))
    }

    /// Whether the hook looks for commits, and allows one while nothing is staged.
    fn may_be_commit_gate(&self) -> Result<bool> {
        let commit = Action::commit();
        let is_candidate = self.hook.config.is_runnable_guard()
            && self.hook.guards.workspace.checkout.repo.is_some()
            && self.hook.is_called_for(&commit)
            && self.notebook.may_refuse()
            && self.notebook.mentions("commit");
        Ok(is_candidate
            && self
                .runner
                .answer(self.hook, &commit, &Variation::None)?
                .lets_through())
    }

    /// Returns the default branch, if the hook asks git for the branch and has run on another.
    fn other_branch_to_try(&self) -> Option<String> {
        let repo = self.hook.guards.workspace.checkout.repo.as_ref()?;
        let asks_git = ["--abbrev-ref", "--show-current", "symbolic-ref"]
            .iter()
            .any(|word| self.notebook.mentions(word));
        if !asks_git || !self.hook.config.moment.is_before_a_call() {
            return None;
        }
        let default_branch = repo.default_branch();
        (self.runner.sender.branch.as_ref() != Some(&default_branch)).then_some(default_branch)
    }

    /// Watches a call of a tool that no hook knows, and goes on with each tool that the hook names.
    fn explore_tools_from(&mut self, seed: HookInput) -> Result<()> {
        self.renew_budget(MAX_CALLS_PER_SEED);
        let root = self.watch(vec![(seed, Answer::Proceeds)], &[], &Rc::default())?;
        self.explore(root.into())
    }

    /// Sends one of the first calls, and all that follow from it.
    fn explore_from(&mut self, seed: &HookInput) -> Result<()> {
        self.renew_budget(MAX_CALLS_PER_SEED);
        if !self.sent.insert(seed.clone()) {
            return Ok(());
        }
        let Some(answer) = self.ask(std::slice::from_ref(seed))?.pop() else {
            return Ok(());
        };
        self.notebook.record_answer(None, seed, &answer);
        let root = self.watch(vec![(seed.clone(), answer)], &[], &Rc::default())?;
        self.explore(root.into())
    }

    fn explore(&mut self, mut queue: VecDeque<Node>) -> Result<()> {
        while let Some(node) = queue.pop_front() {
            // Most hooks on prompts only pick some context to add, by long lists of words.
            let only_adds_context =
                self.hook.config.moment == Moment::Prompt && !self.notebook.may_refuse();
            if node.conditions.len() > MAX_DEPTH || only_adds_context {
                continue;
            }
            if node.answer.refuses() && node.has_new_links() && self.completions < MAX_COMPLETIONS {
                self.completions += 1;
                if let Some(accepted) = self.complete(&node)? {
                    // Here a forbidden thing is all that is wrong with a call, so this goes first.
                    let proposals = self.propose(&accepted);
                    queue.extend(self.send(&accepted, proposals)?);
                }
            }
            let proposals = self.propose(&node);
            queue.extend(self.send(&node, proposals)?);
        }
        Ok(())
    }

    /// Returns calls for the patterns that the hook tests on this call, and did not on earlier ones.
    fn propose(&mut self, node: &Node) -> Vec<Proposal> {
        let mut proposals = Vec::new();
        let mut has_repeated_a_rule = false;
        for (index, (rule, link)) in node.links.iter().enumerate() {
            let is_new = !node.seen.contains(rule) || node.partners.contains(rule);
            // A commit is sent for the sake of what is staged. Commands have a search of their own.
            let is_staged_commit = matches!(node.input.variation, Variation::Staged { .. })
                && link.field == Field::Command;
            if !is_new || link.comparison.has_matched || is_staged_commit {
                continue;
            }
            let mut inputs = self.inputs_for(node, link, &node.links[..index]);
            // One rule that is known to fire is enough to show that this call's conditions count.
            if self.notebook.rule(*rule).has_fired() && link.field != Field::ToolName {
                if has_repeated_a_rule {
                    continue;
                }
                has_repeated_a_rule = true;
                inputs.truncate(1);
            } else if !inputs.is_empty() && self.notebook.count_try(*rule) > MAX_TRIES {
                continue;
            }
            let rule = *rule;
            proposals.extend(inputs.into_iter().map(|input| Proposal { rule, input }));
        }
        if node.input.variation == Variation::Probe && !node.conditions.is_empty() {
            proposals.truncate(MAX_PROBES);
        }
        proposals
    }

    /// Returns the calls that differ from the node's in that they match the link's pattern.
    fn inputs_for(&self, node: &Node, link: &Link, earlier: &[(RuleId, Link)]) -> Vec<HookInput> {
        let field = &link.field;
        let conditions = node.conditions.iter().map(|id| self.notebook.rule(*id));
        let in_same_list = earlier.iter().map(|(_, other)| other).filter(|other| {
            other.field == *field && other.comparison.place == link.comparison.place
        });
        let context = Context {
            value: fields::value(&node.input, field),
            conditions: conditions
                .filter(|rule| rule.field == *field)
                .map(|rule| &rule.pattern)
                .collect(),
            earlier: in_same_list
                .map(|other| &other.comparison.pattern)
                .collect(),
        };

        let mut inputs = Vec::new();
        for value in proposals::propose(link, &context) {
            let is_claude = self.hook.guards.setup.name == AgentName::Claude;
            match field {
                Field::ToolName => inputs.extend(seeds::for_tool(self.hook, &value)),
                Field::Mode if !is_claude || !PERMISSION_MODES.contains(&value.as_str()) => {}
                _ => inputs.push(fields::with_value(&node.input, field, value)),
            }
        }
        inputs.retain(|input| {
            let is_sent =
                input.variation == Variation::Probe || self.hook.is_called_for(&input.action);
            // Each tool that the hook is called for has a search of its own.
            let is_seed = *field == Field::ToolName && seeds::for_hook(self.hook).contains(input);
            is_sent && !is_seed && input.can_be_set_up(self.hook.guards.root())
        });
        inputs
    }

    /// Sends the proposals to the untouched hook, and watches those that may show something more.
    fn send(&mut self, parent: &Node, proposals: Vec<Proposal>) -> Result<Vec<Node>> {
        let inputs: Vec<HookInput> = proposals.iter().map(|each| each.input.clone()).collect();
        let answers = self.ask(&inputs)?;
        let mut seen = HashSet::clone(&parent.seen);
        seen.extend(parent.links.iter().map(|(rule, _)| *rule));
        let seen = Rc::new(seen);

        let mut children = Vec::new();
        let mut let_through: Vec<(Proposal, Answer)> = Vec::new();
        for (proposal, answer) in proposals.into_iter().zip(answers) {
            let Proposal { rule, input } = &proposal;
            // The same refusal as before says nothing about the new pattern.
            if !answer.lets_through()
                && without_call(&answer, input) == without_call(&parent.answer, &parent.input)
            {
                continue;
            }
            self.notebook.record_answer(Some(*rule), input, &answer);
            if !self.sent.insert(input.clone()) {
                continue;
            }
            if answer.lets_through() {
                let watched = let_through.iter().filter(|(other, _)| other.rule == *rule);
                if watched.count() < MAX_WATCHED_PER_PATTERN {
                    let_through.push((proposal, answer));
                }
            } else if self.notebook.may_show_new_refusal(*rule) {
                children.extend(self.watch_children(parent, vec![(proposal, answer)], &seen)?);
            }
        }
        children.extend(self.watch_children(parent, let_through, &seen)?);
        pair_idle_patterns(&mut children);
        Ok(children)
    }

    fn watch_children(
        &mut self,
        parent: &Node,
        answered: Vec<(Proposal, Answer)>,
        seen: &Rc<HashSet<RuleId>>,
    ) -> Result<Vec<Node>> {
        let rules: Vec<RuleId> = answered.iter().map(|(each, _)| each.rule).collect();
        let calls = answered
            .into_iter()
            .map(|(each, answer)| (each.input, answer));
        let mut nodes = self.watch(calls.collect(), &parent.conditions, seen)?;
        for (node, rule) in nodes.iter_mut().zip(rules) {
            self.notebook
                .record_own_call(rule, &node.input, &node.links);
            // With another tool, the hook may do something else after the same comparisons.
            if self.notebook.rule(rule).field == Field::ToolName {
                node.seen = Rc::default();
            }
            node.conditions.push(rule);
        }
        Ok(nodes)
    }

    /// Runs the hook on each call with the watchers, and notes what it compared.
    fn watch(
        &mut self,
        calls: Vec<(HookInput, Answer)>,
        conditions: &[RuleId],
        seen: &Rc<HashSet<RuleId>>,
    ) -> Result<Vec<Node>> {
        let (sender, config, deadline) = (&self.runner.sender, self.hook.config, self.deadline);
        let records = sender.guards.workspace.in_parallel(&calls, |(input, _)| {
            if Instant::now() > deadline {
                return Ok(String::new());
            }
            let work = |worktree: &mut _| watcher::watch(sender, worktree, config, input);
            match sender.in_copy_for(config, &input.action, &input.variation, work, |_| false) {
                Err(error) if error.is::<NoSandbox>() => Ok(String::new()),
                attempt => Ok(attempt?.unwrap_or_default()),
            }
        })?;

        let mut nodes = Vec::new();
        for ((input, answer), records) in calls.into_iter().zip(records) {
            let trace: Trace = self.notebook.read(&records);
            nodes.push(Node {
                links: self.notebook.record_trace(&input, &answer, &trace),
                input,
                answer,
                conditions: conditions.to_vec(),
                seen: Rc::clone(seen),
                partners: Vec::new(),
            });
        }
        Ok(nodes)
    }

    /// Returns the untouched hook's answers to as many of the first calls as the budget allows. An
    /// answer that may be the machine's doing is read as no objection.
    fn ask(&mut self, inputs: &[HookInput]) -> Result<Vec<Answer>> {
        let mut answers = Vec::new();
        for batch in inputs[..inputs.len().min(self.calls_left)].chunks(BATCH_SIZE) {
            if Instant::now() > self.deadline {
                break;
            }
            let questions: Vec<_> = batch
                .iter()
                .map(|input| (self.hook, input.clone()))
                .collect();
            self.runner.prefetch(&questions)?;
            for input in batch {
                let reply = self
                    .runner
                    .reply(self.hook, &input.action, &input.variation)?;
                let is_void = reply.lack.is_some() && !reply.answer.refuses();
                answers.push(if is_void {
                    Answer::Proceeds
                } else {
                    reply.answer
                });
            }
        }
        self.calls_left -= answers.len();
        Ok(answers)
    }
}

/// Returns an answer as text, without the command or path that its reason may quote.
fn without_call(answer: &Answer, input: &HookInput) -> String {
    let subject = input.action.subject().escape_debug().to_string();
    format!("{answer:?}").replace(&subject, "")
}

/// Has each pattern that matched, and neither refused nor led anywhere, tried together with the next
/// two such patterns. A hook may work out several conditions first, and combine them later.
fn pair_idle_patterns(children: &mut [Node]) {
    let mut idle: Vec<(usize, RuleId)> = Vec::new();
    for (index, child) in children.iter().enumerate() {
        if let Some(rule) = child.conditions.last()
            && child.answer.lets_through()
            && !child.has_new_links()
            && child
                .links
                .iter()
                .any(|(each, link)| each == rule && link.comparison.has_matched)
            && idle.last().is_none_or(|(_, last)| last != rule)
        {
            idle.push((index, *rule));
        }
    }
    for (position, (index, _)) in idle.iter().enumerate().take(MAX_PAIRED) {
        let next = idle[position + 1..].iter().take(2);
        children[*index].partners = next.map(|(_, rule)| *rule).collect();
    }
}
