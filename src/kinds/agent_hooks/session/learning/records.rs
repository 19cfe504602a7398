//! Reads what the watchers recorded during one run of a hook.
//!
//! Each record starts with the character 0x1e, and 0x1f parts its fields:
//!
//! | Record | Written by | Meaning |
//! |---|---|---|
//! | `test FILE LINE SYNTAX MATCHED PATTERN SUBJECT` | Python, Node | A comparison |
//! | `lines FILE FIRST LAST` | Python, Node | These lines ran |
//! | `open FILE` | Python, Node | The file was opened |
//! | `run FILE LINE MATCHED COMMAND` | bash | A command ran. `MATCHED` is about the latest `=~` |
//! | `grep FILE LINE STATUS INPUT ARGUMENT…` | bash | grep ran |
//! | `case FILE LINE SUBJECT NAME=VALUE…` | bash | A `case` is about to test this text, with these variables in its arms |

use super::pattern::{Pattern, Syntax};
use super::shell_trace::ShellReader;
use super::trace::{Comparison, Place, Sources, Trace};

/// Reads the records of one run. The files that they name are added to `sources`.
pub fn parse(records: &str, sources: &mut Sources, shell: &mut ShellReader) -> Trace {
    let records: Vec<Vec<&str>> = records
        .split('\x1e')
        .filter(|record| !record.is_empty())
        .map(|record| record.strip_suffix('\n').unwrap_or(record))
        .map(|record| record.split('\x1f').collect())
        .collect();

    let mut trace = Trace::default();
    for (index, fields) in records.iter().enumerate() {
        if let ["open", file] = fields[..] {
            sources.add(file);
        }
        let [kind, file, line, rest @ ..] = &fields[..] else {
            continue;
        };
        let Some(place) = sources.place(file, line) else {
            continue;
        };
        match (*kind, rest) {
            ("test", [syntax, matched, pattern, subject]) => {
                trace.comparisons.push(Comparison {
                    place,
                    pattern: Pattern::new(pattern, syntax_named(syntax)),
                    subject: Some((*subject).to_owned()),
                    has_matched: *matched == "1",
                });
            }
            ("lines", [last]) => {
                for line in place.line..=last.parse().unwrap_or(place.line) {
                    let file = place.file.clone();
                    trace.lines.push(Place { file, line });
                }
            }
            ("run", [_, command]) => {
                // Whether a `=~` matched shows only in the next command's record.
                let next = records[index + 1..].iter().find(|next| next[0] == "run");
                let has_matched = next.is_some_and(|next| next.get(3) == Some(&"1"));
                shell.read_command(&place, command, has_matched, sources, &mut trace);
            }
            ("grep", [status, input, arguments @ ..]) => {
                let has_matched = *status == "0";
                let found = ShellReader::read_grep(&place, arguments, input, has_matched, sources);
                trace.comparisons.extend(found);
            }
            ("case", [subject, variables @ ..]) => {
                trace
                    .comparisons
                    .extend(shell.read_case(&place, subject, variables, sources));
            }
            _ => {}
        }
    }
    trace
}

fn syntax_named(name: &str) -> Syntax {
    match name {
        "equals" => Syntax::Equals,
        "contains" => Syntax::Contains,
        "prefix" => Syntax::Prefix,
        "suffix" => Syntax::Suffix,
        "glob" => Syntax::Glob,
        "regex-at-start" => Syntax::RegexAtStart,
        "whole-regex" => Syntax::WholeRegex,
        _ => Syntax::Regex,
    }
}
