use super::{BRACES, Language};
use crate::mutate::language::Tripwire;
use crate::mutate::phrases::Phrases;
use crate::mutate::syntax::is;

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
        yes: r#"typeof globalThis === "object""#,
        no: r#"typeof globalThis !== "object""#,
        nothing: "undefined",
        abort: "(() => { throw new Error(); })();",
        filler: [
            "function checked(flag = false) {\n  let total = 0;\n  if (flag) {\nLINES  }\n  return total;\n}\n\nchecked();\nchecked(WHEN);\n",
            "    total += 1;\n",
        ],
        ..BRACES.phrases
    },
    is_test: |code, node| {
        let is_suite = is(node, &["call_expression"])
            && ["describe", "it", "test", "Deno.test"].contains(&&*code.callee(node));
        let has_body = || {
            node.child_by_field_name("arguments")
                .is_some_and(|arguments| code.text(arguments).contains(['{', '>']))
        };
        (is_suite && has_body())
            || code
                .condition(node)
                .is_some_and(|condition| code.head(condition).contains("import.meta.vitest"))
    },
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
        value: "(TRIP, CODE)",
        ..BRACES.tripwire
    },
    ..SCRIPT
};

const TYPED: Language = Language {
    name: "typescript",
    tripwire: Tripwire {
        mark: r#"void ((globalThis as any).process["MARKER"] ||= [(globalThis as any).process.getBuiltinModule("fs")].map((fs) => fs.closeSync(fs.openSync("MARKER", "w"))))"#,
        value: "(TRIP, CODE)",
        ..BRACES.tripwire
    },
    phrases: Phrases {
        nothing: "undefined as never",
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
