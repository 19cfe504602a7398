//! What the code around a comparison or an assertion says about it.

use std::collections::HashSet;

use tree_sitter::Node;

use super::dialects::Claim;
use crate::mutate::language::Code;
use crate::mutate::syntax::{ancestors, children, descendants, is, parts, unwrapped};
use crate::text::pattern;

/// Whether the code is there to raise, as under `pytest.raises` or inside `expect(() => …).toThrow`.
fn is_meant_to_raise<'a>(code: Code<'a>, node: Node<'a>) -> bool {
    let raises = pattern!("(?i)raises|warns|throws|rejects|deprecated_call|suppress|catch_unwind");
    ancestors(node).any(|outer| match outer.kind() {
        "with_statement" => parts(outer)
            .first()
            .is_some_and(|clause| raises.is_match(&code.head(*clause))),
        "try_statement" => parts(outer).iter().any(|part| {
            is(*part, &["except_clause", "catch_clause"]) && part.start_byte() > node.start_byte()
        }),
        "function_item" => outer
            .prev_named_sibling()
            .is_some_and(|above| code.head(above).contains("should_panic")),
        _ if is(outer, code.language.calls) => {
            raises.is_match(&code.callee(outer)) || code.callee(outer) == "expect"
        }
        _ => false,
    })
}

/// Whether a claim that is always true still fails its test, by raising or by not being counted.
pub fn is_about_being_run<'a>(code: Code<'a>, assertion: Node<'a>, claim: &Claim) -> bool {
    let is_trivial = matches!(claim, Claim::Vacuous)
        || matches!(claim, Claim::Equal(left, right) if left == right);
    // Counting shows something only of an assertion that the code under test has to reach.
    let is_counted = || {
        let mut outer = ancestors(assertion)
            .skip_while(|outer| {
                !is(*outer, code.language.functions) && outer.kind() != "catch_clause"
            })
            .skip(1);
        outer.any(|outer| {
            let body = outer
                .child_by_field_name("body")
                .filter(|_| is(outer, code.language.functions));
            body.is_some_and(|body| {
                parts(body).iter().any(|it| {
                    pattern!(r"^(\w+\.plan|expect\.(assertions|hasAssertions))\(")
                        .is_match(&code.head(*it))
                })
            })
        })
    };
    is_trivial && (is_meant_to_raise(code, assertion) || is_counted())
}

pub fn is_discarded_comparison<'a>(code: Code<'a>, statement: Node<'a>) -> bool {
    let inner = match parts(statement)[..] {
        [inner, ..] if statement.kind() == "expression_statement" => unwrapped(inner),
        _ if code.language.name == "python" && code.is_statement(statement) => statement,
        _ => return false,
    };
    let signs = [
        "==", "!=", "===", "!==", "<", "<=", ">", ">=", "is", "is not", "in", "not in",
    ];
    let compares = is(inner, code.language.binary)
        && children(inner)
            .iter()
            .any(|token| !token.is_named() && signs.contains(&token.kind()));
    // RSpec's style, and a call with type arguments that the grammar has misread.
    compares
        && !pattern!(r"\.should\b|\w<.*>[(`]").is_match(&code.head(inner))
        && !is_meant_to_raise(code, statement)
}

/// Whether a file calls something of the project's at its top, or has a class extend something.
pub fn may_borrow_tests<'a>(code: Code<'a>, nodes: &[Node<'a>]) -> bool {
    let is_own_import = |node: &&Node| {
        is(
            **node,
            &[
                "import_statement",
                "import_from_statement",
                "variable_declarator",
            ],
        ) && pattern!(r#"["']\.|^from "#).is_match(&code.head(**node))
    };
    let names = nodes
        .iter()
        .filter(is_own_import)
        .flat_map(|import| descendants(*import))
        .filter(|name| name.kind().contains("identifier"));
    let imported: HashSet<_> = names.map(|name| code.head(name)).collect();
    nodes
        .iter()
        .any(|node| match node.child_by_field_name("superclasses") {
            Some(parents) => parts(parents).iter().any(|parent| {
                !["unittest.TestCase", "TestCase", "object"].contains(&&*code.head(*parent))
            }),
            None if node.kind() == "macro_invocation" => {
                !ancestors(*node).any(|outer| is(outer, code.language.functions))
            }
            None => code.call_in(*node).is_some_and(|call| {
                let is_named = call
                    .child_by_field_name("arguments")
                    .is_some_and(|given| given.named_child_count() > 0);
                code.is_statement(*node)
                    && is_named
                    && imported.contains(code.callee(call).split('.').next().unwrap_or_default())
            }),
        })
}
