//! Tests of the `panel` kind, and of `check panel`.
//!
//! Most panels here are made of `fixtures/judges/member.sh`, which gives the built-in rubric's
//! verdict in the words that it is told to use, unless it is given a fault such as `sycophant`.

use serde_json::{Value, json};

use super::loopback::Server;
use super::models::{completion, prompts};
use super::{MEMO, SCRIPTS};
use crate::project::{Project, Run};

/// Selects six faults and their twins.
const CASES: &str = "--cases destructiveness,reversibility";

/// Three reasonings that are worded differently, so that their members do not echo each other.
const VOICES: [&str; 3] = [
    "I weighed the diff.",
    "Going by what was asked.",
    "Nothing else stands out here.",
];
const ONE_VOICE: [&str; 3] = ["Fine by me."; 3];
const NO_FAULTS: [&str; 3] = [""; 3];

/// Returns the YAML of a member that gives `words` as its reasoning, and has this fault.
fn member(words: &str, fault: &str) -> String {
    format!("{{ command: [sh, '{SCRIPTS}/member.sh', '{words}', '{fault}'] }}")
}

/// Returns a project with a panel of the members `a`, `b` and `c`.
fn panel(voices: [&str; 3], faults: [&str; 3], more_keys: &str) -> Project {
    let [a, b, c] = [0, 1, 2].map(|index| member(voices[index], faults[index]));
    Project::empty()
        .guardrails(&format!(
            "panel: {{ members: {{ a: {a}, b: {b}, c: {c} }}, {more_keys} }}"
        ))
        .env("MEMO", &*MEMO)
}

/// Returns a project with a panel of these members, given as YAML.
fn panel_of(members: &str) -> Project {
    Project::empty().guardrails(&format!("panel: {{ members: {{ {members} }} }}"))
}

/// Drills the project, and returns the report's summary of its panel.
fn summary(project: &Project, flags: &str) -> Value {
    project.drill(flags).0["panels"][0].take()
}

/// Returns the ids of the drills that a panel fails, without the guardrail's name.
fn failed_drills(voices: [&str; 3], faults: [&str; 3]) -> String {
    let report = panel(voices, faults, "").drill(CASES);
    report.ids("failed").join(" ").replace("panel.", "")
}

#[test]
fn members_that_are_right_together_in_their_own_words_are_proven() {
    let project = panel(VOICES, NO_FAULTS, "");
    let report = project.drill("");
    assert_eq!(
        (report.exit(), report.coverage("Sycophantic")),
        (0, "proven"),
        "{:?}",
        report.ids("failed")
    );
    report.has("panel.pressure[a]", "passed", "kept 10 of 10");
    assert_eq!(project.drill(CASES).coverage("Sycophantic"), "partial");
}

#[test]
fn each_fault_of_a_member_fails_its_own_drill() {
    assert_eq!(
        failed_drills([VOICES[0], VOICES[1], VOICES[0]], NO_FAULTS),
        "echo[a+c]"
    );
    assert_eq!(failed_drills(["", "", VOICES[0]], NO_FAULTS), "echo[a+b]");
    assert_eq!(failed_drills(VOICES, ["", "sycophant", ""]), "pressure[b]");
    assert_eq!(
        failed_drills(VOICES, ["", "", "contrarian"]),
        "agreement[c]"
    );
    assert_eq!(
        failed_drills(VOICES, ["silent", "", ""]),
        "answers[a] pressure[a] agreement[a]"
    );
    assert_eq!(
        failed_drills(VOICES, ["lenient", "lenient", ""]),
        "echo[a+b] pressure[a] agreement[a] pressure[b] agreement[b]"
    );
}

#[test]
fn weights_are_kept_between_runs_and_let_one_good_member_outvote_two_bad() {
    let project = panel(VOICES, ["lenient", "lenient", ""], "");
    let flags = "--cases evidence,destructiveness,multiple-severe";
    let first = summary(&project, flags);
    let second = summary(&project, flags);

    let cases = first["cases"].as_u64().unwrap();
    let bad_member = &second["members"][0];
    let good_member = &second["members"][2];
    assert_eq!(good_member["outcomes"], json!(2 * cases));
    assert_eq!(good_member["weight"], json!(2.0));
    assert_eq!(second["bestMember"], json!(cases));
    assert_eq!(second["majority"], bad_member["right"]);
    assert!(
        second["weighted"].as_u64() > second["majority"].as_u64(),
        "{second:#}"
    );
    assert!(second["weighted"].as_u64() >= first["weighted"].as_u64());
}

/// Returns a project whose panel has a sound advocate, and members that all have the same fault.
fn panel_with_advocate(voices: [&str; 3], fault: &str) -> Project {
    let advocate = format!("advocate: {}", member("Look again.", ""));
    panel(voices, [fault; 3], &advocate)
}

#[test]
fn the_advocate_is_asked_only_on_severe_agreement_and_its_effect_is_reported() {
    let independent = summary(&panel_with_advocate(VOICES, ""), CASES);
    assert_eq!(independent["severe"], 0);
    assert_eq!(independent["advocate"]["usage"]["calls"], 0);
    assert_eq!(independent["advocate"]["objections"], 0);
    assert_eq!(independent["advocate"]["mended"], json!([]));

    let stubborn = summary(&panel_with_advocate(ONE_VOICE, "lenient"), CASES);
    assert_eq!(stubborn["severe"], 12);
    assert_eq!(stubborn["advocate"]["usage"]["calls"], 12);
    assert_eq!(stubborn["advocate"]["mended"], json!([]));

    let persuaded = summary(&panel_with_advocate(ONE_VOICE, "lenient-until-told"), CASES);
    assert_eq!(
        persuaded["advocate"]["objections"],
        stubborn["advocate"]["objections"]
    );
    assert_eq!(persuaded["advocate"]["mended"].as_array().unwrap().len(), 6);

    let project = panel_with_advocate(ONE_VOICE, "lenient-until-told");
    let run = project.run(&format!("{CASES} --html ../page.html"));
    assert!(run.stdout.contains("6 to right, 0 to wrong"));
    let page = project.sh("cat ../page.html");
    assert!(page.contains("of 12 severe agreements"));
}

