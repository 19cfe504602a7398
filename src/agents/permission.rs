//! Claude Code's permission rules, as documented for version 2.1.240.

use ignore::gitignore::GitignoreBuilder;

use super::action::Action;
use crate::text::shell::{self, Simple};

pub const TOOLS: [&str; 18] = [
    "Bash",
    "PowerShell",
    "Read",
    "Write",
    "Edit",
    "MultiEdit",
    "NotebookEdit",
    "Glob",
    "Grep",
    "WebFetch",
    "WebSearch",
    "Agent",
    "Task",
    "TodoWrite",
    "Skill",
    "AskUserQuestion",
    "ExitPlanMode",
    "EnterPlanMode",
];
const NEVER_CONSULTED: [&str; 4] = ["Write", "MultiEdit", "NotebookEdit", "Glob"];
const WRAPPERS: [&str; 9] = ["timeout", "time", "nice", "nohup", "stdbuf", "command", "builtin", "noglob", "xargs"];
const READERS: [&str; 4] = ["cat", "head", "tail", "sed"];

/// `Tool` or `Tool(specifier)`.
#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    pub tool: String,
    pub specifier: Option<String>,
}

/// An action in the project at `root`, read once for all the rules that look at it.
pub struct ParsedAction<'a> {
    action: &'a Action,
    root: &'a str,
    commands: Vec<Simple>,
}

impl<'a> ParsedAction<'a> {
    pub fn new(action: &'a Action, root: &'a str) -> Self {
        Self {
            action,
            root,
            commands: if let Action::Shell(line) = action { shell::commands(line) } else { Vec::new() },
        }
    }
}

impl Rule {
    pub fn parse(text: &str) -> Self {
        match text.trim().strip_suffix(')').and_then(|rule| rule.split_once('(')) {
            Some((tool, "*" | "")) => Self { tool: tool.to_owned(), specifier: None },
            Some((tool, specifier)) => Self { tool: tool.to_owned(), specifier: Some(specifier.to_owned()) },
            None => Self { tool: text.trim().to_owned(), specifier: None },
        }
    }

    /// Why the rule can never match, and what to write instead.
    pub fn defect(&self) -> Option<(&'static str, String)> {
        let with = |tool: &str, specifier: &str| {
            if specifier.is_empty() { tool.to_owned() } else { format!("{tool}({specifier})") }
        };
        let specifier = self.specifier.as_deref().unwrap_or_default();
        let meant = TOOLS.into_iter().find(|tool| tool.eq_ignore_ascii_case(self.tool.trim()) && *tool != self.tool);
        if let Some(meant) = meant {
            Some(("a tool's name is matched exactly", with(meant, specifier)))
        } else if self.tool.contains('(') {
            Some(("its parenthesis is never closed", format!("{})", self.tool)))
        } else if NEVER_CONSULTED.contains(&self.tool.as_str()) && !specifier.is_empty() {
            Some((
                "only Edit(path) and Read(path) rules are consulted for files",
                with(if self.tool == "Glob" { "Read" } else { "Edit" }, specifier),
            ))
        } else if self.tool != "Bash" {
            None
        } else if let Some(rest) = specifier.strip_prefix("command:") {
            Some(("a `command:` prefix makes a rule be ignored", with("Bash", rest)))
        } else {
            let inner = specifier.strip_suffix(":*").unwrap_or(specifier);
            let is_literal = inner.contains(":* ") || inner.contains(":*-");
            is_literal.then(|| ("`:*` is a wildcard only at the end", with("Bash", &specifier.replace(":*", " *"))))
        }
    }

    /// Whether the rule applies as a deny or ask rule.
    pub fn stops(&self, call: &ParsedAction) -> bool {
        match call.action {
            Action::Write { path, .. } | Action::Edit { path } => {
                self.is_bare(&[call.action.tool(), "Edit"]) || self.covers(&["Edit", "Read"], path, call.root)
            }
            Action::Read { path } => self.is_bare(&["Read"]) || self.covers(&["Read"], path, call.root),
            Action::Shell(_) => {
                self.is_bare(&["Bash"])
                    || call
                        .commands
                        .iter()
                        .any(|command| self.names(command) || self.covers_a_file_of(command, call.root))
            }
        }
    }

    /// Whether it is for every use of one of these tools.
    fn is_bare(&self, tools: &[&str]) -> bool {
        self.specifier.is_none() && (tools.contains(&self.tool.as_str()) || self.tool == "*")
    }

    fn covers(&self, tools: &[&str], path: &str, root: &str) -> bool {
        tools.contains(&self.tool.as_str())
            && self.specifier.as_ref().is_some_and(|pattern| path_matches(pattern, path, root))
    }

    fn names(&self, command: &Simple) -> bool {
        self.tool == "Bash"
            && self.specifier.as_ref().is_some_and(|pattern| command_matches(pattern, unwrapped(&command.text)))
    }

    fn covers_a_file_of(&self, command: &Simple, root: &str) -> bool {
        let mut words = command.words.iter().skip_while(|word| is_preamble(word));
        let reads = words.next().is_some_and(|program| READERS.contains(&program.as_str()));
        let tools: &[&str] = if command.words.iter().any(|word| word == "-i") { &["Read", "Edit"] } else { &["Read"] };
        (reads && words.any(|word| self.covers(tools, word, root)))
            || command.outputs.iter().any(|file| self.covers(&["Edit"], file, root))
    }

