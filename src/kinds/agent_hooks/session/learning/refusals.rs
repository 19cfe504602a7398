//! Finds the lines on which a hook's source refuses a call, in any language.
//!
//! This only chooses what to count and which line to point at. Whether a call is refused is always
//! decided by running the hook.

use std::ops::RangeInclusive;

use crate::text::pattern;

/// A longer function is not taken for a helper that only refuses.
const MAX_HELPER_LINES: usize = 30;
/// An `exit 2` this close after a printed refusal belongs to it.
const MAX_LINES_IN_ONE_REFUSAL: usize = 6;

/// Whether the source has a way to refuse a call. A hook that only logs or formats has none.
pub fn can_refuse(source: &str) -> bool {
    // Matches `exit 2`, `sys.exit(2)`, `return 2`, `"deny"`, `'block'`, `\"ask\"` and `decide deny "why"`.
    let refusal = pattern!(
        r#"(?i)(exit|exitCode|return)\W{1,3}2\b|["'](deny|block|ask)\\?["']|\w (deny|ask) +["']"#,
        // A constant for the exit code, as in `EXIT_BLOCKED = 2`.
        r"|\b\w*(exit|block)\w* *= *2\b"
    );
    code_lines(source).any(|line| refusal.is_match(line))
}

/// Whether the source has an `exit 1`, which its author may have meant as a refusal.
pub fn can_exit_one(source: &str) -> bool {
    code_lines(source).any(|line| pattern!(r"exit\W{1,3}1\b").is_match(line))
}

/// Whether the source does nothing but read its input and succeed.
pub fn does_nothing(source: &str) -> bool {
    let idle = pattern!(
        r#"^\s*(set [-+].*|import .*|['"]use strict['"]|(sys\.|process\.)?exit[ (]*0?\)?|pass|true|:"#,
        r#"|cat *> */dev/null|\w+="?\$\(cat\)"?|sys\.stdin\.read\(\))?;?\s*$"#
    );
    code_lines(source).all(|line| idle.is_match(line))
}

/// Returns the lines that do not start with `#`, `//`, `/*` or `*`.
fn code_lines(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter(|line| !is_comment(line))
}

fn is_comment(line: &str) -> bool {
    pattern!(r"^\s*(#|//|/\*|\*( |/|$))").is_match(line)
}

/// Returns, for each of a hook's files, the lines of each refusal. A helper such as `deny()` is no
/// refusal itself, and each call of it is one.
pub fn find(files: &[&str]) -> Vec<Vec<RangeInclusive<usize>>> {
    let files: Vec<Vec<&str>> = files.iter().map(|text| text.lines().collect()).collect();
    let mut helpers: Vec<&str> = Vec::new();
    // The second round finds helpers that call a helper.
    for _ in 0..2 {
        for lines in &files {
            for index in refusing_lines(lines, &helpers) {
                helpers.extend(enclosing_helper(lines, index));
            }
        }
    }
    files
        .iter()
        .map(|lines| refusals_in(lines, &helpers))
        .collect()
}

fn refusals_in(lines: &[&str], helpers: &[&str]) -> Vec<RangeInclusive<usize>> {
    let bare_exit = pattern!(r"^\s*(exit 2|(sys|process)\.exit\(2\));?\s*$");
    let mut refusals: Vec<RangeInclusive<usize>> = Vec::new();
    for index in refusing_lines(lines, helpers) {
        if enclosing_helper(lines, index).is_some() || handles_an_error(lines, index) {
            continue;
        }
        let number = index + 1;
        match refusals.last_mut() {
            Some(last)
                if bare_exit.is_match(lines[index])
                    && number - last.end() <= MAX_LINES_IN_ONE_REFUSAL
                    && lines[last.end() - 1].contains("ecision") =>
            {
                *last = *last.start()..=number;
            }
            _ => refusals.push(number..=number),
        }
    }
    refusals
}

/// Returns the index of each line that refuses, by itself or through one of the helpers.
fn refusing_lines(lines: &[&str], helpers: &[&str]) -> Vec<usize> {
    let refusal = pattern!(
        r"(^|[;&|{)]|then|else)\s*exit 2\b|[eE]xit\(2\)|exitCode = 2|^\s*return 2\b",
        r#"|[dD]ecision\\?["']?\s*[:=]\s*\\?["'](deny|block|ask)\b"#,
        // The decision is a variable, in a helper that is told which to give.
        r#"|permissionDecision\\?["']?\s*:\s*\\?["']?(\$|%s|[a-z_]+ *[,}])"#
    );
    // Group 1 is a name where a statement starts.
    let call = pattern!(
        r"(?:^|[;&|{):]|\b(?:then|else|return|await))\s*(?:\w+\.)?([\w-]+)(?:\(|\s+[^\s=:]|\s*$)"
    );
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let calls_helper = function_name(line).is_none()
            && call
                .captures_iter(line)
                .any(|name| helpers.contains(&&name[1]));
        let allows = pattern!(r#"["' (](allow|approve)\\?["', ]"#).is_match(line)
            && !pattern!(r"deny|block|ask|exit").is_match(line);
        if !is_comment(line) && !allows && (refusal.is_match(line) || calls_helper) {
            found.push(index);
        }
    }
    found
}

