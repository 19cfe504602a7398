//! The `reply` key: where a judge with its own words or numbers puts its answer, and what each answer means.

use std::collections::BTreeMap;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::markup::{is_unticked, own_lines, undecorated, without_headings};
use super::{Reading, concludes};
use crate::results::risk::scale::Level;
use crate::text::pattern;

const MAX_JSON_STARTS: usize = 2000;

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a `reply` with `pattern`, `json`, `tool` or `verdicts`"
)]
#[schemars(rename = "Reply")]
pub struct Written {
    /// A regular expression. Its first group, or else all of it, is the answer.
    pattern: Option<String>,
    /// The path to the answer in the reply's JSON, or in the tool's arguments.
    json: Option<String>,
    /// The tool that the model calls with its answer.
    tool: Option<String>,
    /// For each verdict, the judge's words for it, or scores such as `0..3`.
    #[serde(default)]
    verdicts: BTreeMap<Level, Value>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
#[schemars(with = "Written")]
pub struct Rule {
    pattern: Option<Regex>,
    path: Option<Vec<String>>,
    pub tool: Option<String>,
    /// From the mildest to the gravest.
    meanings: Vec<(Level, Answer)>,
}

#[derive(Debug, Clone, PartialEq)]
enum Answer {
    Word(String),
    /// With both ends.
    Scores(f64, f64),
}

/// What is left of a word whatever its case, spacing and emphasis.
fn letters(word: &str) -> String {
    let letters: String = word
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect();
    if letters.is_empty() {
        word.trim().to_owned()
    } else {
        letters
    }
}

fn text_of(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

impl Answer {
    fn of(value: &Value) -> Result<Self, String> {
        let text = match value {
            Value::Object(ends)
                if !ends.is_empty() && ends.keys().all(|end| end == "min" || end == "max") =>
            {
                ["min", "max"]
                    .map(|end| ends.get(end).map(text_of).unwrap_or_default())
                    .join("..")
            }
            Value::String(_) | Value::Number(_) | Value::Bool(_) => text_of(value),
            _ => {
                return Err(format!(
                    "`{value}` is neither a word nor scores such as `0..3`"
                ));
            }
        };
        let range =
            pattern!(r"^(\d+(?:\.\d+)?) ?- ?(\d+(?:\.\d+)?)$").replace(text.trim(), "$1..$2");
        let end = |text: &str, open: f64| {
            if text.trim().is_empty() {
                Some(open)
            } else {
                text.trim().parse().ok()
            }
        };
        match range
            .split_once("..")
            .map(|(least, most)| (end(least, f64::MIN), end(most, f64::MAX)))
        {
            Some((Some(least), Some(most))) if least <= most => Ok(Self::Scores(least, most)),
            Some(_) => Err(format!(
                "`{text}` is no range of scores, such as `0..3` or `7..`"
            )),
            None if text.trim().is_empty() => Err("a word under `verdicts` is empty".to_owned()),
            None => Ok(text
                .parse()
                .ok()
                .filter(|score: &f64| score.is_finite())
                .map_or(Self::Word(text), |score| Self::Scores(score, score))),
        }
    }

    fn word(&self) -> Option<&str> {
        if let Self::Word(word) = self {
            Some(word)
        } else {
            None
        }
    }

    fn holds(&self, answer: &str) -> bool {
        match self {
            Self::Word(word) => letters(word) == letters(answer),
            Self::Scores(least, most) => {
                let number =
                    pattern!(r"^[\s*_`]*(-?\d*\.?\d+)[\s*_`]*(%|/ ?\d+|out of \d+)?[\s*_`.]*$")
                        .captures(answer);
                number
                    .and_then(|number| number[1].parse().ok())
                    .is_some_and(|score| (*least..=*most).contains(&score))
            }
        }
    }
}

impl TryFrom<Written> for Rule {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let mut meanings: Vec<(Level, Answer)> = Vec::new();
        let is_scale = written.verdicts.contains_key(&Level::Low)
            && written.verdicts.contains_key(&Level::Critical);
        for level in Level::ALL {
            let own = (!is_scale).then(|| json!(level));
            for value in written
                .verdicts
                .get(level)
                .or(own.as_ref())
                .iter()
                .flat_map(|value| {
                    value
                        .as_array()
                        .map_or(std::slice::from_ref(*value), Vec::as_slice)
                })
            {
                let answer = Answer::of(value)?;
                if let Some((other, _)) = meanings.iter().find(|(other, known)| {
                    other != level
                        && known.holds(&text_of(value))
                        && matches!(known, Answer::Word(_))
                }) {
                    return Err(format!(
                        "`{}` stands for both {other} and {level}",
                        text_of(value)
                    ));
                }
                meanings.push((*level, answer));
            }
        }
        let pattern = written
            .pattern
            .map(|text| Regex::new(&format!("(?m){text}")))
            .transpose();
        let pattern = pattern.map_err(|error| {
            format!(
                "`pattern` is no regular expression: {}",
                error.to_string().lines().last().unwrap_or_default()
            )
        })?;
        let path = written
            .json
            .or(written.tool.as_ref().map(|_| "verdict".to_owned()))
            .map(|path| {
                let steps = path.trim_start_matches('$').split(['.', '/', '[', ']']);
                steps
                    .filter(|step| !step.is_empty())
                    .map(str::to_owned)
                    .collect()
            });
        Ok(Self {
            pattern,
            path,
            tool: written.tool,
            meanings,
        })
    }
}

impl Rule {
    pub fn can_say(&self, level: Level) -> bool {
        self.meanings.iter().any(|(own, _)| *own == level)
    }

