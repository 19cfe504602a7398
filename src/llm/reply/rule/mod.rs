//! The `reply` key of the config, for a judge that answers in its own words or with a score.
//!
//! A judge is a model or a command that rates a change's risk. The key says where the answer is in
//! a reply, and which verdict (LOW, MEDIUM or CRITICAL) each answer stands for.

mod answer;
mod json;
mod prose;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::decoration::undecorated;
use super::own_text::own_lines;
use super::{Reading, Statement};
use crate::results::risk::scale::Level;
use answer::Answer;

/// Where a judge puts its answer in a reply, and which verdict each answer stands for.
#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a `reply` with `pattern`, `json`, `tool` or `verdicts`"
)]
#[schemars(rename = "Reply")]
pub struct RuleConfig {
    /// A regular expression. Its first group, or else the whole match, is the answer.
    pattern: Option<String>,
    /// The path to the answer in the reply's JSON or in the tool's arguments, such as
    /// `review.decision`.
    json: Option<String>,
    /// The tool that the model calls with its answer.
    tool: Option<String>,
    /// For each verdict, the judge's words for it, or scores such as `0..3`.
    #[serde(default)]
    verdicts: BTreeMap<Level, Value>,
}

/// How to read the replies of a judge that has its own words or scores.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "RuleConfig")]
#[schemars(with = "RuleConfig")]
pub struct ReplyRule {
    pattern: Option<Regex>,
    /// The keys and indices that lead to the answer in a reply's JSON.
    path: Option<Vec<String>>,
    /// The name of the tool that the model calls with its answer.
    pub tool: Option<String>,
    /// Each answer with the verdict that it stands for, from LOW to CRITICAL.
    meanings: Vec<(Level, Answer)>,
}

impl TryFrom<RuleConfig> for ReplyRule {
    type Error = String;

    fn try_from(config: RuleConfig) -> Result<Self, String> {
        let meanings = parse_meanings(config.verdicts)?;
        let pattern = config.pattern.as_deref().map(compile_pattern).transpose()?;
        let path = match (&config.json, &config.tool) {
            (Some(path), _) => Some(json::parse_path(path)),
            (None, Some(_)) => Some(vec!["verdict".to_owned()]),
            (None, None) => None,
        };
        Ok(Self {
            pattern,
            path,
            tool: config.tool,
            meanings,
        })
    }
}

impl ReplyRule {
    /// Finds the answers in a reply, and translates them into verdicts.
    pub fn read(&self, reply: &str) -> Reading {
        let statements = self
            .find_answers(&own_lines(reply))
            .iter()
            .map(|answer| {
                self.level_for(answer)
                    .map_or(Statement::Unmapped, Statement::from)
            })
            .collect();
        Reading {
            statements,
            ..Reading::default()
        }
    }

    /// Whether the judge has a word or a score for this verdict.
    pub fn can_say(&self, level: Level) -> bool {
        self.meanings.iter().any(|(meaning, _)| *meaning == level)
    }

    /// Returns the judge's first word for this verdict, or `None` if it has no word for it.
    pub fn word_for(&self, level: Level) -> Option<&str> {
        let (_, word) = self.words().find(|(meaning, _)| *meaning == level)?;
        Some(word)
    }

    /// Returns the JSON Schema of the tool's arguments, which have the answer at the rule's path.
    pub fn tool_schema(&self) -> Value {
        let mut schema = self.answer_schema();
        for key in self.path.iter().flatten().rev() {
            schema = json!({"type": "object", "properties": {key: schema}, "required": [key]});
        }
        schema
    }

    /// Returns the JSON Schema of the answer itself.
    fn answer_schema(&self) -> Value {
        let words: Vec<&str> = self.words().map(|(_, word)| word).collect();
        let has_scores = words.len() < self.meanings.len();
        if has_scores {
            json!({"type": "number"})
        } else if words.iter().all(|word| ["true", "false"].contains(word)) {
            json!({"type": "boolean"})
        } else if self.pattern.is_some() {
            // The pattern looks for the word inside a longer text.
            json!({"type": "string"})
        } else {
            json!({"type": "string", "enum": words})
        }
    }

