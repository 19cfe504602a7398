//! Finds the function around a line of code, and measures its complexity.
//!
//! The grammars name their nodes so much alike that the same patterns serve every language.

use std::ops::RangeInclusive;

use tree_sitter::Node;

use crate::mutate::language::Code;
use crate::mutate::syntax::{children, descendants, is_kind};
use crate::mutate::{self, Language};
use crate::text::pattern;

/// For a line outside any function, this many lines on each side are measured instead.
const NEARBY_LINES: usize = 20;

const LOGICAL_OPERATORS: [&str; 5] = ["&&", "||", "and", "or", "??"];

/// The code around one line, and how complex it is.
#[derive(Debug, PartialEq)]
pub struct Surroundings {
    /// The lines that were measured, counted from 1. The end may lie past that of the file.
    pub lines: RangeInclusive<usize>,
    /// Cyclomatic complexity: the number of independent paths through the code.
    pub cyclomatic: usize,
    /// Cognitive complexity: the number of breaks in the flow, where a nested one counts for more.
    pub cognitive: usize,
}

/// A piece of syntax that adds to complexity.
#[derive(Clone, Copy)]
enum Construct {
    /// An `if`, a conditional expression, a loop or an exception handler.
    Branch,
    /// A branch that continues an earlier one, as `else if` does, and so is not nested in it.
    ChainedBranch,
    Switch,
    SwitchArm,
    LogicalOperator,
}

impl Surroundings {
    /// Measures the function that contains `line`, or the nearby lines if there is none.
    pub fn around_line(language: &'static Language, bytes: &[u8], line: usize) -> Self {
        let mut surroundings = Self {
            lines: line.saturating_sub(NEARBY_LINES).max(1)..=line + NEARBY_LINES,
            cyclomatic: 1,
            cognitive: 0,
        };
        let Some(tree) = mutate::parse(language, bytes) else {
            return surroundings;
        };

        let code = Code { bytes, language };
        match enclosing_function(code, tree.root_node(), line) {
            Some(function) => {
                surroundings.lines = line_range(function);
                surroundings.measure(code, function);
            }
            None => surroundings.measure(code, tree.root_node()),
        }
        surroundings
    }

    /// Adds the complexity of each construct under `root` that starts within `self.lines`.
    fn measure(&mut self, code: Code, root: Node) {
        let mut pending = vec![(root, 0)];
        while let Some((node, depth)) = pending.pop() {
            let construct = classify(code, node);
            if let Some(construct) = construct
                && self.lines.contains(line_range(node).start())
            {
                self.add(construct, depth);
            }

            let inner_depth = match construct {
                Some(Construct::Branch | Construct::Switch) => depth + 1,
                _ => depth,
            };
            for child in children(node) {
                pending.push((child, inner_depth));
            }
        }
    }

    /// Adds one construct that is nested inside `depth` branches and switches.
    fn add(&mut self, construct: Construct, depth: usize) {
        match construct {
            Construct::Branch => {
                self.cyclomatic += 1;
                self.cognitive += 1 + depth;
            }
            Construct::ChainedBranch | Construct::LogicalOperator => {
                self.cyclomatic += 1;
                self.cognitive += 1;
            }
            // A switch is one break in the flow, and each of its arms is one path.
            Construct::Switch => self.cognitive += 1 + depth,
            Construct::SwitchArm => self.cyclomatic += 1,
        }
    }
}

/// Returns the innermost named function around a line, because a callback is part of the function
/// that passes it. If none has a name, returns the innermost.
fn enclosing_function<'a>(code: Code, root: Node<'a>, line: usize) -> Option<Node<'a>> {
    // Outer functions come first, and of equal keys `max_by_key` returns the last.
    descendants(root)
        .filter(|node| is_kind(*node, code.language.functions) && line_range(*node).contains(&line))
        .max_by_key(|node| code.function_name(*node).is_some())
}

/// Returns the construct that a node is, or `None` if it adds no complexity.
fn classify<'a>(code: Code<'a>, node: Node<'a>) -> Option<Construct> {
    // Matches kinds such as `for_statement`, `while_expression` and `catch_clause`.
    let loop_or_handler = pattern!(
        r"^((c_style_)?for(each|_in)?|while|until|do|loop)(_statement|_expression)?$",
        r"|^(catch|except)_clause$"
    );
    // Matches kinds such as `switch_statement` and `match_expression`.
    let switch = pattern!(r"^(switch|match|case|when|expression_switch)_(statement|expression)$");
    // Matches kinds such as `switch_case` and `match_arm`.
    let switch_arm = pattern!(
        r"^(switch_(case|label|section|entry)|match_arm|case_(clause|item)",
        r"|when_entry|expression_case)$"
    );

    let kind = node.kind();
    if LOGICAL_OPERATORS.contains(&kind) {
        Some(Construct::LogicalOperator)
    } else if !node.is_named() {
        // This is a keyword or punctuation, such as the word `for` inside its loop's node.
        None
    } else if code.condition(node).is_some() || loop_or_handler.is_match(kind) {
        if continues_a_chain(node) {
            Some(Construct::ChainedBranch)
        } else {
            Some(Construct::Branch)
        }
    } else if switch.is_match(kind) {
        Some(Construct::Switch)
    } else if switch_arm.is_match(kind) {
        Some(Construct::SwitchArm)
    } else {
        None
    }
}

/// Whether a branch is an `elif`, or directly follows an `else`.
fn continues_a_chain(branch: Node) -> bool {
    branch.kind() == "elif_clause"
        || branch
            .parent()
            .is_some_and(|parent| parent.kind() == "else_clause")
}

/// Returns the lines that a node spans, counted from 1.
fn line_range(node: Node) -> RangeInclusive<usize> {
    node.start_position().row + 1..=node.end_position().row + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn around_line_three(path: &str, text: &str) -> Surroundings {
        Surroundings::around_line(Language::by_extension(path).unwrap(), text.as_bytes(), 3)
    }

    #[test]
    fn only_the_named_function_around_the_line_counts_and_nesting_counts_more() {
        let expected = Surroundings {
            lines: 2..=5,
            cyclomatic: 5,
            cognitive: 5,
        };
        let script = "if (x) y();\nfunction f(a) {\n for (const b of a) { a.map(() => 1);\n if (b && c) g(); else if (d) h(); }\n}";
        assert_eq!(around_line_three("a.js", script), expected);

        let python = "if x: y()\ndef f(a):\n  for b in a:\n    if b and c: g()\n    elif d: h()\n";
        assert_eq!(around_line_three("a.py", python), expected);
    }
}