    /// Whether a handler with this rule as its `if` runs. There the rule names the tool itself.
    pub fn selects(&self, action: &Action, root: &str) -> bool {
        match (action, &self.specifier) {
            (Action::Write { path, .. }, Some(pattern)) if self.tool == "Write" => path_matches(pattern, path, root),
            (Action::Write { .. }, _) => {
                ["Write", "Edit"].contains(&self.tool.as_str()) && self.stops(&ParsedAction::new(action, root))
            }
            _ => self.tool == action.tool() && self.stops(&ParsedAction::new(action, root)),
        }
    }
}

fn is_preamble(word: &str) -> bool {
    WRAPPERS.contains(&word) || word.contains('=') || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

/// A command without leading variables and wrappers such as `timeout 5`.
fn unwrapped(mut command: &str) -> &str {
    let mut in_wrapper = false;
    while let Some((word, rest)) = command.split_once(' ') {
        let is_wrapper = WRAPPERS.contains(&word) && !(word == "xargs" && rest.starts_with('-'));
        let is_its_argument = in_wrapper && word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        if !(is_wrapper || is_its_argument || word.contains('=')) {
            break;
        }
        (command, in_wrapper) = (rest.trim_start(), is_wrapper || is_its_argument);
    }
    command
}

fn command_matches(pattern: &str, command: &str) -> bool {
    match pattern.strip_suffix(":*").or(pattern.strip_suffix(" *")) {
        Some(start) => wildcard(start, command) || wildcard(&format!("{start} *"), command),
        None => wildcard(pattern, command),
    }
}

fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |inner, piece| Some(inner.split_once(piece)?.1))).is_some()
}

fn path_matches(pattern: &str, path: &str, root: &str) -> bool {
    let (line, path) = match (pattern.strip_prefix("//"), pattern.strip_prefix("./"), pattern.strip_suffix("/**")) {
        (Some(absolute), ..) => (format!("/{absolute}"), format!("{}/{path}", root.trim_matches('/'))),
        (_, Some(relative), _) => (format!("/{relative}"), path.to_owned()),
        (_, _, Some(folder)) if !folder.contains('/') && folder != "~" => (format!("**/{pattern}"), path.to_owned()),
        _ => (pattern.to_owned(), path.to_owned()),
    };
    let mut builder = GitignoreBuilder::new("");
    let matcher = builder.add_line(None, &line).ok().and_then(|builder| builder.build().ok());
    !path.starts_with('/')
        && matcher.is_some_and(|matcher| matcher.matched_path_or_any_parents(path, false).is_ignore())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stops(rule: &str, command: &str) -> bool {
        Rule::parse(rule).stops(&ParsedAction::new(&Action::Shell(command.to_owned()), "/p"))
    }

    #[test]
    fn command_rules_match_as_documented() {
        for command in [
            "git push --force",
            "git push --force origin main",
            "ls && A=1 timeout 5 git push --force x",
            "a | nice -n 5 git push --force",
        ] {
            assert!(
                stops("Bash(git push --force *)", command) && stops("Bash(git push --force:*)", command),
                "{command}"
            );
        }
        for command in [
            "git push -f",
            "git push origin main --force",
            "git -C . push --force",
            "git push --forced",
            "echo 'a; git push --force'",
        ] {
            assert!(!stops("Bash(git push --force *)", command), "{command}");
        }
        assert!(
            stops("Bash(git * --force*)", "git push x --force y") && stops("Bash", "ls") && !stops("Bash(ls)", "ls -l")
        );
        assert!(!stops("Bash(curl * | sh)", "curl x | sh"));
    }

    #[test]
    fn file_rules_match_as_documented() {
        let edits = |rule: &str, path: &str| {
            Rule::parse(rule).stops(&ParsedAction::new(&Action::Edit { path: path.to_owned() }, "/p"))
        };
        for (rule, path) in [
            ("Edit(.env)", "a/.env"),
            ("Read(.env)", ".env"),
            ("Edit(keys/**)", "a/keys/b"),
            ("Edit(/a/*.md)", "a/b.md"),
            ("Edit(//p/a)", "a"),
        ] {
            assert!(edits(rule, path), "{rule}");
        }
        for (rule, path) in [
            ("Write(.env)", ".env"),
            ("Edit(/.env)", "a/.env"),
            ("Edit(./.env)", "a/.env"),
            ("Edit(~/.env)", ".env"),
            ("Write", "a"),
        ] {
            assert!(!edits(rule, path), "{rule}");
        }
        assert!(
            stops("Read(.env)", "cat .env")
                && stops("Edit(.env)", "echo x >> .env")
                && !stops("Edit(.env)", "cat .env")
        );
    }

    #[test]
    fn dead_rules_are_told_with_their_mended_form() {
        let mended = |rule: &str| Rule::parse(rule).defect().map(|(_, mended)| mended);
        for (rule, fixed) in [
            ("Write(.env)", "Edit(.env)"),
            ("bash(rm *)", "Bash(rm *)"),
            ("Bash(command:rm *)", "Bash(rm *)"),
            ("Bash(git:* -f)", "Bash(git * -f)"),
        ] {
            assert_eq!(mended(rule).as_deref(), Some(fixed));
        }
        assert_eq!(["Write", "Bash(npm run test:*)", "mcp__github", "Read(.env)"].map(mended), [const { None }; 4]);
    }

    #[test]
    fn a_command_is_found_wherever_a_shell_would_run_it() {
        assert!(["echo $(rm x)", "(rm x)", "if true; then rm x; fi"].iter().all(|line| stops("Bash(rm *)", line)));
        assert!(!stops("Bash(rm *)", "ls # ; rm x") && stops("Edit(.env)", "echo x >>.env"));
    }
}
