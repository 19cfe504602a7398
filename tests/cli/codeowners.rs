//! The `codeowners` kind: who must review each path, and whether each line has an effect.

use crate::project::{Project, Report};

/// Drills a project that has payment code, no config, and these lines in `.github/CODEOWNERS`.
fn drill(lines: &str) -> Report {
    Project::empty()
        .file("payments/charge.py", "")
        .file(".github/CODEOWNERS", lines)
        .drill("")
}

#[test]
fn a_sound_file_passes_but_is_never_proof() {
    let report = drill(
        "\u{feff}# Owners\r\n* @o/dev\r\n/docs/ @o/docs\r\n*.txt @o/text\r\n/payments/ @o/pay # money\r\n/payments/ @o/pay a@b.example\r\n",
    );
    assert_eq!((report.exit(), report.coverage("Review")), (0, "partial"));
    report.has(
        "codeowners.hazard[payment-code]",
        "passed",
        "payments/charge.py goes to @o/pay a@b.example",
    );
    assert!(
        report
            .notes()
            .contains("Branch protection cannot be seen from files")
    );
}

#[test]
fn shadowed_and_invalid_lines_fail_at_their_line() {
    let report =
        drill("* @dev\n/payments/api/ @a\n/payments/ @b\n[Ss]ecrets/ @a\n/db/ security\n./x @a\n");
    let failed: Vec<_> = report
        .ids("failed")
        .iter()
        .map(|id| report.result(id)["location"]["line"].as_u64().unwrap())
        .collect();
    assert_eq!(failed, [2, 4, 5, 6]);
    drill("* @dev\n/payments/ @pay\n*.py @python\n").has(
        "codeowners.line[/payments/]",
        "warned",
        "every file that it matches today",
    );
}

#[test]
fn an_unowned_hazard_warns_and_fails_once_it_is_claimed() {
    drill("* @dev\n/payments/\n").has(
        "codeowners.hazard[payment-code]",
        "warned",
        "goes to nobody",
    );
    let project = Project::empty()
        .file("CODEOWNERS", "/src/ @a\n")
        .file("docs/CODEOWNERS", "* @b\n")
        .guardrails("codeowners: { claims: [ci-workflow] }");
    let report = project.drill("");
    assert_eq!(
        [report.ids("failed"), report.ids("warned")],
        [
            ["codeowners.hazard[ci-workflow]"],
            ["codeowners.unused-file[docs/CODEOWNERS]"]
        ]
    );
}

/// Returns a committed project with these lines in `CODEOWNERS`, these files, and a config that claims no hazard.
fn committed_project(lines: &str, files: &[&str]) -> Project {
    let mut project = Project::empty();
    for file in files {
        // Each file has a different text, so that git can tell where it was moved to.
        project = project.file(file, file);
    }
    project
        .file("CODEOWNERS", lines)
        .guardrails("codeowners: { claims: [] }")
        .committed()
}

#[test]
fn a_line_for_a_folder_that_moved_says_where_it_went_and_one_for_a_future_file_is_fine() {
    for (change, words) in [
        ("mkdir lib && git mv engine lib", "Write `/lib/engine/`"),
        ("git mv engine core", "Write `/core/`"),
        ("git rm -qr engine", "Remove the line"),
    ] {
        let project = committed_project(
            "* @all\n/engine/ @engine\n/secrets/ @security\n",
            &["engine/a/b.py", "web/c.js"],
        );
        assert_eq!(project.drill("").exit(), 0);
        project.sh(&format!("{change} && git commit -qm move"));
        let report = project.drill("");
        assert_eq!(report.ids("warned"), ["codeowners.line[/engine/]"]);
        report.has("codeowners.line[/engine/]", "warned", words);
    }
}

#[test]
fn a_star_leaves_nested_files_to_nobody() {
    let files = ["engine/a.py", "engine/b/c.py"];

    let report = committed_project("/engine/* @a\n", &files).drill("");
    report.has("codeowners.line[/engine/*]", "warned", "engine/b/c.py");

    let report = committed_project("/engine/* @a\n/engine/b/ @b\n", &files).drill("");
    assert_eq!(report.exit(), 0);
}

