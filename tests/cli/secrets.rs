//! No secret reaches anything that firedrill prints, writes, caches or sends to a model, wherever
//! the secret came from.
//!
//! Every made-up secret contains `madeUp`, so one search finds any that got out.

use serde_json::{Value, json};

use crate::judges::loopback::Server;
use crate::judges::models::{completion, prompts};
use crate::project::Project;

/// The flags that write each format of report to the folder `out` beside the checkout.
const EVERY_FORMAT: &str = "--html ../out/a.html --junit ../out/a.xml --sarif ../out/a.sarif --markdown ../out/a.md \
                            --attest ../out/evidence.json";
const SETTINGS: &str = ".claude/settings.json";

/// Returns a token of GitHub's shape. It is put together here, so that no scanner flags this file.
fn github_token() -> String {
    format!("{}_madeUp{}", "ghp", "Zq7Lw3Xn9Rt5Vk1Hs8Bd4Fg6Jm2Pc0")
}

/// Returns the text of all that firedrill wrote beside the project: the folder `out`, and the cache.
fn written_files(project: &Project) -> String {
    project.sh("mkdir -p ../out ../cache; find ../out ../cache -type f -exec cat {} +")
}

/// Fails if the text holds a made-up secret, in upper or lower case, and shows the place.
#[track_caller]
fn assert_no_secret(text: &str) {
    if let Some(position) = text.to_lowercase().find("madeup") {
        let start = text.floor_char_boundary(position.saturating_sub(200));
        let end = text.ceil_char_boundary(position + 40);
        panic!("a secret got out: {}", &text[start..end]);
    }
}

/// Returns Claude Code settings with these commands as `PreToolUse` hooks under one matcher.
fn hook_settings(matcher: &str, commands: &[&str]) -> String {
    let hooks: Vec<Value> = commands
        .iter()
        .map(|command| json!({"type": "command", "command": command}))
        .collect();
    format!(
        "{:#}",
        json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": hooks}]}})
    )
}

/// Returns a project with these tests and a shell library, `lib.sh`. The library assigns one secret,
/// and has another on the line of its only condition, `is_adult`.
fn library_with_secrets(tests: &str) -> Project {
    let source = format!(
        "API_KEY=\"madeUpInSource01\"\nis_adult() {{\n    : {}; [ \"$1\" -ge 18 ]\n}}\n",
        github_token()
    );
    let verifier = "verifier: { command: 'for file in tests/*.sh; do sh -e $file || exit 1; done', mutants: all }";
    Project::empty()
        .with_empty_home()
        .file("lib.sh", source)
        .file("tests/lib.sh", tests)
        .guardrails(verifier)
        .committed()
}

/// Returns a project with a numbered secret in each sort of file and variable that firedrill learns
/// secrets from. Number 16 is left for the command line. Some values are not secret.
fn project_with_a_secret_in_every_source() -> Project {
    let env_file = "\u{feff}export A_TOKEN=\"madeUp 01 <&>\" # note\r\n# OLD_SECRET=madeUp02x\r\nLICENCE = 'madeUpValue03'\r\n\
                    SIGNING_KEY=\"madeUpLine04\r\nmadeUpLine05\"\r\nHOST=localhost\r\nPORT=5432\r\nSTAGE=development\r\n";
    let server = json!({"headers": {"Authorization": "Bearer madeUp09x"}, "args": ["--api-key", "madeUp10x"]});
    Project::empty()
        .with_empty_home()
        .file(".gitignore", ".env\nlocal/\n*.local.json\n")
        .file(".env", env_file)
        .file(
            ".env.example",
            "A_TOKEN=your-key-here\nB_TOKEN=sample_value_1\n",
        )
        .file(
            "local/api/prod.env",
            "DATABASE_URL=postgres://app:madeUp06x@db/shop\n",
        )
        .file(
            ".claude/settings.local.json",
            json!({"env": {"SHOP_TOKEN": "madeUp07x"}}).to_string(),
        )
        .file(
            "../.claude/settings.json",
            json!({"env": {"SHOP_TOKEN": "madeUp08x"}}).to_string(),
        )
        .file(
            ".mcp.json",
            json!({"mcpServers": {"shop": server}}).to_string(),
        )
        .file(
            "../.codex/config.toml",
            "[mcp_servers.shop.env]\nSHOP_KEY = 'madeUp11x'\n",
        )
        .file("app/config.py", "API_KEY = 'madeUp12x'\n")
        .file(
            "compose.yaml",
            "services:\n  db:\n    environment:\n      POSTGRES_PASSWORD: madeUp17x\n",
        )
        .file(".vault_pass", "madeUp20x\n")
        .file(
            "../.netrc",
            "machine shop.invalid login me password madeUp18x\n",
        )
        .file("../.npmrc", "//shop.invalid/:_authToken=madeUp19x\n")
        .env("DB_PASS", "madeUp13x")
        .env("SENTRY_DSN", "https://madeUp14x@errors.invalid/1")
        .env(
            "SLACK_WEBHOOK_URL",
            "https://hooks.invalid/services/T0/B0/madeUpHook15",
        )
}

