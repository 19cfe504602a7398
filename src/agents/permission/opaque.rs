//! Recognising the command lines that Claude Code gives up following, which we call opaque.
//!
//! In such a line it still finds commands for `Bash(…)` rules. But it applies no `Read(…)` or
//! `Edit(…)` rule, and it runs a hook whatever command the hook's `if` names.
//!
//! Node kinds such as `simple_expansion` are those of tree-sitter's grammar for bash.

use regex::Captures;

use crate::text::pattern;
use crate::text::shell::{self, Part};

/// The kinds of node that always make a line opaque.
const OPAQUE_KINDS: [&str; 9] = [
    "ERROR",                 // a syntax error
    "ansi_c_string",         // $'a\n'
    "brace_expression",      // {1..3}
    "c_style_for_statement", // for ((…))
    "case_statement",        // case … esac
    "compound_statement",    // { a; b; }
    "expansion",             // ${A}
    "function_definition",   // f() { …; }
    "process_substitution",  // <(ls)
];

/// The variables whose values Claude Code knows, and therefore follows anywhere.
const KNOWN_VARIABLES: [&str; 2] = ["HOME", "PWD"];

/// The variables that Claude Code accepts inside a longer string, as in `"I am $USER"`.
const HARMLESS_VARIABLES: [&str; 13] = [
    "?", "$", "!", "#", "0", "HOSTNAME", "LOGNAME", "OLDPWD", "PATH", "RANDOM", "SHELL", "TMPDIR",
    "USER",
];

/// A variable that a line sets for the commands after it.
struct Assignment<'a> {
    name: &'a str,
    /// The value as it is written, with any quotes.
    value: &'a str,
}

/// Whether Claude Code cannot follow this command line.
pub fn is_opaque(line: &str) -> bool {
    let parts = shell::parts(line);
    let assignments = find_assignments(&parts);

    parts.iter().any(|part| is_opaque_part(part, &assignments))
        || parts
            .windows(2)
            .any(|pair| continues_after_redirection(line, &pair[0], &pair[1]))
        || shell::redirections(line)
            .iter()
            .any(|redirection| redirection.is_among_arguments)
}

/// Fills in the variables that the line itself sets to one plain word, as Claude Code does. So
/// `F=k; rm $F` becomes `F=k; rm k`.
pub fn substitute_variables(line: &str) -> String {
    let assignments = find_assignments(&shell::parts(line));
    // A `$NAME`. Text in single quotes and escaped characters are matched only to be passed over.
    let reference = pattern!(r"'[^']*'|\\.|\$(?<name>\w+)");
    let substituted = reference.replace_all(line, |captures: &Captures| {
        let value = captures
            .name("name")
            .and_then(|name| plain_value(name.as_str(), &assignments));
        value.unwrap_or(&captures[0]).to_owned()
    });

    // Claude Code follows this one use of `${…}`.
    substituted.replace("${PWD}/", "$PWD/")
}

/// Returns the assignments that stand alone, and so not those in `A=1 command`.
fn find_assignments<'a>(parts: &[Part<'a>]) -> Vec<Assignment<'a>> {
    parts
        .iter()
        .filter(|part| part.kind == "variable_assignment" && part.parent != "command")
        .filter_map(|part| part.text.split_once('='))
        .map(|(name, value)| Assignment { name, value })
        .collect()
}

/// Returns the last value that is assigned to the variable, if that is one plain word.
fn plain_value<'a>(name: &str, assignments: &[Assignment<'a>]) -> Option<&'a str> {
    let assignment = assignments
        .iter()
        .rfind(|assignment| assignment.name == name)?;
    let value = assignment.value.trim_matches(['"', '\'']);
    // For example `src/a.txt`.
    if pattern!(r"^[\w./:=@+-]+$").is_match(value) {
        Some(value)
    } else {
        None
    }
}

/// Whether `part` is the file of a redirection, and `next` is a comment or here-string right after
/// it, as in `echo a >log # note`.
fn continues_after_redirection(line: &str, part: &Part, next: &Part) -> bool {
    let ends_a_redirection = part.parent == "file_redirect" && part.whole.ends_with(part.text);
    ends_a_redirection
        && (next.kind == "comment" || next.kind == "herestring_redirect")
        && line.contains(&format!("{} {}", part.whole, next.text))
}

/// Whether this one node makes its line opaque.
fn is_opaque_part(part: &Part, assignments: &[Assignment]) -> bool {
    match part.kind.as_str() {
        "simple_expansion" => !follows_variable(part, assignments),
        "command_substitution" => !follows_substitution(part),
        // A word such as `=ls`, which zsh expands, or one with an escaped space.
        "word" => part.text.starts_with('=') || part.text.contains("\\ "),
        // A brace expansion outside quotes, such as `file.{a,b}`.
        "concatenation" => pattern!(r#"^[^"']*\{[^"']*(,|\.\.)[^"']*\}"#).is_match(part.text),
        "heredoc_redirect" => {
            // It follows a here-document only if the marker is quoted and ends its line: `<<'EOF'`.
            let quoted_marker = pattern!(r#"^<<-?\s*('\w+'|"\w+"|\\\w+)[ \t]*\n"#);
            !quoted_marker.is_match(part.text)
        }
        // These are opaque only when redirected as a whole, as in `(echo a) >log`.
        "subshell" | "if_statement" | "for_statement" | "while_statement" => {
            part.parent == "redirected_statement"
        }
        kind => OPAQUE_KINDS.contains(&kind),
    }
}

/// Whether Claude Code follows this use of a `$NAME`.
fn follows_variable(part: &Part, assignments: &[Assignment]) -> bool {
    let name = part.text.trim().trim_start_matches('$');
    let is_harmless = HARMLESS_VARIABLES.contains(&name)
        || assignments.iter().any(|assignment| assignment.name == name);
    KNOWN_VARIABLES.contains(&name) || (is_harmless && is_inside_longer_string(part))
}

/// Whether Claude Code follows this `$(…)`. It does so in a longer string, in an assignment, and in
/// the `"$(cat <<'EOF' …)"` with which it writes commit messages.
fn follows_substitution(part: &Part) -> bool {
    let is_quoted_heredoc = part.parent == "string" && part.text.starts_with("$(cat <<'");
    is_inside_longer_string(part) || is_quoted_heredoc || part.parent == "variable_assignment"
}

/// Whether the node is in double quotes together with other text.
fn is_inside_longer_string(part: &Part) -> bool {
    const TWO_QUOTES: usize = 2;
    part.parent == "string" && part.whole.len() > part.text.trim().len() + TWO_QUOTES
}
