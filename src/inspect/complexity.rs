//! The function around a line, and how tangled it is. The grammars name their nodes alike enough for one table.

use std::ops::RangeInclusive;

use tree_sitter::Node;

use crate::mutate::language::Code;
use crate::mutate::syntax::{children, descendants, is};
use crate::mutate::{self, Language};
use crate::text::pattern;

/// Outside any function, this many lines on each side stand in for one.
const NEARBY: usize = 20;

#[derive(Debug, PartialEq)]
pub struct Surroundings {
    /// Counted from 1. The end may lie past the file's.
    pub lines: RangeInclusive<usize>,
    /// The paths through it.
    pub cyclomatic: usize,
    /// The breaks in its flow, each of which counts for more the deeper it is nested.
    pub cognitive: usize,
}

fn lines_of(node: Node) -> RangeInclusive<usize> {
    node.start_position().row + 1..=node.end_position().row + 1
}

impl Surroundings {
    pub fn of(language: &'static Language, bytes: &[u8], line: usize) -> Self {
        let nearby = line.saturating_sub(NEARBY).max(1)..=line + NEARBY;
        let mut found = Self {
            lines: nearby,
            cyclomatic: 1,
            cognitive: 0,
        };
        let Some(tree) = mutate::parse(language, bytes) else {
            return found;
        };
        let code = Code { bytes, language };
        let around = descendants(tree.root_node())
            .filter(|node| is(*node, language.functions) && lines_of(*node).contains(&line));
        // The innermost that has a name, because a callback is part of the function that passes it.
        let function = around.max_by_key(|node| code.function_name(*node).is_some());
        found.lines = function.map_or(found.lines, lines_of);
        found.measure(code, function.unwrap_or(tree.root_node()));
        found
    }

    fn measure(&mut self, code: Code, top: Node) {
        let repeats = pattern!(
            r"^((c_style_)?for(each|_in)?|while|until|do|loop)(_statement|_expression)?$|^(catch|except)_clause$"
        );
        let switches =
            pattern!(r"^(switch|match|case|when|expression_switch)_(statement|expression)$");
        let arms = pattern!(
            r"^(switch_(case|label|section|entry)|match_arm|case_(clause|item)|when_entry|expression_case)$"
        );
        let mut pending = vec![(top, 0)];
        while let Some((node, depth)) = pending.pop() {
            let named = |kinds: &regex::Regex| node.is_named() && kinds.is_match(node.kind());
            let branches = code.condition(node).is_some() || named(repeats);
            let is_logical = ["&&", "||", "and", "or", "??"].contains(&node.kind());
            let continues_a_chain = || {
                node.kind() == "elif_clause"
                    || node.parent().is_some_and(|it| it.kind() == "else_clause")
            };
            let is_chained = branches && continues_a_chain();
            let nests = (branches && !is_chained) || named(switches);
            if self.lines.contains(lines_of(node).start()) {
                self.cyclomatic += usize::from(branches || is_logical || named(arms));
                self.cognitive += if nests {
                    1 + depth
                } else {
                    usize::from(is_logical || is_chained)
                };
            }
            pending.extend(
                children(node)
                    .into_iter()
                    .map(|child| (child, depth + usize::from(nests))),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_function_around_the_line_counts_and_nesting_counts_more() {
        let measured = |path, text: &str| {
            Surroundings::of(Language::by_extension(path).unwrap(), text.as_bytes(), 3)
        };
        let expected = Surroundings {
            lines: 2..=5,
            cyclomatic: 5,
            cognitive: 5,
        };
        let script = "if (x) y();\nfunction f(a) {\n for (const b of a) { a.map(() => 1);\n if (b && c) g(); else if (d) h(); }\n}";
        assert_eq!(measured("a.js", script), expected);
        assert_eq!(
            measured(
                "a.py",
                "if x: y()\ndef f(a):\n  for b in a:\n    if b and c: g()\n    elif d: h()\n"
            ),
            expected
        );
    }
}
