//! How Claude Code compares a `Bash(…)` rule with a command line.
//!
//! It splits the line into simple commands, and tries the rule on several spellings of each: as
//! written, without quotes, without wrappers such as `sudo`, and without the program's folder. A
//! line of several commands is also tried as a whole.

use super::opaque::is_opaque;
use super::wrappers::{is_assignment, layers};
use crate::text::pattern;
use crate::text::shell::{self, Part, SimpleCommand};

/// The texts that rules are compared with, for one command or for a whole line.
pub struct Spellings {
    texts: Vec<String>,
    /// Whether only a rule without a wildcard can match, as for the whole of `a && b`.
    needs_exact_rule: bool,
}

impl Spellings {
    /// Whether the pattern of a `Bash(…)` rule matches any of the texts.
    pub fn matches(&self, pattern: &str) -> bool {
        if self.needs_exact_rule && pattern.contains('*') {
            return false;
        }
        let pattern = single_spaced(pattern);
        self.texts
            .iter()
            .any(|text| matches_command(&pattern, text))
    }
}

/// Returns the spellings of each of a line's `commands`, and then those of the whole line if it has
/// several commands or a here-string.
pub fn spellings(line: &str, commands: &[SimpleCommand]) -> Vec<Spellings> {
    let mut spellings: Vec<Spellings> = commands.iter().map(spellings_of_command).collect();
    if commands.len() > 1 || line.contains("<<<") {
        spellings.push(spellings_of_line(line, commands));
    }
    spellings
}