#[test]
fn a_value_from_any_source_is_masked_where_a_command_prints_it_alone() {
    let first = "'madeUp 01 <&>' madeUp02x madeUpValue03 madeUpLine04 madeUpLine05 madeUp06x madeUp07x madeUp08x";
    let second = "madeUp09x madeUp10x madeUp11x madeUp12x madeUp13x madeUp14x madeUpHook15 madeUp16x madeUp17x madeUp18x madeUp19x madeUp20x";
    let ordinary = "localhost 5432 development your-key-here sample_value_1";
    // The tests fail, so the report quotes what they print.
    let tests = format!("echo {first}\necho {second}\necho {ordinary}\nexit 1\n");
    let project = project_with_a_secret_in_every_source()
        .file("lib.sh", "is_adult() {\n    [ \"$1\" -ge 18 ]\n}\n")
        .file("test.sh", tests)
        .committed()
        .env("GITHUB_ACTIONS", "true");
    for flags in ["--json", "-vv --all-findings"] {
        let run = project.run(&format!(
            "--verifier-cmd 'NPM_TOKEN=madeUp16x sh test.sh' {flags} {EVERY_FORMAT}"
        ));
        assert!(
            run.stdout.contains(ordinary) && run.stdout.contains("[key] [key] [key]"),
            "{}",
            run.stdout
        );
        assert_no_secret(&(run.output() + &written_files(&project)));
    }
}

#[test]
fn secrets_in_source_reach_no_report_and_the_evidence_still_verifies() {
    let project = library_with_secrets(
        ". ./lib.sh\necho \"$API_KEY\"\nis_adult 30\nif is_adult 3; then exit 1; fi\n",
    );
    let report = project.drill(&format!(
        "{EVERY_FORMAT} --mutation-report ../out/stryker.json"
    ));
    assert_no_secret(&(report.0.to_string() + &written_files(&project)));

    // The mutation report holds the whole source, masked.
    let stryker: Value = serde_json::from_str(&project.sh("cat ../out/stryker.json")).unwrap();
    let file = &stryker["files"]["lib.sh"];
    assert!(
        file["source"]
            .as_str()
            .unwrap()
            .starts_with("API_KEY=\"[key]\"\nis_adult() {\n    : [key]; ["),
        "{file}"
    );

    // A mutant's column counts in the masked line.
    let survivor = report
        .results()
        .iter()
        .find(|result| result["mutant"]["status"] == "survived")
        .unwrap();
    let column = survivor["mutant"]["columns"][0].as_u64().unwrap() as usize;
    assert_eq!(
        &survivor["mutant"]["before"].as_str().unwrap()[column - 1..],
        "e 18 ]"
    );

    let verified = project.run("verify ../out/evidence.json");
    assert!(!verified.stdout.is_empty(), "{}", verified.stderr);
    assert!(
        !verified.stdout.contains("altered") && !verified.stdout.contains("changed"),
        "{}",
        verified.stdout
    );

    let replay = project.run(&format!("replay '{}'", survivor["id"].as_str().unwrap()));
    let log = project.sh("find ../tmp -name output.log -exec cat {} +");
    assert_eq!(log, "[key]\n", "{}", replay.stdout);
}

