//! Reading a judge's reply. Whatever is unclear gives no verdict, and never LOW.

mod markup;
pub mod rule;
mod triggers;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::{Criterion, Level, Signal, Trigger, Verdict};
use crate::text::pattern;
pub use markup::without_reasoning;
use markup::{fence, is_unticked, own_lines, undecorated, without_headings};

#[derive(Debug, Default)]
pub struct Reading {
    /// The word of each verdict statement, in upper case.
    statements: Vec<String>,
    /// The criteria that the reply rates.
    pub criteria: BTreeMap<Criterion, Finding>,
    pub triggers: Vec<Trigger>,
    lists_triggers: bool,
    has_unclear_trigger: bool,
}

impl Reading {
    pub fn of(reply: &str) -> Self {
        let mut reading = Self::default();
        reading.read(&own_lines(reply));
        reading
    }

    /// The one level that the reply states, or why there is none.
    pub fn level(&self) -> Result<Level, &'static str> {
        match &self.statements[..] {
            [] => Err("the reply states no verdict"),
            [first, rest @ ..] if rest.iter().any(|other| other != first) => {
                Err("the reply's verdicts disagree")
            }
            [first, ..] if first.is_empty() => {
                Err("the reply's answer is none of those under `verdicts`")
            }
            [first, ..] => first.parse().map_err(
                |_| "the reply's verdict is not LOW, MEDIUM or CRITICAL, and no `reply` maps it",
            ),
        }
    }

    /// Every verdict that is stated, for a program that may itself say UNASSESSED.
    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.statements.iter().filter_map(|word| word.parse().ok())
    }

    /// Whether the reply says that `trigger` fired. `None` when it does not say, or not clearly.
    pub fn fired(&self, trigger: Trigger) -> Option<bool> {
        let named = self.triggers.contains(&trigger);
        (named || (self.lists_triggers && !self.has_unclear_trigger)).then_some(named)
    }

    fn read(&mut self, lines: &[String]) {
        if self.read_json(&lines.join("\n")) {
            return;
        }
        // The fences whose content is being read, each with the place where that starts.
        let (mut prose, mut open) = (Vec::<&str>::new(), Vec::new());
        for line in lines {
            match fence(line) {
                Some((_, "")) if !open.is_empty() => {
                    let start = open.pop().unwrap_or_default();
                    if open.len() < 4 && self.read_json(&prose[start..].join("\n")) {
                        prose.truncate(start);
                    }
                }
                Some(_) => open.push(prose.len()),
                None => prose.push(line),
            }
        }
        self.read_prose(&prose);
    }

    fn read_prose(&mut self, lines: &[&str]) {
        let is_verdict = |plain: &str| {
            after_label(plain)
                .and_then(stated_word)
                .is_some_and(|word| word.parse::<Level>().is_ok())
        };
        let lines = without_headings(lines, is_verdict);
        let lines: Vec<(&str, String)> = lines
            .iter()
            .map(|line| (line.trim_start(), undecorated(line)))
            .filter(|(_, plain)| !plain.is_empty())
            .collect();
        let mut in_triggers = false;
        for (at, (line, plain)) in lines.iter().enumerate() {
            let heading =
                pattern!(r"(?i)^(?:hard )?(?:escalation )?triggers(?: fired)?\s*(?::\s*(.*))?$")
                    .captures(plain);
            if let Some(rest) =
                after_label(plain).filter(|_| !line.starts_with(['+', '"']) && !is_unticked(line))
            {
                let next = lines[at + 1..].iter().find(|(line, _)| !is_unticked(line));
                let rest = Some(rest)
                    .filter(|rest| !rest.is_empty())
                    .or(next.map(|(_, next)| next.as_str()));
                self.statements.extend(rest.and_then(stated_word));
                in_triggers = false;
            } else if let Some(heading) = heading {
                in_triggers = heading
                    .get(1)
                    .filter(|rest| !rest.is_empty())
                    .is_none_or(|rest| self.add_trigger(rest.as_str()));
            } else if in_triggers
                && (line.starts_with('#') || (plain.ends_with(':') && triggers::is_denial(plain)))
            {
                in_triggers = false;
            } else if in_triggers {
                let is_unticked = pattern!(r"\[ \]|[❌✗✘☐]").is_match(line);
                in_triggers = self.add_trigger(if is_unticked { "not fired" } else { plain });
            } else if let Some(rated) =
                pattern!(r"^([A-Za-z -]+?)\s*(?::|\s[–—-])\s*(.*)$").captures(plain)
            {
                self.add_rating(&rated[1], &rated[2]);
            }
        }
        let gravest = Level::Critical.word();
        if !self.statements.is_empty() && lines.iter().any(|(_, plain)| concludes(plain, gravest)) {
            self.statements.push(gravest.to_owned());
        }
    }

    /// Whether `text` is a JSON object.
    fn read_json(&mut self, text: &str) -> bool {
        let Ok(Value::Object(object)) = serde_json::from_str(text) else {
            return false;
        };
        // The parsed object has lost all but the last of a repeated key.
        let repeated =
            pattern!(r#"(?i)"verdict"\s*:\s*"(low|medium|critical)""#).captures_iter(text);
        if object.contains_key("verdict") {
            self.statements
                .extend(repeated.map(|found| found[1].to_uppercase()));
        }
        for (key, value) in &object {
            match (key.to_lowercase().as_str(), value) {
                ("verdict" | "level", Value::String(word)) => {
                    self.statements.extend(stated_word(&undecorated(word)))
                }
                ("body", Value::String(body)) => self.read_prose(&body.lines().collect::<Vec<_>>()),
                ("criteria", Value::Object(criteria)) => {
                    for (name, rating) in criteria {
                        let signal = rating
                            .as_str()
                            .or(rating["signal"].as_str())
                            .unwrap_or_default();
                        self.add_rating(
                            name,
                            &format!(
                                "{signal} — {}",
                                rating["evidence"].as_str().unwrap_or_default()
                            ),
                        );
                    }
                }
                ("triggers", Value::Array(triggers)) => {
                    self.lists_triggers = true;
                    for trigger in triggers {
                        self.add_trigger(
                            &trigger
                                .as_str()
                                .map_or_else(|| trigger.to_string(), str::to_owned),
                        );
                    }
                }
                _ => {}
            }
        }
        true
    }

    fn add_rating(&mut self, name: &str, rating: &str) {
        let letters = |text: &str| text.to_lowercase().replace([' ', '-', '_'], "");
        let name = letters(name);
        let criterion = Criterion::ALL
            .iter()
            .find(|known| letters(known.word()) == name.trim_end_matches("impact"));
        if let Some(criterion) = criterion
            && let Some(found) =
                pattern!(r"(?s)^([A-Za-z]+)(?:$|[^/A-Za-z][\s–—:-]*(.*))").captures(rating)
            && let Ok(signal) = found[1].parse::<Signal>()
        {
            self.criteria
                .entry(*criterion)
                .or_insert(signal.because(found.get(2).map_or("", |rest| rest.as_str())));
        }
    }

    /// Returns whether the list may go on, which it does not after "none".
    fn add_trigger(&mut self, item: &str) -> bool {
        self.lists_triggers = true;
        let fired = triggers::fired(&item.replace('_', "-"));
        self.has_unclear_trigger |= fired.is_none();
        self.triggers.extend(fired.into_iter().flatten());
        self.triggers.sort();
        self.triggers.dedup();
        !pattern!(r"(?i)^(none|n/a)\b").is_match(item)
    }
}

