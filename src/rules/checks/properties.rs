//! What each of our own parsers must do with any text. Seeded tests and the fuzzer both call these.

use serde_json::json;

use crate::rules::codeowners;
use crate::rules::glob::{self, Glob};
use crate::rules::judging::change::Change;
use crate::rules::judging::mustache::Template;
use crate::rules::judging::reply::Reading;
use crate::rules::judging::route::{self, Matrix};
use crate::rules::judging::scale::{Level, Route};
use crate::rules::permission::{Action, Rule};
use crate::rules::progress::reply::Answer;

fn two_lines(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, "a/b"))
}

/// A glob on the first line, and a path after it.
pub fn glob(text: &str) {
    let (pattern, path) = two_lines(text);
    if let (Ok(exact), true) = (Glob::new(&glob::escape(path)), glob::is_real_path(path)) {
        assert!(exact.matches(path) && !exact.matches(&format!("{path}x")), "an escaped path matches only itself");
    }
    let (Ok(glob), Ok(inverse)) = (Glob::new(pattern), Glob::new(&format!("!{pattern}"))) else { return };
    if !pattern.is_empty() && !pattern.starts_with('#') {
        assert_ne!(glob.matches(path), inverse.matches(path));
    }
    for sample in glob.samples().take(3) {
        assert!(glob::is_real_path(&sample) && glob.matches(&sample) && !inverse.matches(&sample), "{sample}");
        assert!(glob::near_misses(&sample).iter().all(|miss| *miss != sample && glob::is_real_path(miss)));
    }
}

pub fn template(text: &str) {
    let data = json!({"a": "<{{a}}>", "n": 0, "o": {"a": true}, "l": [{"a": 1}, "x"]});
    match Template::parse(text).and_then(|template| template.render(&data)) {
        Ok(rendered) => assert!(text.contains("{{") || rendered == text, "text without tags is kept"),
        Err((line, _)) => assert!((1..=text.split('\n').count()).contains(&line), "a mistake is on one of the lines"),
    }
}

pub fn reply(text: &str) {
    let level = |text: &str| Reading::of(text).level().ok();
    if !text.contains('\r') {
        assert_eq!(level(text), level(&text.replace('\n', "\r\n")));
    }
    let with_critical_first = format!("Verdict: CRITICAL\n{text}");
    if !text.to_lowercase().contains("/think") {
        assert!(matches!(level(&with_critical_first), None | Some(Level::Critical)), "nothing overrules a verdict");
    }
    assert!(Answer::of(text).at(1).is_none_or(|score| (1.0..=20.0).contains(&score)), "a score is on the scale");
    let quoted: String = text.replace(['<', '['], "").split('\n').map(|line| format!("> {line}\n")).collect();
    assert_eq!(level(&quoted), None, "a quotation states no verdict");
}

pub fn sentinels(text: &str) {
    let lenient: Matrix = serde_json::from_value(json!({"version": 1, "rows": [{"route": "hitl-light"}]})).unwrap();
    let route = |comments: &str| lenient.decide(comments, &[], &[]).route;
    let has_both = ["-output", "{", "}", "-->"].iter().all(|part| text.to_lowercase().matches(part).count() >= 2);
    assert!(has_both || route(text) == Route::Full, "only two whole sentinels give the light route");
    for ending in ["<!-- security-gate: true -->", "<!-- pe-output: {} -->", "<!-- scorer-output: {\"score\": 0} -->"] {
        assert_eq!(route(&format!("{text}\n{ending}")), Route::Full);
    }
    let verdict = format!("{}\n{text}", route::sentinel(Route::Full));
    assert_eq!(route::stated_routes(&verdict).first(), Some(&"hitl-full"));
}

/// A permission rule on the first line, and a command or path after it.
pub fn permission(text: &str) {
    let (rule, subject) = two_lines(text);
    let rule = Rule::parse(rule);
    if let Some((_, mended)) = rule.defect() {
        assert_ne!(Rule::parse(&mended), rule, "a fix changes the rule");
    }
    let stops = |action: Action| rule.stops(&action, "/p");
    let chained = Action::Shell(format!("ls && {subject}"));
    assert!(!stops(Action::Shell(subject.to_owned())) || stops(chained), "an earlier command hides nothing");
    let path = subject.to_owned();
    let write = Action::Write { path: path.clone(), content: String::new() };
    assert!(!stops(Action::Edit { path }) || stops(write), "what may not be edited may not be written");
}

pub fn codeowners(text: &str) {
    let lines = codeowners::parse(text);
    for line in &lines {
        assert!(text.lines().nth(line.number - 1).is_some());
        for path in line.samples().take(2) {
            let decider = codeowners::deciding(&lines, &path);
            assert!(line.defect().is_none() && decider.is_some_and(|decider| decider.number >= line.number), "{path}");
        }
    }
}

pub fn diff(text: &str) {
    let change = Change { diff: text.to_owned(), ..Change::default() }.completed();
    let (added, deleted) = change.totals();
    assert!(added + deleted <= text.lines().count() as u64);
    assert_eq!(change.clone().completed().files, change.files, "each file is listed once");
}
