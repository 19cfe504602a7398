//! Finds a judge's answer in a reply of free text, when the config gives its words or scores but
//! does not say where they stand.
//!
//! A judge is a model or a command that rates a change. The rule is the config's `reply` key, which
//! maps the judge's words or scores to LOW, MEDIUM or CRITICAL.

use super::ReplyRule;
use crate::llm::reply::corrections::concludes_with;
use crate::llm::reply::decoration::{is_unticked, undecorated};
use crate::llm::reply::tables::resolve_table_headings;
use crate::results::risk::scale::Level;
use crate::text::pattern;

/// Returns the answers from the first of these places that has any:
///
/// 1. after a label, as in "Decision: APPROVE";
/// 2. at the start of a line;
/// 3. in a plain sentence, as in "I APPROVE this change".
///
/// A word for CRITICAL to which the judge corrects itself is always added.
pub fn find_answers(rule: &ReplyRule, lines: &[String]) -> Vec<String> {
    // An added line of a diff, or a box that is not ticked, is not the judge's answer.
    let raw_lines: Vec<&str> = lines
        .iter()
        .map(String::as_str)
        .filter(|line| !line.starts_with('+') && !is_unticked(line))
        .collect();
    let plain_lines: Vec<String> =
        resolve_table_headings(&raw_lines, |line| has_labelled_answer(rule, line))
            .iter()
            .map(|line| undecorated(line))
            .filter(|line| !line.is_empty())
            .collect();

    let mut answers = labelled_answers(rule, &plain_lines);
    if answers.is_empty() {
        answers.extend(
            plain_lines
                .iter()
                .filter_map(|line| leading_answer(rule, line)),
        );
    }
    if answers.is_empty() {
        answers = answers_in_sentences(rule, &raw_lines.join("\n"));
    }

    for (level, word) in rule.words() {
        if level == Level::Critical && plain_lines.iter().any(|line| concludes_with(line, word)) {
            answers.push(word.to_owned());
        }
    }
    answers
}

/// Returns what follows a label such as "Decision:" or "Final risk score -". That is empty if the
/// label stands alone.
fn after_label(line: &str) -> Option<&str> {
    let label = pattern!(
        r"(?i)^(?:\w+ ){0,2}(?:verdict|decision|score|risk|level|rating|result|answer|recommendation|status|action)\s*(?:[:：=–—-]\s*(.*))?$"
    );
    let found = label.captures(line)?;
    Some(found.get(1).map_or("", |rest| rest.as_str()))
}

/// Whether this one line holds both a label and an answer.
fn has_labelled_answer(rule: &ReplyRule, line: &str) -> bool {
    after_label(line).is_some_and(|rest| leading_answer(rule, rest).is_some())
}

/// Returns the answer after each label. For a label that stands alone, that is on the next line.
fn labelled_answers(rule: &ReplyRule, lines: &[String]) -> Vec<String> {
    let mut answers = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let text = match (after_label(line), lines.get(index + 1)) {
            (Some(""), Some(next_line)) => next_line,
            (Some(rest), _) => rest,
            (None, _) => continue,
        };
        answers.extend(leading_answer(rule, text));
    }
    answers
}

/// Returns the text up to its first punctuation, if that is an answer that the rule knows, and is
/// neither denied nor the start of a list of the choices.
fn leading_answer(rule: &ReplyRule, text: &str) -> Option<String> {
    // The point in `2.5` and the slash in `3/10` belong to a score, and do not end it.
    let separator = pattern!(r"[.!](\s|$)|[,;:(|–—]| - |/\s*[^\d\s]| or ");
    let answer = separator.split(text).next()?.trim();
    rule.level_for(answer)?;
    let rest = &text[text.find(answer)? + answer.len()..];

    // Matches the rest of "APPROVE: no".
    let denial = pattern!(r"(?i)^\s*:\s*\W?(false|no|null)\W*$");
    if denial.is_match(rest) {
        return None;
    }

    // Matches the rest of "APPROVE or BLOCK" and "APPROVE/BLOCK", and captures "BLOCK".
    let next_choice = pattern!(r"^\s*(?:[/|,]|or\b)\s*(?:or )?([\w -]+?)\s*(?:$|[/|,.>]|or\b)");
    if let Some(found) = next_choice.captures(rest)
        && rule.level_for(&found[1]).is_some()
    {
        return None;
    }
    Some(answer.to_owned())
}

/// Returns the rule's words that occur in the text exactly as they are spelt in the config.
///
/// This is the weakest sort of evidence, so any negation or condition in the text rules it out.
fn answers_in_sentences(rule: &ReplyRule, text: &str) -> Vec<String> {
    let hedge = pattern!(r"(?i)\b(not|no|never|cannot|unless|if|until|before|would)\b|n't");
    if hedge.is_match(text) {
        return Vec::new();
    }

    let mut answers = Vec::new();
    for (level, word) in rule.words() {
        if !contains_whole_word(text, word) {
            continue;
        }
        // A word that lets the change through must be the judge's own, and have no condition.
        if level != Level::Critical && !is_affirmed(text, word) {
            return Vec::new();
        }
        answers.push(word.to_owned());
    }
    answers
}

fn contains_whole_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|candidate| candidate == word)
}

/// Whether the first use of `word` is a plain statement, such as "so I APPROVE this change". It is
/// not in "I decline to APPROVE" or in "APPROVE only after the fix".
fn is_affirmed(text: &str, word: &str) -> bool {
    let Some((before, after)) = text.split_once(word) else {
        return false;
    };
    let lead_in =
        pattern!(r"(?i)(^|\b(I|we|is|so|say|recommend|vote|therefore)|[,.:;—-])[\s*_`]*$");
    let plain_ending = pattern!(r"^[*_`]*(\s*($|[.!\n])| (this|the|it|as|because|since)\b)");
    lead_in.is_match(before) && plain_ending.is_match(after)
}
