//! Recognises tests, assertions and imports in JavaScript and TypeScript.
//!
//! It knows Jest, Vitest, Mocha with Chai, node:test, tape, AVA and Deno. A test's "context" is the
//! first parameter of its function: `t` in tape and AVA, or the `done` callback in Mocha.

use tree_sitter::Node;

use super::{Assertion, DeclaredTest, Dialect, ModulePath, is_named_like_a_check};
use crate::inspect::tokens::string_content;
use crate::mutate::language::Code;
use crate::mutate::syntax::{descendants, is_kind, named_children, without_parentheses};

pub static JAVASCRIPT: Dialect = Dialect {
    read_test,
    read_assertion,
    read_imports,
    overloads_equality: false,
};

/// The functions that declare a test.
const TEST_FUNCTIONS: [&str; 7] = ["it", "test", "xit", "xtest", "fit", "specify", "tape"];
/// The objects whose `test` method declares a test, as in `t.test(…)`.
const TEST_OWNERS: [&str; 3] = ["t", "st", "Deno"];
/// What may follow a test function and still declare a test: `test.skip`, but not `test.beforeEach`.
const TEST_MODIFIERS: [&str; 10] = [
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

/// The assertions that two values are equal.
const EQUALITY_ASSERTIONS: [&str; 13] = [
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
/// The assertions that one value is true.
const TRUTH_ASSERTIONS: [&str; 6] = ["assert", "ok", "true", "truthy", "isTrue", "toBeTruthy"];
/// Words in a chain that change what its last method asserts, as in `expect(a).not.toBe(a)`.
const MEANING_CHANGERS: [&str; 4] = ["not", "resolves", "rejects", "length"];
/// The starts of Testing Library's queries, which throw when they find nothing.
const THROWING_QUERIES: [&str; 4] = ["getBy", "getAllBy", "findBy", "findAllBy"];
/// The methods of a test's context that check nothing.
const NON_CHECKING_METHODS: [&str; 10] = [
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

/// The functions that load the module which their first argument names.
const MODULE_LOADERS: [&str; 5] = [
    "require",
    "import",
    "proxyquire",
    "jest.requireActual",
    "vi.importActual",
];
const EXTENSIONS: [&str; 8] = [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"];

/// A chain is followed through at most this many calls and properties. No assertion is longer.
const MAX_CHAIN_LENGTH: usize = 32;

/// What a call calls, read as a chain of names and calls such as `expect(x).not.toBe`.
struct Chain<'a> {
    /// The names from left to right: `expect`, `not`, `toBe`. There is at least one. The first is
    /// empty if the chain does not start with an identifier.
    names: Vec<String>,
    /// The arguments of the leftmost call within the chain: `x`.
    first_arguments: Vec<Node<'a>>,
}

impl<'a> Chain<'a> {
    /// Reads the chain that `call` calls. Returns `None` if the node is not a call.
    fn called_by(code: Code, call: Node<'a>) -> Option<Self> {
        let mut names = Vec::new();
        let mut first_arguments = Vec::new();

        // The outermost node is the right end of the chain, so this walks from right to left.
        let mut node = call.child_by_field_name("function")?;
        for _ in 0..MAX_CHAIN_LENGTH {
            if let Some(function) = node.child_by_field_name("function") {
                first_arguments = arguments(node);
                node = function;
            } else if let Some(object) = node.child_by_field_name("object")
                && let Some(property) = node.child_by_field_name("property")
            {
                names.push(code.text_prefix(property).into_owned());
                node = object;
            } else {
                break;
            }
        }

        if node.kind() == "identifier" {
            names.push(code.text_prefix(node).into_owned());
        } else {
            names.push(String::new());
        }
        names.reverse();
        Some(Self {
            names,
            first_arguments,
        })
    }

    fn first_name(&self) -> &str {
        &self.names[0]
    }

    fn last_name(&self) -> &str {
        &self.names[self.names.len() - 1]
    }

    /// If calling this chain declares a test, returns its modifiers, such as `skip` for `it.skip`.
    fn test_modifiers(&self) -> Option<&[String]> {
        let modifiers = match &self.names[..] {
            [owner, method, rest @ ..]
                if TEST_OWNERS.contains(&owner.as_str()) && method == "test" =>
            {
                rest
            }
            [function, rest @ ..] if TEST_FUNCTIONS.contains(&function.as_str()) => rest,
            _ => return None,
        };
        let are_all_known = modifiers
            .iter()
            .all(|name| TEST_MODIFIERS.contains(&name.as_str()));
        if are_all_known { Some(modifiers) } else { None }
    }
}

/// Returns the arguments of a call, each without any parentheses around it.
fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    let Some(list) = call.child_by_field_name("arguments") else {
        return Vec::new();
    };
    named_children(list)
        .into_iter()
        .map(without_parentheses)
        .collect()
}

/// Returns the test that a call such as `it('a', () => { … })` declares.
fn read_test<'a>(code: Code<'a>, node: Node<'a>) -> Option<DeclaredTest<'a>> {
    let chain = Chain::called_by(code, node)?;
    let modifiers = chain.test_modifiers()?;
    let function = arguments(node)
        .into_iter()
        .rfind(|argument| is_kind(*argument, &["arrow_function", "function_expression"]))?;
    let body = function.child_by_field_name("body")?;

    let is_empty = body.kind() == "statement_block"
        && named_children(body)
            .iter()
            .all(|statement| statement.kind() == "empty_statement");
    // Under `each`, the first parameter is a value from the table and not a context.
    let has_table = modifiers.iter().any(|name| name == "each");
    let checks_through_context = !has_table
        && first_parameter(function).is_some_and(|context| {
            let context = code.text(context);
            descendants(body).any(|inner| can_fail_through_context(code, inner, &context))
        });

    Some(DeclaredTest {
        name: None,
        body,
        is_empty,
        can_fail_without_assertion: checks_through_context,
        is_exclusive: chain.first_name() == "fit" || modifiers.iter().any(|name| name == "only"),
    })
}

/// Returns a function's first parameter, without any TypeScript type.
fn first_parameter(function: Node<'_>) -> Option<Node<'_>> {
    // An arrow function may have one parameter and no parentheses, as in `t => …`.
    if let Some(only) = function.child_by_field_name("parameter") {
        return Some(only);
    }
    let first = *named_children(function.child_by_field_name("parameters")?).first()?;
    Some(first.child_by_field_name("pattern").unwrap_or(first))
}

/// Whether a node is a call that can fail a test through its context, whose name is `context`. Such
/// calls are `t.equal(a, b)`, `done(error)`, and any that hands the context on: `close(done)`.
fn can_fail_through_context(code: Code, node: Node, context: &str) -> bool {
    let Some(chain) = Chain::called_by(code, node) else {
        return false;
    };
    let arguments = arguments(node);

    let is_check = match chain.names.get(1) {
        Some(method) => !NON_CHECKING_METHODS.contains(&method.as_str()),
        None => !arguments.is_empty(),
    };
    if is_check && chain.first_name() == context {
        return true;
    }
    arguments
        .iter()
        .any(|argument| code.text_prefix(*argument) == context)
}

/// Returns what a node asserts, if it is an assertion, a `throw` or a use of Chai's `.should`.
fn read_assertion(code: Code, node: Node) -> Option<Assertion> {
    let is_should = node
        .child_by_field_name("property")
        .is_some_and(|name| code.text_prefix(name) == "should");
    if is_should || node.kind() == "throw_statement" {
        return Some(Assertion::Other);
    }

    let chain = Chain::called_by(code, node)?;
    let operands = assertion_operands(&chain, node)?;
    let has_changed_meaning = chain
        .names
        .iter()
        .any(|name| MEANING_CHANGERS.contains(&name.as_str()));
    if has_changed_meaning {
        return Some(Assertion::Other);
    }

    let method = chain.last_name();
    Some(match operands[..] {
        [left, right, ..] if EQUALITY_ASSERTIONS.contains(&method) => {
            Assertion::from_operands(code, &[left], &[right])
        }
        [value, ..] if TRUTH_ASSERTIONS.contains(&method) => {
            Assertion::from_condition(code, &[value])
        }
        _ => Assertion::Other,
    })
}

/// Returns the values that a call of `chain` asserts something about, or `None` if the call is not
/// an assertion. The list is empty for an assertion whose arguments have no known meaning.
fn assertion_operands<'a>(chain: &Chain<'a>, call: Node<'a>) -> Option<Vec<Node<'a>>> {
    let method = chain.last_name();
    match chain.first_name() {
        // `expect(x)` alone asserts nothing. The call of its matcher is the assertion.
        "expect" if chain.names.len() == 1 => None,
        "expect" => {
            let actual = chain.first_arguments.first().copied();
            Some(actual.into_iter().chain(arguments(call)).collect())
        }
        "assert" | "assertEquals" | "t" | "st" if !NON_CHECKING_METHODS.contains(&method) => {
            Some(arguments(call))
        }
        _ if is_throwing_query(method) => Some(Vec::new()),
        _ if chain.names.iter().any(|name| is_named_like_a_check(name)) => Some(Vec::new()),
        _ => None,
    }
}

fn is_throwing_query(method: &str) -> bool {
    THROWING_QUERIES
        .iter()
        .any(|query| method.starts_with(query))
}

/// Returns the module that an `import`, an `export … from` or a call such as `require('./a')` names.
fn read_imports(code: Code, node: Node) -> Vec<ModulePath> {
    let specifier = node
        .child_by_field_name("source")
        .or_else(|| loader_argument(code, node));
    match specifier.and_then(|specifier| string_content(code, specifier)) {
        Some(path) => vec![split_module_path(&path)],
        None => Vec::new(),
    }
}

/// Returns the first argument of a call that loads a module, or `None` for any other node.
fn loader_argument<'a>(code: Code, node: Node<'a>) -> Option<Node<'a>> {
    let function = code.text_prefix(node.child_by_field_name("function")?);
    if !MODULE_LOADERS.contains(&&*function) {
        return None;
    }
    arguments(node).first().copied()
}

/// Splits a path such as `../src/shop.js` into its parts, without the extension.
fn split_module_path(path: &str) -> ModulePath {
    let stem = EXTENSIONS
        .iter()
        .find_map(|extension| path.strip_suffix(extension))
        .unwrap_or(path);
    stem.trim_end_matches('/')
        .split('/')
        .map(str::to_owned)
        .collect()
}
