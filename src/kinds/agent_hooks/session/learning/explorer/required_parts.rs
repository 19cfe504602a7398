//! Rules that refuse a call for what it lacks, such as a flag that a generator must be given.
//!
//! A call that lacks several things shows none of these rules alone, because each would refuse it.
//! So the missing parts are added until the hook accepts the call, and then left out one at a time.

use std::rc::Rc;
use std::slice;

use anyhow::Result;

use super::{Explorer, MAX_DEPTH, Node, without_call};
use crate::kinds::agent_hooks::hook_input::HookInput;
use crate::kinds::agent_hooks::session::learning::fields::{self, Field};
use crate::kinds::agent_hooks::session::learning::notebook::RuleId;

/// A refusal after more new comparisons than this comes from a list of banned things.
const MAX_CANDIDATES: usize = 12;

/// Text that was added to a field for one pattern, and that brought the call closer to being accepted.
struct Part {
    rule: RuleId,
    field: Field,
    text: String,
}

impl Explorer<'_> {
    /// Tries to complete a refused call. If that works, this records the rules that each part is
    /// needed for, and returns the accepted call, to which forbidden things can then be added.
    pub(super) fn complete(&mut self, refused: &Node) -> Result<Option<Node>> {
        let mut parts = Vec::new();
        let mut latest: Option<Node> = None;
        while parts.len() < MAX_DEPTH {
            let current = latest.as_ref().unwrap_or(refused);
            let Some((part, next)) = self.add_a_part(current)? else {
                return Ok(None);
            };
            parts.push(part);
            if next.answer.lets_through() {
                self.leave_out_each(&next.input, &parts)?;
                return Ok(Some(next));
            }
            latest = Some(next);
        }
        Ok(None)
    }

    /// Returns the first addition after which the hook complains less, or about its next condition.
    fn add_a_part(&mut self, node: &Node) -> Result<Option<(Part, Node)>> {
        let mut candidates: Vec<_> = node.links.iter().collect();
        candidates.retain(|(rule, link)| {
            !node.seen.contains(rule)
                && !link.comparison.has_matched
                && !link.field.is_circumstance()
        });
        if candidates.len() > MAX_CANDIDATES {
            return Ok(None);
        }

        let complaint_bytes = self.complaint_bytes(&node.input)?;
        for (rule, link) in candidates {
            let old = fields::value(&node.input, &link.field);
            let mut inputs = self.inputs_for(node, link, &[]).into_iter();
            let Some((text, input)) = inputs.find_map(|input| {
                let text = added_text(old, fields::value(&input, &link.field))?;
                Some((text, input))
            }) else {
                continue;
            };
            let Some(answer) = self.ask(slice::from_ref(&input))?.pop() else {
                return Ok(None);
            };
            let was_last_test = node.links.last().is_some_and(|(last, _)| last == rule);
            let has_moved_on = was_last_test
                && without_call(&answer, &input) != without_call(&node.answer, &node.input);
            if answer.lets_through()
                || has_moved_on
                || self.complaint_bytes(&input)? < complaint_bytes
            {
                let part = Part {
                    rule: *rule,
                    field: link.field.clone(),
                    text,
                };
                let mut watched = self.watch(
                    vec![(input, answer)],
                    &node.conditions,
                    &Rc::clone(&node.seen),
                )?;
                let mut next = watched.remove(0);
                next.conditions.push(*rule);
                return Ok(Some((part, next)));
            }
        }
        Ok(None)
    }

    fn complaint_bytes(&self, input: &HookInput) -> Result<usize> {
        Ok(self
            .runner
            .reply(self.hook, &input.action, &input.variation)?
            .output_bytes)
    }

    /// Sends the accepted call without each of its parts in turn. With a single part, that is the
    /// call that was refused to begin with.
    fn leave_out_each(&mut self, accepted: &HookInput, parts: &[Part]) -> Result<()> {
        if parts.len() < 2 {
            return Ok(());
        }
        for Part { rule, field, text } in parts {
            let value = fields::value(accepted, field).replacen(text, "", 1);
            let input = fields::with_value(accepted, field, value);
            if input.can_be_set_up(self.hook.guards.root())
                && let Some(answer) = self.ask(slice::from_ref(&input))?.pop()
            {
                self.notebook.record_answer(Some(*rule), &input, &answer);
            }
        }
        Ok(())
    }
}

/// Returns the text that was put into `old` to make `new`, if nothing else differs. Our made-up last
/// word does not count.
fn added_text(old: &str, new: &str) -> Option<String> {
    let old = old.strip_suffix(" xyz").unwrap_or(old);
    let new = new.strip_suffix(" xyz").unwrap_or(new);
    let same_start = old.chars().zip(new.chars()).take_while(|(a, b)| a == b);
    let start: usize = same_start.map(|(character, _)| character.len_utf8()).sum();
    let added = new[start..].strip_suffix(&old[start..])?;
    (!added.is_empty()).then(|| added.to_owned())
}
