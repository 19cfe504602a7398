//! Works out whether a script would fail if one of its commands did, or would lose that failure, as
//! with `|| true`.
//!
//! Where the text leaves it open, the failure counts as kept, so that no false alarm is raised.

use tree_sitter::Node;

use super::{SimpleCommand, ancestors, children, nodes, parse, read_command};
use crate::text::pattern;

/// The options that a shell starts with.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// `set -e`: the shell exits when a command fails.
    pub errexit: bool,
    /// A pipeline fails if any of its commands does, and not only the last.
    pub pipefail: bool,
}

/// How a failure gets lost.
#[derive(Debug, Clone, PartialEq)]
pub enum Loss {
    /// Something harmless runs instead, such as `|| true`. This holds its text.
    Fallback(String),
    /// The command is not the last of a pipeline, and `pipefail` is off.
    Pipe,
    /// The script goes on, without `set -e`.
    GoesOn,
    /// The script goes on, because `set -e` spares all but the last command of an `&&` list.
    InList,
    /// An `if` asks, and neither branch fails.
    Condition,
    /// The command runs with `&`, and nothing asks how it ended.
    Background,
    /// `export` or `local` gives its own status.
    Declaration,
}

/// One command of a script, and what would become of its failure.
pub struct CommandFailure {
    pub command: SimpleCommand,
    /// `None` if the script would fail too.
    pub loss: Option<Loss>,
    /// Whether its output goes to another command, a variable or a file.
    pub is_output_read: bool,
}

impl Options {
    /// Under these, only the script's own words can lose a failure.
    pub const STRICT: Self = Self {
        errexit: true,
        pipefail: true,
    };

    /// Reads the options from a command line that starts a shell, such as `bash -eo pipefail`.
    pub fn from_command_line(line: &str) -> Self {
        Self {
            errexit: pattern!(r" -[a-z]*e[a-z]*( |$)|errexit").is_match(line),
            pipefail: line.contains("pipefail"),
        }
    }

    /// Returns the options that are in force once the start of a script, `before`, has run.
    fn after(mut self, before: &str) -> Self {
        // Matches `set -e`, `set +eu`, `set -o errexit` and `#!/bin/sh -e`, and captures the sign.
        let switch =
            pattern!(r"(?m)(?:^#!.*|\bset\b[^;&|\n]*) ([-+])(?:[a-z]*e[a-z]*\b|[a-z]*o errexit)");
        if let Some(last) = switch.captures_iter(before).last() {
            self.errexit = &last[1] == "-";
        }
        // A trap, or a file that is loaded, may have the same effect as `set -e`.
        if pattern!(r"(?m)\btrap\b|^\s*(\.|source) ").is_match(before) {
            self.errexit = true;
        }
        self
    }
}

/// Returns what would become of each command's failure, in the order of the text.
pub fn command_failures(script: &str, mut options: Options) -> Vec<CommandFailure> {
    let Some(tree) = parse(script) else {
        return Vec::new();
    };
    if pattern!("pipefail|PIPESTATUS").is_match(script) {
        options.pipefail = true;
    }
    nodes(tree.root_node())
        .into_iter()
        .filter(|node| node.kind() == "command")
        .map(|node| fate_of(node, script, options))
        .collect()
}

/// Reads one `command` node, and works out whether its failure is lost and its output is read.
/// `options` are those that the script starts with.
fn fate_of(node: Node, script: &str, options: Options) -> CommandFailure {
    let command = read_command(node, script);
    let writes_file = !command.outputs.is_empty();
    let is_captured =
        ancestors(node).any(|outer| ["command_substitution", "pipeline"].contains(&outer.kind()));
    let walk = Walk {
        script,
        options: options.after(&script[..node.start_byte()]),
        leaves_record: writes_file
            || pattern!("(?i)report|junit|json|sarif|out").is_match(&command.text),
    };
    CommandFailure {
        loss: walk.loss(node),
        command,
        is_output_read: writes_file || is_captured,
    }
}