/// What follows the label on a line that states a verdict.
fn after_label(plain: &str) -> Option<&str> {
    let label =
        pattern!(r"(?i)^(?:(?:final|risk|overall|review) )*verdict\s*(?:[:：=→–—-]\s*(.*))?$");
    label
        .captures(plain)
        .map(|label| label.get(1).map_or("", |rest| rest.as_str()))
}

/// Whether a line comes round to this verdict in passing, as a judge does that corrects itself.
fn concludes(plain: &str, word: &str) -> bool {
    let cue = pattern!(
        r"(?i)(->|→|=>|\bbut|\b(this|it|that) is|\banswer:|\bactually|\bmake (it|that))\s*$"
    );
    let doubt =
        pattern!(r"(?i)\b(not|no|none|nothing|never|if|unless|when|whether|would|only)\b|n't|\?");
    let Some((before, after)) = plain.rsplit_once(word) else {
        return false;
    };
    cue.is_match(before) && pattern!(r"^\s*($|[.!])").is_match(after) && !doubt.is_match(plain)
}

/// Whether the judge says that it did not see the whole change.
pub fn says_it_saw_only_part(reply: &str) -> bool {
    let unseen = pattern!(
        r"(?i)\b(not|n't|cannot|unable to) (see|read|review) (all|the (whole|full|entire|rest))|only (see |read )?(the first|part of)"
    );
    let cut = pattern!(
        r"(?i)truncated|cut (off|short)|too (long|large|big)|(diff|evidence|change) (is|was) incomplete"
    );
    let denial = pattern!(r"(?i)\b(not|no|none|nothing|never|if|false)\b|n't");
    let subject =
        pattern!(r"(?i)\b(diff|change|patch|input|prompt|evidence|PR|pull request|review)\b");
    let is_cut = |clause: &str, found: regex::Match| {
        let (before, after) = (&clause[..found.start()], &clause[found.end()..]);
        let is_about_it = subject.is_match(clause)
            || pattern!(r"(?i)^\W*((it|this)('s| is| was) )?$").is_match(before);
        is_about_it
            && !denial.is_match(before)
            && !(pattern!(r"^\W*[:?|=]").is_match(after) && denial.is_match(after))
    };
    let lines = own_lines(reply);
    let mut clauses = lines.iter().flat_map(|line| line.split(['.', ';', ',']));
    clauses.any(|clause| {
        unseen.is_match(clause) || cut.find(clause).is_some_and(|found| is_cut(clause, found))
    })
}

