//! Reading a generator's reply as text to add to files.

use serde::Deserialize;

use super::inline;
use crate::llm::reply::without_reasoning;
use crate::text::pattern;

const MAX_BYTES: usize = 64 << 10;

/// A new file, or lines for the end of one that exists.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Addition {
    #[serde(alias = "file")]
    pub path: String,
    #[serde(rename = "content")]
    pub text: String,
}

/// What a reply offers. Code that names no file is for `usual`.
pub fn read(reply: &str, usual: &str) -> Result<Vec<Addition>, &'static str> {
    let reply = without_reasoning(&reply.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    if reply.len() > MAX_BYTES {
        return Err("the reply is past the limit of 64 KiB");
    }
    let as_json = serde_json::from_str(&reply)
        .map(|one| vec![one])
        .or_else(|_| serde_json::from_str(&reply));
    let mut additions: Vec<Addition> = as_json.unwrap_or_else(|_| blocks(&reply, usual));
    additions.retain(|addition| !addition.text.trim().is_empty());
    for addition in &mut additions {
        addition.path = addition.path.trim_start_matches("./").to_owned();
        addition.text = format!("{}\n", addition.text.trim_start_matches('\n').trim_end());
    }
    let holds = |what: &regex::Regex| {
        additions
            .iter()
            .any(|it| what.is_match(&it.text) || what.is_match(&it.path))
    };
    if additions.is_empty() {
        Err("the reply holds no code")
    } else if holds(pattern!(r"(?m)^--- .*\n\+\+\+ .*\n@@ ")) {
        Err("the reply is a diff, and only code to add is taken")
    } else if holds(pattern!(
        r"[\p{Cc}\u{202a}-\u{202e}\u{2066}-\u{2069}&&[^\n\t]]"
    )) {
        Err(
            "the reply holds control characters, which could hide code from whoever reads the patch",
        )
    } else {
        Ok(additions)
    }
}

/// The fenced blocks that follow a `File:` line; or else the longest block; or else the whole reply.
fn blocks(reply: &str, usual: &str) -> Vec<Addition> {
    let heading = |line: &str| {
        Some(
            pattern!(r"(?i)^[#*\s]*file[*\s]*:[*`\s]*([^*`]*[^*`\s])").captures(line)?[1]
                .to_owned(),
        )
    };
    let (mut named, mut unnamed, mut path) = (Vec::new(), Vec::new(), None);
    let mut lines = reply.lines();
    while let Some(line) = lines.next() {
        let Some(fence) = pattern!(r"^(`{3,}|~{3,})").find(line) else {
            path = heading(line).or(path);
            continue;
        };
        let code: Vec<&str> = lines
            .by_ref()
            .take_while(|line| line.trim_end() != fence.as_str())
            .collect();
        match path.take() {
            Some(path) => named.push(Addition {
                path,
                text: code.join("\n"),
            }),
            None => unnamed.push(code.join("\n")),
        }
    }
    if !named.is_empty() {
        return named;
    }
    let (first, rest) = reply.trim_start().split_once('\n').unwrap_or_default();
    vec![
        match (unnamed.into_iter().max_by_key(String::len), heading(first)) {
            (Some(text), _) => Addition {
                path: usual.to_owned(),
                text,
            },
            (None, Some(path)) => Addition {
                path,
                text: rest.to_owned(),
            },
            (None, None) => Addition {
                path: usual.to_owned(),
                text: reply.to_owned(),
            },
        },
    ]
}

/// The content of the file at `path` with those of the tests that are for it.
pub fn all_onto(tests: &[Addition], path: &str, existing: Vec<u8>) -> Vec<u8> {
    tests
        .iter()
        .filter(|test| test.path == path)
        .fold(existing, |content, test| test.onto(&content))
}

impl Addition {
    /// The file's content with this added. No byte that is there changes, and its line ends are kept to.
    pub fn onto(&self, existing: &[u8]) -> Vec<u8> {
        let is_crlf = existing.windows(2).any(|pair| pair == b"\r\n");
        let (at, text) = match inline::holds_its_tests(&self.path) {
            true => inline::place(existing, &self.text),
            false => (existing.len(), self.text.clone()),
        };
        let (before, after) = existing.split_at(at);
        let gap = match before {
            [] => "",
            [.., b'\n'] => "\n",
            _ => "\n\n",
        };
        let added = format!("{gap}{text}");
        [
            before,
            if is_crlf {
                added.replace('\n', "\r\n")
            } else {
                added
            }
            .as_bytes(),
            after,
        ]
        .concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_found_in_fences_in_json_or_bare() {
        let found = |reply| {
            read(reply, "t.py").map(|all| {
                all.iter()
                    .map(|it| format!("{}={}", it.path, it.text))
                    .collect()
            })
        };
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
            assert_eq!(found(reply), Ok::<String, _>(expected.to_owned()));
        }
        for reply in [
            "",
            "```\n```",
            "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a",
            "x\x1b[8m",
            "x \u{202e}",
        ] {
            assert!(found(reply).is_err(), "{reply}");
        }
    }

    #[test]
    fn an_addition_leaves_what_is_there_alone() {
        let onto = |existing: &str| {
            Addition {
                path: String::new(),
                text: "b\n".to_owned(),
            }
            .onto(existing.as_bytes())
        };
        assert_eq!(
            ["", "a", "a\r\n"].map(onto),
            [&b"b\n"[..], b"a\n\nb\n", b"a\r\n\r\nb\r\n"]
        );
    }
}