/// Whether shell text only prints or waits, so that it neither fails nor records anything for a
/// later step.
pub fn is_idle(text: &str) -> bool {
    super::commands(text).iter().all(only_prints_or_waits)
        && super::parts(text)
            .iter()
            .all(|part| !["variable_assignment", "test_command"].contains(&&*part.kind))
}

/// Whether a command is as harmless as `echo`, `true` or `sleep`, and writes to no file but a
/// device or the summary of a CI step.
fn only_prints_or_waits(command: &SimpleCommand) -> bool {
    pattern!(r"^(echo|printf|true|:|sleep|break|continue|exit 0)( |$)")
        .is_match(&command.words.join(" "))
        && command
            .outputs
            .iter()
            .all(|file| file.starts_with("/dev/") || file.contains("STEP_SUMMARY"))
}

/// Follows one command's failure outwards through the syntax tree, until it is lost or ends the
/// script.
struct Walk<'a> {
    script: &'a str,
    options: Options,
    /// Whether the command seems to write a report, which a later command may judge.
    leaves_record: bool,
}

impl Walk<'_> {
    fn text(&self, node: Node) -> &str {
        &self.script[node.byte_range()]
    }

    /// Returns `loss`, unless the script may still notice the failure after `node`: by reading
    /// `$?`, testing something, exiting with an error, or judging the command's report.
    fn unless_noticed_later(&self, node: Node, loss: Loss) -> Option<Loss> {
        let rest = &self.script[node.end_byte()..];
        let check =
            pattern!(r#"\$\{?[?!]|\b(exit|return) +[^0\s]|\bfalse\b|\[ |\btest +["$-]|\bwait +-n"#);
        if self.leaves_record || check.is_match(rest) {
            return None;
        }
        Some(loss)
    }

    /// Returns how the command's failure is lost, or `None` if it fails the script.
    fn loss(&self, command: Node) -> Option<Loss> {
        let mut node = command;
        // `set -e` ignores a failure on the left of `&&`.
        let mut is_before_and = false;
        loop {
            let parent = node.parent()?;
            let next = node.next_sibling();
            let operator = next.map_or("", |token| token.kind());
            match parent.kind() {
                "list" if operator == "||" => return self.loss_by_fallback(node, parent),
                "list" => is_before_and |= operator == "&&",
                "pipeline" if next.is_some() && !self.options.pipefail => {
                    return self.loss_in_pipeline(parent);
                }
                "negated_command" => return self.loss_in_condition(parent),
                "if_statement" if parent.child_by_field_name("condition") == Some(node) => {
                    return self.loss_in_condition(node);
                }
                "declaration_command" => {
                    return self.unless_noticed_later(parent, Loss::Declaration);
                }
                // These end as the command does.
                "pipeline"
                | "redirected_statement"
                | "variable_assignment"
                | "for_statement"
                | "case_statement" => {}
                // These hold statements that run one after another.
                "program"
                | "compound_statement"
                | "subshell"
                | "do_group"
                | "if_statement"
                | "else_clause"
                | "case_item"
                | "command_substitution" => {
                    if operator == "&" {
                        return self.unless_noticed_later(node, Loss::Background);
                    }
                    if !self.options.errexit && is_followed(node) {
                        return self.unless_noticed_later(node, Loss::GoesOn);
                    }
                    if is_before_and && is_followed(node) {
                        return self.unless_noticed_later(node, Loss::InList);
                    }
                    // A subshell that fails is a failure of its own, which `set -e` does see.
                    if parent.kind() == "subshell" {
                        is_before_and = false;
                    }
                }
                _ => return None,
            }
            node = parent;
        }
    }

    /// Returns a loss if the pipeline ends in a program that succeeds whatever it reads. Another,
    /// such as `grep`, may fail on the output.
    fn loss_in_pipeline(&self, pipeline: Node) -> Option<Loss> {
        let last = self.text(*children(pipeline).last()?);
        if pattern!(r"^(tee|tail|head|cat|sed|sort)\b").is_match(last) {
            Some(Loss::Pipe)
        } else {
            None
        }
    }

    /// Returns a loss if what follows `failing ||` in `list` only prints or waits.
    fn loss_by_fallback(&self, failing: Node, list: Node) -> Option<Loss> {
        // The grammar hangs the redirections of the last command on the whole list.
        let whole = list
            .parent()
            .filter(|outer| outer.kind() == "redirected_statement")
            .unwrap_or(list);
        let fallback = self.script[failing.end_byte()..whole.end_byte()].trim();
        let goes_on = whole
            .next_sibling()
            .is_some_and(|token| token.kind() == "&&");
        if goes_on || !is_idle(&fallback["||".len()..]) {
            return None;
        }
        let loss = Loss::Fallback(fallback.to_owned());
        // A loop may retry the command, and fail afterwards if no try worked.
        if ancestors(list).any(|outer| outer.kind() == "do_group") {
            return self.unless_noticed_later(whole, loss);
        }
        Some(loss)
    }

    /// Returns a loss if `condition` is that of an `if` whose branches all only print or wait.
    fn loss_in_condition(&self, condition: Node) -> Option<Loss> {
        let statement = condition
            .parent()
            .filter(|outer| outer.kind() == "if_statement")?;
        let mut branch_statements = Vec::new();
        for part in children(statement) {
            if part.kind().ends_with("_clause") {
                branch_statements.extend(children(part));
            } else if part != condition {
                branch_statements.push(part);
            }
        }
        if !branch_statements
            .iter()
            .all(|part| is_idle(self.text(*part)))
        {
            return None;
        }
        self.unless_noticed_later(statement, Loss::Condition)
    }
}

