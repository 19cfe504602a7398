//! Parses shell scripts into their commands, words and redirections.
//!
//! It reports what is written, and expands and runs nothing. Node kinds such as `list` are those of
//! tree-sitter's grammar for bash.

pub mod status;

use tree_sitter::{Node, Parser, Tree};

/// One simple command, such as `A=1 git push >log`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SimpleCommand {
    /// As it is written, with its redirections.
    pub text: String,
    /// Its variables, program and arguments, without their quotes.
    pub words: Vec<String>,
    /// The files that its output is sent to.
    pub outputs: Vec<String>,
    /// Whether nothing can come of it: `|| true` follows, and its output goes nowhere.
    pub is_ignored: bool,
}

/// Programs that only start the one that follows them.
const LAUNCHERS: [&str; 8] = [
    "env", "exec", "command", "time", "sudo", "npx", "bunx", "uvx",
];

impl SimpleCommand {
    /// Returns the program and its arguments, without the variables, launchers and launchers' flags
    /// before it.
    pub fn program(&self) -> &[String] {
        for (index, word) in self.words.iter().enumerate() {
            if !word.contains('=') && !word.starts_with('-') && !LAUNCHERS.contains(&word.as_str())
            {
                return &self.words[index..];
            }
        }
        &[]
    }
}

/// Parses a script as bash. A syntax error still gives a tree, with error nodes in it.
fn parse(script: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    parser.parse(script, None)
}

/// Returns every node at or below `top`, in the order of the text.
fn nodes(top: Node<'_>) -> Vec<Node<'_>> {
    let mut found = Vec::new();
    let mut pending = vec![top];
    while let Some(node) = pending.pop() {
        found.push(node);
        pending.extend(children(node).into_iter().rev());
    }
    found
}

/// Returns the nodes that enclose `node`, the closest first.
fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}

/// Returns a node's named children, which leaves out punctuation and keywords.
fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

/// Returns a node's text without its quotes and escapes.
fn unquoted(node: Node, script: &str) -> String {
    let written = &script[node.byte_range()];
    match shell_words::split(written) {
        Ok(parts) => parts.join(" "),
        Err(_) => written.to_owned(),
    }
}

/// Returns the text of a redirection from its operator on, so `>log` for `2>log` and `&>log`.
fn from_operator<'a>(redirect: Node, script: &'a str) -> &'a str {
    script[redirect.byte_range()].trim_start_matches(|c: char| c == '&' || c.is_ascii_digit())
}

/// Returns the words after a redirection's operator. Only the first is its file: the grammar puts
/// any arguments that follow, as in `echo a >log b`, there too.
fn words_after_operator(redirect: Node, script: &str) -> Vec<String> {
    redirect
        .children_by_field_name("destination", &mut redirect.walk())
        .map(|word| unquoted(word, script))
        .collect()
}

/// Reads a `command` node together with its redirections.
fn read_command(command: Node, script: &str) -> SimpleCommand {
    let statement = with_redirections(command);
    let mut simple = SimpleCommand {
        text: script[command.start_byte()..statement.end_byte()].to_owned(),
        ..SimpleCommand::default()
    };
    let trailing_parts = children(statement)
        .into_iter()
        .filter(|part| part.start_byte() >= command.end_byte());
    for part in children(command).into_iter().chain(trailing_parts) {
        if !part.kind().ends_with("_redirect") {
            simple.words.push(unquoted(part, script));
            continue;
        }
        let mut words = words_after_operator(part, script).into_iter();
        let file = words.next();
        let operator = from_operator(part, script);
        if operator.starts_with('>') && !operator.starts_with(">&") {
            simple.outputs.extend(file);
        }
        simple.words.extend(words);
    }
    simple.is_ignored =
        simple.outputs.iter().all(|file| file == "/dev/null") && ends_in_or_true(statement, script);
    simple
}

/// Whether `|| true` follows the statement, and nothing around it takes its output.
fn ends_in_or_true(statement: Node, script: &str) -> bool {
    const OUTPUT_TAKERS: [&str; 3] = ["command_substitution", "pipeline", "redirected_statement"];
    let Some(list) = statement.parent().filter(|parent| parent.kind() == "list") else {
        return false;
    };
    let rest: Vec<&str> = script[statement.end_byte()..list.end_byte()]
        .split_whitespace()
        .collect();
    matches!(rest[..], ["||", "true" | ":"])
        && !ancestors(list).any(|outer| OUTPUT_TAKERS.contains(&outer.kind()))
}

