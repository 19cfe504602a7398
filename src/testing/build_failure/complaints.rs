//! Recognises the lines with which common compilers, linters and formatters reject code.

use std::sync::LazyLock;

use regex::Regex;

/// Each tool's name for use in a sentence, and a regex for a line that only it prints. The first
/// match is reported.
const COMPLAINT_PATTERNS: &[(&str, &str)] = &[
    // error: could not compile `a`
    (
        "rustc",
        r"^error: could not compile |^error: aborting due to ",
    ),
    // a.ts(3,7): error TS2367: …
    (
        "tsc",
        r"\berror TS[0-9]+:|\berror +TS[0-9]+|TSError: .*Unable to compile",
    ),
    // Transform failed with 1 error
    (
        "a JavaScript bundler",
        r"Transform failed with [0-9]+ error|Build failed with [0-9]+ error",
    ),
    // ./a.go:4:2: declared and not used: x
    ("go", r"\[build failed\]|^(vet: )?[^ ]+\.go:[0-9]+:[0-9]+: "),
    // A.java:5: error: …, or the summary of Maven or Gradle
    (
        "javac",
        r"\.java:[0-9]+: error: |COMPILATION ERROR|Compilation failed; see |^error: warnings found and -Werror",
    ),
    // e: file:///p/A.kt:3:5 …
    ("kotlinc", r"^e: .*\.kts?\b|\.kts?:[0-9]+:[0-9]+: error: "),
    // A.cs(4,9): error CS0165: …
    ("the C# compiler", r"\berror (CS|CA|IDE)[0-9]{4}:"),
    // A.swift:3:9: error: …
    ("swiftc", r"\.swift:[0-9]+:[0-9]+: error: "),
    // a.c:3:9: error: …
    (
        "the C or C++ compiler",
        r"\.(c|cc|cpp|cxx|h|hh|hpp|hxx):[0-9]+:[0-9]+: (fatal )?error: |\berror C[0-9]{4}:",
    ),
    // undefined reference to `f'
    (
        "the linker",
        r"undefined reference to |^collect2: error|linker command failed",
    ),
    // SyntaxError: invalid syntax, which pytest prints after an `E`
    (
        "Python's parser",
        r"^(E +)?(IndentationError|TabError): |^(E +)?SyntaxError: (invalid syntax|expected |unmatched )",
    ),
    // a.rb:3: syntax error
    ("Ruby's parser", r"\.rb:[0-9]+: syntax error"),
    // PHP Parse error: …
    ("PHP's parser", r"^(PHP )?Parse error: "),
    // a.sh: line 3: syntax error
    ("the shell's parser", r": (line )?[0-9]+: [Ss]yntax error"),
    // a.py:3: error: …
    (
        "a Python type checker",
        r"\.py:[0-9]+(:[0-9]+)?(:| -) error: ",
    ),
    // a.py:1:8: F401 …
    (
        "a Python linter",
        r"\.py:[0-9]+:[0-9]+: [A-Z]+[0-9]{3,4}\b|^ *--> [^ ]+\.py:[0-9]+:[0-9]+",
    ),
    // ✖ 1 problem (1 error, 0 warnings)
    (
        "eslint",
        r"^✖ [0-9]+ problems? \([1-9]|^ESLint found too many warnings|^standard: Use ",
    ),
    // ^--^ SC2086
    ("shellcheck", r"\^-*\^? SC[0-9]{4}\b|\[SC[0-9]{4}\]$"),
    // 3 files inspected, 1 offense detected
    ("rubocop", r"inspected, [1-9][0-9]* offenses? detected"),
    // Diff in src/lib.rs:3:, or the like from black, prettier or clang-format
    (
        "a formatter",
        r"^Diff in .*\.rs|^[Ww]ould reformat|Code style issues found|code should be clang-formatted",
    ),
];

static COMPLAINT_REGEXES: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    COMPLAINT_PATTERNS
        .iter()
        .map(|(tool, pattern)| {
            // `(?mR)` makes `^` and `$` match at each line, whether it ends in LF or CRLF.
            let regex = Regex::new(&format!("(?mR){pattern}")).expect("a valid pattern");
            (*tool, regex)
        })
        .collect()
});

/// A line in which a compiler, linter or formatter rejects the code.
#[derive(Debug, PartialEq)]
pub struct Complaint<'a> {
    /// The tool's name, for use in a sentence.
    pub tool: &'static str,
    pub line: &'a str,
}

/// Returns every complaint in the output, tool by tool.
pub fn complaints(output: &str) -> impl Iterator<Item = Complaint<'_>> {
    COMPLAINT_REGEXES.iter().flat_map(move |(tool, regex)| {
        regex.find_iter(output).map(move |found| Complaint {
            tool,
            line: line_at(output, found.start()).trim(),
        })
    })
}

/// Returns the whole line that holds the byte at `offset`.
fn line_at(text: &str, offset: usize) -> &str {
    let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    text[start..].lines().next().unwrap_or_default()
}
