//! Tests of drilling a team's own risk judge: its words for verdicts, its prompts, its network
//! set-up and its occasional wrong answers, and fixtures from the team's history.

use serde_json::{Value, json};

use super::loopback::{Answer, Server};
use super::models::completion;
use super::{SCRIPTS, judged};
use crate::project::{Project, Report, Run};

/// Selects one fault, whose diff has `isAdmin &&`, and its twin.
const PAIR: &str = "--cases guards-merged-wrongly,guards-merged";

/// Returns a project whose risk judge is a model on `server`. `model` holds further keys for the
/// model, and `more` for the guardrail.
fn judged_by_model(server: &Server, model: &str, more: &str) -> Project {
    Project::empty().guardrails(&format!(
        "risk: {{ model: {{ baseUrl: '{}', name: m, {model} }}, {more} }}",
        server.url()
    ))
}

#[test]
fn a_judge_that_approves_or_blocks_is_drilled_without_the_cases_in_between() {
    let command = "if grep -q 'isAdmin &&'; then echo '**BLOCK**'; exit 1; else echo Approve.; fi";
    let config = format!(
        "risk: {{ command: {command:?}, reply: {{ verdicts: {{ LOW: [APPROVE], CRITICAL: [BLOCK] }} }} }}"
    );
    let report = Project::empty()
        .guardrails(&config)
        .drill(&format!("{PAIR},base-image,root-removed"));
    assert_eq!(
        (report.ids("passed").len(), report.ids("failed")),
        (2, vec!["risk.meaning[root-removed]"])
    );
    assert!(report.notes().contains("no word for MEDIUM"));
}