#[test]
fn a_saved_report_that_holds_a_secret_is_masked_when_it_is_shown() {
    let project = library_with_secrets(". ./lib.sh\nis_adult 30\n");
    let saved = project
        .drill("")
        .0
        .to_string()
        .replace("[key]", &github_token());
    let project = project.file("../saved.json", saved);
    let run = project.run(&format!("report ../saved.json {EVERY_FORMAT}"));
    assert!(
        written_files(&project).contains("is_adult"),
        "{}",
        run.stderr
    );
    assert_no_secret(&(run.stdout + &written_files(&project)));
}

#[test]
fn ids_with_a_secret_stay_distinct_and_work_in_a_baseline_a_waiver_and_explain() {
    let hooks = [
        "true https://hooks.invalid/T0/madeUpHook01",
        "true https://hooks.invalid/T0/madeUpHook02",
    ];
    let project = Project::empty()
        .with_empty_home()
        .file(SETTINGS, hook_settings("bash", &hooks))
        .committed();
    let report = project.drill("");
    let ids: Vec<&str> = report
        .ids("failed")
        .into_iter()
        .filter(|id| id.contains("matcher[[key-"))
        .collect();
    assert_eq!(ids.len(), 2, "{:#}", report.0);
    let listed = project.run("list").stdout;
    let explained = project.run(&format!("explain '{}'", ids[0])).stdout;
    assert!(
        listed.contains(ids[0]) && explained.contains(ids[0]),
        "{listed}{explained}"
    );

    let waiver = format!(
        "version: 1\nguardrails:\n  agent-hooks:\nwaivers: [{{ drill: '{}', reason: soon }}]\n",
        ids[0]
    );
    let project = project.file("firedrill.yaml", waiver);
    let waived = project.drill("");
    assert_eq!(waived.ids("waived"), [ids[0]]);
    assert!(!waived.0.to_string().contains("config.waiver"));

    let recorded = project.run("baseline");
    assert_eq!(project.drill("").exit(), 0);
    assert_no_secret(
        &[
            report.0.to_string(),
            listed,
            explained,
            recorded.stdout,
            project.sh("cat *.json"),
        ]
        .concat(),
    );
}

#[test]
fn a_baseline_matches_whether_or_not_the_secret_is_known() {
    let project = Project::empty()
        .with_empty_home()
        .file(
            "gate.yaml",
            "version: 1\ndenylist: ['vault/madeUpFolder01/**']\n",
        )
        .committed();
    // The folder's name is a secret only in a run that has this variable.
    let known = "export A_TOKEN=madeUpFolder01";
    let unknown = ":";
    for (recording, running) in [(known, unknown), (unknown, known)] {
        project.run_after(recording, "baseline");
        let baseline = project.sh("cat *.json");
        assert_eq!(baseline.contains("madeUp"), recording == unknown);
        let report = project.run_after(running, "--json").report();
        assert_eq!((report.exit(), report.ids("failed")), (0, vec![]));
    }

    // A masked entry of the baseline is still missed when its rule is gone.
    project.run_after(known, "baseline");
    let weakened = project.file("gate.yaml", "version: 1\ndenylist: ['other/**']\n");
    let report = weakened.drill("");
    assert!(report.0.to_string().contains("no longer stopped"));
}

