use crate::project::{Project, Report};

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

fn owned(lines: &str, files: &[&str]) -> Project {
    let project = files
        .iter()
        .fold(Project::empty(), |project, file| project.file(file, file));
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
        let project = owned(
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
    let drill = |lines| owned(lines, &["engine/a.py", "engine/b/c.py"]).drill("");
    drill("/engine/* @a\n").has("codeowners.line[/engine/*]", "warned", "engine/b/c.py");
    assert_eq!(drill("/engine/* @a\n/engine/b/ @b\n").exit(), 0);
}

#[test]
fn on_gitlab_each_section_decides_and_an_optional_one_binds_nobody() {
    let drill = |lines| {
        owned(lines, &[".gitlab-ci.yml", "payments/a.py"])
            .guardrails("codeowners: { claims: [payment-code] }")
            .drill("")
    };
    assert_eq!(drill("[Pay] @pay\n/payments/\n[Rest]\n* @all\n").exit(), 0);
    drill("^[Pay] @pay\n/payments/\n").has(
        "codeowners.hazard[payment-code]",
        "failed",
        "optional section",
    );
    drill("[Pay]\n/payments/ @pay\n* @all\n").has(
        "codeowners.line[/payments/]",
        "failed",
        "top of its section",
    );
    drill("/payments @pay\n").has("codeowners.line[/payments]", "warned", "Write `/payments/`");
}

#[test]
fn a_project_in_a_subfolder_goes_by_the_file_at_the_top() {
    let config = "version: 1\nguardrails:\n  codeowners: { claims: [payment-code] }";
    let project = |lines| owned(lines, &["shop/payments/a.py"]).file("shop/firedrill.yaml", config);
    assert_eq!(
        project("/shop/ @shop\n/blog/ invalid\n")
            .drill("shop")
            .exit(),
        0
    );
    let wrong = project("/payments/ @shop\n");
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

#[test]
fn owners_bind_only_where_the_branch_requires_their_review() {
    let with = |rules: &str| {
        owned("* @all\n", &[])
            .file("rules.json", rules)
            .guardrails("codeowners: { protection: rules.json }")
    };
    let rules = |is_required| {
        format!(
            r#"[{{"type": "pull_request", "parameters": {{"require_code_owner_review": {is_required}}}}}]"#
        )
    };
    with(&rules(true))
        .drill("")
        .has("codeowners.required", "passed", "");
    with(&rules(false))
        .drill("")
        .has("codeowners.required", "failed", "only asked");
    with(r#"{"message": "Not Found"}"#)
        .run("")
        .refused("gh api");
    with("[\n{").run("").refused("rules.json:2");
}

#[test]
fn a_line_that_misses_by_case_or_braces_is_named() {
    let report = owned("/Engine/ @a\n*.{py,js} @b\n", &["engine/a.py"]).drill("");
    report.has("codeowners.line[/Engine/]", "warned", "Write `/engine/`");
    report.has("codeowners.line[*.{py,js}]", "warned", "braces");
}

#[test]
fn the_protection_of_another_branch_is_refused() {
    let export = r#"{"url": "repos/a/b/branches/next/protection", "enforce_admins": {}}"#;
    let project = owned("* @all\n", &[]).file("rules.json", export);
    project
        .guardrails("codeowners: { protection: rules.json }")
        .run("")
        .refused("is about the branch next");
}
