//! Outputs are written whole or not at all, and a failure to write one is named.

use crate::project::{Project, Run, SOUND_POLICY};

/// Shell commands after which a write past 512 bytes fails, as it would on a full disk.
const FULL_DISK: &str = "trap '' XFSZ; ulimit -f 1";

#[test]
fn a_closed_pipe_keeps_the_exit_code_and_a_full_disk_does_not() {
    let project = Project::with_policy(SOUND_POLICY);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let closed = project.command("").stdout(writer).output().unwrap();
    assert_eq!((closed.status.code(), closed.stderr.len()), (Some(1), 0));

    let full_disk = std::fs::File::create("/dev/full").unwrap();
    let output = project.command("").stdout(full_disk).output().unwrap();
    Run::from(output).refused("cannot write");
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_run() {
    let project = Project::fixture("sound");
    project
        .run(r#"--html lib/names.sh/r.html --verifier-cmd 'touch "$STATE/ran"'"#)
        .refused("cannot write lib/names.sh/r.html");
    assert!(!project.beside("state/ran").exists());
}

#[test]
fn a_full_disk_leaves_the_earlier_file_and_no_part_of_the_new_one() {
    let project = Project::with_policy(SOUND_POLICY)
        .file("out", "earlier")
        .committed();
    // `compare` needs two reports that differ.
    project.sh(
        r#""$FIREDRILL" --json >old.json || true; sed -i.bak 1,4d gate.yaml; "$FIREDRILL" --json >new.json || true"#,
    );
    project.sh("mv gate.yaml.bak gate.yaml");
    let before = project.contents();
    for arguments in [
        "--html out",
        "--junit out",
        "--sarif out",
        "--markdown out",
        "--attest out",
        "--record",
        "compare old.json new.json --markdown out",
        "fixture HEAD --verdict LOW --out new.yaml --objective \"$(printf %600s x)\"",
    ] {
        let run = project.run_after(FULL_DISK, arguments);
        assert!(
            run.code == 2 && run.stderr.contains("cannot write"),
            "{arguments}: {}",
            run.stderr
        );
        assert!(project.contents() == before, "{arguments}");
    }
}

#[test]
fn init_on_a_full_disk_writes_nothing() {
    let project = Project::empty();
    project
        .run_after("trap '' XFSZ; ulimit -f 0", "init --gate")
        .refused("cannot write ./gate.yaml");
    assert_eq!(project.sh("ls -A"), "");
}

#[test]
fn a_full_scratch_disk_is_named_and_cleaned_up() {
    let project = Project::fixture("sound");
    let run = project.run_after(FULL_DISK, "");
    run.refused("File too large");
    assert!(
        run.stderr.contains("TMPDIR") && project.leftovers().is_empty(),
        "{}",
        run.stderr
    );
}

#[test]
fn a_read_only_folder_is_named() {
    let project = Project::with_policy(SOUND_POLICY);
    // Permissions do not hold root back, but /proc does.
    let folder = project.sh("mkdir -m 555 locked; [ -w locked ] && echo /proc || echo locked");
    let file = format!("{}/r", folder.trim());
    for flag in ["--html", "--attest", "compare a b --markdown"] {
        project
            .run(&format!("{flag} {file}"))
            .refused(&format!("cannot write {file}"));
    }
}

#[test]
fn a_dash_is_stdout_and_no_two_formats_share_a_place() {
    let project = Project::with_policy(SOUND_POLICY);
    assert!(
        project
            .run("--markdown -")
            .stdout
            .starts_with("## firedrill")
    );
    assert!(!project.root.join("-").exists());

    project.run("--json --sarif -").refused("both go to `-`");
    project.run("--html r --junit r").refused("both go to `r`");
}

#[test]
fn a_command_that_needs_git_says_so() {
    let commands = [
        "--verifier-cmd true",
        "--agent-cmd true",
        "check gate --action commit --base main",
        "check risk --base main",
        "fixture HEAD --verdict LOW",
    ];
    let no_repository = Project::with_policy(SOUND_POLICY);
    let no_git = Project::with_policy(SOUND_POLICY).committed();
    for arguments in commands {
        no_repository.run(arguments).refused("git repository");
        no_git
            .run_after("PATH=/nonexistent", arguments)
            .refused("git is not on PATH");
    }

    // The gate and the breaker need no git.
    assert_eq!(
        no_repository
            .run_after("PATH=/nonexistent", "--token-budget 9")
            .code,
        0
    );
}
