//! pytest and unittest.

use tree_sitter::Node;

use super::{Claim, Declared, Dialect, names_a_check};
use crate::inspect::tokens::string_content;
use crate::mutate::language::Code;
use crate::mutate::syntax::{ancestors, is, parts, unwrapped};

pub static PYTHON: Dialect = Dialect {
    test,
    claim,
    imports,
    overloads_equality: true,
};

const EQUALITIES: [&str; 7] = [
    "assertEqual",
    "assertEquals",
    "assertIs",
    "assertAlmostEqual",
    "assertListEqual",
    "assertDictEqual",
    "assertCountEqual",
];

fn test<'a>(code: Code<'a>, node: Node<'a>) -> Option<Declared<'a>> {
    let name = code.head(
        node.child_by_field_name("name")
            .filter(|_| node.kind() == "function_definition")?,
    );
    if !name.starts_with("test")
        || ancestors(node).any(|outer| outer.kind() == "function_definition")
    {
        return None;
    }
    let decorators = node
        .parent()
        .filter(|parent| parent.kind() == "decorated_definition")
        .map(parts);
    let is_decorated = |word: &str| {
        decorators
            .iter()
            .flatten()
            .any(|part| part.kind() == "decorator" && code.head(*part).contains(word))
    };
    if is_decorated("fixture") || is_decorated("abstractmethod") {
        return None;
    }
    let body = node.child_by_field_name("body")?;
    let is_filler = |statement: &Node| match parts(*statement)[..] {
        [only] if statement.kind() == "expression_statement" => is(only, &["string", "ellipsis"]),
        _ => is(*statement, &["pass_statement", "string", "ellipsis"]),
    };
    let class = ancestors(node)
        .find_map(|outer| outer.child_by_field_name("name"))
        .map(|class| code.head(class));
    Some(Declared {
        name: Some(class.map_or(name.to_string(), |class| format!("{class}.{name}"))),
        is_checked_otherwise: is_decorated("raises") || is_decorated("expectedFailure"),
        ..Declared::new(body, parts(body).iter().all(is_filler))
    })
}

fn claim(code: Code, node: Node) -> Option<Claim> {
    match node.kind() {
        "raise_statement" => Some(Claim::Other),
        "assert_statement" => {
            let condition = unwrapped(*parts(node).first()?);
            // `assert (x, "message")` tests a pair, and every pair is true.
            let is_pair = condition.kind() == "tuple" && !parts(condition).is_empty();
            Some(if is_pair {
                Claim::Vacuous
            } else {
                Claim::holds(code, &[condition])
            })
        }
        "call" => {
            let (name, given) = (
                code.called_name(node),
                parts(node.child_by_field_name("arguments")?),
            );
            match (name.as_str(), &given[..]) {
                (name, [left, right, ..]) if EQUALITIES.contains(&name) => {
                    Some(Claim::equal(code, &[*left], &[*right]))
                }
                ("assertTrue", [value, ..]) => Some(Claim::holds(code, &[*value])),
                ("raises" | "warns" | "deprecated_call" | "fail", _) => Some(Claim::Other),
                (name, _) => names_a_check(name).then_some(Claim::Other),
            }
        }
        _ => None,
    }
}

fn imports(code: Code, node: Node) -> Vec<Vec<String>> {
    let dotted = |path: &str| {
        path.split('.')
            .filter(|part| !part.is_empty())
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let path = |name: Node| dotted(&code.head(name.child_by_field_name("name").unwrap_or(name)));
    match (node.kind(), &parts(node)[..]) {
        // `import a.b` gives the test `a` too.
        ("import_statement", names) => names
            .iter()
            .flat_map(|name| path(*name))
            .map(|part| vec![part])
            .collect(),
        ("import_from_statement", [module, names @ ..]) => names
            .iter()
            .map(|name| [path(*module), path(*name)].concat())
            .chain([path(*module)])
            .collect(),
        ("call", [_, given])
            if ["import_module", "importorskip", "__import__"]
                .contains(&&*code.called_name(node)) =>
        {
            let name = parts(*given)
                .first()
                .and_then(|name| string_content(code, *name));
            name.iter().map(|name| dotted(name)).collect()
        }
        _ => Vec::new(),
    }
}
