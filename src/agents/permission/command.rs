//! How Claude Code compares a `Bash(…)` rule with a command line.

use super::opaque::is_opaque;
use super::wrappers::{is_assignment, layers};
use crate::text::pattern;
use crate::text::shell::{self, Simple};

/// The texts under which rules find one command, or a whole line.
pub struct Spellings {
    texts: Vec<String>,
    /// It is plain commands in a row, which only a rule without a wildcard can name.
    is_list: bool,
}

impl Spellings {
    pub fn matches(&self, pattern: &str) -> bool {
        let pattern = single_spaced(pattern);
        !(self.is_list && pattern.contains('*'))
            && self.texts.iter().any(|text| matches(&pattern, text))
    }
}

pub fn spellings(line: &str, commands: &[Simple]) -> Vec<Spellings> {
    let whole =
        (commands.len() > 1 || line.contains("<<<")).then(|| of_line(line, commands.len() > 1));
    commands.iter().map(of_command).chain(whole).collect()
}

fn of_line(line: &str, has_several: bool) -> Spellings {
    let parts = shell::parts(line);
    let has = |kind: &str| parts.iter().any(|part| part.kind == kind);
    let writes = shell::redirections(line)
        .iter()
        .any(|found| found.is_output && found.file != "/dev/null");
    let is_unfollowed = is_opaque(line) && !has("heredoc_redirect");
    let is_list =
        has_several && !(has("pipeline") || has("simple_expansion") || writes || is_unfollowed);

    let (mut text, mut rest) = (String::new(), line);
    for part in parts
        .iter()
        .filter(|part| ["file_redirect", "comment"].contains(&&*part.kind))
    {
        if let Some((before, after)) = rest.split_once(part.text) {
            (text, rest) = (text + before, after);
        }
    }
    let text = single_spaced((text + rest).trim());
    let without_variables = pattern!(r#"^(\w+=([\w./-]*|"[^"$]*") )+"#)
        .replace(&text, "")
        .into_owned();
    Spellings {
        is_list,
        texts: vec![text, without_variables],
    }
}

fn of_command(command: &Simple) -> Spellings {
    let mut texts =
        Vec::from_iter((!command.text.contains(['<', '>'])).then(|| single_spaced(&command.text)));
    // An expansion without quotes may come to nothing.
    let may_vanish = |word: &String| {
        pattern!(r"^(\$\w+|\$\{[^}]*\}|[$<]\(.*\)|`.*`)$").is_match(word)
            && command.text.contains(&format!(" {word}"))
    };
    let lasting = Vec::from_iter(
        command
            .words
            .iter()
            .filter(|word| !may_vanish(word))
            .cloned(),
    );
    for words in layers(&command.words).chain(layers(&lasting)) {
        let Some((program, arguments)) = words.split_first() else {
            continue;
        };
        let name = program
            .rsplit('/')
            .next()
            .filter(|_| !is_assignment(program));
        let with = |first: &str| {
            [&[first.to_owned()], arguments]
                .concat()
                .join(" ")
                .trim_end()
                .to_owned()
        };
        texts.extend([program.as_str()].into_iter().chain(name).map(with));
    }
    Spellings {
        texts,
        is_list: false,
    }
}

/// The `rm` and `rmdir` commands in scripts given to `sh -c`. It looks at no other command there.
pub fn removals_in_scripts(line: &str) -> Vec<Simple> {
    let script_of = |command: &Simple| match layers(&command.words).last()? {
        [shell, option, script, ..]
            if ["sh", "bash"].contains(&&**shell) && pattern!(r"^-\w*c$").is_match(option) =>
        {
            Some(script.clone())
        }
        _ => None,
    };
    let removes = |command: &Simple| {
        layers(&command.words).any(|words| {
            words
                .first()
                .is_some_and(|first| first == "rm" || first == "rmdir")
        })
    };
    shell::commands(line)
        .iter()
        .filter_map(script_of)
        .flat_map(|script| shell::commands(&script))
        .filter(removes)
        .collect()
}

fn single_spaced(text: &str) -> String {
    pattern!(r"[ \t]+").replace_all(text, " ").into_owned()
}

fn matches(pattern: &str, command: &str) -> bool {
    if let Some(start) = pattern.strip_suffix(":*") {
        return command
            .strip_prefix(start)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    }
    // A last ` *` may stand for nothing only where it is the one wildcard.
    wildcard(pattern, command)
        || pattern
            .strip_suffix(" *")
            .is_some_and(|start| start == command)
}

pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text
        .strip_prefix(first)
        .and_then(|text| text.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle
                .split('*')
                .try_fold(inner, |inner, piece| Some(inner.split_once(piece)?.1))
        })
        .is_some()
}

/// Why a pattern can never match, and the one that was meant.
pub fn defect(pattern: &str) -> Option<(&'static str, String)> {
    let prefix = pattern.strip_suffix(":*");
    let inner = prefix.unwrap_or(pattern);
    if let Some(rest) = pattern.strip_prefix("command:").filter(|rest| *rest != "*") {
        Some((
            "a `command:` prefix makes a rule be ignored",
            rest.to_owned(),
        ))
    } else if pattern.trim() != pattern {
        Some((
            "a space at either end counts as part of the command",
            pattern.trim().to_owned(),
        ))
    } else if inner.contains(":* ") || inner.contains(":*-") {
        Some((
            "`:*` is a wildcard only at the end",
            pattern.replace(":*", " *"),
        ))
    } else if prefix.is_some_and(|prefix| prefix.ends_with(' ')) {
        Some((
            "the space before `:*` counts as part of the command",
            format!("{inner}*"),
        ))
    } else {
        // After a slash or before a dot, the star is likely to be the shell's own, as in `rm -rf /*:*`.
        let has_wildcard = prefix.is_some_and(|prefix| pattern!(r"(^| )\*[ -]").is_match(prefix));
        has_wildcard.then(|| {
            (
                "in a rule that ends in `:*`, no other `*` is a wildcard",
                format!("{inner}*"),
            )
        })
    }
}
