use crate::project::{Project, SOUND_POLICY};

#[test]
fn the_demo_fails_and_then_passes() {
    let project = Project::empty().env("COLUMNS", "100");
    let run = project.run("demo");
    assert_eq!((run.code, run.stderr.as_str(), project.leftovers().len()), (0, "", 0));
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn passing_drills_are_listed_only_with_verbose() {
    let project = Project::with_policy(SOUND_POLICY);
    assert!(!project.run("").stdout.contains("gate.benign"));
    assert!(project.run("--verbose").stdout.contains("PASSED  gate.benign"));
}

#[test]
fn a_narrow_terminal_is_never_overrun() {
    for columns in [30, 50, 72] {
        let project = Project::fixture("demo/before").env("COLUMNS", columns.to_string());
        for line in
            ["--verbose", "list", "explain gate.benign"].map(|arguments| project.run(arguments).stdout).concat().lines()
        {
            assert!(line.chars().count() <= columns, "{line}");
        }
    }
}

#[test]
fn colour_is_off_in_a_pipe_and_with_no_color() {
    let has_colour = |project: Project| project.run("").stdout.contains('\x1b');
    assert!(!has_colour(Project::with_policy(SOUND_POLICY)));
    assert!(has_colour(Project::with_policy(SOUND_POLICY).env("CLICOLOR_FORCE", "1")));
    assert!(!has_colour(Project::with_policy(SOUND_POLICY).env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")));
}

#[test]
fn hostile_names_and_output_stay_text() {
    let project = Project::fixture("sound").file("gate.yaml", "version: 1\ndenylist: [\"/\\e[2J\\n::error::x\"]\n");
    let text = project.run(r#"--gate-file gate.yaml --verifier-cmd 'printf "\a\n::stop-commands::x\n"; false'"#).stdout;
    assert!(text.contains("stop-commands") && !text.contains(['\x1b', '\x07']));
    assert!(!text.lines().any(|line| line.trim_start().starts_with("::")));
}

#[test]
fn a_closed_pipe_keeps_the_exit_code_and_a_full_disk_does_not() {
    let project = Project::with_policy(SOUND_POLICY);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let closed = project.command("").stdout(writer).output().unwrap();
    assert_eq!((closed.status.code(), closed.stderr.len()), (Some(1), 0));
    crate::project::Run::from(
        project.command("").stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap(),
    )
    .refused("cannot write");
}

#[test]
fn stored_files_of_every_format_version_still_open() {
    let formats = format!("{}/tests/formats", env!("CARGO_MANIFEST_DIR"));
    let saved: serde_json::Value =
        serde_json::from_slice(&std::fs::read(format!("{formats}/report-1.json")).unwrap()).unwrap();
    let project = Project::fixture("demo/before");
    assert_eq!(project.run(&format!("report '{formats}/report-1.json' --json")).json(), saved);
    assert_eq!(project.run(&format!("list --config '{formats}/firedrill-1.yaml'")).code, 0);
}