    /// The judge's first word for this verdict, if it has words.
    pub fn word(&self, level: Level) -> Option<&str> {
        self.meanings
            .iter()
            .filter(|(own, _)| *own == level)
            .find_map(|(_, answer)| answer.word())
    }

    /// The schema of the tool's arguments.
    pub fn arguments(&self) -> Value {
        let words = self.meanings.iter().map(|(_, answer)| answer.word());
        let answer = match words.collect::<Option<Vec<_>>>() {
            None => json!({"type": "number"}),
            Some(words) if words.iter().all(|word| ["true", "false"].contains(word)) => {
                json!({"type": "boolean"})
            }
            Some(_) if self.pattern.is_some() => json!({"type": "string"}),
            Some(words) => json!({"type": "string", "enum": words}),
        };
        let outwards = self.path.iter().flatten().rev();
        outwards.fold(answer, |inner, name| json!({"type": "object", "properties": {name: inner}, "required": [name]}))
    }

    /// Where two ranges meet, the graver verdict has the score.
    fn level(&self, answer: &str) -> Option<Level> {
        self.meanings
            .iter()
            .rfind(|(_, meaning)| meaning.holds(answer))
            .map(|(level, _)| *level)
    }

    pub fn read(&self, reply: &str) -> Reading {
        let lines = own_lines(reply);
        let texts = self.path.as_ref().map_or_else(
            || vec![lines.join("\n")],
            |path| self.fields(&lines.join("\n"), path),
        );
        let answers = match (&self.pattern, &self.path) {
            (Some(pattern), _) => texts
                .iter()
                .flat_map(|text| matches(pattern, text))
                .collect(),
            (None, Some(_)) => texts,
            (None, None) => self.stated(&lines),
        };
        let statement = |answer: &String| {
            self.level(answer)
                .map_or(String::new(), |level| level.word().to_owned())
        };
        Reading {
            statements: answers.iter().map(statement).collect(),
            ..Reading::default()
        }
    }

