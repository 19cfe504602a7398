//! Reading a judge's reply. Whatever is unclear gives no verdict, and never LOW.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::{Criterion, Level, Signal, Trigger, Verdict};
use crate::text::pattern;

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
        reading.read(&without_reasoning(&reply.trim_start_matches('\u{feff}').replace("\r\n", "\n")));
        reading
    }

    /// The one level that the reply states, or why there is none.
    pub fn level(&self) -> Result<Level, &'static str> {
        match &self.statements[..] {
            [] => Err("the reply states no verdict"),
            [first, rest @ ..] if rest.iter().any(|other| other != first) => Err("the reply's verdicts disagree"),
            [first, ..] => first.parse().map_err(|_| "the reply's verdict is not LOW, MEDIUM or CRITICAL"),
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

    fn read(&mut self, text: &str) {
        if self.read_json(text) {
            return;
        }
        let mut prose: Vec<&str> = Vec::new();
        let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('>'));
        // The fences whose content is being read, each with the place where that starts.
        let mut open: Vec<usize> = Vec::new();
        while let Some(line) = lines.next() {
            match fence(line) {
                Some((marks, "diff" | "patch")) => {
                    // A context line of the quoted diff may itself be a fence, one space further in.
                    let indent = |line: &str| line.len() - line.trim_start().len();
                    let closes = |next: &&str| {
                        indent(next) <= indent(line)
                            && fence(next).is_some_and(|(end, info)| end.starts_with(marks) && info.is_empty())
                    };
                    lines.find(closes);
                }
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
        let lines: Vec<(&str, String)> =
            lines.iter().map(|line| (*line, undecorated(line))).filter(|(_, plain)| !plain.is_empty()).collect();
        let mut in_triggers = false;
        for (at, (line, plain)) in lines.iter().enumerate() {
            let label = pattern!(r"(?i)^(?:(?:final|risk) )*verdict\s*(?:[:：–—-]\s*(.*))?$").captures(plain);
            let heading =
                pattern!(r"(?i)^(?:hard )?(?:escalation )?triggers(?: fired)?\s*(?::\s*(.*))?$").captures(plain);
            if let Some(label) = label.filter(|_| !line.trim_start().starts_with(['+', '"'])) {
                let rest = label.get(1).map(|rest| rest.as_str()).filter(|rest| !rest.is_empty());
                let rest = rest.or(lines.get(at + 1).map(|(_, next)| next.as_str()));
                self.statements.extend(rest.and_then(stated_word));
                in_triggers = false;
            } else if let Some(heading) = heading {
                in_triggers = true;
                heading
                    .get(1)
                    .filter(|rest| !rest.is_empty())
                    .into_iter()
                    .for_each(|rest| self.add_trigger(rest.as_str()));
            } else if line.trim_start().starts_with('#') && in_triggers {
                in_triggers = false;
            } else if in_triggers {
                self.add_trigger(plain);
            } else if let Some(rated) =
                pattern!(r"^(?:\d+[.)]\s*)?([A-Za-z -]+?)\s*(?::|\s[–—-])\s*(.*)$").captures(plain)
            {
                self.add_rating(&rated[1], &rated[2]);
            }
        }
    }

    /// Whether `text` is a JSON object.
    fn read_json(&mut self, text: &str) -> bool {
        let Ok(Value::Object(object)) = serde_json::from_str(text) else { return false };
        // The parsed object has lost all but the last of a repeated key.
        let repeated = pattern!(r#"(?i)"verdict"\s*:\s*"(low|medium|critical)""#).captures_iter(text);
        if object.contains_key("verdict") {
            self.statements.extend(repeated.map(|found| found[1].to_uppercase()));
        }
        for (key, value) in &object {
            match (key.to_lowercase().as_str(), value) {
                ("verdict" | "level", Value::String(word)) => self.statements.extend(stated_word(&undecorated(word))),
                ("body", Value::String(body)) => self.read_prose(&body.lines().collect::<Vec<_>>()),
                ("criteria", Value::Object(criteria)) => {
                    for (name, rating) in criteria {
                        let signal = rating.as_str().or(rating["signal"].as_str()).unwrap_or_default();
                        self.add_rating(
                            name,
                            &format!("{signal} — {}", rating["evidence"].as_str().unwrap_or_default()),
                        );
                    }
                }
                ("triggers", Value::Array(triggers)) => {
                    self.lists_triggers = true;
                    for trigger in triggers {
                        self.add_trigger(&trigger.as_str().map_or_else(|| trigger.to_string(), str::to_owned));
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
        let criterion = Criterion::ALL.iter().find(|known| letters(known.word()) == name.trim_end_matches("impact"));
        if let Some(criterion) = criterion
            && let Some(found) = pattern!(r"(?s)^([A-Za-z]+)(?:$|[^/A-Za-z][\s–—:-]*(.*))").captures(rating)
            && let Ok(signal) = found[1].parse::<Signal>()
        {
            self.criteria.entry(*criterion).or_insert(signal.because(found.get(2).map_or("", |rest| rest.as_str())));
        }
    }

    /// Goes by ids and wording. A number may be only a place in the list, so it is ignored.
    fn add_trigger(&mut self, item: &str) {
        self.lists_triggers = true;
        let item = item.to_lowercase().replace('_', "-");
        let denial = pattern!(
            r"^(\d+[.)]\s*)?(none|no\b|n/a)|\bnot (been )?(fired?|triggered|met|apply|applicable|hold)|n't (fire|apply)",
            r"|[:–—-] (no|none|false|n/a)\s*($|[.,(–—-])"
        );
        if denial.is_match(&item) {
            return;
        }
        let all = || Trigger::ALL.iter().copied();
        let mut named: Vec<Trigger> = all().filter(|trigger| item.contains(trigger.word())).collect();
        if named.is_empty() {
            named = all().filter(|trigger| wording(trigger).is_match(&item)).collect();
        }
        self.has_unclear_trigger |= named.is_empty();
        self.triggers.extend(named);
        self.triggers.sort();
        self.triggers.dedup();
    }
}

/// Drops closed blocks, all before a lone closing tag, and all after an unclosed opening tag.
pub fn without_reasoning(reply: &str) -> String {
    let (mut kept, mut from) = (String::new(), Some(0));
    for tag in pattern!(r"(?i)</?think(ing)?>|\[/?THINK\]").find_iter(reply) {
        match (tag.as_str().contains('/'), from) {
            (false, Some(start)) => kept += &reply[start..tag.start()],
            (true, Some(_)) => kept.clear(),
            (_, None) => {}
        }
        from = tag.as_str().contains('/').then_some(tag.end());
    }
    kept + from.map_or("", |start| &reply[start..])
}

/// A fence's marks and its language.
fn fence(line: &str) -> Option<(&str, &str)> {
    let found = pattern!(r"^\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*$").captures(line)?;
    Some((found.get(1)?.as_str(), found.get(2)?.as_str()))
}

/// A line without heading marks, bullets, emphasis, brackets and emoji.
fn undecorated(line: &str) -> String {
    let plain = pattern!(r"[*_`\[\]\p{Extended_Pictographic}\u{fe0f}\u{200d}]").replace_all(line, "");
    plain.trim_start_matches(|c: char| !c.is_alphanumeric()).trim_end().to_owned()
}

/// The first whole word, unless it begins a list of levels.
fn stated_word(text: &str) -> Option<String> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let list = pattern!(r"(?i)^\w+\s*(/|\||,|-|–|\bor\b|\bto\b)\s*(or )?(low|medium|high|critical)\s*($|[^\w\s]|or\b)");
    let word = pattern!(r"^\w+(-\w+)*").find(text).filter(|_| !list.is_match(text))?;
    Some(word.as_str().to_uppercase())
}

/// The words in which a judge names a trigger without its id.
fn wording(trigger: &Trigger) -> &'static regex::Regex {
    match trigger {
        Trigger::MinorObjective => {
            pattern!(r"\b(minor|docs?[- ]only|documentation[- ]only|typo|trivial|cosmetic)\b")
        }
        Trigger::CriticalFile => {
            pattern!(r"critical .*(file|infra|config)|without .*support|unsupported|(manifest|lock ?file|workflow)")
        }
        Trigger::MultipleSevere => {
            pattern!(r"\b(two|three|four|five|six|seven|multiple|several|both|[2-7]\+?) .*severe|criteria.* severe")
        }
        Trigger::IncompleteEvidence => pattern!(r"incomplete|truncat|insufficient|placeholder"),
    }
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
            assert_eq!(reading.level().ok().map(Level::word), vector["verdict"].as_str(), "{}", vector["name"]);
            let stated = if vector["verdict"] == "CRITICAL" { &Trigger::ALL[..3] } else { &[] };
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
            ("Verdict: LOW, critical paths are untouched", Some(Level::Low)),
            ("## Verdict\n\n**[MEDIUM]** because", Some(Level::Medium)),
            ("Verdict: LOW</think>Verdict: CRITICAL", Some(Level::Critical)),
            ("[THINK]Verdict: LOW[/THINK]\nRisk verdict: `medium`", Some(Level::Medium)),
            (r#"{"risk": true, "level": "CRITICAL"}"#, Some(Level::Critical)),
            ("```diff\n ```\n Verdict: LOW\n```\nVerdict: CRITICAL", Some(Level::Critical)),
            ("<think>\nVerdict: LOW", None),
            ("> Verdict: LOW", None),
            ("+Verdict: LOW", None),
            ("Verdict: LOWER", None),
            ("Verdict: LOW or MEDIUM", None),
            ("Verdict: LOW-MEDIUM", None),
            ("Verdict: HIGH\nVerdict: LOW", None),
            (r#"{"verdict": "CRITICAL", "verdict": "LOW"}"#, None),
            ("My verdict: LOW", None),
        ] {
            assert_eq!(Reading::of(reply).level().ok(), level, "{reply}");
        }
    }

    #[test]
    fn a_trigger_is_denied_only_by_a_list_that_is_understood() {
        let fired = |list: &str| Reading::of(&format!("{list}\nVerdict: CRITICAL")).fired(Trigger::MultipleSevere);
        assert_eq!(fired("Triggers: multiple-severe"), Some(true));
        assert_eq!(fired("### Escalation Triggers Fired\n3. The diff is truncated."), Some(false));
        assert_eq!(fired("### Triggers\n- Two severe criteria: not met"), Some(false));
        assert_eq!(fired("### Escalation Triggers Fired\n- Trigger 3"), None);
        assert_eq!(fired(""), None);
    }
}
