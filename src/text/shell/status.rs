//! Whether a command's failure becomes its script's. Where the text leaves that open, it is taken to.

use tree_sitter::Node;

use super::{Simple, children, nodes, parse, simple};
use crate::text::pattern;

/// The options that a shell starts with.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub errexit: bool,
    pub pipefail: bool,
}

/// How a failure gets lost.
#[derive(Debug, Clone, PartialEq)]
pub enum Loss {
    /// Such as `|| true`.
    Fallback(String),
    Pipe,
    /// The script goes on, without `set -e`.
    GoesOn,
    /// The script goes on, because `set -e` spares all but the last command of an `&&` list.
    InList,
    /// An `if` asks, and neither branch fails.
    Condition,
    Background,
    /// `export` or `local` gives its own status.
    Declaration,
}

pub struct Fate {
    pub command: Simple,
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

    /// Those of a command line that starts a shell.
    pub fn of(line: &str) -> Self {
        Self {
            errexit: pattern!(r" -[a-z]*e[a-z]*( |$)|errexit").is_match(line),
            pipefail: line.contains("pipefail"),
        }
    }

    /// As they stand after `before`, the start of the script.
    fn after(self, before: &str) -> Self {
        let switches =
            pattern!(r"(?m)(?:^#!.*|\bset\b[^;&|\n]*) ([-+])(?:[a-z]*e[a-z]*\b|[a-z]*o errexit)");
        let errexit = switches
            .captures_iter(before)
            .last()
            .map_or(self.errexit, |found| &found[1] == "-");
        // A trap, or a file that is loaded, may do the same.
        Self {
            errexit: errexit || pattern!(r"(?m)\btrap\b|^\s*(\.|source) ").is_match(before),
            ..self
        }
    }
}

/// Every simple command, in the order of the text.
pub fn fates(script: &str, options: Options) -> Vec<Fate> {
    let Some(tree) = parse(script) else {
        return Vec::new();
    };
    let options = Options {
        pipefail: options.pipefail || pattern!("pipefail|PIPESTATUS").is_match(script),
        ..options
    };
    let fate = |node: Node| {
        let command = simple(node, script);
        let is_read = |outer: Node| ["command_substitution", "pipeline"].contains(&outer.kind());
        let is_output_read = !command.outputs.is_empty()
            || std::iter::successors(node.parent(), Node::parent).any(is_read);
        let leaves_record = !command.outputs.is_empty()
            || pattern!("(?i)report|junit|json|sarif|out").is_match(&command.text);
        let walk = Walk {
            script,
            options: options.after(&script[..node.start_byte()]),
            leaves_record,
        };
        Fate {
            loss: walk.loss(node),
            command,
            is_output_read,
        }
    };
    nodes(tree.root_node())
        .into_iter()
        .filter(|node| node.kind() == "command")
        .map(fate)
        .collect()
}

/// Whether the text only talks or waits: it cannot fail, and leaves no word of what happened.
pub fn is_idle(text: &str) -> bool {
    let is_idle = |command: &Simple| {
        pattern!(r"^(echo|printf|true|:|sleep|break|continue|exit 0)( |$)")
            .is_match(&command.words.join(" "))
            && command
                .outputs
                .iter()
                .all(|file| file.starts_with("/dev/") || file.contains("STEP_SUMMARY"))
    };
    super::commands(text).iter().all(is_idle)
        && super::parts(text)
            .iter()
            .all(|part| !["variable_assignment", "test_command"].contains(&&*part.kind))
}

/// Follows one command's failure outwards.
struct Walk<'a> {
    script: &'a str,
    options: Options,
    /// Whether a later program may judge what it wrote.
    leaves_record: bool,
}

impl Walk<'_> {
    fn text(&self, node: Node) -> &str {
        &self.script[node.byte_range()]
    }

    /// `loss`, unless what follows the node may look back at the failure.
    fn unless_asked(&self, node: Node, loss: Loss) -> Option<Loss> {
        let rest = &self.script[node.end_byte()..];
        let is_asked =
            pattern!(r#"\$\{?[?!]|\b(exit|return) +[^0\s]|\bfalse\b|\[ |\btest +["$-]|\bwait +-n"#)
                .is_match(rest);
        (!is_asked && !self.leaves_record).then_some(loss)
    }

    fn loss(&self, command: Node) -> Option<Loss> {
        let (mut node, mut is_spared) = (command, false);
        loop {
            let (parent, next) = (node.parent()?, node.next_sibling());
            let operator = next.map_or("", |token| token.kind());
            match parent.kind() {
                "list" if operator == "||" => return self.fallback(node, parent),
                "list" => is_spared |= operator == "&&",
                "pipeline" if next.is_some() && !self.options.pipefail => {
                    let last = self.text(*children(parent).last()?);
                    let is_plain = pattern!(r"^(tee|tail|head|cat|sed|sort)\b").is_match(last);
                    return is_plain.then_some(Loss::Pipe);
                }
                "negated_command" => return self.condition(parent),
                "if_statement" if parent.child_by_field_name("condition") == Some(node) => {
                    return self.condition(node);
                }
                "declaration_command" => return self.unless_asked(parent, Loss::Declaration),
                "pipeline"
                | "redirected_statement"
                | "variable_assignment"
                | "for_statement"
                | "case_statement" => {}
                "program"
                | "compound_statement"
                | "subshell"
                | "do_group"
                | "if_statement"
                | "else_clause"
                | "case_item"
                | "command_substitution" => {
                    if operator == "&" {
                        return self.unless_asked(node, Loss::Background);
                    } else if (is_spared || !self.options.errexit) && is_followed(node) {
                        return self.unless_asked(
                            node,
                            if self.options.errexit {
                                Loss::InList
                            } else {
                                Loss::GoesOn
                            },
                        );
                    }
                    is_spared &= parent.kind() != "subshell";
                }
                _ => return None,
            }
            node = parent;
        }
    }

    fn fallback(&self, failing: Node, list: Node) -> Option<Loss> {
        // The grammar hangs the redirections of the last command on the whole list.
        let whole = list
            .parent()
            .filter(|outer| outer.kind() == "redirected_statement")
            .unwrap_or(list);
        let words = self.script[failing.end_byte()..whole.end_byte()].trim();
        let goes_on = whole
            .next_sibling()
            .is_some_and(|token| token.kind() == "&&");
        let loss =
            Some(Loss::Fallback(words.to_owned())).filter(|_| is_idle(&words[2..]) && !goes_on)?;
        let is_retried = std::iter::successors(list.parent(), Node::parent)
            .any(|outer| outer.kind() == "do_group");
        if is_retried {
            self.unless_asked(whole, loss)
        } else {
            Some(loss)
        }
    }

    fn condition(&self, asked: Node) -> Option<Loss> {
        let statement = asked
            .parent()
            .filter(|outer| outer.kind() == "if_statement")?;
        let mut branches = children(statement)
            .into_iter()
            .filter(|part| *part != asked)
            .flat_map(|part| {
                if part.kind().ends_with("_clause") {
                    children(part)
                } else {
                    vec![part]
                }
            });
        self.unless_asked(statement, Loss::Condition)
            .filter(|_| branches.all(|part| is_idle(self.text(part))))
    }
}

/// Whether another statement of the same body runs after it.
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
                let found = fates(script, Options::of(&format!("bash {flag}")));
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
            assert_eq!(fates(script, Options::default())[0].loss, None, "{script}");
        }
    }
}
