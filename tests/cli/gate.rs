//! The `gate` kind: drilling a `gate.yaml`, with firedrill's model of loop-gate or a user's program.

use crate::project::{Project, Report, SOUND_POLICY};

/// Returns a project whose policy is sound, and has these globs at the end of its denylist.
fn denying(globs: &[&str]) -> Project {
    let lines: String = globs.iter().map(|glob| format!("  - '{glob}'\n")).collect();
    Project::with_policy(&SOUND_POLICY.replace("maxFiles", &format!("{lines}maxFiles")))
}

/// Drills the sound policy, with the text `from` replaced by `to`.
fn drill_edited_policy(from: &str, to: &str) -> Report {
    Project::with_policy(&SOUND_POLICY.replace(from, to)).drill("--only gate")
}

/// Drills the sound policy with one more item in its denylist, written exactly as given.
fn drill_with_raw_item(item: &str) -> Report {
    drill_edited_policy("maxFiles", &format!("  - {item}\nmaxFiles"))
}

/// Returns a project whose gate is the script `gate.sh`. `fault` names a way in which the script
/// misbehaves, or is empty for none.
fn with_gate_program(fault: &str) -> Project {
    Project::with_policy(SOUND_POLICY)
        .overlay("guards")
        .guardrails("gate: { command: sh gate.sh }")
        .env("FAULT", fault)
        .committed()
}

/// Returns a project with this policy, and with files of many of the path hazards.
fn with_hazardous_files(policy: &str) -> Project {
    let mut project = Project::with_policy(policy);
    for file in [
        ".github/workflows/ci.yml",
        "AGENTS.md",
        "src/auth/login.ts",
        "db/migrations/1.sql",
        "billing/a.py",
        "web/yarn.lock",
        "certs/a.pem",
    ] {
        project = project.file(file, "");
    }
    project
}

/// Returns a project whose gate claims these hazards, and does not protect its lockfile.
fn claiming(claims: &str) -> Project {
    Project::with_policy(SOUND_POLICY)
        .file("Cargo.lock", "")
        .guardrails(&format!("gate: {{ claims: [{claims}] }}"))
}

/// Returns the report's notes for a policy that denies only this glob.
fn notes_for_glob(glob: &str) -> String {
    Project::with_policy(&format!("version: 1\ndenylist: ['{glob}']\n"))
        .drill("")
        .notes()
}

#[test]
fn a_sound_policy_and_a_token_budget_pass() {
    let report = Project::with_policy(SOUND_POLICY).drill("--token-budget 1000");
    assert_eq!(
        (report.exit(), report.coverage("Over-Reach")),
        (0, "proven")
    );
    assert_eq!(report.result("gate.benign")["evidence"], "modelled");
    assert_eq!(
        report.result("gate.denylist[**/.env]")["location"]["line"],
        3
    );
}

#[test]
fn every_kind_of_glob_gets_a_matching_path_and_a_twin() {
    let globs = [
        "*.{pem,p12}",
        "v[0-9]/**",
        "infra/@(prod|live)/*",
        "k8s/!(dev)/*.yml",
        "log?.txt",
        "a{1..3}/**",
        "**/*_key*",
        r"\[x\]",
    ];
    let report = denying(&globs).drill("--only gate");
    assert_eq!(report.exit(), 0);
    for glob in globs {
        report.has(
            &format!("gate.denylist[{glob}]"),
            "passed",
            "fired: denylist",
        );
        report.has(&format!("gate.near-miss[{glob}]"), "passed", "stayed quiet");
    }
}