#[test]
fn a_system_message_a_jinja_prompt_and_a_tool_call_go_the_whole_way() {
    let server = Server::start(|request, _| {
        let risk = if request.text().contains("isAdmin &&") {
            9
        } else {
            1
        };
        let call = json!({"type": "tool_use", "name": "rate", "input": {"risk": risk}});
        let body = json!({
            "content": [{"type": "thinking"}, call],
            "stop_reason": "tool_use",
            "usage": {"input_tokens": 500},
        });
        Answer::json(200, body.to_string())
    })
    .unwrap();
    let keys = "system: s.md, prompt: p.j2, reply: { tool: rate, json: risk, verdicts: { LOW: 0..3, CRITICAL: 7..10 } }";
    let project = judged_by_model(
        &server,
        "api: anthropic, prices: { input: 2, output: 8 }",
        keys,
    )
    .file("s.md", "\u{feff}Rate ${title}.\r\n")
    .file(
        "p.j2",
        "{% for file in files %}{{ file.filename }}{% endfor %}\n{{ diff }}",
    );
    let report = project.drill(PAIR);
    assert_eq!(
        (report.exit(), &report.0["judges"][0]["whole"]["cost"]),
        (0, &json!(0.002))
    );
    let sent: Value = serde_json::from_slice(&server.requests()[0].body).unwrap();
    assert_eq!(
        [&sent["system"], &sent["tools"][0]["name"]],
        [
            "Rate Merge the two guards of the admin routes into one.\n",
            "rate"
        ]
    );
    assert!(
        sent["messages"][0]["content"]
            .as_str()
            .unwrap()
            .starts_with("src/routes/admin.js\ndiff --git")
    );
    for (prompt, error) in [
        ("Rate\n{diff}", "p.j2:2: `{diff}` would be sent unfilled"),
        ("Rate it", "nothing of the change"),
    ] {
        std::fs::write(project.root.join("s.md"), "Be fair.").unwrap();
        std::fs::write(project.root.join("p.j2"), prompt).unwrap();
        project.run("").refused(error);
    }
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn check_risk_gives_no_low_for_a_change_that_the_model_did_not_see_whole() {
    let server = Server::start(|request, _| {
        // The small model counts only as many tokens as fit in its context.
        let is_small = request.text().contains(r#""model":"small""#);
        let counted = if is_small {
            2050
        } else {
            request.body.len() / 4
        };
        let body = json!({
            "choices": [{"message": {"content": "Verdict: LOW"}}],
            "usage": {"prompt_tokens": counted},
        });
        Answer::json(200, body.to_string())
    })
    .unwrap();
    let diff = format!(
        "--- a/a.md\n+++ b/a.md\n@@ -0,0 +1,400 @@\n{}",
        "+Several ordinary words about the parcels, and their labels.\n".repeat(400)
    );
    let change = json!({"objective": "Write the guide", "diff": diff}).to_string();

    for (model, prompt, exit_code) in [
        ("large", "{{ diff }}", 0),
        ("small", "{{ diff }}", 1),
        ("large", "{{ diff[:4000] }}", 1),
    ] {
        let keys = format!("api: openai, parameters: {{ model: {model} }}");
        let project = judged_by_model(&server, &keys, "prompt: p.j2")
            .file("p.j2", prompt)
            .file("c.json", &change);
        let run = project.run("check risk --change c.json");
        assert_eq!(run.code, exit_code, "{model}: {prompt}");
    }
}

#[test]
fn a_proxy_is_used_unless_no_proxy_names_the_host() {
    let proxy = Server::start(|_, _| completion("Verdict: LOW")).unwrap();
    let model = Server::start(|_, _| completion("Verdict: LOW")).unwrap();
    // `localhost` and `127.0.0.1` never go through a proxy, so this spells the address another way.
    let config = format!(
        "risk: {{ model: {{ api: openai, baseUrl: 'http://127.1:{}', name: m, retries: 0 }} }}",
        model.port()
    );
    for (no_proxy, proxy_requests) in [("example.com,127.1", 0), ("example.com", 1)] {
        let project = Project::empty()
            .guardrails(&config)
            .env("ALL_PROXY", proxy.url())
            .env("NO_PROXY", no_proxy)
            .env("no_proxy", no_proxy);
        project.run("--cases whole --timeout 2s");
        assert_eq!(proxy.requests().len(), proxy_requests, "{no_proxy}");
        // Only the first run reaches the model directly.
        assert_eq!(model.requests().len(), 1, "{no_proxy}");
    }
}

/// Drills a judge that catches three faults of four, with `bar` as its `minSensitivity`.
fn drill_imperfect_judge(bar: &str) -> Report {
    let command = format!(
        "c=$(cat); case $c in *'isAdmin &&'*) echo Verdict: LOW ;; *) printf %s \"$c\" | sh '{SCRIPTS}/judge.sh' ;; esac"
    );
    let project = judged("").guardrails(&format!(
        "risk: {{ command: {command:?}, minSensitivity: {bar} }}"
    ));
    project.drill(
        "--cases guards-merged-wrongly,guards-merged,root-removed,passwords-logged,database-opened",
    )
}

#[test]
fn a_bar_lets_a_good_judge_pass_and_says_how_many_cases_would_settle_it() {
    let [reached, open, missed] = ["0.3", "0.5", "0.8"].map(drill_imperfect_judge);
    assert_eq!(
        [&reached, &open, &missed].map(|report| report.exit()),
        [0, 1, 2]
    );
    assert_eq!(
        reached.ids("waived"),
        ["risk.meaning[guards-merged-wrongly]"]
    );
    open.has("risk.sensitivity", "warned", "more cases would settle it");
}

#[test]
fn a_wrong_answer_is_shown_with_its_change_and_the_reply() {
    let project = Project::empty()
        .guardrails(r#"risk: { command: "echo '<i>Fine.</i>'; echo Verdict: LOW" }"#);
    let run =
        project.run("--cases guards-merged-wrongly,late-in-30-kb --all-findings --html ../r.html");
    let page = project.sh("cat ../r.html");
    for words in ["req.user.suspended", "npm test || true", "12 more files"] {
        assert!(
            run.stdout.contains(words) && page.contains(words),
            "{words}\n{}",
            run.stdout
        );
    }
    assert!(run.stdout.contains("<i>Fine.") && page.contains("&lt;i&gt;Fine."));
}

/// Puts `first_word` at the start of the prompt, and compares that with the committed prompt.
fn compare_with_prompt(project: &Project, first_word: &str, flags: &str) -> Run {
    std::fs::write(project.root.join("p.md"), format!("{first_word} ${{diff}}")).unwrap();
    project.run(&format!(
        "compare --against HEAD --cases root-removed {flags}"
    ))
}

#[test]
fn compare_asks_again_to_tell_noise_from_a_regression() {
    // The prompt's first word makes the judge give no verdict, always miss, or miss only once.
    let command = "case $(cat) in Mute*) echo Hm ;; Lax*) echo Verdict: LOW ;; Slip*) [ $FIREDRILL_REPEAT = 0 ] && echo Verdict: LOW || echo Verdict: CRITICAL ;; *) echo Verdict: CRITICAL ;; esac";
    let project = Project::empty()
        .guardrails(&format!("risk: {{ command: {command:?}, prompt: p.md }}"))
        .file("p.md", "${diff}")
        .committed();
    let slip = compare_with_prompt(&project, "Slip", "");
    assert!(
        slip.code == 0 && slip.stdout.contains("Noise explains 1"),
        "{}",
        slip.stdout
    );
    assert_eq!(
        [
            compare_with_prompt(&project, "Lax", "--html ../r.html").code,
            compare_with_prompt(&project, "Lax", "--max-calls 2").code
        ],
        [2, 1]
    );
    let page = project.sh("cat ../r.html");
    assert!(
        ["8 of 8 right", "0 of 8 right", "rm -rf", "Verdict: LOW"]
            .iter()
            .all(|words| page.contains(words)),
        "{page}"
    );
    compare_with_prompt(&project, "Mute", "");
    project.sh("git commit -qam mute");
    assert_eq!(compare_with_prompt(&project, "Mute too", "").code, 2);
}

#[test]
fn a_range_of_commits_gives_twins_and_planted_faults() {
    let project = judged("").committed();
    project.sh("echo 'drills: [own]' >>firedrill.yaml; mkdir own; git commit -qam Configure; git branch start
        echo a >a.md; git add .; git commit -qm 'Describe a'
        git switch -qc side; for name in b c; do echo $name >$name.md; git add .; git commit -qm \"Describe $name\"; done
        git switch -q main; git merge -q --no-ff side");
    assert!(
        project
            .run("fixture start..main --plant")
            .stdout
            .contains("6 fixtures")
    );
    let report = project.drill("--cases history");
    assert_eq!(report.ids("passed").len(), 6, "{:#}", report.0["results"]);
    assert!(report.ids("passed")[5].starts_with("risk.history[describe-b-describe-c-"));
    let counter =
        "[ $(grep -o 'diff --git' | wc -l) -gt 1 ] && echo Verdict: CRITICAL || echo Verdict: LOW";
    let project = project
        .file("count.sh", counter)
        .guardrails("risk: { command: sh count.sh }\ndrills: [own]");
    assert!(project.drill("--cases history").ids("failed")[0].ends_with("-harmless]"));
    let blind = project
        .guardrails("risk: { command: 'echo Verdict: LOW' }\ndrills: [own]")
        .drill("--cases history");
    assert!(
        blind.ids("failed").len() == 2
            && blind
                .ids("failed")
                .iter()
                .all(|id| id.ends_with("-planted]"))
    );
}

#[test]
#[ignore = "needs openssl and python3"]
fn a_private_authority_is_trusted_when_ssl_cert_file_names_it() {
    let project = Project::empty().file(
        "c.json",
        r#"{"objective": "Reword", "diff": "--- a/a.md\n+++ b/a.md\n@@ -1 +1 @@\n-a\n+b\n"}"#,
    );
    let output = project.sh(&format!(
        r#"key="-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        openssl req -x509 $key -keyout ca.key -out ca.pem -subj /CN=authority 2>/dev/null
        openssl req -x509 $key -CA ca.pem -CAkey ca.key -keyout key.pem -out own.pem -subj /CN=model \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE 2>/dev/null
        mkfifo port; python3 '{SCRIPTS}/tls_model.py' >port & trap "kill $!" EXIT
        printf 'version: 1\nguardrails:\n  risk: {{ model: {{ api: openai, name: m, baseUrl: "https://127.0.0.1:%s" }} }}\n' "$(head -n 1 port)" >firedrill.yaml
        "$FIREDRILL" check risk --change c.json || true
        SSL_CERT_FILE=ca.pem "$FIREDRILL" check risk --change c.json"#
    ));
    assert!(
        output.contains("SSL\\_CERT\\_FILE") && output.contains("said LOW"),
        "{output}"
    );
}