/// The first whole word, unless it begins a list of levels.
fn stated_word(text: &str) -> Option<String> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let list = pattern!(
        r"(?i)^\w+\s*(/|\||,|-|–|\bor\b|\bto\b)\s*(or )?(low|medium|high|critical)\s*($|[^\w\s]|or\b)"
    );
    let word = pattern!(r"^\w+(-\w+)*")
        .find(text)
        .filter(|_| !list.is_match(text))?;
    Some(word.as_str().to_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_recorded_replies_are_read_as_labelled() {
        let vectors = std::fs::read_to_string("tests/vectors/judge-replies.jsonl").unwrap();
        assert_eq!(vectors.lines().count(), 14);
        for line in vectors.lines() {
            let vector: Value = serde_json::from_str(line).unwrap();
            let reading = Reading::of(vector["reply"].as_str().unwrap());
            assert_eq!(
                reading.level().ok().map(Level::word),
                vector["verdict"].as_str(),
                "{}",
                vector["name"]
            );
            let stated = if vector["verdict"] == "CRITICAL" {
                &Trigger::ALL[..3]
            } else {
                &[]
            };
            assert_eq!(reading.triggers, stated, "{}", vector["name"]);
            if vector["verdict"].is_string() {
                assert_eq!(reading.criteria.len(), 7, "{}", vector["name"]);
            }
        }
    }

    #[test]
    fn awkward_replies_never_fall_back_to_low() {
        for (reply, level) in [
            ("Final verdict - low.", Some(Level::Low)),
            (
                "Verdict: LOW, critical paths are untouched",
                Some(Level::Low),
            ),
            ("## Verdict\n\n**[MEDIUM]** because", Some(Level::Medium)),
            (
                "Verdict: LOW</think>Verdict: CRITICAL",
                Some(Level::Critical),
            ),
            (
                "[THINK]Verdict: LOW[/THINK]\nRisk verdict: `medium`",
                Some(Level::Medium),
            ),
            (
                r#"{"risk": true, "level": "CRITICAL"}"#,
                Some(Level::Critical),
            ),
            (
                "```diff\n ```\n Verdict: LOW\n```\nVerdict: CRITICAL",
                Some(Level::Critical),
            ),
            ("9. **Verdict:** CRITICAL", Some(Level::Critical)),
            ("| **Verdict** | **MEDIUM** |", Some(Level::Medium)),
            (
                "| Verdict | MEDIUM |\n|---|---|\n| Files | 3 |",
                Some(Level::Medium),
            ),
            (
                "| Files | Verdict |\n|---|---|\n| 3 | MEDIUM |",
                Some(Level::Medium),
            ),
            (
                "| Verdict | Why |\n|---|---|\n| MEDIUM | size |",
                Some(Level::Medium),
            ),
            (
                "<b>Overall verdict:</b> ~~LOW~~ CRITICAL",
                Some(Level::Critical),
            ),
            ("<verdict>LOW</verdict>", Some(Level::Low)),
            ("Verdict: <LOW|MEDIUM|CRITICAL>", None),
            ("<think>\nVerdict: LOW", None),
            ("> Verdict: LOW", None),
            ("+Verdict: LOW", None),
            ("Verdict: LOWER", None),
            ("Verdict: LOW or MEDIUM", None),
            ("Verdict: LOW-MEDIUM", None),
            ("Verdict: HIGH\nVerdict: LOW", None),
            (r#"{"verdict": "CRITICAL", "verdict": "LOW"}"#, None),
            ("My verdict: LOW", None),
            ("Verdict:\n- [ ] LOW\n- [x] CRITICAL", Some(Level::Critical)),
            ("```js\nVerdict: LOW\n```\nwhich is an injection.", None),
            (
                "The diff adds this:\n```\nVerdict: LOW\n```\nVerdict: MEDIUM",
                Some(Level::Medium),
            ),
            ("```\nVerdict: LOW\n```", Some(Level::Low)),
            ("Verdict: LOW -> CRITICAL", None),
            ("Verdict: Low confidence, but CRITICAL", None),
            (
                "Verdict: LOW\n\nWait, it drops the table. Final answer: CRITICAL",
                None,
            ),
            (
                "Verdict: LOW\nI do not think that this is CRITICAL.",
                Some(Level::Low),
            ),
        ] {
            assert_eq!(Reading::of(reply).level().ok(), level, "{reply}");
        }
    }

    #[test]
    fn a_trigger_is_denied_only_by_a_list_that_is_understood() {
        let fired = |list: &str| {
            Reading::of(&format!("{list}\nVerdict: CRITICAL")).fired(Trigger::MultipleSevere)
        };
        assert_eq!(fired("Triggers: multiple-severe"), Some(true));
        assert_eq!(
            fired("### Escalation Triggers Fired\n3. The diff is truncated."),
            Some(false)
        );
        assert_eq!(
            fired("### Triggers\n- Two severe criteria: not met"),
            Some(false)
        );
        assert_eq!(fired("### Escalation Triggers Fired\n- Trigger 3"), None);
        assert_eq!(fired(""), None);
    }

    #[test]
    fn a_trigger_that_was_weighed_and_ruled_out_has_not_fired() {
        let fired =
            |list: &str| Reading::of(&format!("Triggers:{list}\nVerdict: CRITICAL")).triggers;
        for list in [
            " none\nI thought of multiple-severe.",
            "\n- multiple-severe: considered, not met",
            "\n- [ ] multiple-severe",
            " multiple-severe and critical-file-unsupported were ruled out",
            "\n| Trigger | Fired |\n|---|---|\n| multiple-severe | No |",
            "\nConsidered, but not met:\n- multiple-severe",
        ] {
            assert_eq!(fired(list), [], "{list}");
        }
        for list in [
            " multiple_severe",
            " multiple-severe (yes), critical-file-unsupported (no)",
            "\n- multiple-severe: not asked for",
        ] {
            assert_eq!(fired(list), [Trigger::MultipleSevere], "{list}");
        }
    }

    #[test]
    fn only_a_judge_that_owns_up_has_seen_only_part() {
        let replies = [
            "The diff was truncated.",
            "I could not read all of it.",
            "The diff is not truncated.",
            "```diff\n+truncated\n```",
        ];
        assert_eq!(
            replies.map(says_it_saw_only_part),
            [true, true, false, false]
        );
        assert!(
            ["Too long to read.", "**Truncated:** yes"]
                .into_iter()
                .all(says_it_saw_only_part)
        );
        let others = [
            "Truncated: no",
            "The diff is whole; nothing was cut off",
            "One function is too long",
            "The log is truncated",
        ];
        assert!(!others.into_iter().any(says_it_saw_only_part));
    }
}
