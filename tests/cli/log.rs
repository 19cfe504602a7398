//! The log that `-v` and `FIREDRILL_LOG` write to stderr, and that it shows no secret.

use crate::project::Project;

const TOKEN: &str = "s3cr3t-Value-0123456789";

/// Returns a project whose one guardrail has a token and a password in its command, and prints both.
fn project() -> Project {
    let command = format!("echo {TOKEN} https://ada:hunter2pw@example.com; sh scan.sh");
    Project::fixture("guards")
        .guardrails(&format!(
            "scan: {{ kind: command, command: '{command}', fired: {{ exit: [1] }}, claims: [aws-key] }}"
        ))
        .env("SHOP_TOKEN", TOKEN)
}

#[test]
fn each_command_is_logged_with_its_folder_time_and_ending_and_stdout_is_left_alone() {
    let run = project().run("-v --json");
    assert_eq!(run.report().exit(), 0);
    let line = regex::Regex::new(
        r#"ran `echo .*sh scan.sh` folder=".*my project" time=\d+\.\d+s ending="exit 1""#,
    )
    .unwrap();
    assert!(line.is_match(&run.stderr), "{}", run.stderr);
    assert!(!run.stderr.contains("ran `git"), "{}", run.stderr);

    assert_eq!(project().run("--json").stderr, "");
}

#[test]
fn the_debug_log_adds_git_and_output_and_holds_no_secret() {
    // The fake AWS key that the `aws-key` drill plants.
    let planted_key = regex::Regex::new("AKIA[A-Z0-9]{16}").unwrap();
    for run in [
        project().run("run -vv"),
        project().env("FIREDRILL_LOG", "debug").run(""),
    ] {
        assert!(run.stderr.contains("ran `git"), "{}", run.stderr);
        assert!(run.stderr.contains("secret found"), "{}", run.stderr);

        let all = run.stderr + &run.stdout;
        assert!(!all.contains(TOKEN), "{all}");
        assert!(!all.contains("hunter2pw"), "{all}");
        assert!(!planted_key.is_match(&all), "{all}");
    }
}

#[test]
fn a_key_that_is_written_into_a_command_or_printed_in_lines_reaches_no_report() {
    let project = Project::fixture("sound")
        .env("SIGN_KEY", "first-Line-1234\nsecond\"Line-5678")
        .env("GH_PAT", TOKEN);
    let setup = r#"--setup 'NPM_TOKEN=Inline111 true; : -H "Authorization: Bearer Bearer222"'"#;
    let run = project.run(&format!(
        r#"{setup} --verifier-cmd 'echo "$SIGN_KEY" $GH_PAT; false' --json --attest ../a"#
    ));
    assert!(
        run.stdout.contains("NPM_TOKEN=[key] true"),
        "{}",
        run.stdout
    );
    let all = run.stdout + &project.sh("cat ../a");
    for secret in ["Inline111", "Bearer222", "Line-", TOKEN] {
        assert!(!all.contains(secret), "{all}");
    }
}
