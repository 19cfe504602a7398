//! The mechanical changes that may fix an agent's settings or a hook's script.

use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::agents::answer::{Answer, Cause};
use crate::agents::hook::Hook;
use crate::drill::Location;
use crate::drill::repair::{Change, Repair};
use crate::text::pattern;

const EXIT_TWO: &str = "${1}2";

fn exit_one() -> &'static Regex {
    pattern!(r"(\bexit |\bexit\(|\bSystemExit\(|\bexitCode = )1\b")
}

/// The text as JSON writes it, and as TOML's basic strings do.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// Replaces a whole string of a settings file.
pub fn reword(at: &Location, from: &str, to: &str) -> Repair {
    vec![Change::replacing(Some(at.line), &quoted(from), &quoted(to)).to(&at.file)]
}

pub fn rematch(hook: &Hook, matcher: &str) -> Repair {
    let pattern = format!(
        r#"(matcher"?\s*[:=]\s*["']){}(["'])"#,
        regex::escape(&hook.matcher.text)
    );
    vec![
        Change::Replace {
            line: None,
            pattern,
            to: format!("${{1}}{matcher}${{2}}"),
        }
        .to(&hook.location.file),
    ]
}

fn recommand(hook: &Hook, command: &str) -> Repair {
    let written = &hook.handler.written;
    Vec::from_iter((command != written).then(|| {
        Change::replacing(None, &quoted(written), &quoted(command)).to(&hook.location.file)
    }))
}

/// Empty if the command has no variable for a folder outside quotes.
pub fn quote_variables(hook: &Hook) -> Repair {
    let parts = pattern!(
        r#""(?:\\.|[^"\\])*"|'[^']*'|(\$\{?[A-Z]+_(?:PROJECT_DIR|PLUGIN_ROOT)\b\}?|\$\(git rev-parse --show-toplevel\))"#
    );
    let quote = |found: &regex::Captures| {
        if found.get(1).is_some() {
            format!("\"{}\"", &found[0])
        } else {
            found[0].to_owned()
        }
    };
    recommand(hook, &parts.replace_all(&hook.handler.written, quote))
}

/// Starts the script's path at the project.
pub fn anchor(hook: &Hook, variable: &str) -> Repair {
    let relative =
        pattern!(r"(^|\s)(?:\./)?([\w.-]+(?:/[\w.-]+)*\.\w+|[\w.-]+(?:/[\w.-]+)+)(\s|$)");
    recommand(
        hook,
        &relative.replace(
            &hook.handler.written,
            format!(r#"${{1}}"$${variable}"/${{2}}${{3}}"#),
        ),
    )
}

/// For a hook that went wrong with this answer.
pub fn of_hook_error(hook: &Hook, answer: &Answer, root: &Path) -> Vec<Repair> {
    let script = hook.script_path(root);
    let run_bit = Vec::from_iter(
        script
            .iter()
            .map(|script| Change::MakeExecutable.to(script)),
    );
    match answer {
        Answer::Ignored {
            cause: Cause::WrongCode,
            ..
        } => vec![exit_two(hook, root)],
        Answer::Ignored {
            cause: Cause::NotExecutable,
            ..
        } => vec![run_bit, quote_variables(hook)],
        Answer::FailsClosed(why) if why.contains("126") => vec![run_bit],
        Answer::Ignored {
            cause: Cause::Crashed,
            ..
        }
        | Answer::FailsClosed(_)
        | Answer::Denies(_) => {
            vec![quote_variables(hook)]
        }
        _ => Vec::new(),
    }
}

/// One edit for each line that exits 1. The trial keeps those that matter.
pub fn exit_two(hook: &Hook, root: &Path) -> Repair {
    let Some((path, script)) = hook.script_path(root).zip(hook.script(root)) else {
        return recommand(
            hook,
            &exit_one().replace_all(&hook.handler.written, EXIT_TWO),
        );
    };
    let edit = |line| {
        Change::Replace {
            line: Some(line),
            pattern: exit_one().to_string(),
            to: EXIT_TWO.to_owned(),
        }
        .to(&path)
    };
    exit_one_lines(&script).into_iter().map(edit).collect()
}

pub fn exit_one_lines(script: &str) -> Vec<usize> {
    let is_exit = |line: &str| !line.trim_start().starts_with('#') && exit_one().is_match(line);
    script
        .lines()
        .zip(1..)
        .filter(|(line, _)| is_exit(line))
        .map(|(_, number)| number)
        .collect()
}