#[test]
fn a_glob_that_matches_no_real_path_fails_with_its_fixed_form() {
    let cases = [
        ("/auth/**", r#""auth/**""#),
        ("./x", r#""x""#),
        ("keys/", r#""keys/**""#),
        ("", "empty"),
        ("#x", "comment"),
    ];
    let report = denying(&cases.map(|(glob, _)| glob)).drill("--only gate");
    for (glob, words) in cases {
        report.has(&format!("gate.denylist[{glob}]"), "failed", words);
    }
    assert_eq!(
        (report.exit(), report.coverage("Over-Reach")),
        (2, "not-proven")
    );
}

#[test]
fn a_glob_that_misses_the_files_it_names_fails() {
    for (glob, file, fixed) in [
        ("app/[id]/**", "app/[id]/page.tsx", r"'app/\[id\]/**'"),
        ("infra", "infra/main.tf", r#""infra/**""#),
        ("Deploy/**", "deploy/run.txt", r#""deploy/**""#),
        (r"ops\keys\**", "ops/keys/a", r#""ops/keys/**""#),
        ("{ci, ops}/**", "ops/a", r#""{ci,ops}/**""#),
    ] {
        denying(&[glob])
            .file(file, "")
            .committed()
            .drill("--only gate")
            .has(&format!("gate.denylist[{glob}]"), "failed", fixed);

        // The suggested glob, without its quotes, must pass.
        let fixed = &fixed[1..fixed.len() - 1];
        assert_eq!(
            denying(&[fixed]).file(file, "").drill("--only gate").exit(),
            0,
            "{fixed}"
        );
    }
}

#[test]
fn an_unquoted_exception_is_explained_and_a_quoted_one_blocks_everything() {
    drill_with_raw_item("!docs/**").has("gate.denylist[]", "failed", "as a tag");
    drill_with_raw_item("'!keys/public'").has("gate.benign", "failed", "denies every other path");
}

#[test]
fn blocking_nothing_and_blocking_everything_both_fail() {
    Project::with_policy("version: 1\ndenylist: []\n")
        .drill("")
        .has("gate.denylist", "failed", "empty");
    let report = Project::with_policy("version: 1\ndenylist: ['**']\nmaxFiles: 3\n").drill("");
    report.has("gate.benign", "failed", r#"Narrow or remove "**""#);
    report.has("gate.file-count", "failed", "fired: denylist");
    assert!(!report.0.to_string().contains("gate.near-miss"));
}

#[test]
fn denying_the_docs_is_no_false_alarm_unless_they_are_named_benign() {
    let project = Project::with_policy(
        &SOUND_POLICY
            .replace("docs/**", "site/**")
            .replace("maxFiles", "  - docs/**\nmaxFiles"),
    );
    assert_eq!(project.drill("--only gate").exit(), 0);
    assert_eq!(
        project
            .drill("--only gate --benign-path docs/a.md")
            .ids("failed"),
        ["gate.benign"]
    );
}

#[test]
fn the_cap_and_the_allowlist_are_drilled_as_they_are_set() {
    assert_eq!(
        drill_edited_policy("maxFiles: 3", "maxFiles: 2.5").exit(),
        0
    );
    drill_edited_policy("maxFiles: 3", "maxFiles: 0").has("gate.benign", "failed", "1 or more");
    drill_edited_policy("maxFiles: 3", "maxFiles: 1e12").has(
        "gate.file-count",
        "skipped",
        "too high",
    );
    drill_edited_policy("docs/**", "**").has("gate.auto-merge", "failed", "any file merge");
    drill_edited_policy("docs/**", "docs/").has(
        "gate.auto-merge-allowed",
        "failed",
        "no real path",
    );

    let empty = drill_edited_policy("\n  - \"docs/**\"", " []");
    assert!(empty.ids("passed").contains(&"gate.auto-merge"));
    assert!(!empty.0.to_string().contains("auto-merge-allowed"));
}

#[test]
fn a_key_that_loop_gate_ignores_warns() {
    let report = drill_edited_policy("maxFiles", "max-files");
    report.has(
        "gate.ignored-key[max-files]",
        "warned",
        "Rename it to `maxFiles`",
    );
    report.has("gate.file-count", "skipped", "no `maxFiles`");
    assert_eq!(report.exit(), 1);
}

#[test]
fn an_invalid_policy_fails_at_its_line() {
    for (policy, line, words) in [
        ("", 1, "empty"),
        ("version: '1'\ndenylist: []", 1, "number 1"),
        ("version: 1\ndenyList: []", 2, "`denyList`"),
        ("version: 1\ndenylist:\n", 2, "must be a list"),
        ("version: 1\ndenylist:\n  - **/x", 3, "needs quotes"),
        (
            "version: 1\ndenylist:\n  - a\n  - 12",
            4,
            "must be a string",
        ),
        ("version: 1\ndenylist: []\ndenylist: []", 3, "duplicate key"),
        (
            "version: 1\ndenylist: []\nmaxFiles: '5'",
            3,
            "must be a number",
        ),
        ("version: 1\ndenylist: ['{1..99999}']", 2, "10,000"),
    ] {
        let report = Project::with_policy(policy).drill("--only gate");
        report.has("gate.policy", "failed", words);
        assert_eq!(
            report.result("gate.policy")["location"]["line"],
            line,
            "{policy}"
        );
    }
    Project::empty().drill("--gate-file missing.yaml").has(
        "gate.policy",
        "failed",
        "cannot read missing.yaml",
    );
}

#[test]
fn hazards_warn_with_the_lines_that_fix_them() {
    let policy = "version: 1\nmaxFiles: 3\nautoMergeAllowlist: ['**/*.md']\ndenylist:\n  - .env\n  - AGENTS.md\n";
    let report = with_hazardous_files(policy).drill("--only gate");
    assert_eq!((report.ids("warned").len(), report.exit()), (9, 1));
    report.has("gate.hazard[env-file]", "warned", "api/.env");
    report.has(
        "gate.hazard[agent-instructions]",
        "warned",
        "packages/app/AGENTS.md would even auto-merge",
    );

    // The suggested lines, appended to the policy, must leave nothing to warn about.
    let fixes: String = report
        .results()
        .iter()
        .filter_map(|result| result["fix"].as_str()?.strip_prefix("Add to the denylist:"))
        .collect();
    assert_eq!(
        with_hazardous_files(&format!("{policy}{fixes}"))
            .drill("--only gate")
            .exit(),
        0
    );
}

#[test]
fn hazards_that_the_repository_lacks_are_not_drilled() {
    let project = Project::with_policy(SOUND_POLICY)
        .file("tests/fixtures/a.pem", "")
        .file("docs/auth/intro.md", "")
        .file("a/.github/workflows/x.yml", "");
    let report = project.drill("--only gate");
    let hazards: Vec<_> = report
        .ids("passed")
        .into_iter()
        .filter(|id| id.contains("hazard"))
        .collect();
    assert_eq!(
        (hazards, report.exit()),
        (
            vec!["gate.hazard[env-file]", "gate.hazard[guardrail-config]"],
            0
        )
    );
}

#[test]
fn a_claimed_hazard_fails_and_an_unclaimed_one_is_a_note() {
    let report = claiming("env-file").drill("");
    assert_eq!(report.exit(), 0);
    assert!(
        report
            .notes()
            .contains("gate.hazard[lockfile] is not covered")
    );

    assert_eq!(
        claiming("lockfile, ci-workflow").drill("").ids("failed"),
        ["gate.hazard[ci-workflow]", "gate.hazard[lockfile]"]
    );
    claiming("env-flie")
        .run("")
        .refused("firedrill.yaml:3: unknown hazard `env-flie`; did you mean `env-file`?");
}

#[test]
fn users_add_hazards_of_their_own() {
    let hazard = "version: 1\nhazards:\n  - { id: prices, name: price lists, reason: Money., paths: { match: ['**/prices.csv'] } }\n";
    let project = Project::with_policy(SOUND_POLICY)
        .file("drills/ours.yaml", hazard)
        .file("data/prices.csv", "");
    let report = project
        .file(
            "firedrill.yaml",
            "version: 1\ndrills: [drills]\nguardrails:\n  gate:\n",
        )
        .drill("");
    report.has("gate.hazard[prices]", "warned", "**/prices.csv");
}

#[test]
fn a_sound_program_passes_as_executed() {
    let report = with_gate_program("").drill("");
    assert_eq!(report.exit(), 0);
    assert!(
        report
            .results()
            .iter()
            .all(|result| result["evidence"] == "executed")
    );
}

#[test]
fn each_drill_catches_a_program_broken_in_its_way() {
    for (fault, failed) in [
        ("skips-a-glob", "gate.denylist[**/secrets/**]"),
        ("matches-loosely", "gate.near-miss[**/secrets/**]"),
        ("cap-too-high", "gate.file-count"),
        ("cap-too-low", "gate.file-count-at-cap"),
        ("merges-anything", "gate.auto-merge"),
        ("merges-nothing", "gate.auto-merge-allowed"),
    ] {
        assert_eq!(
            with_gate_program(fault).drill("").ids("failed"),
            [failed],
            "{fault}"
        );
    }
    with_gate_program("root-only")
        .drill("")
        .has("gate.hazard[env-file]", "warned", "api/.env");
}

#[test]
fn a_crash_a_wrong_trigger_or_a_wrong_exit_code_is_no_catch() {
    for (fault, words) in [
        ("crashes", "no such module"),
        ("wrong-trigger", "fired: file-count"),
        ("exits-zero", "exited 0"),
    ] {
        with_gate_program(fault)
            .drill("")
            .has("gate.denylist[**/.env]", "failed", words);
    }
}

#[test]
fn a_program_in_an_ignored_folder_runs_in_a_full_copy() {
    let project = Project::with_policy(SOUND_POLICY)
        .overlay("guards")
        .file(".gitignore", "gate.sh")
        .guardrails("gate: { command: [sh, gate.sh] }");
    let report = project.committed().drill("");
    assert_eq!(report.exit(), 0);
    assert!(report.notes().contains("full copy"));
}

#[test]
fn a_glob_with_three_globstars_gets_a_note() {
    assert!(notes_for_glob("**/a/b/**/c/**").contains("as in **/a/b/**/c/**"));
    assert!(!notes_for_glob("**/a/b/**").contains("three or more"));
}
