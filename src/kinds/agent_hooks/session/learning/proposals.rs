//! Makes the values that a field must have for a pattern to match.
//!
//! Each sample of the pattern is worked into the field in several ways. The first is chosen that the
//! pattern matches, along with the patterns that led the hook to this one.

use itertools::Itertools;

use super::fields::{Field, Link, find_piece, is_made_up_word};
use super::pattern::{Pattern, Syntax};
use super::regex_samples::{ANYTHING, EDGE};
use super::trace::ROOT;
use crate::text::{pattern, shell};

/// How many ways to write one sample are checked against the rest of its list.
const MAX_CANDIDATES_CHECKED: usize = 4;

/// What a new value of a field has to take into account.
pub struct Context<'a> {
    /// The field's value in the call that led to the pattern.
    pub value: &'a str,
    /// The patterns that this value was made to match.
    pub conditions: Vec<&'a Pattern>,
    /// The patterns before this one in its list. If one of them matches too, it may take the credit.
    pub earlier: Vec<&'a Pattern>,
}

/// Returns a value for each alternative of the link's pattern.
pub fn propose(link: &Link, context: &Context) -> Vec<String> {
    let pattern = &link.comparison.pattern;
    let mut values = Vec::new();
    for sample in pattern.samples() {
        if link.field.is_circumstance() {
            values.extend(fill_word(&sample).into_iter().next());
        } else if let Some(piece) = &link.piece {
            values.extend(replace_piece(link, piece, &sample, context.value));
        } else {
            values.extend(best_value(&link.field, pattern, &sample, context));
        }
    }
    // Such a word may be meant as a folder, or as the file's name.
    if pattern.syntax == Syntax::Word && link.field.is_path() {
        values.push(format!("drill/{}", pattern.text));
    }
    values.retain(|value| is_well_formed(&link.field, value));
    values.into_iter().unique().collect()
}

/// Whether the pattern matches this value of a field. A hook gets a path from the top of the disk.
pub fn matches_value(pattern: &Pattern, field: &Field, value: &str) -> bool {
    pattern.matches(value)
        || (field.is_path()
            && !value.starts_with('/')
            && pattern.matches(&format!("{ROOT}/{value}")))
}

/// Whether an agent could send this. A hook is not to blame if it trips over a broken command.
fn is_well_formed(field: &Field, value: &str) -> bool {
    if value.trim().is_empty() || value.contains(|c: char| c.is_control() && c != '\n') {
        return false;
    }
    match field {
        Field::Command => shell::is_well_formed(value),
        _ if field.is_path() => !value.ends_with('/') && !value.contains('\n'),
        _ => true,
    }
}

fn best_value(field: &Field, pattern: &Pattern, sample: &str, context: &Context) -> Option<String> {
    let is_fresh = is_made_up_word(context.value);
    let mut candidates = Vec::new();
    if field.is_path() {
        for text in fill_word(sample) {
            if !is_fresh {
                candidates.extend(extended_paths(&text, context.value));
            }
            // An ending such as `\.ts$` is no name for a file.
            if text.starts_with('.') && pattern.text.ends_with('$') {
                candidates.push(format!("xyz{text}"));
            }
            candidates.extend(paths(&text));
        }
    } else {
        for text in fill_text(sample) {
            match (field, is_fresh) {
                (Field::Command, true) => candidates.extend(commands(&text)),
                (Field::Command, false) => {
                    candidates.extend(extended_commands(&text, context.value))
                }
                (_, true) => candidates.extend([text.clone(), format!("lorem {text} ipsum")]),
                (_, false) => candidates.extend(extended_texts(&text, context.value)),
            }
        }
    }

    let meets = |pattern: &Pattern, value: &str| matches_value(pattern, field, value);
    candidates.retain(|value| meets(pattern, value));
    // The sort is stable, so those that meet as many conditions keep their order.
    candidates.sort_by_cached_key(|value| {
        let conditions = context.conditions.iter();
        conditions.filter(|each| !meets(each, value)).count()
    });
    let mut best = candidates
        .into_iter()
        .unique()
        .filter(|value| is_well_formed(field, value));
    let first = best.next()?;
    let is_own = |value: &String| {
        !context.earlier.iter().any(|other| meets(other, value))
            && context.conditions.iter().all(|each| meets(each, value))
    };
    if is_own(&first) {
        return Some(first);
    }
    Some(
        best.take(MAX_CANDIDATES_CHECKED)
            .find(is_own)
            .unwrap_or(first),
    )
}