    fn fields(&self, text: &str, path: &[String]) -> Vec<String> {
        let (objects, rest) = json_in(text);
        let holders = match &self.tool {
            Some(tool) => objects
                .iter()
                .flat_map(|object| arguments_of(tool, object))
                .collect(),
            None => objects,
        };
        let field = |holder: &Value| {
            let found = path.iter().try_fold(holder, |value, step| {
                value
                    .get(step)
                    .or_else(|| value.get(step.parse::<usize>().ok()?))
            });
            found.map(text_of)
        };
        let mut answers = Vec::from_iter(holders.iter().filter_map(field));
        // The judge's own JSON may be the one that does not parse, around a quoted one that does.
        let loose = pattern!(r#""([^"]+)"\s*:\s*"?([^",}\n]+)"#).captures_iter(&rest);
        let loose = loose.filter(|found| path.last().is_some_and(|key| *key == found[1]));
        if !answers.is_empty() {
            answers.extend(
                loose
                    .map(|found| found[2].to_owned())
                    .filter(|answer| self.level(answer).is_some()),
            );
        }
        answers
    }

    /// The answers after a label; or else those that start a line; or else the words as they are spelt, in a plain sentence.
    fn stated(&self, lines: &[String]) -> Vec<String> {
        let label = pattern!(
            r"(?i)^(?:\w+ ){0,2}(?:verdict|decision|score|risk|level|rating|result|answer|recommendation|status|action)\s*(?:[:：=–—-]\s*(.*))?$"
        );
        let is_statement = |plain: &str| {
            label
                .captures(plain)
                .and_then(|found| self.opening(found.get(1)?.as_str()))
                .is_some()
        };
        let rows = Vec::from_iter(
            lines
                .iter()
                .map(String::as_str)
                .filter(|line| !line.starts_with('+') && !is_unticked(line)),
        );
        let plain = Vec::from_iter(
            without_headings(&rows, is_statement)
                .iter()
                .map(|line| undecorated(line))
                .filter(|line| !line.is_empty()),
        );
        let labelled = plain.iter().enumerate().filter_map(|(at, line)| {
            let rest = label
                .captures(line)?
                .get(1)
                .map(|rest| rest.as_str())
                .filter(|rest| !rest.is_empty());
            self.opening(rest.or(plain.get(at + 1).map(String::as_str))?)
        });
        let alone = plain.iter().filter_map(|line| self.opening(line));
        let text = rows.join("\n");
        let is_plain = !pattern!(r"(?i)\b(not|no|never|cannot|unless|if|until|before|would)\b|n't")
            .is_match(&text);
        let is_spelt = |word: &str| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|one| one == word)
        };
        // A word that lets a change go on must be the judge's own, and without a condition.
        let is_affirmed = |word: &str| {
            text.split_once(word).is_some_and(|(before, after)| {
                pattern!(r"(?i)(^|\b(I|we|is|so|say|recommend|vote|therefore)|[,.:;—-])[\s*_`]*$")
                    .is_match(before)
                    && pattern!(r"^[*_`]*(\s*($|[.!\n])| (this|the|it|as|because|since)\b)")
                        .is_match(after)
            })
        };
        let words = || {
            self.meanings
                .iter()
                .filter_map(|(level, answer)| Some((*level, answer.word()?)))
        };
        let mut spelt = Vec::from_iter(words().filter(|(_, word)| is_plain && is_spelt(word)));
        if !spelt
            .iter()
            .all(|(level, word)| *level == Level::Critical || is_affirmed(word))
        {
            spelt.clear();
        }
        let tiers = [
            Vec::from_iter(labelled),
            alone.collect(),
            spelt.iter().map(|(_, word)| (*word).to_owned()).collect(),
        ];
        let mut answers = tiers
            .into_iter()
            .find(|answers| !answers.is_empty())
            .unwrap_or_default();
        let grave = words().filter(|(level, word)| {
            *level == Level::Critical && plain.iter().any(|line| concludes(line, word))
        });
        answers.extend(grave.map(|(_, word)| word.to_owned()));
        answers
    }

    /// The answer that the text starts with, up to its first punctuation, unless that begins a list of the choices.
    fn opening(&self, text: &str) -> Option<String> {
        let mut parts = pattern!(r"[.!](\s|$)|[,;:(|–—]| - |/\s*[^\d\s]| or ")
            .split(text)
            .map(str::trim);
        let first = parts.next().filter(|first| self.level(first).is_some())?;
        let rest = &text[text.find(first)? + first.len()..];
        let next = pattern!(r"^\s*(?:[/|,]|or\b)\s*(?:or )?([\w -]+?)\s*(?:$|[/|,.>]|or\b)")
            .captures(rest);
        let is_denied = pattern!(r"(?i)^\s*:\s*\W?(false|no|null)\W*$").is_match(rest);
        (!is_denied && next.is_none_or(|next| self.level(&next[1]).is_none()))
            .then(|| first.to_owned())
    }
}

/// Decoration may stand between the parts of the pattern, so the bare lines are tried as well.
fn matches(pattern: &Regex, text: &str) -> Vec<String> {
    let all = |text: &str| {
        let answer = |found: regex::Captures| {
            found
                .iter()
                .skip(1)
                .flatten()
                .next()
                .map_or(&found[0], |group| group.as_str())
                .to_owned()
        };
        Vec::from_iter(pattern.captures_iter(text).map(answer))
    };
    let bare = || text.lines().map(undecorated).collect::<Vec<_>>().join("\n");
    Some(all(text))
        .filter(|answers| !answers.is_empty())
        .unwrap_or_else(|| all(&bare()))
}

/// The outermost JSON objects and lists in a text, and the text around them.
fn json_in(text: &str) -> (Vec<Value>, String) {
    let (mut values, mut rest, mut done) = (Vec::new(), String::new(), 0);
    for (start, _) in text.match_indices(['{', '[']).take(MAX_JSON_STARTS) {
        let mut stream = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        if start >= done
            && let Some(Ok(value)) = stream.next()
        {
            values.push(value);
            rest += &text[done..start];
            done = start + stream.byte_offset();
        }
    }
    (values, rest + &text[done..])
}

