//! The one reader of shell text. It says what is written, and expands and runs nothing.

pub mod status;

use tree_sitter::{Node, Parser, Tree};

/// One simple command, such as `A=1 git push >log`.
#[derive(Debug, Default, PartialEq)]
pub struct Simple {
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

impl Simple {
    /// The program and its arguments, without the variables and launchers before it.
    pub fn program(&self) -> &[String] {
        let is_preamble = |word: &&String| {
            word.contains('=') || word.starts_with('-') || LAUNCHERS.contains(&word.as_str())
        };
        &self.words[self.words.iter().take_while(is_preamble).count()..]
    }
}

fn parse(script: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    parser.parse(script, None)
}

/// Every node at or below `top`, in the order of the text.
fn nodes(top: Node<'_>) -> Vec<Node<'_>> {
    let (mut found, mut pending) = (Vec::new(), vec![top]);
    while let Some(node) = pending.pop() {
        found.push(node);
        pending.extend(children(node).into_iter().rev());
    }
    found
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

fn word(node: Node, script: &str) -> String {
    let written = &script[node.byte_range()];
    shell_words::split(written).map_or_else(|_| written.to_owned(), |parts| parts.join(" "))
}

fn simple(command: Node, script: &str) -> Simple {
    let statement = statement_of(command);
    let mut simple = Simple {
        text: script[command.start_byte()..statement.end_byte()].to_owned(),
        ..Simple::default()
    };
    let after = children(statement)
        .into_iter()
        .filter(|part| part.start_byte() >= command.end_byte());
    for part in children(command).into_iter().chain(after) {
        if !part.kind().ends_with("_redirect") {
            simple.words.push(word(part, script));
            continue;
        }
        // The grammar takes the arguments that follow a redirection for more of its files.
        let mut cursor = part.walk();
        let mut files = part
            .children_by_field_name("destination", &mut cursor)
            .map(|file| word(file, script));
        let operator =
            script[part.byte_range()].trim_start_matches(|c: char| c == '&' || c.is_ascii_digit());
        simple.outputs.extend(
            files
                .next()
                .filter(|_| operator.starts_with('>') && !operator.starts_with(">&")),
        );
        simple.words.extend(files);
    }
    simple.is_ignored =
        simple.outputs.iter().all(|file| file == "/dev/null") && ends_in_or_true(statement, script);
    simple
}

fn ends_in_or_true(statement: Node, script: &str) -> bool {
    let is_read = |node: Node| {
        ["command_substitution", "pipeline", "redirected_statement"].contains(&node.kind())
    };
    let Some(list) = statement.parent().filter(|parent| parent.kind() == "list") else {
        return false;
    };
    let rest: Vec<&str> = script[statement.end_byte()..list.end_byte()]
        .split_whitespace()
        .collect();
    matches!(rest[..], ["||", "true" | ":"])
        && !std::iter::successors(list.parent(), Node::parent).any(is_read)
}

/// The command with its redirections, which the grammar hangs on the whole list or pipeline that it ends.
fn statement_of(command: Node<'_>) -> Node<'_> {
    let ends_alike = |node: &Node| {
        ["list", "pipeline", "negated_command"].contains(&node.kind())
            && node.end_byte() == command.end_byte()
    };
    let outer =
        std::iter::successors(command.parent(), Node::parent).find(|node| !ends_alike(node));
    outer
        .filter(|node| node.kind() == "redirected_statement")
        .unwrap_or(command)
}

/// Every simple command in the order of the text, also those in substitutions, branches and functions.
pub fn commands(script: &str) -> Vec<Simple> {
    let Some(tree) = parse(script) else {
        return Vec::new();
    };
    let commands = nodes(tree.root_node())
        .into_iter()
        .filter(|node| node.kind() == "command");
    commands.map(|command| simple(command, script)).collect()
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

pub fn redirections(script: &str) -> Vec<Redirection> {
    let Some(tree) = parse(script) else {
        return Vec::new();
    };
    let (mut after, mut found) = (0, Vec::new());
    for node in nodes(tree.root_node()) {
        after += usize::from(node.kind() == "command");
        let operator =
            script[node.byte_range()].trim_start_matches(|c: char| c == '&' || c.is_ascii_digit());
        if node.kind() == "file_redirect"
            && !operator.starts_with(">&")
            && !operator.starts_with("<&")
        {
            let files: Vec<Node> = node
                .children_by_field_name("destination", &mut node.walk())
                .collect();
            let (is_output, is_among_arguments) = (operator.starts_with('>'), files.len() > 1);
            let file = files.first().map(|file| word(*file, script));
            found.extend(file.map(|file| Redirection {
                file,
                is_output,
                after: after.saturating_sub(1),
                is_among_arguments,
            }));
        }
    }
    found
}

/// One node of a script's syntax, by the names of tree-sitter's grammar for bash.
pub struct Part<'a> {
    pub kind: String,
    pub text: &'a str,
    /// The kind and the text of the node that holds it.
    pub parent: String,
    pub whole: &'a str,
}

/// Every node, in the order of the text.
pub fn parts(script: &str) -> Vec<Part<'_>> {
    let Some(tree) = parse(script) else {
        return Vec::new();
    };
    let (mut found, mut pending) = (Vec::new(), vec![(tree.root_node(), tree.root_node())]);
    while let Some((node, parent)) = pending.pop() {
        let (text, whole) = (&script[node.byte_range()], &script[parent.byte_range()]);
        found.push(Part {
            kind: node.kind().to_owned(),
            text,
            parent: parent.kind().to_owned(),
            whole,
        });
        pending.extend(children(node).into_iter().rev().map(|child| (child, node)));
    }
    found
}

/// The words of every command.
pub fn words(script: &str) -> Vec<String> {
    commands(script)
        .into_iter()
        .flat_map(|command| command.words)
        .collect()
}

/// The words of a line that is one command and nothing more, so that arguments can be added at its end.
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
    (is_plain && command.kind() == "command" && command.end_byte() == line.len())
        .then(|| simple(command, line).words)
}

/// A path without the variable for the project's folder that it may start with.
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
