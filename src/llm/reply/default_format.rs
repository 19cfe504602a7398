//! Reads a reply in the format that the built-in prompt asks for, as prose or as JSON. The judge, a
//! model or a command, gives each criterion a signal from `none` to `severe`, lists the triggers
//! (conditions that force CRITICAL) that fired, and states its verdict on the change's risk.
//!
//! ```text
//! Infrastructure: severe — a workflow is removed
//! Triggers: critical-file-unsupported
//! Verdict: CRITICAL
//! ```

use serde_json::{Map, Value};

use super::corrections::concludes_with;
use super::decoration::{is_unticked, undecorated};
use super::own_text::Fence;
use super::tables::resolve_table_headings;
use super::{Reading, Statement, triggers};
use crate::results::risk::scale::{Criterion, Level, Signal};
use crate::text::pattern;

/// JSON is looked for in fences up to this depth, because each level parses its content again.
const MAX_JSON_FENCE_DEPTH: usize = 4;

/// Reads the lines that the judge wrote itself, from which quotations have been removed.
pub fn read(lines: &[String]) -> Reading {
    let mut reading = Reading::default();
    let text = lines.join("\n");
    if let Some(object) = parse_json_object(&text) {
        reading.read_json(&text, &object);
    } else {
        let prose = reading.read_fenced_json(lines);
        reading.read_prose(&prose);
    }
    reading
}

/// A line of prose.
struct Line<'a> {
    /// As it is written, without its indentation.
    raw: &'a str,
    /// Without Markdown and HTML.
    plain: String,
}

impl Line<'_> {
    /// Returns what follows the label, if this line gives the judge's own verdict.
    fn after_own_verdict_label(&self) -> Option<&str> {
        let rest = after_verdict_label(&self.plain)?;
        // An added line of a diff, or a quotation, repeats someone else's verdict.
        if self.raw.starts_with(['+', '"']) || is_unticked(self.raw) {
            return None;
        }
        Some(rest)
    }

    /// Whether this line starts something new, such as a heading or "Considered, but not met:".
    fn interrupts_trigger_list(&self) -> bool {
        self.raw.starts_with('#') || (self.plain.ends_with(':') && triggers::is_denial(&self.plain))
    }

    /// Returns the line as an item of a list of triggers. An empty box or a cross denies it.
    fn as_trigger_item(&self) -> &str {
        if pattern!(r"\[ \]|[❌✗✘☐]").is_match(self.raw) {
            "not fired"
        } else {
            &self.plain
        }
    }
}

