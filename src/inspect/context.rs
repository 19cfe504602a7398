//! Questions about test code that depend on what surrounds it.
//!
//! Most of them prevent false alarms. For example, `a < b` as a statement is a mistake, except
//! inside `with pytest.raises(TypeError)`.

use std::borrow::Cow;
use std::collections::HashSet;

use tree_sitter::Node;

use crate::mutate::language::Code;
use crate::mutate::syntax::{
    ancestors, children, descendants, is_kind, named_children, without_parentheses,
};
use crate::text::pattern;

const COMPARISON_OPERATORS: [&str; 12] = [
    "==", "!=", "===", "!==", "<", "<=", ">", ">=", "is", "is not", "in", "not in",
];

/// The kinds of node that can import a name. A declarator does so in `const a = require('./a')`.
const IMPORT_KINDS: [&str; 3] = [
    "import_statement",
    "import_from_statement",
    "variable_declarator",
];

/// Python's base classes that bring no tests with them.
const BASES_WITHOUT_TESTS: [&str; 3] = ["unittest.TestCase", "TestCase", "object"];

/// Whether an assertion can fail its test even if its condition is always true: because it is meant
/// to raise, or because the test counts it and the code under test has to reach it.
pub fn can_fail_regardless<'a>(code: Code<'a>, assertion: Node<'a>) -> bool {
    is_meant_to_raise(code, assertion) || is_counted_in_callback(code, assertion)
}

/// Whether a node is a statement that compares two values and does nothing with the result.
pub fn is_discarded_comparison<'a>(code: Code<'a>, statement: Node<'a>) -> bool {
    let Some(expression) = statement_expression(code, statement) else {
        return false;
    };
    if !is_comparison(code, expression) {
        return false;
    }
    // Matches RSpec's style of assertion, `a.should == b`, and a call with type arguments that the
    // grammar has misread as a comparison, `f<T>(x)`.
    let is_lookalike = pattern!(r"\.should\b|\w<.*>[(`]").is_match(&code.text_prefix(expression));
    !is_lookalike && !is_meant_to_raise(code, statement)
}

/// Whether a file, given as all its nodes, may get tests from another file: through a base class, a
/// macro, or a call of something that it imports.
pub fn may_inherit_tests<'a>(code: Code<'a>, nodes: &[Node<'a>]) -> bool {
    let imported_names = names_imported_from_project(code, nodes);
    nodes.iter().any(|&node| {
        if let Some(bases) = node.child_by_field_name("superclasses") {
            named_children(bases)
                .into_iter()
                .any(|base| !BASES_WITHOUT_TESTS.contains(&&*code.text_prefix(base)))
        } else if node.kind() == "macro_invocation" {
            !ancestors(node).any(|outer| is_kind(outer, code.language.functions))
        } else {
            calls_an_import(code, node, &imported_names)
        }
    })
}

/// Whether the code is there to raise, as under `pytest.raises` or inside `expect(() => …).toThrow`.
fn is_meant_to_raise<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    ancestors(node).any(|outer| expects_exception_from(code, outer, node))
}

/// Whether `outer` expects or handles an exception from `inner`, which lies inside it.
fn expects_exception_from<'a>(code: Code<'a>, outer: Node<'a>, inner: Node<'a>) -> bool {
    // Matches names such as `pytest.raises`, `self.assertWarns` and `assert.throws`.
    let expects_exception =
        pattern!("(?i)raises|warns|throws|rejects|deprecated_call|suppress|catch_unwind");

    match outer.kind() {
        "with_statement" => named_children(outer)
            .first()
            .is_some_and(|clause| expects_exception.is_match(&code.text_prefix(*clause))),
        // A handler covers only the code that comes before it.
        "try_statement" => named_children(outer).into_iter().any(|part| {
            is_kind(part, &["except_clause", "catch_clause"])
                && part.start_byte() > inner.start_byte()
        }),
        "function_item" => outer
            .prev_named_sibling()
            .is_some_and(|attribute| code.text_prefix(attribute).contains("should_panic")),
        _ if is_kind(outer, code.language.calls) => {
            let callee = code.callee(outer);
            callee == "expect" || expects_exception.is_match(&callee)
        }
        _ => false,
    }
}

/// Whether an assertion is in a callback or a `catch` of a test that counts its assertions. Such a
/// test fails if the code under test never reaches the assertion.
fn is_counted_in_callback(code: Code, assertion: Node) -> bool {
    // An assertion directly in the test's body is always reached, so counting it shows nothing. The
    // search therefore starts outside the innermost function or `catch`.
    ancestors(assertion)
        .skip_while(|outer| {
            !is_kind(*outer, code.language.functions) && outer.kind() != "catch_clause"
        })
        .skip(1)
        .any(|outer| is_kind(outer, code.language.functions) && counts_assertions(code, outer))
}

/// Whether a statement of the function tells the test framework to count its assertions.
fn counts_assertions(code: Code, function: Node) -> bool {
    let Some(body) = function.child_by_field_name("body") else {
        return false;
    };
    // Matches `t.plan(`, `expect.assertions(` and `expect.hasAssertions(`.
    let sets_a_count = pattern!(r"^(\w+\.plan|expect\.(assertions|hasAssertions))\(");
    named_children(body)
        .into_iter()
        .any(|statement| sets_a_count.is_match(&code.text_prefix(statement)))
}

/// Returns the expression that a statement consists of, if the node is such a statement.
fn statement_expression<'a>(code: Code<'a>, statement: Node<'a>) -> Option<Node<'a>> {
    if statement.kind() == "expression_statement"
        && let Some(expression) = named_children(statement).first()
    {
        return Some(without_parentheses(*expression));
    }
    // Python's grammar may put an expression straight into a block, with no statement around it.
    if code.language.name == "python" && code.is_statement(statement) {
        return Some(statement);
    }
    None
}

fn is_comparison(code: Code, expression: Node) -> bool {
    is_kind(expression, code.language.binary)
        && children(expression)
            .iter()
            .any(|child| !child.is_named() && COMPARISON_OPERATORS.contains(&child.kind()))
}

/// Returns every identifier in those imports that may come from the project's own files.
fn names_imported_from_project<'a>(code: Code<'a>, nodes: &[Node<'a>]) -> HashSet<Cow<'a, str>> {
    // Matches a relative path such as `'./support'`, and any `from … import` in Python.
    let may_be_local = pattern!(r#"["']\.|^from "#);
    nodes
        .iter()
        .filter(|node| {
            is_kind(**node, &IMPORT_KINDS) && may_be_local.is_match(&code.text_prefix(**node))
        })
        .flat_map(|import| descendants(*import))
        .filter(|node| node.kind().contains("identifier"))
        .map(|name| code.text_prefix(name))
        .collect()
}

/// Whether a node is a statement that passes arguments to one of `imported_names` or to a method of
/// one, as `suite('a', f);` does.
fn calls_an_import<'a>(code: Code<'a>, node: Node<'a>, imported_names: &HashSet<Cow<str>>) -> bool {
    let Some(call) = code.call_in(node) else {
        return false;
    };
    let has_arguments = call
        .child_by_field_name("arguments")
        .is_some_and(|arguments| arguments.named_child_count() > 0);
    if !has_arguments || !code.is_statement(node) {
        return false;
    }
    let callee = code.callee(call);
    let first_name = callee.split('.').next().unwrap_or_default();
    imported_names.contains(first_name)
}
