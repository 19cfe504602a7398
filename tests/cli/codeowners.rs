use crate::project::{Project, Report};

fn drill(lines: &str) -> Report {
    Project::empty().file("payments/charge.py", "").file(".github/CODEOWNERS", lines).drill("")
}

#[test]
fn a_sound_file_passes_but_is_never_proof() {
    let report = drill(
        "\u{feff}# Owners\r\n* @o/dev\r\n/docs/ @o/docs\r\n*.txt @o/text\r\n/payments/ @o/pay # money\r\n/payments/ @o/pay a@b.example\r\n",
    );
    assert_eq!((report.exit(), report.coverage("Review")), (0, "partial"));
    report.has("codeowners.hazard[payment-code]", "passed", "payments/charge.py goes to @o/pay a@b.example");
    assert!(report.notes().contains("Branch protection cannot be seen from files"));
}

#[test]
fn shadowed_and_invalid_lines_fail_at_their_line() {
    let report = drill("* @dev\n/payments/api/ @a\n/payments/ @b\n[Ss]ecrets/ @a\n/db/ security\n./x @a\n");
    let failed: Vec<_> =
        report.ids("failed").iter().map(|id| report.result(id)["location"]["line"].as_u64().unwrap()).collect();
    assert_eq!(failed, [2, 4, 5, 6]);
    drill("* @dev\n/payments/ @pay\n*.py @python\n").has(
        "codeowners.line[/payments/]",
        "warned",
        "every file that it matches today",
    );
}

#[test]
fn an_unowned_hazard_warns_and_fails_once_it_is_claimed() {
    drill("* @dev\n/payments/\n").has("codeowners.hazard[payment-code]", "warned", "goes to nobody");
    let project = Project::empty()
        .file("CODEOWNERS", "/src/ @a\n")
        .file("docs/CODEOWNERS", "* @b\n")
        .guardrails("codeowners: { claims: [ci-workflow] }");
    let report = project.drill("");
    assert_eq!(
        [report.ids("failed"), report.ids("warned")],
        [["codeowners.hazard[ci-workflow]"], ["codeowners.unused-file[docs/CODEOWNERS]"]]
    );
}