impl Reading {
    /// Reads each fenced block that holds a JSON object, and returns the remaining lines without
    /// their fences.
    fn read_fenced_json<'a>(&mut self, lines: &'a [String]) -> Vec<&'a str> {
        let mut prose: Vec<&str> = Vec::new();
        // For each fence that is open, the index in `prose` at which its content starts.
        let mut open_fences: Vec<usize> = Vec::new();

        for line in lines {
            let Some(fence) = Fence::parse(line) else {
                prose.push(line);
                continue;
            };
            let content_start = match open_fences.last() {
                Some(&start) if fence.language.is_empty() => start,
                _ => {
                    open_fences.push(prose.len());
                    continue;
                }
            };

            if open_fences.len() <= MAX_JSON_FENCE_DEPTH {
                let content = prose[content_start..].join("\n");
                if let Some(object) = parse_json_object(&content) {
                    self.read_json(&content, &object);
                    prose.truncate(content_start);
                }
            }
            open_fences.pop();
        }
        prose
    }

    /// Reads the verdicts, the list of triggers and the ratings from lines of Markdown.
    fn read_prose(&mut self, lines: &[&str]) {
        let lines = resolve_table_headings(lines, states_level);
        let lines: Vec<Line> = lines
            .iter()
            .map(|line| Line {
                raw: line.trim_start(),
                plain: undecorated(line),
            })
            .filter(|line| !line.plain.is_empty())
            .collect();

        let mut in_trigger_list = false;
        for (index, line) in lines.iter().enumerate() {
            if let Some(rest) = line.after_own_verdict_label() {
                self.add_labelled_verdict(rest, &lines[index + 1..]);
                in_trigger_list = false;
            } else if let Some(first_item) = after_triggers_label(&line.plain) {
                if !first_item.is_empty() {
                    self.add_trigger_item(first_item);
                }
                in_trigger_list = !says_no_triggers(first_item);
            } else if in_trigger_list && line.interrupts_trigger_list() {
                in_trigger_list = false;
            } else if in_trigger_list {
                let item = line.as_trigger_item();
                self.add_trigger_item(item);
                in_trigger_list = !says_no_triggers(item);
            } else if let Some((name, rating)) = split_rating_line(&line.plain) {
                self.add_rating(name, rating);
            }
        }

        // A judge may correct itself to CRITICAL without a label. That must conflict with a milder
        // verdict, but it is not clear enough to be the only one.
        let critical = Level::Critical.word();
        if !self.statements.is_empty()
            && lines
                .iter()
                .any(|line| concludes_with(&line.plain, critical))
        {
            self.statements.push(Level::Critical.into());
        }
    }

    /// Adds the verdict that follows a label: on the same line, or else on the next line that is
    /// not an unticked box.
    fn add_labelled_verdict(&mut self, rest_of_line: &str, following: &[Line]) {
        if !rest_of_line.is_empty() {
            self.add_verdict(rest_of_line);
        } else if let Some(next) = following.iter().find(|line| !is_unticked(line.raw)) {
            self.add_verdict(&next.plain);
        }
    }

    /// Records the first word of `text` as a stated verdict, unless it only begins a list of the
    /// choices.
    fn add_verdict(&mut self, text: &str) {
        if let Some(word) = verdict_word(text) {
            self.statements.push(Statement::Word(word));
        }
    }

    /// Reads a JSON reply. `object` is what `text` parses to.
    fn read_json(&mut self, text: &str, object: &Map<String, Value>) {
        // Parsing keeps only the last of a repeated key, so the text is searched for the others.
        if object.contains_key("verdict") {
            let verdict_field = pattern!(r#"(?i)"verdict"\s*:\s*"(low|medium|critical)""#);
            for found in verdict_field.captures_iter(text) {
                self.statements
                    .push(Statement::Word(found[1].to_uppercase()));
            }
        }

        for (key, value) in object {
            match (key.to_lowercase().as_str(), value) {
                ("verdict" | "level", Value::String(word)) => self.add_verdict(&undecorated(word)),
                ("body", Value::String(body)) => {
                    let lines: Vec<&str> = body.lines().collect();
                    self.read_prose(&lines);
                }
                ("criteria", Value::Object(criteria)) => self.read_json_criteria(criteria),
                ("triggers", Value::Array(items)) => self.read_json_triggers(items),
                _ => {}
            }
        }
    }

    /// Reads ratings, each of which is a signal or an object with `signal` and `evidence`.
    fn read_json_criteria(&mut self, criteria: &Map<String, Value>) {
        for (name, rating) in criteria {
            let signal = rating
                .as_str()
                .or(rating["signal"].as_str())
                .unwrap_or_default();
            let evidence = rating["evidence"].as_str().unwrap_or_default();
            self.add_rating(name, &format!("{signal} — {evidence}"));
        }
    }

    /// Records the triggers that a JSON list says have fired. An empty list says that none has.
    fn read_json_triggers(&mut self, items: &[Value]) {
        self.has_trigger_list = true;
        for item in items {
            match item {
                Value::String(text) => self.add_trigger_item(text),
                other => self.add_trigger_item(&other.to_string()),
            }
        }
    }

    /// Records a rating such as "severe — a workflow is removed", if `name` is a criterion. Only
    /// the first rating of each criterion counts.
    fn add_rating(&mut self, name: &str, rating: &str) {
        let Some(criterion) = criterion_named(name) else {
            return;
        };
        // Captures the first word and the rest. It does not match a choice such as "none/minor".
        let signal_and_evidence = pattern!(r"(?s)^([A-Za-z]+)(?:$|[^/A-Za-z][\s–—:-]*(.*))");
        if let Some(found) = signal_and_evidence.captures(rating)
            && let Ok(signal) = found[1].parse::<Signal>()
        {
            let evidence = found.get(2).map_or("", |rest| rest.as_str());
            self.criteria
                .entry(criterion)
                .or_insert(signal.because(evidence));
        }
    }

    /// Records the triggers that one item of a list says have fired, or that the item was not
    /// understood.
    fn add_trigger_item(&mut self, item: &str) {
        self.has_trigger_list = true;
        let Some(fired) = triggers::fired_in(&item.replace('_', "-")) else {
            self.has_unclear_trigger = true;
            return;
        };
        self.triggers.extend(fired);
        self.triggers.sort();
        self.triggers.dedup();
    }
}