/// Returns the node that holds a command and its redirections, or the command itself if it has
/// none. The grammar hangs redirections on the whole list or pipeline that the command ends.
fn with_redirections(command: Node<'_>) -> Node<'_> {
    for outer in ancestors(command) {
        if outer.kind() == "redirected_statement" {
            return outer;
        }
        let is_sequence = ["list", "pipeline", "negated_command"].contains(&outer.kind());
        if !is_sequence || outer.end_byte() != command.end_byte() {
            break;
        }
    }
    command
}

/// Returns every simple command in the order of the text, including those in substitutions,
/// branches and functions.
pub fn commands(script: &str) -> Vec<SimpleCommand> {
    let Some(tree) = parse(script) else {
        return Vec::new();
    };
    let commands = nodes(tree.root_node())
        .into_iter()
        .filter(|node| node.kind() == "command");
    commands
        .map(|command| read_command(command, script))
        .collect()
}

/// One redirection to or from a file, also where no command has it, as in `>log` and `(a; b) >log`.
#[derive(Debug, PartialEq)]
pub struct Redirection {
    pub file: String,
    pub is_output: bool,
    /// How many of the script's commands come before its own.
    pub after: usize,
    /// Whether more arguments follow it, as in `echo a >log b`.
    pub is_among_arguments: bool,
}

/// Returns every redirection to or from a file, in the order of the text. Those between
/// descriptors, such as `2>&1`, are left out.
pub fn redirections(script: &str) -> Vec<Redirection> {
    let Some(tree) = parse(script) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    let mut commands_seen: usize = 0;
    for node in nodes(tree.root_node()) {
        if node.kind() == "command" {
            commands_seen += 1;
        }
        if node.kind() != "file_redirect" {
            continue;
        }
        let operator = from_operator(node, script);
        if operator.starts_with(">&") || operator.starts_with("<&") {
            continue;
        }
        let words = words_after_operator(node, script);
        if let Some(file) = words.first() {
            found.push(Redirection {
                file: file.clone(),
                is_output: operator.starts_with('>'),
                after: commands_seen.saturating_sub(1),
                is_among_arguments: words.len() > 1,
            });
        }
    }
    found
}

/// One node of a script's syntax, by the names of tree-sitter's grammar for bash.
pub struct Part<'a> {
    pub kind: String,
    pub text: &'a str,
    /// The line on which it starts, counted from 1.
    pub line: usize,
    /// The kind of the node that holds it.
    pub parent: String,
    /// The text of the node that holds it.
    pub whole: &'a str,
}

/// Returns every node of the script's syntax, in the order of the text.
pub fn parts(script: &str) -> Vec<Part<'_>> {
    let Some(tree) = parse(script) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    // Each node waits with its parent, because asking tree-sitter for a parent is slow.
    let mut pending = vec![(tree.root_node(), tree.root_node())];
    while let Some((node, parent)) = pending.pop() {
        found.push(Part {
            kind: node.kind().to_owned(),
            text: &script[node.byte_range()],
            line: node.start_position().row + 1,
            parent: parent.kind().to_owned(),
            whole: &script[parent.byte_range()],
        });
        pending.extend(children(node).into_iter().rev().map(|child| (child, node)));
    }
    found
}

/// Whether a shell could read the script: its quotes and brackets close, and no operator lacks a side.
pub fn is_well_formed(script: &str) -> bool {
    shell_words::split(script).is_ok()
        && parse(script).is_some_and(|tree| !tree.root_node().has_error())
}

/// Returns the words of all the script's commands.
pub fn words(script: &str) -> Vec<String> {
    commands(script)
        .into_iter()
        .flat_map(|command| command.words)
        .collect()
}

/// Returns the words of a line that is one command with no expansion, redirection or comment, so
/// that arguments can safely be added at its end. Returns `None` for any other line.
pub fn plain_words(line: &str) -> Option<Vec<String>> {
    const PLAIN: [&str; 11] = [
        "program",
        "command",
        "command_name",
        "variable_assignment",
        "variable_name",
        "word",
        "number",
        "string",
        "string_content",
        "raw_string",
        "concatenation",
    ];
    let line = line.trim();
    let tree = parse(line).filter(|tree| !tree.root_node().has_error() && !line.ends_with('\\'))?;
    let [command] = children(tree.root_node())[..] else {
        return None;
    };
    let is_plain = nodes(command)
        .iter()
        .all(|node| PLAIN.contains(&node.kind()));
    if !is_plain || command.kind() != "command" || command.end_byte() != line.len() {
        return None;
    }
    Some(read_command(command, line).words)
}

/// Returns a path without the variable that it may start with, so `hooks/a.sh` for
/// `$PROJECT_DIR/hooks/a.sh`.
pub fn without_variable(word: &str) -> &str {
    if word.starts_with('$') {
        word.split_once('/').map_or("", |(_, rest)| rest)
    } else {
        word
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(script: &str) -> Vec<String> {
        commands(script)
            .into_iter()
            .map(|command| command.text)
            .collect()
    }

    #[test]
    fn a_line_splits_only_where_a_shell_would_split_it() {
        assert_eq!(
            texts(r#"a "b; c" \; 'd|' && e"#),
            [r#"a "b; c" \; 'd|'"#, "e"]
        );
        assert_eq!(
            texts("if a; then b $(c) # d; e\nfi; (f 2>&1 | g)"),
            ["a", "b $(c)", "c", "f 2>&1", "g"]
        );
        assert_eq!(texts("cat <<'END'\nrm -rf /\nEND\n").len(), 1);
    }

    #[test]
    fn words_lose_their_quotes_and_outputs_stand_apart() {
        let found = commands(r#"ls && A="b c" env "$DIR"/x.sh 'y z' >>"a log" 2>&1 <in"#).remove(1);
        assert_eq!(found.words, ["A=b c", "env", "$DIR/x.sh", "y z"]);
        assert_eq!(
            (found.program(), &found.outputs[..]),
            (&found.words[2..], &["a log".to_owned()][..])
        );
    }

    #[test]
    fn a_redirection_needs_no_command() {
        let found = redirections(">a; b 2>&1 <c; (d; e) >>'f g'");
        let seen = Vec::from_iter(
            found
                .iter()
                .map(|each| (&*each.file, each.is_output, each.after)),
        );
        assert_eq!(seen, [("a", true, 0), ("c", false, 0), ("f g", true, 2)]);
    }

    #[test]
    fn only_one_command_without_expansions_is_plain() {
        assert_eq!(
            plain_words(" A=1 pytest -k 'a or b' tests/*.py\n")
                .unwrap()
                .len(),
            5
        );
        for line in [
            "a; b",
            "a;",
            "a &",
            "a | b",
            "a >b",
            "a $B",
            "a \"$(b)\"",
            "a # b",
            "a \\",
            "a '",
            "A=1",
            "",
        ] {
            assert_eq!(plain_words(line), None, "{line}");
        }
    }
}
