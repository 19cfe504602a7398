//! Writing evidence with `--record` and `--attest`, and checking it with `firedrill verify`.

use serde_json::{Value, json};

use crate::project::{Project, SOUND_POLICY};

/// Returns a committed project whose gate and breaker are both proven.
fn sound() -> Project {
    Project::with_policy(SOUND_POLICY)
        .guardrails("{ gate: {}, breaker: { tokenBudget: 9 } }")
        .checking("breaker")
        .committed()
}

/// Reads one of the project's JSON files.
fn read(project: &Project, file: &str) -> Value {
    serde_json::from_slice(&std::fs::read(project.root.join(file)).unwrap()).unwrap()
}

/// Rewrites one of the project's JSON files.
fn edited(project: Project, file: &str, edit: impl Fn(&mut Value)) -> Project {
    let mut value = read(&project, file);
    edit(&mut value);
    project.file(file, value.to_string())
}

/// Asserts that `firedrill verify ARGUMENTS` exits with `code` and prints `words`.
#[track_caller]
fn assert_verify(project: &Project, arguments: &str, code: i32, words: &str) {
    let run = project.run(&format!("verify {arguments}"));
    assert!(
        run.code == code && run.stdout.contains(words),
        "exit {}: {}{}",
        run.code,
        run.stdout,
        run.stderr
    );
}

#[test]
fn the_record_has_loop_drills_shape_and_three_outcomes() {
    let project = Project::with_policy("version: 1\r\ndenylist:\r\n  - \"**/.env\"\r\n");
    assert_eq!(project.run("--record --json").report().exit(), 1);
    let record = read(&project, "loop-drill.json");
    let gate = &record["guardrails"]["gate"];
    assert_eq!(
        gate["input"],
        json!({"file": "gate.yaml", "sha256": "a79338c9d44fec8fe07da24a3766aaf4e32281bd5c73628e0798d59944d1040e"})
    );
    assert_eq!(
        gate["results"][0],
        json!({"id": "gate.denylist[**/.env]", "failureMode": "Over-Reach (Wrong Scope)", "direction": "sensitivity", "outcome": "passed"})
    );
    assert_eq!(
        gate["results"].as_array().unwrap().last().unwrap()["outcome"],
        "skipped"
    );
    assert!(
        record["guardrails"].get("breaker").is_none(),
        "an assumed breaker is no evidence"
    );
    assert_verify(&project, "", 1, "partial");
}

#[test]
fn a_waived_failure_is_recorded_as_failed_with_its_reason() {
    let config = "version: 1\nguardrails:\n  gate:\nwaivers:\n  - { drill: 'gate.denylist[secrets/]', reason: Soon. }\n";
    let project = Project::with_policy(&SOUND_POLICY.replace("**/secrets/**", "secrets/"))
        .file("firedrill.yaml", config);
    assert_eq!(project.run("--record").code, 0);
    assert!(
        read(&project, "loop-drill.json")
            .to_string()
            .contains("(waived: Soon.)")
    );
    assert_verify(
        &project,
        "",
        2,
        "records a failure: gate.denylist[secrets/]",
    );
}