/// Returns the name of the function that the line starts, if it starts one.
fn function_name(line: &str) -> Option<&str> {
    let start = pattern!(
        r"^\s*(?:export |async )*(?:(?:def|function) +([\w-]+)|([\w-]+) *\(\) *\{",
        r"|const (\w+) = (?:async )?\(.*\) =>)"
    );
    let name = start.captures(line)?.iter().skip(1).flatten().next()?;
    Some(name.as_str())
}

/// Returns the name of the function that the line is in, if that refuses whenever it is called.
fn enclosing_helper<'a>(lines: &[&'a str], index: usize) -> Option<&'a str> {
    let condition = pattern!(r"^\W*(if|elif|else|for|while|case|try|except|catch)\b|&&|\|\||\) *$");
    let early_exit = pattern!(r"\breturn\b|exit\W{1,3}0");
    if let Some(name) = function_name(lines[index]) {
        return Some(name);
    }
    if pattern!(r"^\s*if\b|&&|\|\||;;").is_match(lines[index]) {
        return None;
    }
    for outer in enclosing_lines(lines, index) {
        if let Some(name) = function_name(lines[outer]) {
            let before = &lines[outer + 1..index];
            let is_helper = before.len() < MAX_HELPER_LINES
                && !before.iter().any(|line| {
                    early_exit.is_match(line) && !line.trim_end().ends_with(['{', '('])
                });
            return if is_helper { Some(name) } else { None };
        }
        if condition.is_match(lines[outer]) {
            return None;
        }
    }
    None
}

/// Whether the line refuses because the hook cannot do its work, and not because of the call.
fn handles_an_error(lines: &[&str], index: usize) -> bool {
    let error = pattern!(r"command -v|\bwhich |^\W*(except|catch)\b|\.catch\(|^\s*trap ");
    let nearest = enclosing_lines(lines, index).into_iter().next();
    error.is_match(lines[index]) || nearest.is_some_and(|outer| error.is_match(lines[outer]))
}

/// Returns the index of each line that opens a block around this one, going by indentation, the
/// closest first.
fn enclosing_lines(lines: &[&str], index: usize) -> Vec<usize> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut depth = indent(lines[index]);
    let mut found = Vec::new();
    for (outer, line) in lines[..index].iter().enumerate().rev() {
        // The braces of a here-document's JSON stand at the margin, and open no block.
        let is_code = line.contains(char::is_alphabetic) && !is_comment(line);
        if is_code
            && (indent(line) < depth || (depth == 0 && line.contains("<<")))
            && !line.trim_start().starts_with('"')
        {
            depth = indent(line);
            found.push(outer);
        }
        if depth == 0 && is_code && !line.trim_start().starts_with('"') {
            break;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_lines(source: &str) -> Vec<usize> {
        let refusals = find(&[source]).remove(0);
        refusals.iter().map(|lines| *lines.start()).collect()
    }

    #[test]
    fn each_call_of_a_helper_is_a_refusal_and_the_helper_is_none() {
        let shell = "no() { echo \"$1\" >&2; exit 2; }\ncommand -v jq || no jq\n[[ $a ]] && no a\n# no b\ncase $a in\n  c) no c ;;\n  d) exit 2 ;;\nesac";
        assert_eq!(first_lines(shell), [3, 6, 7]);
        let python = "def deny(why):\n    print({\n        'permissionDecision': 'deny'})\n\ndef main():\n    if a:\n        deny('a')\n    if b:\n        sys.exit(2)\nmain()";
        assert_eq!(first_lines(python), [7, 9]);
    }

    #[test]
    fn a_script_with_its_rules_commented_out_does_nothing() {
        assert!(does_nothing(
            "#!/bin/sh\nset -e\nevent=$(cat)\n# grep rm && exit 2\nexit 0"
        ));
        assert!(!does_nothing("#!/bin/sh\ncat >>log\nexit 0"));
    }
}
