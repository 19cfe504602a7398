//! The files that Claude Code sees a command line read or change.

use super::command::{is_assignment, layers};
use super::path::Place;
use crate::text::pattern;
use crate::text::shell::Simple;

const READERS: [&str; 18] = [
    "base64", "cat", "cut", "diff", "fold", "head", "ls", "nl", "od", "paste", "rev", "sort", "stat", "strings", "tac",
    "tail", "uniq", "wc",
];
/// Their first operand is a pattern or a program, and the rest are read.
const FILTERS: [&str; 6] = ["awk", "egrep", "grep", "jq", "rg", "sed"];
const WRITERS: [&str; 7] = ["cp", "mkdir", "mv", "rm", "rmdir", "tee", "touch"];
/// Wrappers that it looks through for a command, but not for a file.
const HIDING: [&str; 4] = ["flock", "setsid", "sudo", "xargs"];

pub struct Operand {
    /// The tool whose path rules apply.
    pub tool: &'static str,
    pub path: String,
}

pub fn of(line: &str, commands: &[Simple], place: &Place) -> Vec<Operand> {
    let (mut folder, mut found) = (place.root.clone(), Vec::new());
    for command in commands.iter().filter(|_| !is_opaque(line)) {
        let words = program(command);
        let inputs = pattern!(r#"(?:^|[^<])<\s*["']?([\w./~-]+)"#).captures_iter(&command.text);
        let inputs = inputs.filter_map(|found| found.get(1)).map(|file| ("Read", file.as_str()));
        let inputs = inputs.filter(|_| !command.words.iter().any(|word| word.contains('<')));
        let outputs = command.outputs.iter().map(|file| ("Edit", file.as_str()));
        let files = named_by(words).into_iter().chain(inputs).chain(outputs);
        found.extend(files.map(|(tool, file)| Operand { tool, path: place.resolve(&folder, file) }));
        if let [program, target] = words
            && program == "cd"
        {
            folder = place.resolve(&folder, target);
        }
    }
    found
}

/// With an expansion, braces or an unquoted here-document anywhere in a line, it looks for no file at all.
fn is_opaque(line: &str) -> bool {
    let known = pattern!(r#"'[^'"]*'|\$(PWD|HOME)\b"#).replace_all(line, "''");
    pattern!(r"\$[\w({]|`|(^|[\s;&|])\{\s|(^|[^<])<<-?\s*\w").is_match(&known)
}

fn program(command: &Simple) -> &[String] {
    let hides = |words: &&[String]| words.first().is_some_and(|word| HIDING.contains(&word.as_str()));
    let innermost = layers(&command.words).find(hides).or_else(|| layers(&command.words).last());
    innermost.filter(|words| !words.first().is_some_and(|word| is_assignment(word))).unwrap_or_default()
}

/// Each file among a program's arguments, with the tool whose rules apply to it.
fn named_by(words: &[String]) -> Vec<(&'static str, &str)> {
    let Some((program, arguments)) = words.split_first() else { return Vec::new() };
    // A number after an option is its value, as in `grep -A 2`.
    let is_value = |at: usize| at > 0 && arguments[at - 1].starts_with('-') && arguments[at].parse::<u64>().is_ok();
    let operands = arguments.iter().enumerate().filter(|(at, word)| !word.starts_with('-') && !is_value(*at));
    let operands: Vec<&str> = operands.map(|(_, word)| word.as_str()).collect();
    let after_first = operands.get(1..).unwrap_or_default();
    let is_in_place = arguments.iter().any(|word| pattern!(r"^(-[nErsuz]*i|--in-place)").is_match(word));
    let read: &[&str] = match program.as_str() {
        "cp" | "mv" => &operands[..operands.len().saturating_sub(1)],
        "git" if operands.first() == Some(&"diff") => after_first,
        name if FILTERS.contains(&name) => after_first,
        name if READERS.contains(&name) => &operands,
        _ => &[],
    };
    let changed: &[&str] = match program.as_str() {
        "sed" if is_in_place => after_first,
        name if WRITERS.contains(&name) => &operands,
        _ => &[],
    };
    read.iter().map(|file| ("Read", *file)).chain(changed.iter().map(|file| ("Edit", *file))).collect()
}
