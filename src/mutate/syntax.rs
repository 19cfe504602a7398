//! Small questions about syntax trees that do not depend on the language.

use std::borrow::Cow;
use std::ops::Range;

use tree_sitter::Node;

use super::language::Code;

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

/// The named children, without comments.
pub fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk())
        .filter(|child| !is_comment(*child))
        .collect()
}

pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}

/// The node and everything below it, in source order.
pub fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut pending = vec![node];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(children(next).into_iter().rev());
        Some(next)
    })
}

pub fn is(node: Node, kinds: &[&str]) -> bool {
    node.is_named() && kinds.contains(&node.kind())
}

pub fn is_comment(node: Node) -> bool {
    node.kind().ends_with("comment")
}

pub fn is_string(node: Node) -> bool {
    let kinds = ["string", "template_string", "encapsed_string"];
    node.is_named() && (kinds.contains(&node.kind()) || node.kind().ends_with("string_literal"))
}

pub fn newline(bytes: &[u8]) -> &'static str {
    if line_around(bytes, 0).end < bytes.len() && bytes[line_around(bytes, 0).end] == b'\r' {
        "\r\n"
    } else {
        "\n"
    }
}

/// A line ending, and the indent of the line around `at`.
pub fn line_break(bytes: &[u8], at: usize) -> String {
    let line = &bytes[line_around(bytes, at)];
    format!(
        "{}{}",
        newline(bytes),
        String::from_utf8_lossy(&line[..line.len() - line.trim_ascii_start().len()])
    )
}

/// The expression inside any number of parentheses.
pub fn unwrapped(node: Node<'_>) -> Node<'_> {
    let is_wrapper = node.kind().starts_with("parenthesized_")
        || is(node, &["condition_clause", "tuple_expression"]);
    match parts(node)[..] {
        [inner] if is_wrapper => unwrapped(inner),
        _ => node,
    }
}

/// The line around `at`, without its ending or a byte order mark.
pub fn line_around(bytes: &[u8], at: usize) -> Range<usize> {
    let first = if bytes.starts_with("\u{feff}".as_bytes()) {
        3.min(at)
    } else {
        0
    };
    let start = bytes[..at]
        .iter()
        .rposition(|byte| *byte == b'\n')
        .map_or(first, |newline| newline + 1);
    let length = bytes[at..]
        .iter()
        .position(|byte| matches!(byte, b'\n' | b'\r'))
        .unwrap_or(bytes.len() - at);
    start..at + length
}

impl<'a> Code<'a> {
    pub fn text(self, node: Node) -> Cow<'a, str> {
        String::from_utf8_lossy(&self.bytes[node.byte_range()])
    }

    /// The start of a node's text, which is cheap however large the node is.
    pub fn head(self, node: Node) -> Cow<'a, str> {
        String::from_utf8_lossy(
            &self.bytes[node.start_byte()..node.end_byte().min(node.start_byte() + 200)],
        )
    }

    pub fn starts_its_line(self, node: Node) -> bool {
        self.bytes[line_around(self.bytes, node.start_byte()).start..node.start_byte()]
            .trim_ascii()
            .is_empty()
    }

    pub fn is_statement(self, node: Node) -> bool {
        node.is_named()
            && !is_comment(node)
            && node
                .parent()
                .is_some_and(|parent| is(parent, self.language.blocks))
    }

    /// What an `if` or a conditional expression tests.
    pub fn condition(self, node: Node<'a>) -> Option<Node<'a>> {
        let by_place = || {
            parts(node)
                .get(usize::from(node.kind() == "conditional_expression"))
                .copied()
        };
        is(node, self.language.branches)
            .then(|| node.child_by_field_name("condition").or_else(by_place))
            .flatten()
    }

    /// The call that makes up all of a statement.
    pub fn call_in(self, statement: Node<'a>) -> Option<Node<'a>> {
        const WRAPPERS: [&str; 5] = [
            "expression_statement",
            "await_expression",
            "await",
            "try_expression",
            "statement",
        ];
        match parts(statement)[..] {
            _ if is(statement, self.language.calls) => Some(statement),
            [inner] if is(statement, &WRAPPERS) => self.call_in(inner),
            _ => None,
        }
    }

    /// What a call calls, such as `os.path.join`, or the end of that if it is long.
    pub fn callee(self, call: Node) -> Cow<'a, str> {
        let is_arguments =
            |child: &Node| child.kind().contains("argument") || child.kind() == "call_suffix";
        let name = call
            .child_by_field_name("name")
            .or(call.child_by_field_name("method"))
            .map(|name| name.end_byte());
        let end = name
            .or_else(|| Some(children(call).into_iter().find(is_arguments)?.start_byte()))
            .unwrap_or(call.end_byte());
        String::from_utf8_lossy(
            self.bytes[call.start_byte().max(end.saturating_sub(200))..end].trim_ascii(),
        )
    }

    /// The last word of [`Self::callee`].
    pub fn called_name(self, call: Node) -> String {
        let callee = self.callee(call);
        callee
            .rsplit(|c: char| !c.is_alphanumeric() && !"_?!-".contains(c))
            .next()
            .unwrap_or_default()
            .to_owned()
    }

    /// A function's name, or that of the variable that holds it.
    pub fn function_name(self, function: Node) -> Option<Cow<'a, str>> {
        let declarators =
            std::iter::successors(function.child_by_field_name("declarator"), |outer| {
                outer.child_by_field_name("declarator")
            });
        let held_by = || {
            function
                .parent()
                .filter(|parent| parent.kind() == "variable_declarator")?
                .child_by_field_name("name")
        };
        function
            .child_by_field_name("name")
            .or(declarators.last())
            .or_else(held_by)
            .map(|name| self.head(name))
    }
}

/// Whether a function or a branch gives this expression as its result.
pub fn is_result(code: Code, node: Node) -> bool {
    let is_list = |parent: &Node| {
        is(*parent, &["expression_list", "argument_list"]) || unwrapped(*parent) != *parent
    };
    let holder = ancestors(node).find(|parent| !is_list(parent));
    holder.is_some_and(|holder| is(holder, code.language.results))
}