/// Whether another statement of the same body comes after `statement`.
fn is_followed(statement: Node) -> bool {
    let mut later = std::iter::successors(statement.next_named_sibling(), Node::next_named_sibling);
    later
        .find(|next| next.kind() != "comment")
        .is_some_and(|next| !next.kind().ends_with("_clause"))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// The shell itself says whether the failure of `check` is lost.
    #[test]
    fn a_loss_is_reported_exactly_where_the_shell_exits_0() {
        for script in [
            "check",
            "check\necho done",
            "check; ls",
            "set +e\ncheck\necho done",
            "set +e\ncheck\nstatus=$?\nset -e\nexit $status",
            "set -eu\ncheck\necho done",
            "check && echo fine",
            "check && echo fine\necho done",
            "cd . && check\necho done",
            "(check && echo fine)\necho done",
            "check || true",
            "check 2>&1 || echo 'it failed' >&2",
            "check || { echo no; exit 1; }",
            "check || failed=1\nexit ${failed:-0}",
            "check | cat",
            "set -o pipefail; check | cat",
            "if ! check; then echo bad; fi",
            "if ! check; then echo bad; exit 1; fi",
            "if check; then exit 0; fi; exit 1",
            "if check; then echo good; else echo bad; fi",
            "if true; then check; else echo none; fi",
            "if true; then check || echo bad; fi",
            "for n in 1 2; do check && break; sleep 0; done",
            "for n in 1 2; do check && exit 0 || sleep 0; done; exit 1",
            "check &\nwait",
            "check &\nwait $!",
            "export A=$(check)",
            "A=$(check)",
            "check # the last",
        ] {
            for flag in ["-e", "+e"] {
                let whole = format!("check() {{ return 1; }}\n{script}");
                let is_lost = Command::new("bash")
                    .args([flag, "-c", &whole])
                    .output()
                    .unwrap()
                    .status
                    .success();
                let found =
                    command_failures(script, Options::from_command_line(&format!("bash {flag}")));
                let loss = &found
                    .iter()
                    .find(|fate| fate.command.words == ["check"])
                    .unwrap()
                    .loss;
                assert_eq!(loss.is_some(), is_lost, "bash {flag}: {script}: {loss:?}");
            }
        }
    }

    #[test]
    fn a_failure_that_is_written_down_for_later_is_not_lost() {
        for script in [
            "check || echo BAD=1 >>\"$GITHUB_ENV\"",
            "check --junitxml=a\njudge a",
        ] {
            assert_eq!(
                command_failures(script, Options::default())[0].loss,
                None,
                "{script}"
            );
        }
    }
}