    /// Returns the answers that are words and not scores, each with its verdict.
    fn words(&self) -> impl Iterator<Item = (Level, &str)> {
        self.meanings
            .iter()
            .filter_map(|(level, answer)| Some((*level, answer.as_word()?)))
    }

    /// Returns the verdict that an answer stands for. A score in two ranges gets the graver one.
    fn level_for(&self, text: &str) -> Option<Level> {
        let (level, _) = self
            .meanings
            .iter()
            .rfind(|(_, answer)| answer.matches(text))?;
        Some(*level)
    }

    /// Returns every answer that the judge gives, in its own words.
    fn find_answers(&self, lines: &[String]) -> Vec<String> {
        match (&self.path, &self.pattern) {
            (None, None) => prose::find_answers(self, lines),
            (None, Some(pattern)) => find_by_pattern(pattern, &lines.join("\n")),
            (Some(path), None) => json::find_answers(self, path, &lines.join("\n")),
            (Some(path), Some(pattern)) => json::find_answers(self, path, &lines.join("\n"))
                .iter()
                .flat_map(|field| find_by_pattern(pattern, field))
                .collect(),
        }
    }
}

/// Parses the `verdicts` key into answers, from LOW to CRITICAL.
fn parse_meanings(mut verdicts: BTreeMap<Level, Value>) -> Result<Vec<(Level, Answer)>, String> {
    // A judge that maps both LOW and CRITICAL has a scale of its own, which may lack MEDIUM. Any
    // other judge is taken to use our words for the verdicts that it does not map.
    let has_own_scale =
        verdicts.contains_key(&Level::Low) && verdicts.contains_key(&Level::Critical);

    let mut meanings: Vec<(Level, Answer)> = Vec::new();
    for &level in Level::ALL {
        let values = match verdicts.remove(&level) {
            Some(Value::Array(values)) => values,
            Some(value) => vec![value],
            None if has_own_scale => Vec::new(),
            None => vec![json!(level)],
        };
        for value in &values {
            let answer = Answer::parse(value)?;
            require_unambiguous(&value_as_text(value), level, &meanings)?;
            meanings.push((level, answer));
        }
    }
    Ok(meanings)
}

/// Fails if `text` is already a word for another verdict. Ranges of scores are allowed to overlap.
fn require_unambiguous(
    text: &str,
    level: Level,
    earlier: &[(Level, Answer)],
) -> Result<(), String> {
    for (other_level, answer) in earlier {
        if *other_level != level && answer.as_word().is_some() && answer.matches(text) {
            return Err(format!(
                "`{text}` stands for both {other_level} and {level}"
            ));
        }
    }
    Ok(())
}

/// Compiles the user's `pattern`, so that `^` and `$` match at each line.
fn compile_pattern(pattern: &str) -> Result<Regex, String> {
    Regex::new(&format!("(?m){pattern}")).map_err(|error| {
        // The error draws the pattern on several lines, and gives the reason on the last.
        let error = error.to_string();
        let reason = error.lines().last().unwrap_or_default();
        format!("`pattern` is not a valid regular expression: {reason}")
    })
}

/// Returns the answers that the pattern finds. If there are none, it tries again without Markdown,
/// which may stand between the parts of the pattern, as in `RISK=**8**`.
fn find_by_pattern(pattern: &Regex, text: &str) -> Vec<String> {
    let answers = captured_answers(pattern, text);
    if !answers.is_empty() {
        return answers;
    }
    let plain_lines: Vec<String> = text.lines().map(undecorated).collect();
    captured_answers(pattern, &plain_lines.join("\n"))
}

/// Returns, for each match, the first group that took part in it, or else the whole match.
fn captured_answers(pattern: &Regex, text: &str) -> Vec<String> {
    let mut answers = Vec::new();
    for found in pattern.captures_iter(text) {
        let first_group = found.iter().skip(1).flatten().next();
        answers.push(first_group.unwrap_or(found.get_match()).as_str().to_owned());
    }
    answers
}

/// Returns a string without its quotes, and any other value as JSON.
fn value_as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
