//! Recognises tests, assertions and imports in Python, as pytest and unittest write them.

use tree_sitter::Node;

use super::{Assertion, DeclaredTest, Dialect, ModulePath};
use crate::inspect::tokens::string_content;
use crate::mutate::language::Code;
use crate::mutate::syntax::{ancestors, is_kind, named_children, without_parentheses};

pub static PYTHON: Dialect = Dialect {
    read_test,
    read_assertion,
    read_imports,
    overloads_equality: true,
};

/// unittest's assertions that two values are equal.
const EQUALITY_ASSERTIONS: [&str; 7] = [
    "assertEqual",
    "assertEquals",
    "assertIs",
    "assertAlmostEqual",
    "assertListEqual",
    "assertDictEqual",
    "assertCountEqual",
];

/// The functions that import the module which their first argument names.
const MODULE_LOADERS: [&str; 3] = ["import_module", "importorskip", "__import__"];

/// Returns the test that a node declares, if it is a function or method that a runner would collect.
fn read_test<'a>(code: Code<'a>, node: Node<'a>) -> Option<DeclaredTest<'a>> {
    if node.kind() != "function_definition" {
        return None;
    }
    let name = code.text_prefix(node.child_by_field_name("name")?);
    if !name.starts_with("test") || is_inside_a_function(node) {
        return None;
    }
    if has_decorator(code, node, &["fixture", "abstractmethod"]) {
        return None;
    }
    let body = node.child_by_field_name("body")?;

    // Methods of the same name in different classes do not replace each other.
    let class = ancestors(node).find_map(|outer| outer.child_by_field_name("name"));
    let qualified_name = match class {
        Some(class) => format!("{}.{name}", code.text_prefix(class)),
        None => name.into_owned(),
    };

    Some(DeclaredTest {
        name: Some(qualified_name),
        body,
        is_empty: named_children(body).into_iter().all(does_nothing),
        can_fail_without_assertion: has_decorator(code, node, &["raises", "expectedFailure"]),
        is_exclusive: false,
    })
}

fn is_inside_a_function(node: Node) -> bool {
    ancestors(node).any(|outer| outer.kind() == "function_definition")
}

/// Whether a function has a decorator whose text contains one of `words`.
fn has_decorator(code: Code, function: Node, words: &[&str]) -> bool {
    let Some(parent) = function.parent() else {
        return false;
    };
    if parent.kind() != "decorated_definition" {
        return false;
    }
    named_children(parent)
        .into_iter()
        .filter(|part| part.kind() == "decorator")
        .map(|decorator| code.text_prefix(decorator))
        .any(|text| words.iter().any(|word| text.contains(word)))
}

/// Whether a statement is `pass`, `...` or a docstring.
fn does_nothing(statement: Node) -> bool {
    match named_children(statement)[..] {
        [only] if statement.kind() == "expression_statement" => {
            is_kind(only, &["string", "ellipsis"])
        }
        _ => is_kind(statement, &["pass_statement", "string", "ellipsis"]),
    }
}

/// Returns what a node asserts, if it is an `assert`, a `raise` or a call that checks something.
fn read_assertion(code: Code, node: Node) -> Option<Assertion> {
    match node.kind() {
        "raise_statement" => Some(Assertion::Other),
        "assert_statement" => read_assert_statement(code, node),
        "call" => read_assertion_call(code, node),
        _ => None,
    }
}

fn read_assert_statement(code: Code, statement: Node) -> Option<Assertion> {
    let condition = without_parentheses(*named_children(statement).first()?);
    // `assert (x, "message")` tests a tuple, and any tuple that is not empty is true.
    if condition.kind() == "tuple" && !named_children(condition).is_empty() {
        return Some(Assertion::TrueConstant);
    }
    Some(Assertion::from_condition(code, &[condition]))
}

fn read_assertion_call(code: Code, call: Node) -> Option<Assertion> {
    let name = code.called_name(call);
    let arguments = named_children(call.child_by_field_name("arguments")?);
    match (name.as_str(), &arguments[..]) {
        (name, [left, right, ..]) if EQUALITY_ASSERTIONS.contains(&name) => {
            Some(Assertion::from_operands(code, &[*left], &[*right]))
        }
        ("assertTrue", [value, ..]) => Some(Assertion::from_condition(code, &[*value])),
        ("raises" | "warns" | "deprecated_call" | "fail", _) => Some(Assertion::Other),
        (name, _) => Assertion::from_called_name(name),
    }
}

/// Returns the modules that an `import`, a `from … import` or a call such as `import_module` names.
fn read_imports(code: Code, node: Node) -> Vec<ModulePath> {
    match node.kind() {
        "import_statement" => read_plain_import(code, node),
        "import_from_statement" => read_from_import(code, node),
        "call" => loaded_module(code, node).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// Returns both `a` and `b` for `import a.b`, since it gives the test access to each.
fn read_plain_import(code: Code, statement: Node) -> Vec<ModulePath> {
    named_children(statement)
        .into_iter()
        .flat_map(|name| imported_path(code, name))
        .map(|part| vec![part])
        .collect()
}

/// Returns both `a.b` and `a` for `from a import b`, since `b` may or may not be a module.
fn read_from_import(code: Code, statement: Node) -> Vec<ModulePath> {
    let parts = named_children(statement);
    let Some((module, names)) = parts.split_first() else {
        return Vec::new();
    };
    let module = imported_path(code, *module);

    let mut imports = Vec::new();
    for name in names {
        let mut path = module.clone();
        path.extend(imported_path(code, *name));
        imports.push(path);
    }
    imports.push(module);
    imports
}

/// Returns the module that a call such as `import_module("a.b")` loads, or `None` for another call.
fn loaded_module(code: Code, call: Node) -> Option<ModulePath> {
    let [_function, arguments] = named_children(call)[..] else {
        return None;
    };
    if !MODULE_LOADERS.contains(&code.called_name(call).as_str()) {
        return None;
    }
    let name = string_content(code, *named_children(arguments).first()?)?;
    Some(split_dotted_name(&name))
}

/// Returns the path of one name in an import, without any alias: `a.b` for `a.b as c`.
fn imported_path(code: Code, name: Node) -> ModulePath {
    let without_alias = name.child_by_field_name("name").unwrap_or(name);
    split_dotted_name(&code.text_prefix(without_alias))
}

/// Splits a name such as `a.b` at its dots. The leading dots of a relative import are dropped.
fn split_dotted_name(name: &str) -> ModulePath {
    name.split('.')
        .filter(|part| !part.is_empty())
        .map(str::to_owned)
        .collect()
}