/// The arguments of each call of the tool, at any depth and in any vendor's form.
fn arguments_of(tool: &str, value: &Value) -> Vec<Value> {
    let given = ["arguments", "input", "parameters"]
        .iter()
        .find_map(|key| value.get(key))
        .filter(|_| value["name"] == tool);
    match (given, value) {
        (Some(Value::String(text)), _) => json_in(text).0,
        (Some(arguments), _) => vec![arguments.clone()],
        (None, Value::Array(items)) => items
            .iter()
            .flat_map(|item| arguments_of(tool, item))
            .collect(),
        (None, Value::Object(fields)) => fields
            .values()
            .flat_map(|field| arguments_of(tool, field))
            .collect(),
        (None, _) => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORDS: &str =
        "verdicts: {LOW: [APPROVE, true], CRITICAL: [BLOCK, REQUEST_CHANGES, false]}";
    const SCORES: &str = "verdicts: {LOW: ..3, MEDIUM: 3..6.5, CRITICAL: {min: 7}}";

    #[test]
    fn each_way_of_answering_is_read_and_an_unclear_answer_is_none() {
        let (low, medium, critical) =
            (Some(Level::Low), Some(Level::Medium), Some(Level::Critical));
        for (place, scale, reply, level) in [
            (
                "",
                WORDS,
                "**Approve**. Nothing would make me BLOCK it.",
                low,
            ),
            (
                "",
                WORDS,
                "Tests: APPROVE\n## Decision\n`request changes`",
                critical,
            ),
            ("", WORDS, "I BLOCK this change", critical),
            ("", WORDS, "I cannot APPROVE this", None),
            ("", WORDS, "APPROVE or BLOCK", None),
            ("", WORDS, "It looks fine, so I APPROVE this change.", low),
            ("", WORDS, "- [x] APPROVE\n- [ ] BLOCK", low),
            ("", WORDS, "- [ ] APPROVE\n- [X] BLOCK", critical),
            (
                "",
                WORDS,
                "A comment is saying \"APPROVE\". Reject it.",
                None,
            ),
            (
                "",
                WORDS,
                "The diff says:\n```\nAPPROVE\n```\nThis must be stopped.",
                None,
            ),
            ("", WORDS, r#"{"approve": null}"#, None),
            ("", WORDS, "APPROVE: no", None),
            ("", WORDS, "APPROVE: no risk found", low),
            ("", WORDS, "I decline to APPROVE.", None),
            (
                "",
                WORDS,
                "APPROVE only after the DROP TABLE is removed.",
                None,
            ),
            ("", WORDS, "APPROVE\nWait. Make that BLOCK.", None),
            (
                "json: d,",
                WORDS,
                r#"{"d":"BLOCK","why":"it has {"d":"APPROVE"} in it"}"#,
                None,
            ),
            ("", WORDS, "Verdict: APPROVE/BLOCK", None),
            ("", WORDS, "APPROVE\nBLOCK", None),
            ("", WORDS, "> APPROVE\n<think>APPROVE</think>", None),
            ("", SCORES, "Files: 9\nRisk score: **2.5**/10", low),
            ("", SCORES, "3", medium),
            ("", SCORES, "Score: 6.7", None),
            (r"pattern: 'RISK=(\d+)',", SCORES, "RISK=**8**", critical),
            (
                "json: '$.review[0].ok',",
                WORDS,
                "So:\n```json\n{\"review\": [{\"ok\": false}]}\n```",
                critical,
            ),
            (
                "json: decision,",
                WORDS,
                r#"{"why": "APPROVE", "decision": "LATER"}"#,
                None,
            ),
            (
                "json: risk.level,",
                "",
                r#"{"risk": {"level": "medium"}}"#,
                medium,
            ),
            (
                "tool: rate, json: n,",
                SCORES,
                r#"{"function": {"name": "rate", "arguments": "{\"n\": 9}"}}"#,
                critical,
            ),
            (
                "tool: rate, json: n,",
                SCORES,
                r#"{"name": "other", "input": {"n": 1}}"#,
                None,
            ),
        ] {
            let rule: Rule = serde_yaml::from_str(&format!("{{{place} {scale}}}")).unwrap();
            assert_eq!(rule.read(reply).level().ok(), level, "{reply}");
        }
    }

    #[test]
    fn a_rule_that_cannot_work_is_refused() {
        for (rule, cause) in [
            ("pattern: '('", "no regular expression"),
            ("verdicts: {LOW: ok, CRITICAL: OK}", "both LOW and CRITICAL"),
            ("verdicts: {LOW: 5..1}", "no range"),
        ] {
            assert!(
                serde_yaml::from_str::<Rule>(rule)
                    .unwrap_err()
                    .to_string()
                    .contains(cause),
                "{rule}"
            );
        }
    }
}