/// Returns the whole line without its redirections and comments, both with and without the
/// variables that it starts with.
fn spellings_of_line(line: &str, commands: &[SimpleCommand]) -> Spellings {
    let parts = shell::parts(line);
    let text = single_spaced(without_redirections_and_comments(line, &parts).trim());
    // For example `A=1 B="x y" `.
    let leading_variables = pattern!(r#"^(\w+=([\w./-]*|"[^"$]*") )+"#);
    let without_variables = leading_variables.replace(&text, "").into_owned();

    let needs_exact_rule = commands.len() > 1 && is_plain_list(line, &parts);
    let mut texts = vec![text, without_variables];
    if has_part(&parts, "pipeline") {
        // Claude Code writes such a line out again, with a space on both sides of each `;`.
        texts.push(single_spaced(texts[0].replace(';', " ; ").trim()));
    }
    Spellings {
        texts,
        needs_exact_rule,
    }
}

/// Returns the commands as ask rules see them: without the arguments that follow a redirection.
pub fn cut_at_redirections(commands: &[SimpleCommand]) -> Vec<SimpleCommand> {
    let mut cut = Vec::new();
    for command in commands {
        let parts = shell::parts(&command.text);
        let redirection = parts.iter().find(|part| part.kind == "file_redirect");
        let before = redirection.and_then(|part| command.text.split_once(part.text));
        let start = before.and_then(|(start, _)| shell::commands(start).into_iter().next());
        cut.push(start.unwrap_or_else(|| command.clone()));
    }
    cut
}

/// Whether a line of several commands only runs them in a row. Claude Code tries no wildcard rule
/// on the whole of such a line. It does on one that has a pipe or a `$VARIABLE`, that writes to a
/// file, or that it cannot follow and that has no here-document.
fn is_plain_list(line: &str, parts: &[Part]) -> bool {
    let writes_a_file = shell::redirections(line)
        .iter()
        .any(|redirection| redirection.is_output && redirection.file != "/dev/null");
    let cannot_be_followed = is_opaque(line) && !has_part(parts, "heredoc_redirect");

    !has_part(parts, "pipeline")
        && !has_part(parts, "simple_expansion")
        && !writes_a_file
        && !cannot_be_followed
}

/// Whether the syntax tree has a node of this kind, by the names of tree-sitter's grammar for bash.
fn has_part(parts: &[Part], kind: &str) -> bool {
    parts.iter().any(|part| part.kind == kind)
}

fn without_redirections_and_comments(line: &str, parts: &[Part]) -> String {
    let mut kept = String::new();
    let mut rest = line;
    for part in parts {
        if (part.kind == "file_redirect" || part.kind == "comment")
            && let Some((before, after)) = rest.split_once(part.text)
        {
            kept.push_str(before);
            rest = after;
        }
    }
    kept + rest
}

/// Returns the texts under which Claude Code finds one command. For `sudo /bin/rm 'x'` these
/// include `sudo /bin/rm x`, `/bin/rm x` and `rm x`.
fn spellings_of_command(command: &SimpleCommand) -> Spellings {
    let mut texts = Vec::new();
    if !command.text.contains(['<', '>']) {
        texts.push(single_spaced(&command.text));
    }

    let without_expansions: Vec<String> = command
        .words
        .iter()
        .filter(|word| !may_expand_to_nothing(word, command))
        .cloned()
        .collect();
    for words in layers(&command.words).chain(layers(&without_expansions)) {
        let Some((program, arguments)) = words.split_first() else {
            continue;
        };
        texts.push(join_command(program, arguments));
        if !is_assignment(program)
            && let Some((_folder, name)) = program.rsplit_once('/')
        {
            texts.push(join_command(name, arguments));
        }
    }

    Spellings {
        texts,
        needs_exact_rule: false,
    }
}

/// Whether the word is an expansion with no quotes around it, which may leave no argument at all.
fn may_expand_to_nothing(word: &str, command: &SimpleCommand) -> bool {
    // For example `$A`, `${A}`, `$(ls)`, `<(ls)`, or a command in backquotes.
    let expansion = pattern!(r"^(\$\w+|\$\{[^}]*\}|[$<]\(.*\)|`.*`)$");
    // The words have lost their quotes, so only the command's text tells whether there were any.
    expansion.is_match(word) && command.text.contains(&format!(" {word}"))
}

fn join_command(program: &str, arguments: &[String]) -> String {
    let line = format!("{program} {}", arguments.join(" "));
    line.trim_end().to_owned()
}

/// Returns the `rm` and `rmdir` commands in the scripts that the line gives to `sh -c` or
/// `bash -c`. Claude Code looks at no other command inside such a script.
pub fn removals_in_scripts(line: &str) -> Vec<String> {
    shell::commands(line)
        .iter()
        .filter_map(inline_script)
        .flat_map(shell::commands)
        .filter(is_removal)
        .map(|command| command.text)
        .collect()
}

/// Returns the script of a command such as `sudo bash -lc 'SCRIPT'`.
fn inline_script(command: &SimpleCommand) -> Option<&str> {
    let [program, option, script, ..] = layers(&command.words).last()? else {
        return None;
    };
    let is_shell = program == "sh" || program == "bash";
    // For example `-c` or `-lc`.
    if is_shell && pattern!(r"^-\w*c$").is_match(option) {
        Some(script)
    } else {
        None
    }
}

/// Whether the command runs `rm` or `rmdir`, even behind a wrapper such as `sudo`.
fn is_removal(command: &SimpleCommand) -> bool {
    layers(&command.words)
        .filter_map(<[String]>::first)
        .any(|program| program == "rm" || program == "rmdir")
}

/// Replaces each run of spaces and tabs with one space.
fn single_spaced(text: &str) -> String {
    pattern!(r"[ \t]+").replace_all(text, " ").into_owned()
}

/// Whether the pattern of a `Bash(…)` rule matches one text.
fn matches_command(pattern: &str, command: &str) -> bool {
    // `git push:*` is a literal prefix that must end at the end of a word.
    if let Some(prefix) = pattern.strip_suffix(":*") {
        return command
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    }
    // `git push *` also matches a bare `git push`, but only if that `*` is the one wildcard.
    matches_wildcards(pattern, command) || pattern.strip_suffix(" *") == Some(command)
}

/// Whether the pattern matches the whole text, where each `*` stands for any characters.
pub fn matches_wildcards(pattern: &str, text: &str) -> bool {
    let Some((start, after_start)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, end) = after_start.rsplit_once('*').unwrap_or(("", after_start));
    let Some(mut rest) = text
        .strip_prefix(start)
        .and_then(|text| text.strip_suffix(end))
    else {
        return false;
    };

    for piece in middle.split('*') {
        let Some((_, after_piece)) = rest.split_once(piece) else {
            return false;
        };
        rest = after_piece;
    }
    true
}

/// Returns why the pattern of a `Bash(…)` rule can never match, and the pattern that was meant.
pub fn defect(pattern: &str) -> Option<(&'static str, String)> {
    // `command:*` is a valid rule, for the shell's builtin `command`.
    if let Some(rest) = pattern.strip_prefix("command:")
        && rest != "*"
    {
        let why = "Claude Code ignores a rule with a `command:` prefix";
        return Some((why, rest.to_owned()));
    }
    if pattern.trim() != pattern {
        let why = "a space at either end counts as part of the command";
        return Some((why, pattern.trim().to_owned()));
    }
    if pattern.contains(":* ") || pattern.contains(":*-") {
        let why = "`:*` is a wildcard only at the end";
        return Some((why, pattern.replace(":*", " *")));
    }

    // Word processors and chat programs turn `--` into a dash.
    if pattern.contains(" —") || pattern.contains(" –") {
        let why = "it has a typographic dash where a flag has hyphens";
        return Some((
            why,
            pattern!(" [—–]-?").replace_all(pattern, " --").into_owned(),
        ));
    }

    let prefix = pattern.strip_suffix(":*")?;
    if prefix.ends_with(' ') {
        let why = "the space before `:*` counts as part of the command";
        return Some((why, format!("{prefix}*")));
    }
    // For example `git * --force:*` and `kubectl delete*:*`. After a slash or before a dot, a star
    // is likely to be meant for the shell, as in `rm -rf /*:*`.
    if pattern!(r"(^| )\*[ -]|\w\*$").is_match(prefix) {
        let why = "in a rule that ends in `:*`, no other `*` is a wildcard";
        return Some((why, format!("{}*", prefix.trim_end_matches('*'))));
    }
    None
}
