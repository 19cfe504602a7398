//! Questions about a syntax node that need the file's text or its language to answer.

use std::borrow::Cow;

use tree_sitter::Node;

use super::language::Code;
use super::syntax::{
    ancestors, children, is_comment, is_kind, line_around, named_children, without_parentheses,
};

/// How much of a node's text is looked at where all of it could be very long.
const MAX_EXCERPT_BYTES: usize = 200;

/// Nodes that may stand between a statement and the call that makes up all of it.
const CALL_WRAPPERS: [&str; 5] = [
    "expression_statement",
    "await_expression",
    "await",
    "try_expression",
    "statement",
];

impl<'a> Code<'a> {
    /// Returns all of a node's text.
    pub fn text(self, node: Node) -> Cow<'a, str> {
        String::from_utf8_lossy(&self.bytes[node.byte_range()])
    }

    /// Returns the start of a node's text, which is cheap however large the node is.
    pub fn text_prefix(self, node: Node) -> Cow<'a, str> {
        let start = node.start_byte();
        let end = node.end_byte().min(start + MAX_EXCERPT_BYTES);
        String::from_utf8_lossy(&self.bytes[start..end])
    }

    /// Whether a node's text starts with one of these prefixes.
    pub(super) fn starts_with_any(self, node: Node, prefixes: &[&str]) -> bool {
        let head = self.text_prefix(node);
        prefixes.iter().any(|prefix| head.starts_with(prefix))
    }

    /// Whether only white space comes before a node on its line.
    pub fn starts_its_line(self, node: Node) -> bool {
        let line = line_around(self.bytes, node.start_byte());
        self.bytes[line.start..node.start_byte()]
            .trim_ascii()
            .is_empty()
    }

    /// Whether a node is one of the statements of a block.
    pub fn is_statement(self, node: Node) -> bool {
        node.is_named()
            && !is_comment(node)
            && node
                .parent()
                .is_some_and(|parent| is_kind(parent, self.language.blocks))
    }

    /// Whether a function or a branch gives this expression as its result, or as one of them.
    pub(super) fn is_result(self, node: Node) -> bool {
        ancestors(node)
            .find(|outer| !is_list_or_parentheses(*outer))
            .is_some_and(|holder| is_kind(holder, self.language.results))
    }

    /// Returns the nodes around this one, up to and including its statement.
    pub(super) fn ancestors_in_statement(self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        ancestors(node).take_while(move |outer| {
            !is_kind(*outer, self.language.blocks) && !is_kind(*outer, self.language.functions)
        })
    }

    /// Returns the functions around a node, innermost first.
    pub(super) fn functions_around(self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        ancestors(node).filter(move |outer| is_kind(*outer, self.language.functions))
    }

    /// Returns what an `if` or a conditional expression tests, and `None` for any other node.
    pub fn condition(self, node: Node<'a>) -> Option<Node<'a>> {
        if !is_kind(node, self.language.branches) {
            return None;
        }
        if let Some(condition) = node.child_by_field_name("condition") {
            return Some(condition);
        }
        // Some grammars do not label the condition. Python's `a if b else c` has it in the middle.
        let position = match node.kind() {
            "conditional_expression" => 1,
            _ => 0,
        };
        named_children(node).get(position).copied()
    }

    /// Returns the call that makes up all of a statement, if one does.
    pub fn call_in(self, statement: Node<'a>) -> Option<Node<'a>> {
        if is_kind(statement, self.language.calls) {
            return Some(statement);
        }
        if is_kind(statement, &CALL_WRAPPERS)
            && let [inner] = named_children(statement)[..]
        {
            return self.call_in(inner);
        }
        None
    }

    /// Returns what a call calls, such as `os.path.join`, or the end of that if it is long.
    pub fn callee(self, call: Node) -> Cow<'a, str> {
        let end = callee_end(call);
        let start = call.start_byte().max(end.saturating_sub(MAX_EXCERPT_BYTES));
        String::from_utf8_lossy(self.bytes[start..end].trim_ascii())
    }

    /// Returns the last name in [`Self::callee`], such as `join` for `os.path.join`.
    pub fn called_name(self, call: Node) -> String {
        // Ruby's names may end in `?` or `!`, and the shell's may hold `-`.
        self.callee(call)
            .rsplit(|c: char| !c.is_alphanumeric() && !"_?!-".contains(c))
            .next()
            .unwrap_or_default()
            .to_owned()
    }

    /// Returns a function's name, or that of the variable that holds it.
    pub fn function_name(self, function: Node) -> Option<Cow<'a, str>> {
        let name = function
            .child_by_field_name("name")
            .or_else(|| innermost_declarator(function))
            .or_else(|| variable_holding(function))?;
        Some(self.text_prefix(name))
    }
}

/// Whether a node only groups expressions: it is a list of them, or parentheses around one.
fn is_list_or_parentheses(node: Node) -> bool {
    is_kind(node, &["expression_list", "argument_list"]) || without_parentheses(node) != node
}

/// Returns the offset at which a call's callee ends and its arguments begin.
fn callee_end(call: Node) -> usize {
    let name = call
        .child_by_field_name("name")
        .or_else(|| call.child_by_field_name("method"));
    if let Some(name) = name {
        return name.end_byte();
    }
    children(call)
        .into_iter()
        .find(|child| child.kind().contains("argument") || child.kind() == "call_suffix")
        .map_or(call.end_byte(), |arguments| arguments.start_byte())
}

/// Returns the name of a C or C++ function, which lies at the bottom of nested declarators.
fn innermost_declarator(function: Node<'_>) -> Option<Node<'_>> {
    let mut declarator = function.child_by_field_name("declarator")?;
    while let Some(inner) = declarator.child_by_field_name("declarator") {
        declarator = inner;
    }
    Some(declarator)
}

/// Returns the `f` of `const f = () => …`, given the function.
fn variable_holding(function: Node<'_>) -> Option<Node<'_>> {
    function
        .parent()
        .filter(|parent| parent.kind() == "variable_declarator")?
        .child_by_field_name("name")
}
