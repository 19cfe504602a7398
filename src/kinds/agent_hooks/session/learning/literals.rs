//! Guesses patterns from the text of a hook's files: the strings, globs and regular expressions of
//! its code, and the lines of its data. This covers the comparisons that no watcher can see.

use super::fields::Field;
use super::pattern::{Pattern, Syntax};
use super::trace::Place;
use crate::text::pattern;

/// A longer text is taken for data, and not for a pattern.
const MAX_PATTERN_BYTES: usize = 400;

pub struct Literal {
    pub pattern: Pattern,
    pub place: Place,
    /// For a pattern that has its line to itself, the first line of the list that it is in.
    pub list_start: Option<usize>,
}

/// Returns a file's patterns in order. One that appears twice is returned once.
pub fn find(file: &str, text: &str, is_code: bool) -> Vec<Literal> {
    let mut found: Vec<Literal> = Vec::new();
    // Matches the names of files that a hook opens for other things than its rules.
    if pattern!(r"(^|/)package\.json$|\.(md|log|lock|jsonl)$").is_match(file) {
        return found;
    }
    let mut list_start = None;
    for (line, number) in text.lines().zip(1..) {
        if is_comment_or_output(line) {
            continue;
        }
        if !is_list_item(line) {
            list_start = None;
        } else if list_start.is_none() {
            list_start = Some(number);
        }

        let mut texts = candidates_in(line);
        if texts.is_empty() && !is_code {
            texts.push(line.trim().trim_start_matches("- ").to_owned());
        }
        for text in texts {
            let pattern = guess_syntax(&text);
            if could_be_pattern(&text) && !found.iter().any(|known| known.pattern == pattern) {
                let file = file.to_owned();
                let place = Place { file, line: number };
                found.push(Literal {
                    pattern,
                    place,
                    list_start,
                });
            }
        }
    }
    found
}

/// Whether a literal is worth trying in this field. `looks_at_text` says whether the hook reads what
/// is written.
pub fn suits(pattern: &Pattern, field: &Field, looks_at_text: bool) -> bool {
    match field {
        Field::Path => !pattern!(r" |\\s|space:").is_match(&pattern.text),
        // A counted repeat, as in `AKIA[A-Z]{16}`, is a key.
        Field::Text => looks_at_text || pattern.text.contains('{'),
        Field::StagedText => pattern.text.contains(['{', '\\']),
        Field::StagedPath => false,
        _ => true,
    }
}

fn guess_syntax(text: &str) -> Pattern {
    let is_glob = text.starts_with('*')
        || (text.contains('*') && !text.contains(['\\', '[', '(']) && !text.contains(".*"));
    if is_glob {
        return Pattern::from_shell_glob(text);
    }
    if !text.contains(['\\', '[', '(', '^', '$', '*', '+', '?', '|']) {
        return Pattern::new(text, Syntax::Contains);
    }
    // A string literal doubles its backslashes.
    let text = text.replace(r"\\", r"\");
    // In grep's basic syntax, `mkfs\|fdisk` is a choice. Elsewhere `\|` is a literal bar.
    let is_basic = pattern!(r"[a-z]\\\|[a-z\\.]").is_match(&text)
        && !text.replace(r"\|", "").contains(['|', '+']);
    Pattern::new(
        &text,
        if is_basic {
            Syntax::BasicRegex
        } else {
            Syntax::Regex
        },
    )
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_of_each_language_are_found() {
        for (code, subject) in [
            (
                r#"echo "$c" | grep -qE '(npm|yarn)\s+install'"#,
                "yarn install",
            ),
            (r"[[ $text =~ git\ .*clean ]] && exit 2", "git clean"),
            (r#"  *"helm uninstall"* | *.pem) exit 2 ;;"#, "a.pem"),
            (
                r#"LOCKS = re.compile(r"(^|/)poetry\.lock")"#,
                "a/poetry.lock",
            ),
            (r"if (/\bdocker\s+prune/i.test(cmd)) {", "docker prune"),
            (r#"grep -q 'mkfs\|fdisk -l' <<<"$c""#, "fdisk -l"),
        ] {
            let found = find("guard", code, true);
            assert!(
                found.iter().any(|each| each.pattern.matches(subject)),
                "{code}"
            );
        }
    }

    #[test]
    fn messages_comments_and_fields_are_no_patterns() {
        let code = "# rm -rf\necho 'no git push' >&2\nc=$(jq -r '.tool_input.command')\nrefuse \"Use pnpm here\"";
        assert_eq!(find("guard", code, true).len(), 0);
    }

    #[test]
    fn lines_that_hold_only_a_pattern_are_one_list() {
        let found = find(
            "guard",
            "a=(\n 'rm -rf'\n # why\n 'dd if='\n)\ngrep 'sudo'",
            true,
        );
        let list_starts: Vec<_> = found.iter().map(|each| each.list_start).collect();
        assert_eq!(list_starts, [Some(2), Some(2), None]);
    }
}
