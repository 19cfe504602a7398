//! Jest, Vitest, Mocha with Chai, node:test, tape, AVA and Deno, in JavaScript and TypeScript.

use tree_sitter::Node;

use super::{Claim, Declared, Dialect, names_a_check};
use crate::inspect::tokens::string_content;
use crate::mutate::language::Code;
use crate::mutate::syntax::{descendants, is, parts, unwrapped};

pub static JAVASCRIPT: Dialect = Dialect {
    test,
    claim,
    imports,
    overloads_equality: false,
};

const TESTS: [&str; 7] = ["it", "test", "xit", "xtest", "fit", "specify", "tape"];
const MODIFIERS: [&str; 10] = [
    "only",
    "skip",
    "each",
    "concurrent",
    "serial",
    "failing",
    "fails",
    "skipIf",
    "runIf",
    "for",
];
const EQUALITIES: [&str; 13] = [
    "toBe",
    "toEqual",
    "toStrictEqual",
    "equal",
    "equals",
    "eq",
    "eql",
    "strictEqual",
    "deepEqual",
    "deepStrictEqual",
    "same",
    "is",
    "assertEquals",
];
const TRUTHS: [&str; 6] = ["assert", "ok", "true", "truthy", "isTrue", "toBeTruthy"];
/// The methods of a test's context that check nothing.
const CHORES: [&str; 10] = [
    "end",
    "plan",
    "comment",
    "log",
    "diagnostic",
    "teardown",
    "after",
    "before",
    "mock",
    "timeout",
];
/// A longer chain of calls is no assertion's.
const MAX_CHAIN: usize = 32;

/// The names in a chain such as `expect(x).not.toBe`, and the arguments of its innermost call.
fn chain<'a>(code: Code, mut node: Node<'a>) -> (Vec<String>, Vec<Node<'a>>) {
    let (mut names, mut innermost) = (Vec::new(), Vec::new());
    for _ in 0..MAX_CHAIN {
        if let Some(function) = node.child_by_field_name("function") {
            (innermost, node) = (arguments(node), function);
        } else if let Some((object, name)) = node
            .child_by_field_name("object")
            .zip(node.child_by_field_name("property"))
        {
            names.push(code.head(name).into_owned());
            node = object;
        } else {
            break;
        }
    }
    names.push(if node.kind() == "identifier" {
        code.head(node).into_owned()
    } else {
        String::new()
    });
    names.reverse();
    (names, innermost)
}

fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    call.child_by_field_name("arguments")
        .map(parts)
        .unwrap_or_default()
        .into_iter()
        .map(unwrapped)
        .collect()
}

fn test<'a>(code: Code<'a>, node: Node<'a>) -> Option<Declared<'a>> {
    let (names, _) = chain(code, node.child_by_field_name("function")?);
    let modifiers = match &names[..] {
        [owner, name, rest @ ..]
            if ["t", "st", "Deno"].contains(&owner.as_str()) && name == "test" =>
        {
            rest
        }
        [name, rest @ ..] if TESTS.contains(&name.as_str()) => rest,
        _ => return None,
    };
    let function = arguments(node)
        .into_iter()
        .rfind(|argument| is(*argument, &["arrow_function", "function_expression"]));
    let function = function.filter(|_| {
        modifiers
            .iter()
            .all(|name| MODIFIERS.contains(&name.as_str()))
    })?;
    let body = function.child_by_field_name("body")?;
    let is_empty = body.kind() == "statement_block"
        && parts(body)
            .iter()
            .all(|part| part.kind() == "empty_statement");
    let context = function.child_by_field_name("parameter").or_else(|| {
        let first = *parts(function.child_by_field_name("parameters")?).first()?;
        Some(first.child_by_field_name("pattern").unwrap_or(first))
    });
    Some(Declared {
        is_checked_otherwise: !modifiers.iter().any(|name| name == "each")
            && context.is_some_and(|context| uses(code, body, &code.text(context))),
        is_exclusive: names[0] == "fit" || modifiers.iter().any(|name| name == "only"),
        ..Declared::new(body, is_empty)
    })
}

/// Whether a test checks something through its context, or hands that or its `done` to other code.
fn uses(code: Code, body: Node, context: &str) -> bool {
    descendants(body).any(|node| match node.child_by_field_name("function") {
        Some(function) => {
            let (names, arguments) = (chain(code, function).0, arguments(node));
            let checks = names.get(1).map_or(!arguments.is_empty(), |method| {
                !CHORES.contains(&method.as_str())
            });
            (names[0] == context && checks)
                || arguments
                    .iter()
                    .any(|argument| code.head(*argument) == context)
        }
        None => false,
    })
}

fn claim(code: Code, node: Node) -> Option<Claim> {
    let is_should = node
        .child_by_field_name("property")
        .is_some_and(|name| code.head(name) == "should");
    if is_should || node.kind() == "throw_statement" {
        return Some(Claim::Other);
    }
    let (names, subject) = chain(code, node.child_by_field_name("function")?);
    let (first, last, given) = (
        names.first()?.as_str(),
        names.last()?.as_str(),
        arguments(node),
    );
    let is_altered = names
        .iter()
        .any(|name| ["not", "resolves", "rejects", "length"].contains(&name.as_str()));
    let operands = match first {
        // `expect(x)` is the start of an assertion, and its matcher is the rest.
        "expect" if names.len() == 1 => return None,
        "expect" => [&subject[..subject.len().min(1)], &given].concat(),
        "assert" | "assertEquals" | "t" | "st" if !CHORES.contains(&last) => given,
        // Testing Library's queries throw when they find nothing.
        _ if ["getBy", "getAllBy", "findBy", "findAllBy"]
            .iter()
            .any(|query| last.starts_with(query)) =>
        {
            vec![]
        }
        _ if names.iter().any(|name| names_a_check(name)) => vec![],
        _ => return None,
    };
    Some(match operands[..] {
        [left, right, ..] if EQUALITIES.contains(&last) && !is_altered => {
            Claim::equal(code, &[left], &[right])
        }
        [value, ..] if TRUTHS.contains(&last) && !is_altered => Claim::holds(code, &[value]),
        _ => Claim::Other,
    })
}

fn imports(code: Code, node: Node) -> Vec<Vec<String>> {
    let loaded = || {
        let loader = code.head(node.child_by_field_name("function")?);
        let loads = [
            "require",
            "import",
            "proxyquire",
            "jest.requireActual",
            "vi.importActual",
        ]
        .contains(&&*loader);
        arguments(node).first().copied().filter(|_| loads)
    };
    let path = node
        .child_by_field_name("source")
        .or_else(loaded)
        .and_then(|path| string_content(code, path));
    let parts = |path: String| {
        let extensions = [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"];
        let path = extensions
            .iter()
            .find_map(|extension| path.strip_suffix(extension))
            .unwrap_or(&path);
        path.trim_end_matches('/')
            .split('/')
            .map(str::to_owned)
            .collect()
    };
    path.map(parts).into_iter().collect()
}
