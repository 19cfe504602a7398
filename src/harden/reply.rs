//! Finds the test code in the reply of a generator (a model or command that writes tests), which
//! may be JSON, Markdown with fenced blocks, or bare code.

use regex::Regex;

use super::addition::Addition;
use crate::llm::reply::without_reasoning;
use crate::text::pattern;

const MAX_REPLY_BYTES: usize = 64 * 1024;

/// Returns the additions that a reply offers, or why it cannot be used. Code that names no file
/// goes to `default_path`.
pub fn parse(reply: &str, default_path: &str) -> Result<Vec<Addition>, &'static str> {
    let reply = reply.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let reply = without_reasoning(&reply);
    if reply.len() > MAX_REPLY_BYTES {
        return Err("the reply is past the limit of 64 KiB");
    }

    let mut additions = parse_json(&reply).unwrap_or_else(|| parse_text(&reply, default_path));
    additions.retain(|addition| !addition.text.trim().is_empty());
    if additions.is_empty() {
        return Err("the reply holds no code");
    }
    for addition in &mut additions {
        addition.path = addition.path.trim_start_matches("./").to_owned();
        addition.text = format!("{}\n", addition.text.trim_start_matches('\n').trim_end());
    }

    // Matches the three lines that open a unified diff: `--- a/x`, `+++ b/x` and `@@ -1 +1 @@`.
    if any_matches(&additions, pattern!(r"(?m)^--- .*\n\+\+\+ .*\n@@ ")) {
        return Err("the reply is a diff, and only code to add is accepted");
    }
    // Matches a control character other than a newline or a tab, or a mark that reorders text.
    let invisible = pattern!(r"[\p{Cc}\u{202a}-\u{202e}\u{2066}-\u{2069}&&[^\n\t]]");
    if any_matches(&additions, invisible) {
        return Err(
            "the reply holds control characters, which could hide code from whoever reads the patch",
        );
    }
    Ok(additions)
}

/// Whether the pattern matches the path or the text of any addition.
fn any_matches(additions: &[Addition], pattern: &Regex) -> bool {
    additions
        .iter()
        .any(|addition| pattern.is_match(&addition.text) || pattern.is_match(&addition.path))
}

/// Reads a reply that is one `{"path": …, "content": …}` object, or a list of them.
fn parse_json(reply: &str) -> Option<Vec<Addition>> {
    match serde_json::from_str(reply) {
        Ok(addition) => Some(vec![addition]),
        Err(_) => serde_json::from_str(reply).ok(),
    }
}

/// Takes the fenced blocks that follow a `File:` line; or else the longest block; or else the whole
/// reply.
fn parse_text(reply: &str, default_path: &str) -> Vec<Addition> {
    let FencedBlocks { named, unnamed } = fenced_blocks(reply);
    if !named.is_empty() {
        return named;
    }

    // The shorter blocks are usually asides, such as the command that runs the test.
    if let Some(text) = unnamed.into_iter().max_by_key(String::len) {
        let path = default_path.to_owned();
        return vec![Addition { path, text }];
    }

    if let Some((first_line, rest)) = reply.trim_start().split_once('\n')
        && let Some(path) = path_in_heading(first_line)
    {
        let text = rest.to_owned();
        return vec![Addition { path, text }];
    }
    vec![Addition {
        path: default_path.to_owned(),
        text: reply.to_owned(),
    }]
}

/// The code in a reply's fenced blocks.
#[derive(Default)]
struct FencedBlocks {
    /// The blocks that have a `File:` line before them.
    named: Vec<Addition>,
    unnamed: Vec<String>,
}

/// Collects the code of each fenced block in a reply, with the path from a `File:` line before it
/// if there is one.
fn fenced_blocks(reply: &str) -> FencedBlocks {
    let mut blocks = FencedBlocks::default();
    let mut path_of_next_block = None;
    let mut lines = reply.lines();
    while let Some(line) = lines.next() {
        // Matches the three or more backticks or tildes that open a block.
        let Some(fence) = pattern!(r"^(`{3,}|~{3,})").find(line) else {
            if let Some(path) = path_in_heading(line) {
                path_of_next_block = Some(path);
            }
            continue;
        };

        let code: Vec<&str> = lines
            .by_ref()
            .take_while(|line| line.trim_end() != fence.as_str())
            .collect();
        let text = code.join("\n");
        match path_of_next_block.take() {
            Some(path) => blocks.named.push(Addition { path, text }),
            None => blocks.unnamed.push(text),
        }
    }
    blocks
}

/// Returns the path in a line that names a file.
fn path_in_heading(line: &str) -> Option<String> {
    // Matches `File: a.py`, also with Markdown around it, as in "**File:** `a.py`" or "## File: a.py".
    let found = pattern!(r"(?i)^[#*\s]*file[*\s]*:[*`\s]*([^*`]*[^*`\s])").captures(line)?;
    Some(found[1].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns `PATH=TEXT` for each addition in the reply.
    fn describe(reply: &str) -> String {
        let mut description = String::new();
        for addition in parse(reply, "t.py").unwrap() {
            description += &format!("{}={}", addition.path, addition.text);
        }
        description
    }

    #[test]
    fn code_is_found_in_fences_in_json_or_bare() {
        for (reply, expected) in [
            ("assert f()", "t.py=assert f()\n"),
            ("File: ./a.py\r\nassert f()\r\n", "a.py=assert f()\n"),
            (
                "<think>```\nno\n```</think>Here:\n```python\nassert f()\n```\nRun:\n```sh\npytest\n```",
                "t.py=assert f()\n",
            ),
            (
                "**File:** `a b.py`\n\n````\nx\n```\n````\nFile: c.py\n```\ny\n```",
                "a b.py=x\n```\nc.py=y\n",
            ),
            (r#"{"path": "a.py", "content": "x"}"#, "a.py=x\n"),
        ] {
            assert_eq!(describe(reply), expected);
        }
    }

    #[test]
    fn an_empty_reply_a_diff_and_control_characters_are_refused() {
        for reply in [
            "",
            "```\n```",
            "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a",
            "x\x1b[8m",
            "x \u{202e}",
        ] {
            assert!(parse(reply, "t.py").is_err(), "{reply}");
        }
    }
}