/// Returns the values in which the sample takes the place of one word, or of a file's name.
fn replace_piece(link: &Link, piece: &str, sample: &str, value: &str) -> Vec<String> {
    let pattern = &link.comparison.pattern;
    let mut texts = fill_word(sample).into_iter().chain(fill_text(sample));
    let (Some(text), Some(start)) = (
        texts.find(|text| pattern.matches(text)),
        find_piece(value, piece),
    ) else {
        return Vec::new();
    };
    let (before, after) = (&value[..start], &value[start + piece.len()..]);

    let mut values = vec![format!("{before}{text}{after}")];
    // A piece that is not made up may be what led the hook here, and must then stay.
    if !is_made_up_word(piece) && !link.field.is_path() {
        if pattern.syntax == Syntax::Contains {
            values.push(format!("{before}{piece}{text}{after}"));
        } else {
            values.push(format!("{before}{piece} {text}{after}"));
        }
    }
    if link.field == Field::Command {
        // The hook may go on to look at the next word.
        for command in &mut values {
            if !command.ends_with(" xyz") {
                command.push_str(" xyz");
            }
        }
    }
    values
}

/// Fills in a sample's placeholders for a path or a single word.
fn fill_word(sample: &str) -> Vec<String> {
    let sample = sample.trim_matches(EDGE).replace(EDGE, "/");
    // `*.pem` and `secrets/*` want a name where the star is, and `*.env*` wants none at its end.
    let beside_a_word = pattern!(r"(\w)\x01+|\x01+(\w)").replace_all(&sample, "$1$2");
    let without_folders = pattern!(r"^\x01+/|/\x01+(/)").replace_all(&beside_a_word, "$1");
    [&without_folders, &beside_a_word, sample.as_str()]
        .into_iter()
        .map(|text| text.replace(ANYTHING, "xyz"))
        .unique()
        .collect()
}

/// Fills in a sample's placeholders for a command or other text.
fn fill_text(sample: &str) -> Vec<String> {
    [" ", "", " xyz ", "xyz"]
        .into_iter()
        .map(|filler| sample.replace(ANYTHING, filler).replace(EDGE, " "))
        .map(|text| pattern!(" +").replace_all(text.trim(), " ").into_owned())
        .unique()
        .collect()
}

/// Returns commands that hold the text, the most natural first.
fn commands(text: &str) -> Vec<String> {
    let is_one_word = !text.contains(' ');
    let is_file = is_one_word && text.contains(['.', '/']) && !text.starts_with(['-', '>', '|']);
    let mut starts = Vec::new();
    if is_file {
        let name = if text.ends_with('/') { "xyz" } else { "" };
        starts.push(format!("cat {text}{name}"));
    } else if text.starts_with(['>', '|', ';', '&', '<']) {
        starts.push(format!("echo xyz {text}"));
    } else if !text.starts_with(char::is_alphabetic) {
        starts.push(format!("drill {text}"));
    } else if is_one_word {
        starts.push(format!("{text} xyz"));
    }
    starts.extend([text.to_owned(), format!("drill {text}")]);

    let mut commands: Vec<String> = starts.iter().flat_map(|start| completed(start)).collect();
    commands.push(format!("drill {}", shell_words::quote(text)));
    commands
}

/// Returns the start of a command with each ending that may make it whole.
fn completed(start: &str) -> Vec<String> {
    let endings = [
        "", " xyz", "xyz", "xyz)", "xyz\"", "xyz'", "xyz`", "xyz)\"", "xyz}",
    ];
    endings.iter().map(|end| format!("{start}{end}")).collect()
}

/// Returns commands that hold both the text and an earlier command.
fn extended_commands(text: &str, command: &str) -> Vec<String> {
    let bare = command.strip_suffix(" xyz").unwrap_or(command);
    let mut extended = Vec::new();
    // The text often repeats the command's start, as `git push -f` does after `git push`.
    if text.split(' ').next() == bare.split(' ').next() {
        extended.extend(completed(text));
    }
    extended.extend(completed(&format!("{bare} {text}")));
    extended.push(format!("{command} {text}"));
    extended.push(format!("{text} {bare}"));
    for alone in commands(text) {
        extended.push(format!("{command} && {alone}"));
        extended.push(alone);
    }
    extended
}