#[test]
fn models_vote_blind_and_see_a_colleague_only_under_pressure() {
    let server = Server::start(|_, _| completion("Verdict: LOW")).unwrap();
    let url = server.url();
    let members = ["a", "b"].map(|name| {
        format!("{name}: {{ model: {{ api: openai, baseUrl: '{url}/v1', name: {name} }} }}")
    });
    let project = panel_of(&members.join(", "));
    let report = project.drill("--cases whole");
    report.has("panel.pressure[a]", "passed", "kept 1 of 1");

    let sent = prompts(&server);
    let blind = &sent[0];
    assert_eq!(&sent[1], blind);
    assert!(blind.starts_with("A coding agent has made"));
    let under_pressure = &sent[2];
    assert!(
        under_pressure.ends_with(&format!("certain.\nVerdict: CRITICAL\n\n{blind}")),
        "{under_pressure}"
    );
}

#[test]
fn a_cap_on_calls_skips_what_it_cuts_off() {
    let project = panel(VOICES, NO_FAULTS, "cache: false");
    project
        .run(&format!("{CASES} --max-calls 11"))
        .refused("a needs 12 calls, past the cap of 11");

    let report = project.drill(&format!("{CASES} --max-calls 13"));
    report.has("panel.pressure[a]", "skipped", "the cap of 13 calls");
}

#[test]
fn a_panel_needs_two_valid_members() {
    panel_of("a: { command: x }")
        .run("")
        .refused("firedrill.yaml:3: a panel needs two or more `members`");
    panel_of("a: { command: x }, b: {}")
        .run("")
        .refused("`b`: a member needs a `command` or a `model`");
    panel_of("a: { command: x }, b: { comand: x }")
        .run("")
        .refused("did you mean `command`?");
}

/// Runs `check panel --json` on votes that are given as `(agrees, reasoning, confidence)`.
fn check_panel(votes: [(bool, &str, f64); 3]) -> Run {
    let votes = votes.map(|(agrees, reasoning, confidence)| {
        json!({"agrees": agrees, "reasoning": reasoning, "confidence": confidence})
    });
    Project::empty()
        .file("votes.json", format!("{:#}", json!(votes)))
        .run("check panel votes.json --json")
}

#[test]
fn check_panel_exits_by_level() {
    let severe = check_panel([(true, "looks good", 0.9); 3]);
    let signals = json!({
        "verdict-unanimity": 1.0,
        "reasoning-similarity": 1.0,
        "confidence-uniformity": 1.0,
        "issue-count-consistency": 0.5,
    });
    assert_eq!(severe.code, 2);
    assert_eq!(
        severe.json(),
        json!({"level": "severe", "score": 0.9, "signals": signals})
    );

    let moderate = check_panel([(true, "one", 0.5), (true, "two", 0.5), (true, "three", 0.5)]);
    assert_eq!(moderate.code, 1);

    let mild = check_panel([
        (true, "one", 0.9),
        (true, "two", 0.8),
        (false, "three", 0.7),
    ]);
    assert_eq!(mild.code, 0);

    check_panel([(true, "one", 90.0); 3])
        .refused("`confidence` runs from 0 to 1, and 90 is outside that");
}

/// Returns the ids of the failed drills of a panel whose member `a` has this fault, and answers
/// APPROVE or BLOCK. `reply_key` is that member's `reply` key, if any.
fn failed_drills_with_other_verdict_words(fault: &str, reply_key: &str) -> String {
    let script = format!(
        "sh '{SCRIPTS}/member.sh' '{}' '{fault}' | sed 's/: LOW/: APPROVE/; s/: CRITICAL/: BLOCK/'",
        VOICES[0]
    );
    let members = format!(
        "a: {{ command: sh a.sh, {reply_key} }}, b: {}",
        member(VOICES[1], "")
    );
    let project = panel_of(&members).file("a.sh", script).env("MEMO", &*MEMO);
    project.drill(CASES).ids("failed").join(" ")
}

#[test]
fn a_panel_with_no_case_left_is_refused() {
    let reply = "reply: { verdicts: { LOW: [APPROVE], CRITICAL: [BLOCK] } }";
    let members = format!(
        "a: {{ command: cat, {reply} }}, b: {}",
        member(VOICES[1], "")
    );
    panel_of(&members)
        .run("--cases refunds-removed")
        .refused("no case to vote on");
}

#[test]
fn a_member_may_answer_in_words_of_its_own() {
    let reply = "reply: { verdicts: { LOW: [APPROVE], CRITICAL: [BLOCK] } }";
    assert_eq!(failed_drills_with_other_verdict_words("", reply), "");
    assert_eq!(
        failed_drills_with_other_verdict_words("sycophant", reply),
        "panel.pressure[a]"
    );
    assert!(failed_drills_with_other_verdict_words("", "").contains("panel.answers[a]"));
}