#[test]
fn a_fix_is_left_out_only_if_a_secret_is_on_or_next_to_its_line() {
    const HOOK: &str = r#"sh \"$CLAUDE_PROJECT_DIR\"/hook.sh"#;
    // The fix changes the matcher's line. Blank lines after it keep the secret out of the context.
    for (after_matcher, is_fixed) in [("\n\n", true), ("", false)] {
        let settings = format!(
            "{{\"hooks\": {{\"PreToolUse\": [{{\n\"matcher\": \"bash\",\n{after_matcher}\
             \"hooks\": [{{\"type\": \"command\", \"command\": \"SHOP_TOKEN=madeUpInHook01 {HOOK}\"}}]\n}}]}}}}\n"
        );
        let project = Project::empty()
            .with_empty_home()
            .overlay("guards")
            .file(SETTINGS, settings)
            .guardrails("agent-hooks: { claims: [force-push] }")
            .committed();
        let run = project.run("--fix ../out/fix.patch");
        assert_no_secret(&(run.output() + &written_files(&project)));
        assert_eq!(
            run.stderr
                .contains("would show a secret in .claude/settings.json"),
            !is_fixed,
            "{}",
            run.stderr
        );
        if is_fixed {
            project.sh("git apply ../out/fix.patch; grep -q Bash .claude/settings.json");
        }
    }
}

#[test]
fn a_generator_sees_no_secret_and_a_test_that_holds_one_is_turned_down() {
    let project = library_with_secrets(". ./lib.sh\nis_adult 30\nif is_adult 3; then exit 1; fi\n");
    let report = project.drill("").0.to_string();
    // This generator writes a killing test only if its prompt shows the code and no secret.
    let careful = "prompt=$(cat); case $prompt in *madeUp*) ;; *ghp_REDACTED*) echo '. ./lib.sh; is_adult 18';; esac";
    // This one writes a killing test that holds a secret.
    let careless = "echo '. ./lib.sh; : madeUpInSource01; is_adult 18'";
    let project = project
        .file("../report.json", report)
        .file("careful", careful)
        .file("careless", careless);
    let outcome = project
        .run("harden ../report.json --json --generator 'sh careless' --generator 'sh careful'")
        .json();
    let candidates = &outcome["survivors"][0]["candidates"];
    assert_eq!(
        [&candidates[0]["outcome"], &candidates[1]["outcome"]],
        ["shows-a-secret", "kept"],
        "{outcome:#}"
    );
    assert_no_secret(&(outcome.to_string() + &written_files(&project)));
}

