//! The command lines that Claude Code gives up following.
//!
//! In such a line it still finds commands for `Bash(…)` rules. But it looks for no file, and it
//! runs a hook whatever command the hook's `if` names.

use crate::text::pattern;
use crate::text::shell::{self, Part};

const UNFOLLOWED: [&str; 8] = [
    "ERROR",
    "ansi_c_string",
    "brace_expression",
    "c_style_for_statement",
    "case_statement",
    "compound_statement",
    "function_definition",
    "process_substitution",
];
/// Variables whose values it knows.
const KNOWN: [&str; 2] = ["HOME", "PWD"];
/// Variables that it takes for harmless inside a longer string.
const HARMLESS: [&str; 13] = [
    "?", "$", "!", "#", "0", "HOSTNAME", "LOGNAME", "OLDPWD", "PATH", "RANDOM", "SHELL", "TMPDIR",
    "USER",
];

pub fn is_opaque(line: &str) -> bool {
    let parts = shell::parts(line);
    let assigned = assignments(&parts);
    let ends_a_redirection =
        |part: &Part| part.parent == "file_redirect" && part.whole.ends_with(part.text);
    let goes_on_after_a_file = |pair: &[Part]| {
        ends_a_redirection(&pair[0])
            && ["comment", "herestring_redirect"].contains(&pair[1].kind.as_str())
            && line.contains(&format!("{} {}", pair[0].whole, pair[1].text))
    };
    parts.iter().any(|part| is_unfollowed(part, &assigned))
        || parts.windows(2).any(goes_on_after_a_file)
        || shell::redirections(line)
            .iter()
            .any(|redirection| redirection.is_among_arguments)
}

/// Each variable that the line sets for the commands after it, with its value as it is written.
fn assignments<'a>(parts: &[Part<'a>]) -> Vec<(&'a str, &'a str)> {
    let standing_alone = parts
        .iter()
        .filter(|part| part.kind == "variable_assignment" && part.parent != "command");
    standing_alone
        .filter_map(|part| part.text.split_once('='))
        .collect()
}

fn literal(value: &str) -> Option<&str> {
    Some(value.trim_matches(['"', '\'']))
        .filter(|value| pattern!(r"^[\w./:=@+-]+$").is_match(value))
}

/// The line with the variables that it sets to one plain word filled in.
pub fn with_its_variables(line: &str) -> String {
    let assigned = assignments(&shell::parts(line));
    let value_of = |name: &str| literal(assigned.iter().rfind(|(known, _)| *known == name)?.1);
    let filled = pattern!(r"'[^']*'|\\.|\$(\w+)").replace_all(line, |found: &regex::Captures| {
        found
            .get(1)
            .and_then(|name| value_of(name.as_str()))
            .unwrap_or(&found[0])
            .to_owned()
    });
    filled.replace("${PWD}/", "$PWD/")
}

fn is_unfollowed(part: &Part, assigned: &[(&str, &str)]) -> bool {
    let is_amid_text = part.parent == "string" && part.whole.len() > part.text.trim().len() + 2;
    match part.kind.as_str() {
        "simple_expansion" => {
            let name = part.text.trim().trim_start_matches('$');
            let is_harmless =
                HARMLESS.contains(&name) || assigned.iter().any(|(known, _)| *known == name);
            !(KNOWN.contains(&name) || (is_amid_text && is_harmless))
        }
        "command_substitution" => {
            let is_message =
                part.parent == "string" && pattern!(r"^\$\(cat <<'").is_match(part.text);
            !(is_amid_text || is_message || part.parent == "variable_assignment")
        }
        "expansion" => true,
        "word" => part.text.starts_with('=') || part.text.contains("\\ "),
        "concatenation" => pattern!(r#"^[^"']*\{[^"']*(,|\.\.)[^"']*\}"#).is_match(part.text),
        "heredoc_redirect" => {
            !pattern!(r#"^<<-?\s*('\w+'|"\w+"|\\\w+)[ \t]*\n"#).is_match(part.text)
        }
        "subshell" | "if_statement" | "for_statement" | "while_statement" => {
            part.parent == "redirected_statement"
        }
        kind => UNFOLLOWED.contains(&kind),
    }
}