#[test]
fn other_groups_stay_and_an_unreadable_record_is_kept_aside() {
    let project = sound().file("loop-drill.json", "<<<<<<< HEAD");
    project.run("--record --only gate");
    assert_verify(&project, "", 1, "narrowed by --only");
    project.run("--record --only breaker");
    assert_verify(&project, "", 0, "intact");
    assert_eq!(
        read(&project, "loop-drill.json")["guardrails"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["breaker", "gate"]
    );
    assert_eq!(
        project.sh("cat loop-drill.json.unreadable-1"),
        "<<<<<<< HEAD"
    );
    project
        .run("--record --shard 0/2")
        .refused("one shard is no evidence");
}

/// Returns a sound project that has been drilled with `flags`, which write its evidence.
fn proven(flags: &str) -> Project {
    let project = sound();
    assert_eq!(project.run(flags).code, 0);
    project
}

/// Changes a drill's id wherever it occurs in the evidence.
fn rename_a_drill(evidence: &mut Value) {
    let text = evidence.to_string().replace("gate.benign", "gate.other");
    *evidence = serde_json::from_str(&text).unwrap();
}

#[test]
fn verify_names_what_differs() {
    for (flags, file, time) in [
        ("--record", "loop-drill.json", "/guardrails/gate/recordedAt"),
        (
            "--attest proof.json",
            "proof.json",
            "/predicate/firedrill/recordedAt",
        ),
    ] {
        assert_verify(
            &proven(flags).file("README.md", "unrelated").committed(),
            file,
            0,
            "1 commit since",
        );
        assert_verify(
            &proven(flags).file("gate.yaml", SOUND_POLICY.replace('\n', "\r\n")),
            file,
            0,
            "intact",
        );
        assert_verify(
            &proven(flags).file("gate.yaml", "version: 1\ndenylist: []\n"),
            file,
            2,
            "gate.yaml has changed",
        );
        assert_verify(
            &proven(flags).guardrails("gate: {}"),
            file,
            2,
            "firedrill.yaml has changed",
        );
        assert_verify(
            &proven(flags).file("CODEOWNERS", "* @a"),
            file,
            2,
            "CODEOWNERS is new",
        );
        assert_verify(
            &edited(proven(flags), file, |value| {
                *value.pointer_mut(time).unwrap() = "2020-01-01T00:00:00Z".into()
            }),
            file,
            2,
            "was altered",
        );
        assert_verify(
            &edited(proven(flags), file, rename_a_drill),
            file,
            2,
            "altered",
        );
    }
    sound().run("verify").refused("no evidence");
}

#[test]
fn a_statement_names_the_commit_and_every_file_that_was_used() {
    let project = Project::fixture("demo/before").overlay("demo/fixed");
    project.run("--attest ../proof.json --seed 7");
    let statement = read(&project, "../proof.json");
    assert_eq!(
        statement["subject"][0]["digest"]["gitCommit"],
        project.sh("git rev-parse HEAD").trim()
    );
    let predicate = &statement["predicate"];
    let files = predicate["configuration"].to_string();
    assert_eq!(
        [
            &predicate["result"],
            &predicate["firedrill"]["dirty"],
            &predicate["firedrill"]["seed"]
        ],
        [&json!("PASSED"), &json!(true), &json!(7)]
    );
    assert!(
        [
            "gate.yaml",
            "firedrill.yaml",
            "tests/run.sh",
            "firedrill:drills/paths.yaml"
        ]
        .iter()
        .all(|file| files.contains(file))
    );
    assert!(!files.contains("lib/shipping.sh"));
}

#[test]
fn a_record_and_a_statement_of_version_1_are_intact_but_do_not_cover_the_tests() {
    let project = Project::empty()
        .overlay("demo/before")
        .overlay("demo/fixed");
    for file in ["record-1.json", "statement-1.json"] {
        assert_verify(
            &project,
            &format!(
                "'{}/tests/formats/{file}' --root . --max-age 100000",
                env!("CARGO_MANIFEST_DIR")
            ),
            1,
            "does not cover the tests",
        );
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_signature_shows_who_wrote_it_and_any_change() {
    let project = sound();
    project.sh(r#"for who in ci other; do ssh-keygen -q -t ed25519 -N '' -f ../$who; echo "$who@example.com $(cat ../$who.pub)" >../$who.allowed; done"#);
    project
        .run("--attest proof.json --sign ../missing")
        .refused("cannot sign");
    assert_eq!(project.run("--attest proof.json --sign ../ci").code, 0);
    project.sh("ssh-keygen -Y verify -f ../ci.allowed -I ci@example.com -n firedrill -s proof.json.sig <proof.json");
    assert_verify(
        &project,
        "proof.json --allowed-signers ../ci.allowed",
        0,
        "signed by ci@example.com",
    );
    assert_verify(
        &project,
        "proof.json --allowed-signers ../other.allowed",
        2,
        "does not allow",
    );
    project.sh("echo >>proof.json");
    assert_verify(&project, "proof.json", 2, "signature does not match");
    project.sh("rm proof.json.sig");
    assert_verify(
        &project,
        "proof.json --allowed-signers ../ci.allowed",
        2,
        "unsigned",
    );
}

#[test]
fn a_report_saved_in_the_checkout_does_not_dirty_its_own_run_and_is_no_evidence() {
    let project = Project::with_policy(SOUND_POLICY).committed();
    project.sh(r#"for run in 1 2; do "$FIREDRILL" --allow-warnings --json >$run.json; done"#);
    assert_eq!(
        ["1.json", "2.json"].map(|file| read(&project, file)["provenance"]["dirty"].clone()),
        [false, true]
    );
    project
        .run("verify 1.json")
        .refused("is a report, not evidence");
}

/// For each `(shell command, exit code, words)`: runs the command, checks what `verify` says about
/// `../proof.json`, and undoes the command.
#[track_caller]
fn assert_verify_after_each(project: &Project, edits: &[(&str, i32, &str)]) {
    for (edit, code, words) in edits {
        project.sh(edit);
        assert_verify(project, "../proof.json", *code, words);
        project.sh("git reset -q --hard && git clean -qfd");
    }
}

#[test]
fn tests_that_are_lost_void_the_evidence_and_ordinary_work_does_not() {
    let project = Project::fixture("sound")
        .guardrails("verifier: { command: sh tests/run.sh, scope: [lib], mutants: all }")
        .file("tests/more.sh", "true\n")
        .file("src/a.rs", "fn a() {}\n#[test]\nfn b() { a() }\n");
    let project = project
        .file(
            "package.json",
            "{\n\"version\": \"1.0.0\",\n\"test\": \"sh tests/run.sh\"\n}",
        )
        .committed();
    assert_eq!(project.run("--attest ../proof.json").code, 0);
    assert_verify_after_each(
        &project,
        &[
            (
                "echo '# More.' >>lib/names.sh; sed -i s/1.0.0/2.0.0/ package.json; sed -i 's/a() {}/a() { }/' src/a.rs",
                0,
                "intact",
            ),
            (
                "echo 'is_adult 40' >>tests/run.sh; echo true >tests/new.sh; git mv tests/more.sh tests/moved.sh",
                0,
                "intact",
            ),
            (
                "git mv tests/more.sh tests/more.sh.off",
                2,
                "gone: tests/more.sh",
            ),
            (
                "mkdir tests/attic; git mv tests/more.sh tests/attic",
                1,
                "moved to another folder",
            ),
            (
                "echo 'echo done' >>tests/more.sh",
                2,
                "changed: tests/more.sh:2",
            ),
            ("rm tests/more.sh", 2, "gone: tests/more.sh"),
            (
                "sed -i /is_admin/d tests/run.sh",
                2,
                "changed: tests/run.sh",
            ),
            (
                "sed -i '1i exit 0' tests/run.sh",
                2,
                "changed: tests/run.sh",
            ),
            ("sed -i 3d src/a.rs", 2, "changed: src/a.rs"),
            (
                "sed -i 's/run.sh/run.sh || true/' package.json",
                2,
                "settings have changed: package.json",
            ),
            (
                "echo '[pytest]' >pytest.ini",
                2,
                "settings have changed: pytest.ini",
            ),
        ],
    );
    project.sh("git rm -q --cached tests/more.sh");
    project.run("--attest ../proof.json");
    assert_verify(
        &project,
        "../proof.json",
        1,
        "untracked files took part: tests/more.sh",
    );
}

#[test]
fn a_hook_that_is_disarmed_or_loads_other_rules_voids_the_evidence() {
    let project = Project::empty()
        .guardrails("git-hooks: {}")
        .file("policy/rules.sh", "true\n");
    let project = project.file(
        ".githooks/pre-commit",
        "#!/bin/sh\n. policy/rules.sh\nexit 0\n",
    );
    project.sh("chmod +x .githooks/*");
    let project = project.committed();
    project.sh("git config core.hooksPath .githooks");
    project.run("--attest ../proof.json");
    assert_verify_after_each(
        &project,
        &[
            ("true", 1, "partial"),
            ("echo >>policy/rules.sh", 2, "policy/rules.sh has changed"),
            ("chmod -x .githooks/pre-commit", 2, "lost its run bit"),
            (
                "echo '[allowlist]' >.gitleaks.toml",
                2,
                ".gitleaks.toml is new",
            ),
            (
                "git config --unset core.hooksPath",
                2,
                "does not run the pre-commit hook",
            ),
        ],
    );
}

#[test]
fn another_config_is_named_and_an_edited_page_is_noticed() {
    let project = sound().file("../other.yaml", "version: 1\nguardrails: { gate: }\n");
    project.run("--attest ../proof.json --config ../other.yaml");
    assert_verify(&project, "../proof.json", 1, "narrowed by --config");
    project.run("--attest ../proof.json --html ../r.html");
    assert_verify(&project, "../proof.json", 0, "is the page");
    project.sh("sed -i s/PROVEN/Proven/ ../r.html");
    assert_verify(&project, "../proof.json", 2, "was edited");
    project.sh("mv ../r.html ../sent.html");
    assert_verify(&project, "../proof.json", 0, "is not here");
    assert_verify(
        &project,
        "../proof.json --html ../sent.html",
        2,
        "was edited",
    );
}

/// Commits and drills the project, and asserts that its record, its statement and its report all
/// give this answer when they are checked against one policy.
#[track_caller]
fn assert_policy_answer(project: Project, code: i32, words: &str) -> Project {
    // It has a byte order mark and CRLF line endings, as some Windows editors write them.
    let policy = "\u{feff}version: 1\r\nmodes: [Token Burn, over-reach]\r\nhazards: [env-file]\r\nmaxAge: 7\r\n";
    let project = project.file("../policy.yaml", policy).committed();
    project.sh(r#""$FIREDRILL" --json --record --attest ../proof.json >../r.json || true"#);
    for command in [
        "verify",
        "verify ../proof.json",
        "report ../r.json --allow-warnings",
    ] {
        let run = project.run(&format!("{command} --require ../policy.yaml"));
        assert!(
            run.code == code && run.stdout.contains(words),
            "{command}: {}{}",
            run.stdout,
            run.stderr
        );
    }
    project
}

#[test]
fn a_policy_fails_a_repository_that_drops_a_guardrail_or_waives_its_way_out() {
    let project = assert_policy_answer(sound(), 0, "policy");
    project
        .file("p.yaml", "version: 1\nmodes: [Token Bum]")
        .run("verify --require p.yaml")
        .refused("p.yaml:2");
    assert_policy_answer(
        sound().guardrails("gate: {}"),
        2,
        "Token Burn was not drilled",
    );
    let waiving = "{ gate: {}, breaker: { tokenBudget: 9 } }\nwaivers: [{ drill: 'gate.denylist[secrets/]', reason: Soon. }]";
    let project = assert_policy_answer(
        sound().guardrails(waiving).file(
            "gate.yaml",
            SOUND_POLICY.replace("**/secrets/**", "secrets/"),
        ),
        2,
        "is waived: Soon.",
    );
    let predicate = &read(&project, "../proof.json")["predicate"];
    assert_eq!(
        [
            &predicate["warnedTests"],
            &predicate["firedrill"]["waivedTests"]
        ],
        [&json!([]), &json!(["gate.denylist[secrets/]"])]
    );
    let redefined_hazard = "version: 1\nhazards: [{ id: env-file, name: a, reason: b, paths: { match: [gate.yaml] } }]";
    assert_policy_answer(
        sound()
            .guardrails("{ gate: {}, breaker: { tokenBudget: 9 } }\ndrills: [own]")
            .file("own/a.yaml", redefined_hazard),
        2,
        "env-file is not shown",
    );
}

/// Writes a statement and a report beside the project, and then points its remote at `address`.
fn attest_and_move(project: &Project, address: &str) {
    project.sh(&format!(
        r#""$FIREDRILL" --json --attest ../proof.json >../r.json; git remote set-url origin {address}"#
    ));
}

/// Checks the statement and the report against `../policy.yaml`, and asserts their two exit codes
/// and that `verify` prints `words`.
#[track_caller]
fn assert_policy_codes(project: &Project, codes: [i32; 2], words: &str) {
    let verify = project.run("verify ../proof.json --require ../policy.yaml");
    let fleet = project.run("report ../r.json --fleet --require ../policy.yaml");
    assert!(
        [verify.code, fleet.code] == codes && verify.stdout.contains(words),
        "{}{}",
        verify.stdout,
        fleet.stdout
    );
}

#[test]
fn a_policy_is_not_met_by_what_the_commit_lacks_or_by_another_repository() {
    let project = sound()
        .file("../policy.yaml", "version: 1\nhazards: [env-file]")
        .file("sub/a", "");

    project.sh("git remote add origin host:shop/till");
    attest_and_move(&project, "host:Shop/Till");
    assert_policy_codes(&project, [0, 0], "it meets the policy");
    project.sh(r#"cd sub; "$FIREDRILL" verify ../../proof.json"#);

    project.sh("echo '# More.' >>gate.yaml");
    attest_and_move(&project, "host:Shop/Till");
    assert_policy_codes(&project, [2, 2], "not committed: gate.yaml");

    project.sh("git checkout -q gate.yaml; git rm -q --cached gate.yaml");
    attest_and_move(&project, "host:Shop/Till");
    assert_policy_codes(&project, [2, 2], "not committed: gate.yaml");

    project.sh("git reset -q");
    attest_and_move(&project, "host:shop/other");
    assert_policy_codes(&project, [2, 0], "this is shop/other");
}