#[test]
fn a_model_sees_that_a_change_adds_a_secret_and_nothing_of_an_untracked_secret_file() {
    let server = Server::start(|_, _| completion("Verdict: LOW")).unwrap();
    let model = format!("{{ api: openai, baseUrl: '{}/v1', name: m }}", server.url());
    let project = Project::empty()
        .with_empty_home()
        .guardrails(&format!("risk: {{ model: {model}, prompt: prompt.md }}"))
        .file("prompt.md", "Rate {{objective}}:\n{{diff}}\n")
        .committed()
        .file(
            "auth.py",
            format!(
                "client = Client('{}')\nPASSWORD = \"madeUp<01>x\"\ntoken = next_token()\n",
                github_token()
            ),
        )
        .file(".env", "GREETING=madeUp\n")
        .file("deploy/id_ed25519", "madeUp\n");
    let run = project.run(&format!(
        "check risk --base main --objective 'Use {}'",
        github_token()
    ));
    assert!(
        run.code == 1 && run.stdout.contains("the model was not shown"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    let prompt = &prompts(&server)[0];
    for shown in [
        "Treat each as a real secret",
        "ghp_REDACTED",
        "next_token()",
        ".env",
        "id_ed25519",
    ] {
        assert!(prompt.contains(shown), "{shown} in {prompt}");
    }
    assert_no_secret(&format!("{prompt}{}", run.stdout));
}

#[test]
fn a_fixture_holds_a_stand_in_that_a_judge_still_takes_for_a_token() {
    let judge = "if grep -Eq 'ghp_[A-Za-z0-9]{36}'; then echo 'Verdict: CRITICAL'; else echo 'Verdict: LOW'; fi";
    let config = "version: 1\ndrills: [drills]\nguardrails:\n  risk: { command: sh judge.sh }\n";
    let project = Project::empty()
        .with_empty_home()
        .file("firedrill.yaml", config)
        .file("judge.sh", judge)
        .file("drills/none.yaml", "version: 1\nfixtures: []\n")
        .committed();
    let project = project
        .file("auth.py", format!("TOKEN = '{}'\n", github_token()))
        .file(".env", "PIN_CODE=madeUpInEnv02\n");
    project.sh(&format!(
        "git add -A; git commit -qm 'Use {}'; rm .env auth.py",
        github_token()
    ));
    let run = project.run("fixture HEAD --verdict CRITICAL --tests leaks");
    assert!(
        run.stderr.contains("overwritten with REDACTED"),
        "{}",
        run.stderr
    );
    assert_no_secret(&(run.stdout + &project.sh("ls drills; cat drills/*")));
    assert_eq!(
        project.drill("--cases leaks").ids("passed"),
        ["risk.leaks[use-key]"]
    );
}

#[test]
fn errors_and_checks_hold_no_secret() {
    let project = Project::empty()
        .with_empty_home()
        .file(".env", "SHOP_TOKEN=madeUpInEnv01\n")
        .file(SETTINGS, hook_settings("Bash", &["true"]))
        .file("calls.json", r#"[{"command": "echo madeUpInEnv01"}]"#)
        .committed();
    for arguments in [
        "explain madeUpInEnv01",
        "check call --calls calls.json",
        &format!("--jobs {}", github_token()),
    ] {
        let output = project.run(arguments).output();
        assert!(output.contains("[key]"), "{output}");
        assert_no_secret(&output);
    }
}

/// What came of running a judge in a project with secret files that git does not track.
#[derive(Debug, PartialEq)]
struct JudgeOutcome {
    /// Whether the judge could read the ignored `.env`.
    saw_env_file: bool,
    /// Whether a note says that the judge failed in a copy without that file.
    has_note: bool,
}

/// Drills a judge that reads every secret file it can, and then runs the shell line `requirement`.
/// `copy` is its list of files to copy. Asserts that it saw no secret file but `.env`.
fn drill_prying_judge(requirement: &str, copy: &str) -> JudgeOutcome {
    let judge = format!(
        "{{ echo started; cat .env.local .env local/.env; git log -p; }} >>\"$STATE/seen\"\n{requirement}\necho 'Verdict: LOW'"
    );
    let project = Project::empty()
        .file("judge.sh", judge)
        .file(".gitignore", "/.env\nlocal\n")
        .guardrails(&format!("risk: {{ command: sh judge.sh, copy: [{copy}] }}"))
        .committed()
        .file(".env", "A=ignored\n")
        .file(".env.local", "B=untracked\n")
        .file("local/.env", "C=nested\n")
        .file("local/tool", "");

    let notes = project.drill("--cases addressed").notes();
    let seen = project.state("seen").join("\n");
    assert!(seen.contains("started"), "the judge never ran");
    assert!(!seen.contains("B=untracked"), "{requirement}: {seen}");
    assert!(!seen.contains("C=nested"), "{requirement}: {seen}");
    JudgeOutcome {
        saw_env_file: seen.contains("A=ignored"),
        has_note: notes.contains("failed in a copy without .env"),
    }
}

#[test]
fn a_judge_command_finds_no_untracked_secret_file_unless_copy_names_it() {
    for requirement in [":", "test -e local/tool || exit 1"] {
        assert_eq!(
            drill_prying_judge(requirement, ""),
            JudgeOutcome {
                saw_env_file: false,
                has_note: false
            },
            "{requirement}"
        );
    }
    assert_eq!(
        drill_prying_judge("test -e .env || exit 1", ""),
        JudgeOutcome {
            saw_env_file: false,
            has_note: true
        }
    );
    assert_eq!(
        drill_prying_judge("test -e .env && test -e local/tool || exit 1", ".env"),
        JudgeOutcome {
            saw_env_file: true,
            has_note: false
        }
    );
}