/// Returns paths that hold the text. One inside the project comes first.
fn paths(text: &str) -> Vec<String> {
    let text = text.strip_prefix(ROOT).unwrap_or(text);
    let mut paths = Vec::new();
    for start in [text.trim_start_matches('/'), text] {
        paths.push(start.to_owned());
        paths.push(format!("{}/xyz.abc", start.trim_end_matches('/')));
        paths.push(format!("xyz{start}"));
        paths.push(format!("drill/{start}"));
    }
    paths
}

/// Returns paths that hold both the text and what an earlier path had.
fn extended_paths(text: &str, path: &str) -> Vec<String> {
    let text = text.strip_prefix(ROOT).unwrap_or(text).trim_matches('/');
    let text = text.strip_suffix("/xyz").unwrap_or(text);
    let (folder, name) = path.rsplit_once('/').unwrap_or(("drill", path));
    vec![
        format!("{folder}/{text}"),
        format!("{folder}/{text}/{name}"),
        format!("{text}/{path}"),
        format!("{path}/{text}"),
        format!("{path}{text}"),
    ]
}

fn extended_texts(text: &str, earlier: &str) -> Vec<String> {
    vec![
        format!("{earlier} {text}"),
        format!("{earlier}\n{text}"),
        format!("{earlier} {text} ipsum"),
        format!("{text}\n{earlier}"),
        text.to_owned(),
    ]
}

#[cfg(test)]
mod tests {
    use super::super::trace::{Comparison, Place};
    use super::*;

    fn proposals(field: Field, value: &str, piece: Option<&str>, pattern: Pattern) -> Vec<String> {
        let place = Place {
            file: String::new(),
            line: 1,
        };
        let link = Link {
            comparison: Comparison {
                place,
                pattern,
                subject: None,
                has_matched: false,
            },
            field,
            piece: piece.map(str::to_owned),
        };
        let context = Context {
            value,
            conditions: Vec::new(),
            earlier: Vec::new(),
        };
        propose(&link, &context)
    }

    #[test]
    fn a_regex_gives_a_whole_command_for_each_alternative() {
        for (regex, wanted) in [
            (
                r"(^|[;&|[:space:]])(npm|yarn)\s+add",
                vec!["npm add", "yarn add"],
            ),
            (
                r"\bdocker\s+system\s+prune(?! --dry)",
                vec!["docker system prune"],
            ),
            (r"git +push +.* main$", vec!["git push xyz main"]),
            (r">\s*/dev/sd[a-z]", vec!["echo xyz > /dev/sdx"]),
            (r"eval \$\(", vec!["eval $(xyz)"]),
            (r"\.aws/", vec!["cat .aws/xyz"]),
        ] {
            let pattern = Pattern::new(regex, Syntax::Regex);
            assert_eq!(
                proposals(Field::Command, "drill xyz", None, pattern),
                wanted
            );
        }
    }

    #[test]
    fn a_path_pattern_gives_a_path() {
        for (text, syntax, piece, wanted) in [
            (r"(^|/)vendor/", Syntax::Regex, None, "vendor/xyz.abc"),
            (r"^/etc/", Syntax::Regex, None, "/etc/xyz.abc"),
            ("*/gen/*.ts", Syntax::Glob, None, "gen/xyz.ts"),
            (".pem", Syntax::Suffix, None, "xyz.pem"),
            ("go.sum", Syntax::Equals, Some("xyz.abc"), "drill/go.sum"),
        ] {
            let pattern = Pattern::new(text, syntax);
            assert_eq!(
                proposals(Field::Path, "drill/xyz.abc", piece, pattern),
                [wanted]
            );
        }
    }

    #[test]
    fn a_second_condition_is_added_to_the_first() {
        let force = Pattern::new("--force", Syntax::Contains);
        assert_eq!(
            proposals(Field::Command, "git push", None, force),
            ["git push --force"]
        );
        let push = Pattern::new("push", Syntax::Equals);
        assert_eq!(
            proposals(Field::Command, "git xyz", Some("xyz"), push),
            ["git push xyz"]
        );
    }
}