fn parse_json_object(text: &str) -> Option<Map<String, Value>> {
    match serde_json::from_str(text) {
        Ok(Value::Object(object)) => Some(object),
        _ => None,
    }
}

/// Returns what follows a label such as "Verdict:" or "Final verdict -". That is empty if the label
/// stands alone.
fn after_verdict_label(plain: &str) -> Option<&str> {
    let label =
        pattern!(r"(?i)^(?:(?:final|risk|overall|review) )*verdict\s*(?:[:：=→–—-]\s*(.*))?$");
    let found = label.captures(plain)?;
    Some(found.get(1).map_or("", |rest| rest.as_str()))
}

/// Returns what follows a label such as "Triggers:" or "Escalation Triggers Fired". That is empty
/// if the label stands alone.
fn after_triggers_label(plain: &str) -> Option<&str> {
    let label = pattern!(r"(?i)^(?:hard )?(?:escalation )?triggers(?: fired)?\s*(?::\s*(.*))?$");
    let found = label.captures(plain)?;
    Some(found.get(1).map_or("", |rest| rest.as_str()))
}

/// Whether an item is "none" or "n/a", after which the list of triggers is over.
fn says_no_triggers(item: &str) -> bool {
    pattern!(r"(?i)^(none|n/a)\b").is_match(item)
}

/// Splits a line such as "Scope creep: minor" or "Scope creep — minor" into its name and rating.
fn split_rating_line(plain: &str) -> Option<(&str, &str)> {
    let found = pattern!(r"^([A-Za-z -]+?)\s*(?::|\s[–—-])\s*(.*)$").captures(plain)?;
    let (_, [name, rating]) = found.extract();
    Some((name, rating))
}

/// Whether a line has a verdict label that is followed by LOW, MEDIUM or CRITICAL.
fn states_level(plain: &str) -> bool {
    after_verdict_label(plain)
        .and_then(verdict_word)
        .is_some_and(|word| word.parse::<Level>().is_ok())
}

/// Returns the first word of `text` in upper case, unless it only begins a list of the choices.
fn verdict_word(text: &str) -> Option<String> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());

    // Matches "LOW or MEDIUM", "LOW-MEDIUM" and "LOW|MEDIUM|CRITICAL".
    let choices = pattern!(
        r"(?i)^\w+\s*(/|\||,|-|–|\bor\b|\bto\b)\s*(or )?(low|medium|high|critical)\s*($|[^\w\s]|or\b)"
    );
    if choices.is_match(text) {
        return None;
    }
    // A hyphenated word such as "low-ish" is kept whole, so that it is not taken for a level.
    let word = pattern!(r"^\w+(-\w+)*").find(text)?;
    Some(word.as_str().to_uppercase())
}

/// Returns the criterion that a name such as "Scope creep" or "Infrastructure impact" stands for.
fn criterion_named(name: &str) -> Option<Criterion> {
    let name = without_case_or_separators(name);
    let name = name.trim_end_matches("impact");
    Criterion::ALL
        .iter()
        .copied()
        .find(|criterion| without_case_or_separators(criterion.word()) == name)
}

fn without_case_or_separators(text: &str) -> String {
    text.to_lowercase().replace([' ', '-', '_'], "")
}
