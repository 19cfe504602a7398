//! Finds the strings, globs and regular expressions with which a hook's script tests a call.

use super::script_pattern::ScriptPattern;
use crate::text::pattern;

/// A longer text is taken for data, and not for a pattern.
const MAX_PATTERN_BYTES: usize = 400;

/// Returns the script's patterns in order. One that appears twice is returned once.
pub fn find_patterns(script: &str) -> Vec<ScriptPattern> {
    let mut patterns: Vec<ScriptPattern> = Vec::new();
    let mut list_start = None;
    for (line, number) in script.lines().zip(1..) {
        if is_comment_or_output(line) {
            continue;
        }
        if !is_list_item(line) {
            list_start = None;
        } else if list_start.is_none() {
            list_start = Some(number);
        }

        for text in candidates_in(line) {
            if could_be_pattern(&text) && !patterns.iter().any(|known| known.text == text) {
                patterns.push(ScriptPattern {
                    text,
                    line: number,
                    list_start,
                });
            }
        }
    }
    patterns
}

/// Whether the line is blank, is a comment, or only prints, imports or sets shell options.
fn is_comment_or_output(line: &str) -> bool {
    if pattern!(r"^\s*($|#|//|/\*|\* )").is_match(line) {
        return true;
    }
    let prints_or_imports =
        pattern!(r"^\s*(echo|printf|print|console\.|log|import|from|source|set )").is_match(line);
    // `echo "$command" | grep …` starts as if it printed, but is a test.
    prints_or_imports && !pattern!(r"grep|=~").is_match(line)
}

/// Whether the line holds one string or regex and nothing else, as in `r"rm -rf",  # why`.
fn is_list_item(line: &str) -> bool {
    pattern!(r#"^\s*(r?"[^"]*"|r?'[^']*'|/.*/\w*),?\s*(#.*|//.*)?$"#).is_match(line)
}

/// Returns the globs of the line's `case` arms, or else its strings and regular expressions.
fn candidates_in(line: &str) -> Vec<String> {
    let globs = case_globs(line);
    if globs.is_empty() {
        literals(line)
    } else {
        globs
    }
}

/// Returns the globs of a shell's `case` arms without their quotes: `*rm -rf*` and `*.pem` for
/// `*"rm -rf"* | *.pem) exit 2 ;;`.
fn case_globs(line: &str) -> Vec<String> {
    // A regex for grep has bars and closing parentheses too.
    if line.contains("grep") {
        return Vec::new();
    }
    // An arm follows the start of the line, `in` or `;;`. Group 1 is its text up to the `)`.
    let arm = pattern!(r#"(?:^\s*|\bin\s+|;;\s*)((?:[\w*./|@:=+~ -]|"[^"$]*"|'[^']*'|\\ )+)\)"#);
    let mut globs = Vec::new();
    for found in arm.captures_iter(line) {
        let choices = &found[1];
        if !choices.contains(['*', '|']) {
            continue;
        }
        for glob in choices.split('|') {
            globs.push(glob.trim().replace(['"', '\'', '\\'], ""));
        }
    }
    globs
}

/// Returns the text of each string, regex and glob in the line, without its delimiters.
fn literals(line: &str) -> Vec<String> {
    let literal = pattern!(
        // Bash's unquoted regex: `=~ git\ push`.
        r#"=~\s+((?:\\.|[^\s\\"'])(?:\\.|[^\s\\])*)"#,
        // Bash's glob: `== *"git push"*`.
        r#"|==\s+(\*(?:"[^"]*"|[^\s"])+)"#,
        // JavaScript's regex inside a line: `(/git push/i.test`.
        r"|[=(,\[!]\s*/((?:\\.|\[[^\]]*\]|[^/\\\[])+)/[gimsu]*(?:[.,;)]|$)",
        // JavaScript's regex at the start of a line: `/git push/,`.
        r"|^\s*/((?:\\.|\[[^\]]*\]|[^/\\\[])+)/[gimsu]*[.,]",
        // A string in single or double quotes.
        r#"|'([^']*)'|"((?:\\.|[^"\\])*)""#
    );
    let mut texts = Vec::new();
    for found in literal.captures_iter(line) {
        // Each alternative has one group, and only that of the one which matched is set.
        let Some(group) = found.iter().skip(1).flatten().next() else {
            continue;
        };
        let text = group.as_str();
        if text.starts_with('*') {
            // The quotes inside a glob are the shell's, and not part of what it matches.
            texts.push(text.replace('"', ""));
        } else {
            texts.push(text.to_owned());
        }
    }
    texts
}

/// Whether the text could be about a command or a path, and is no message or field of the event.
fn could_be_pattern(text: &str) -> bool {
    let hook_plumbing = pattern!(
        // An interpolation: `$name` or `{name}`.
        r"\$[\w{(]|\{\w*[a-z]\w*\}",
        // Text that names a field of the event or the answer: `.tool_input.command`.
        r"|tool_?(input|name|Args|Name)|file_?[pP]ath|[hH]ook[A-Z_]|ermission",
        // A whole word that most hooks have: `utf-8`, `deny` or `Bash`.
        r"|^(?i:utf-?8|command|content|cwd|deny|allow|ask|block|decision|reason|true|false|",
        r"bash|write|edit|multiedit|read|__main__|pretooluse|new_string|string)$",
    );
    // Matches `Use pnpm here`, `BLOCKED:`, eight words or more, a full stop inside, and emoji.
    let message =
        pattern!(r"^\W*[A-Z][a-z]+\b.* [a-z]|^[A-Z]+:|^(\S+ ){7}|[a-z]{2}\. |[^\x00-\x7f]");
    let two_letters = pattern!(r"[a-zA-Z]{2}");

    text.len() <= MAX_PATTERN_BYTES
        && two_letters.is_match(text)
        && !hook_plumbing.is_match(text)
        && !message.is_match(text)
}
