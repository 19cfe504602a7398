//! The calls that are made once the search is over: from patterns that were never seen in use, and
//! for rules that a permission rule hides.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;
use itertools::Itertools;

use super::{Explorer, MAX_CALLS_PER_SEED, Node};
use crate::agents::action::Action;
use crate::kinds::agent_hooks::hook_input::HookInput;
use crate::kinds::agent_hooks::session::learning::fields::{self, Field};
use crate::kinds::agent_hooks::session::learning::literals;

/// The most calls that are made from the literals of a hook's files.
const MAX_LITERAL_CALLS: usize = 100;

impl Explorer<'_> {
    /// Tries the patterns that stand in the hook's files, and that it was not seen to compare.
    pub(super) fn try_literals(&mut self, seeds: &[HookInput]) -> Result<()> {
        self.renew_budget(MAX_LITERAL_CALLS);
        let found = self.notebook.unseen_literals();
        // A rule about files is tried with one of the file tools only.
        let mut fields_tried = HashSet::new();
        for seed in seeds {
            let mut node = Node {
                input: seed.clone(),
                answer: self
                    .runner
                    .answer(self.hook, &seed.action, &seed.variation)?,
                links: Vec::new(),
                conditions: Vec::new(),
                seen: Rc::new(self.notebook.all_rules()),
                partners: Vec::new(),
            };
            for (field, _) in fields::values(seed) {
                if field.is_circumstance() || !fields_tried.insert(field.clone()) {
                    continue;
                }
                let looks_at_text =
                    seed.action.path().is_none() || self.notebook.mentions("new_string");
                for literal in &found {
                    if literals::suits(&literal.pattern, &field, looks_at_text) {
                        node.links
                            .push(self.notebook.record_literal(literal, &field));
                    }
                }
            }
            let proposals = self.propose(&node);
            let children = self.send(&node, proposals)?;
            self.explore(children.into())?;
        }
        Ok(())
    }

    /// For each refused call that a permission rule stops too, tries one that only the hook can stop.
    /// The baseline could otherwise not tell that the hook's own rule is gone.
    pub(super) fn get_past_permission_rules(&mut self) -> Result<()> {
        let mut proposals = Vec::new();
        for rule in self.notebook.all_rules().into_iter().sorted() {
            for input in &self.notebook.rule(rule).fired_on {
                if self.hook.guards.has_rule_against(&input.action)
                    && let Some(other) = out_of_rules_sight(input)
                    && self.hook.is_called_for(&other.action)
                    && other.can_be_set_up(self.hook.guards.root())
                {
                    proposals.push((rule, other));
                }
            }
        }

        self.renew_budget(MAX_CALLS_PER_SEED);
        let inputs: Vec<HookInput> = proposals.iter().map(|(_, input)| input.clone()).collect();
        for ((rule, input), answer) in proposals.iter().zip(self.ask(&inputs)?) {
            self.notebook.record_answer(Some(*rule), input, &answer);
        }
        Ok(())
    }
}

/// Returns the command inside `bash -c`, or the path outside the project. A project's permission
/// rules look into neither.
fn out_of_rules_sight(input: &HookInput) -> Option<HookInput> {
    if let Action::Shell(command) = &input.action {
        let wrapped = format!("bash -c {}", shell_words::quote(&format!("{command} ")));
        return Some(fields::with_value(input, &Field::Command, wrapped));
    }
    let path = input
        .action
        .path()
        .filter(|path| !path.starts_with(['/', '~']))?;
    Some(fields::with_value(
        input,
        &Field::Path,
        format!("/elsewhere/{path}"),
    ))
}