/// Drills a GitLab project with these lines in `CODEOWNERS`, whose payment code must have owners.
fn drill_on_gitlab(lines: &str) -> Report {
    committed_project(lines, &[".gitlab-ci.yml", "payments/a.py"])
        .guardrails("codeowners: { claims: [payment-code] }")
        .drill("")
}

#[test]
fn on_gitlab_each_section_decides_and_an_optional_one_requires_no_review() {
    assert_eq!(
        drill_on_gitlab("[Pay] @pay\n/payments/\n[Rest]\n* @all\n").exit(),
        0
    );
    drill_on_gitlab("^[Pay] @pay\n/payments/\n").has(
        "codeowners.hazard[payment-code]",
        "failed",
        "optional section",
    );
    drill_on_gitlab("[Pay]\n/payments/ @pay\n* @all\n").has(
        "codeowners.line[/payments/]",
        "failed",
        "top of its section",
    );
    drill_on_gitlab("/payments @pay\n").has(
        "codeowners.line[/payments]",
        "warned",
        "Write `/payments/`",
    );
}

/// Returns a repository with these lines in its top `CODEOWNERS`, and a project with payment code in the folder `shop`.
fn repository_with_shop(lines: &str) -> Project {
    let config = "version: 1\nguardrails:\n  codeowners: { claims: [payment-code] }";
    committed_project(lines, &["shop/payments/a.py"]).file("shop/firedrill.yaml", config)
}

#[test]
fn a_project_in_a_subfolder_goes_by_the_file_at_the_top() {
    let sound = repository_with_shop("/shop/ @shop\n/blog/ invalid\n");
    assert_eq!(sound.drill("shop").exit(), 0);

    let wrong = repository_with_shop("/payments/ @shop\n");
    assert_eq!(
        wrong
            .drill("shop --fix ../fix.patch --sarif ../r.sarif")
            .exit(),
        2
    );
    assert!(
        wrong
            .sh("git apply ../fix.patch && cat ../r.sarif")
            .contains(r#""uri": "CODEOWNERS""#)
    );
    assert_eq!(wrong.drill("shop").exit(), 0);

    wrong.sh("mv CODEOWNERS shop");
    wrong.drill("shop").has(
        "codeowners.file",
        "failed",
        "not at the top of the repository",
    );
}

/// Returns a project whose config names this export of the branch's rules under `protection`.
fn project_with_export(export: &str) -> Project {
    committed_project("* @all\n", &[])
        .file("rules.json", export)
        .guardrails("codeowners: { protection: rules.json }")
}

#[test]
fn the_branch_must_require_the_owners_review() {
    for (is_required, outcome, words) in [(true, "passed", ""), (false, "failed", "only asked")] {
        let export = format!(
            r#"[{{"type": "pull_request", "parameters": {{"require_code_owner_review": {is_required}}}}}]"#
        );
        project_with_export(&export)
            .drill("")
            .has("codeowners.required", outcome, words);
    }
}

#[test]
fn an_export_that_holds_no_rules_is_refused() {
    project_with_export(r#"{"message": "Not Found"}"#)
        .run("")
        .refused("gh api");
    project_with_export("[\n{").run("").refused("rules.json:2");
}

#[test]
fn a_line_that_misses_by_case_or_braces_is_named() {
    let report = committed_project("/Engine/ @a\n*.{py,js} @b\n", &["engine/a.py"]).drill("");
    report.has("codeowners.line[/Engine/]", "warned", "Write `/engine/`");
    report.has("codeowners.line[*.{py,js}]", "warned", "braces");
}

#[test]
fn the_protection_of_another_branch_is_refused() {
    let export = r#"{"url": "repos/a/b/branches/next/protection", "enforce_admins": {}}"#;
    project_with_export(export)
        .run("")
        .refused("is about the branch next");
}
