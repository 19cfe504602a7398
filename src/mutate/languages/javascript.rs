//! The syntax of JavaScript and TypeScript, and how edits are written in them.

use tree_sitter::Node;

use super::{BRACES, Language};
use crate::mutate::language::{Code, Tripwire};
use crate::mutate::phrases::{Filler, Phrases};
use crate::mutate::syntax::is_kind;

/// What JavaScript and TypeScript share.
const SCRIPT: Language = Language {
    runs_top_level: true,
    functions: &[
        "function_declaration",
        "function_expression",
        "generator_function_declaration",
        "arrow_function",
        "method_definition",
    ],
    blocks: &["statement_block", "program"],
    results: &["return_statement", "arrow_function"],
    assignments: &[
        "variable_declarator",
        "assignment_expression",
        "augmented_assignment_expression",
    ],
    opaque: &[
        "type_annotation",
        "type_alias_declaration",
        "interface_declaration",
        "enum_declaration",
        "ambient_declaration",
        "decorator",
    ],
    numeric_arithmetic: &["-", "*", "/"],
    mixed_arithmetic: &["+"],
    phrases: Phrases {
        disguised_true: r#"typeof globalThis === "object""#,
        disguised_false: r#"typeof globalThis !== "object""#,
        null: Some("undefined"),
        abort: Some("(() => { throw new Error(); })();"),
        filler: Some(Filler {
            function: "function checked(flag = false) {\n  let total = 0;\n  if (flag) {\nLINES  }\n  return total;\n}\n\nchecked();\nchecked(WHEN);\n",
            line: "    total += 1;\n",
        }),
        ..BRACES.phrases
    },
    is_test,
    ..BRACES
};

pub static JAVASCRIPT: Language = Language {
    name: "javascript",
    extensions: &["js", "jsx", "mjs", "cjs"],
    interpreters: &["node"],
    grammar: grammar!("javascript", tree_sitter_javascript::LANGUAGE),
    is_compiled: false,
    tripwire: Tripwire {
        // Tests often mock `writeFileSync`. What has been marked is remembered, so that a hot loop stays quick.
        mark: r#"void (process["MARKER"] ||= [(process.getBuiltinModule || require)("fs")].map((fs) => fs.closeSync(fs.openSync("MARKER", "w"))))"#,
        value: Some("(TRIP, CODE)"),
        ..BRACES.tripwire
    },
    ..SCRIPT
};

/// What TypeScript and TSX share, which is all but the grammar and the files that it is for.
const TYPED: Language = Language {
    name: "typescript",
    tripwire: Tripwire {
        mark: r#"void ((globalThis as any).process["MARKER"] ||= [(globalThis as any).process.getBuiltinModule("fs")].map((fs) => fs.closeSync(fs.openSync("MARKER", "w"))))"#,
        value: Some("(TRIP, CODE)"),
        ..BRACES.tripwire
    },
    phrases: Phrases {
        null: Some("undefined as never"),
        ..SCRIPT.phrases
    },
    ..SCRIPT
};

pub static TYPESCRIPT: Language = Language {
    extensions: &["ts", "mts", "cts"],
    interpreters: &["tsx", "ts-node"],
    grammar: grammar!("typescript", tree_sitter_typescript::LANGUAGE_TYPESCRIPT),
    ..TYPED
};

pub static TSX: Language = Language {
    extensions: &["tsx"],
    grammar: grammar!("typescript", tree_sitter_typescript::LANGUAGE_TSX),
    ..TYPED
};

/// Whether a node is a call such as `test("…", () => …)`, or Vitest's `if (import.meta.vitest)`
/// block.
fn is_test(code: Code, node: Node) -> bool {
    is_test_call(code, node)
        || code
            .condition(node)
            .is_some_and(|condition| code.text_prefix(condition).contains("import.meta.vitest"))
}

/// Whether a node calls a test framework with a function. The product may have a `test(a)` of its
/// own.
fn is_test_call(code: Code, node: Node) -> bool {
    is_kind(node, &["call_expression"])
        && matches!(&*code.callee(node), "describe" | "it" | "test" | "Deno.test")
        // A function has a brace or an arrow.
        && node
            .child_by_field_name("arguments")
            .is_some_and(|arguments| code.text(arguments).contains(['{', '>']))
}
