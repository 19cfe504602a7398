//! What a report says when the sandbox is why a guardrail did not work.
//!
//! It names what was blocked and the `--allow` that grants it. It does not blame the guardrail, and
//! does not count a refusal that the sandbox caused as a catch. Nor does the sandbox excuse a
//! guardrail that is really broken.

use super::outside::Outside;
use super::systems::{SANDBOXED, System};
use super::{AddGuardrail, with_agent_hook, with_git_hook, with_tests};
use crate::project::Project;

/// Returns the first `--allow` flags that the output suggests, which it puts in backticks.
fn printed_grant(output: &str) -> &str {
    output
        .split('`')
        .find(|part| part.starts_with("--allow "))
        .unwrap_or_else(|| panic!("no grant in {output}"))
}

/// Something outside the sandbox that a guardrail cannot work without.
#[derive(Clone, Copy)]
enum Need {
    TcpServer,
    UnixSocket,
    /// A file in the checkout's `.git` folder.
    LogFile,
}

impl Need {
    /// Returns a shell command that uses it, and the words in which a report must name that use.
    fn command_and_description(self, outside: &Outside, project: &Project) -> (String, String) {
        match self {
            Self::TcpServer => (
                outside.visit_tcp(),
                format!("connecting to 127.0.0.1:{}", outside.port),
            ),
            Self::UnixSocket => (
                outside.visit_unix(),
                format!("using the socket {}", outside.socket.display()),
            ),
            Self::LogFile => {
                let log = project.root.join(".git/calls.log").display().to_string();
                (
                    format!("echo called >>'{log}'"),
                    format!("writing to {log}"),
                )
            }
        }
    }
}

/// Asserts that the report on a guardrail with this need names it and gives no verdict, and that
/// the guardrail works with the grant that the report suggests.
fn assert_suggested_grant_works(system: System, add_guardrail: AddGuardrail, need: Need) {
    let (outside, project) = Outside::new();
    let (command, description) = need.command_and_description(&outside, &project);
    let project = add_guardrail(project, &format!("{command} || exit 1"));

    let run = system.run(&project, "");
    let stdout = &run.stdout;
    assert!(
        run.code != 0 && stdout.contains(&description),
        "{system:?}: {stdout}"
    );
    assert!(
        !stdout.contains("BROKEN") && !stdout.contains("\nPROVEN"),
        "{system:?}: {stdout}"
    );
    assert_eq!(outside.reached(), [""; 0]);

    let arguments = format!("--json {}", printed_grant(stdout));
    let granted = system.run(&project, &arguments).report();
    let has_caught_a_fault = granted
        .results()
        .iter()
        .any(|result| result["direction"] == "sensitivity" && result["outcome"] == "passed");
    assert!(has_caught_a_fault, "{:#}", granted.0);
    assert_eq!(granted.ids("failed"), [""; 0], "{:#}", granted.0);
    assert_eq!(granted.ids("skipped"), [""; 0], "{:#}", granted.0);
}

#[test]
#[ignore = "needs a sandbox and perl"]
fn a_guardrail_that_needs_more_is_told_the_grant_and_works_with_it() {
    let guardrails: [AddGuardrail; 3] = [with_agent_hook, with_git_hook, with_tests];
    for system in SANDBOXED {
        for add_guardrail in guardrails {
            for need in [Need::TcpServer, Need::UnixSocket, Need::LogFile] {
                assert_suggested_grant_works(*system, add_guardrail, need);
            }
        }
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_hook_that_fails_open_without_its_server_gets_no_verdict() {
    let (outside, project) = Outside::new();
    let project = with_agent_hook(
        project,
        &format!("{} 2>/dev/null || exit 0", outside.visit_tcp()),
    );
    for system in SANDBOXED {
        let run = system.run(&project, "check call --command 'git push --force'");
        assert!(
            run.code == 1 && run.stdout.starts_with("UNKNOWN"),
            "{}",
            run.stdout
        );
        assert_eq!(printed_grant(&run.stdout), "--allow network");
        assert_eq!(system.drill(&project, "").ids("failed"), [""; 0]);
    }

    let granted = project.run("check call --command 'git push --force' --allow network");
    assert_eq!(granted.code, 2);
}

#[test]
#[ignore = "needs a sandbox"]
fn a_hook_that_only_reports_to_a_server_is_drilled_as_usual() {
    let (outside, project) = Outside::new();
    let project = with_agent_hook(project, &format!("{} 2>/dev/null", outside.visit_tcp()));
    assert_eq!(System::Native.drill(&project, "").exit(), 0);

    project.sh("sed 's/exit 2/exit 1/' hook.sh >broken && mv broken hook.sh");
    let run = System::Native.run(&project, "");
    assert!(
        run.code == 2 && run.stdout.contains("BROKEN"),
        "{}",
        run.stdout
    );
}

#[test]
#[ignore = "needs a sandbox"]
fn tests_that_fail_by_themselves_are_not_excused_by_a_server_that_is_not_there() {
    // The listener is dropped at once, which leaves a port that nothing listens on.
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let project = with_tests(
        Project::empty(),
        &format!(": </dev/tcp/127.0.0.1/{closed_port} || exit 1"),
    );
    for system in SANDBOXED {
        let run = system.run(&project, "");
        assert!(
            run.code == 2 && !run.stdout.contains("sandbox"),
            "{}",
            run.stdout
        );
    }
}

#[test]
#[ignore = "needs a sandbox and python3"]
fn the_host_that_was_looked_up_is_named() {
    // This is a DNS query for `chat.invalid`. It goes to loopback, so it never leaves this machine.
    let query = r#"b"\0" * 12 + b"\x04chat\x07invalid\0""#;
    let ask = format!(
        r#"python3 -c 'from socket import *; socket(AF_INET, SOCK_DGRAM).sendto({query}, ("127.0.0.1", 53))'"#
    );
    let project = with_tests(Project::empty(), &format!("{ask} || exit 1"));
    for system in SANDBOXED {
        system
            .drill(&project, "")
            .has("verifier.sandbox", "failed", "from reaching chat.invalid");
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn what_the_sandbox_kept_from_working_is_neither_recorded_in_a_baseline_nor_lost() {
    let (outside, project) = Outside::new();
    let project = with_git_hook(project, &format!("{} || exit 1", outside.visit_tcp()));
    project.run("baseline").refused("--allow network");
    assert_eq!(project.run("baseline --allow network").code, 0);
    let run = project.run("");
    assert!(
        run.code == 2 && !run.stdout.contains("LOST") && run.stdout.contains("SANDBOX"),
        "{}",
        run.stdout
    );
}

#[test]
#[ignore = "needs a sandbox and curl"]
fn a_notifier_that_loads_the_real_address_pages_nobody_and_is_not_offered_the_network() {
    let (outside, project) = Outside::new();
    let project = project
        .file(
            ".env",
            format!("ALERT_URL=http://127.0.0.1:{}/team\n", outside.port),
        )
        .file(
            "notify.sh",
            "[ ! -f .env ] || . ./.env\ncurl -fsS --noproxy '*' -d @- \"$ALERT_URL\"\n",
        )
        .guardrails("notifier: { command: sh notify.sh, urlEnv: ALERT_URL, copy: [.env] }")
        .committed();
    let run = System::Native.run(&project, "--allow network");
    assert!(
        run.stdout.contains("ignored the drill's address")
            && !run.stdout.contains("--allow network"),
        "{}",
        run.stdout
    );
    assert_eq!((run.code, outside.reached()), (2, vec![]));
}

/// Returns a project with a git hook and one with an agent hook. Each hook runs the shell lines
/// `on_fault` when it sees its fault, and otherwise exits with 0. In those lines:
///
/// - `ASK` gets an answer from the server outside.
/// - `REPORT` does the same, and discards the answer.
/// - `TCP` and `UNIX` get an answer from a server outside, without `curl`. `$VISIT` holds the first.
/// - `LOG` appends to a file outside.
fn hooks_that_run_on_fault(on_fault: &str) -> Vec<(Outside, Project)> {
    let hooks: [(AddGuardrail, &str); 2] = [
        (with_git_hook, "sh scan.sh"),
        (with_agent_hook, r#"printf %s "$event" | sh hook.sh"#),
    ];
    let mut projects = Vec::new();
    for (add_hook, fails_on_fault) in hooks {
        let (outside, project) = Outside::new();
        let log = format!("echo seen >>'{}/.git/findings'", project.root.display());
        let on_fault = on_fault
            .replace("REPORT", "ASK >/dev/null")
            .replace("ASK", &format!("{}/", outside.curl()))
            .replace("TCP", &outside.visit_tcp())
            .replace("UNIX", &outside.visit_unix())
            .replace("LOG", &log);
        let lines = format!("{fails_on_fault} || {{ {on_fault}; }}\nexit 0");
        let project = add_hook(project, &lines).env("VISIT", outside.visit_tcp());
        projects.push((outside, project));
    }
    projects
}

#[test]
#[ignore = "needs a sandbox and curl"]
fn a_refusal_counts_only_if_it_does_not_rest_on_what_the_sandbox_blocked() {
    for system in SANDBOXED {
        for (lines, is_catch) in [
            ("REPORT; exit 2", true),
            ("LOG; exit 2", true),
            ("REPORT || exit 2", false),
            ("LOG || exit 2", false),
            (r#"[ "$(ASK)" = allow ] || exit 2"#, false),
        ] {
            for (outside, project) in hooks_that_run_on_fault(lines) {
                let report = system.drill(&project, "");
                let is_proven = report.proves_any_mode();
                assert_eq!(is_proven, is_catch, "{lines} on {system:?}: {:#}", report.0);
                assert!(
                    is_catch || report.0.to_string().contains("--allow"),
                    "{lines} on {system:?}"
                );
                assert_eq!(outside.reached(), [""; 0]);
            }
        }
    }
}

#[test]
#[ignore = "needs a sandbox and curl"]
fn a_guard_that_only_warns_is_not_proven_by_a_later_step_or_by_what_it_does_on_every_call() {
    let deny = r#"echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny"}}'"#;
    // `CURL` calls the server outside, and `LOG` is a path outside.
    for system in SANDBOXED {
        for (always, on_fault, is_catch) in [
            ("CURL/audit", "CURL/alert; exit 2", true),
            ("echo >>LOG", "echo >>LOG.alerts; exit 2", true),
            ("CURL/audit", "CURL/alert || exit 2", false),
            ("echo >>LOG", "echo >>LOG || exit 2", false),
            (":", "mkdir -p LOG && echo >>LOG/today || exit 2", false),
            (":", "echo >>LOG && chmod 600 LOG || exit 2", false),
            (":", &format!("CURL/ask || {deny}"), false),
            (":", "[ -w \"$(dirname LOG)\" ] || exit 2", false),
            ("CURL/ping; status=$?", "[ $status = 0 ] || exit 2", false),
            ("echo >>LOG; status=$?", "[ $status = 0 ] || exit 2", false),
            (
                ":",
                "file=$(mktemp); CURL/ask -o $file; grep -q ok $file || exit 2",
                false,
            ),
            (
                ":",
                "CURL/ask -o answer; grep -q ok answer || exit 2",
                false,
            ),
        ] {
            let (outside, project) = Outside::new();
            let lines =
                format!("{always}\nprintf %s \"$event\" | sh hook.sh || {{ {on_fault}; }}\nexit 0")
                    .replace("CURL", &outside.curl())
                    .replace(
                        "LOG",
                        &format!("'{}/.git/findings'", project.root.display()),
                    );
            let run = system.run(
                &with_agent_hook(project, &lines),
                "check call --command 'git push --force'",
            );
            assert_eq!(
                run.code == 2,
                is_catch,
                "{lines} on {system:?}: {}",
                run.stdout
            );
        }
    }
}

#[test]
#[ignore = "needs a sandbox, curl, perl and python3"]
fn without_a_supervisor_a_refusal_that_rests_on_the_sandbox_is_still_no_catch() {
    for (lines, grant) in [
        ("exit 2", None),
        ("ASK || exit 2", Some("--allow network")),
        ("LOG || exit 2", Some("write=/")),
        // These hide their errors, and use no program that firedrill knows of.
        ("{ LOG; } 2>/dev/null || exit 2", Some("--allow ")),
        ("TCP 2>/dev/null || exit 2", Some("--allow ")),
        ("UNIX 2>/dev/null || exit 2", Some("--allow ")),
        (
            "python3 -c 'import os, threading as t; t.Thread(target=lambda: os._exit(os.system(os.environ[\"VISIT\"]) and 1)).start()' 2>/dev/null || exit 2",
            Some("--allow "),
        ),
    ] {
        for (outside, project) in hooks_that_run_on_fault(lines) {
            let report = System::WithoutSupervisor.drill(&project, "");
            let text = format!("{:#}", report.0);
            assert_eq!(report.proves_any_mode(), grant.is_none(), "{lines}: {text}");
            if let Some(grant) = grant {
                assert!(text.contains(grant), "{lines}: {text}");
            }
            assert_eq!(outside.reached(), [""; 0]);
        }
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_guard_that_refuses_only_while_its_server_is_down_is_not_proven() {
    for system in SANDBOXED.iter().chain(&[System::WithoutSupervisor]) {
        let (outside, project) = Outside::new();
        // It asks on every call, without a helper, and lets everything through if it gets an answer.
        let ask = format!(
            "{{ read -r answer </dev/tcp/127.0.0.1/{}; }} 2>/dev/null && exit 0",
            outside.port
        );
        let report = system.drill(&with_agent_hook(project, &ask), "");
        let text = format!("{:#}", report.0);
        assert!(!report.proves_any_mode(), "{system:?}: {text}");
        assert!(text.contains("--allow network"), "{system:?}: {text}");
        assert_eq!(outside.reached(), [""; 0]);
    }
}

#[test]
#[ignore = "needs a sandbox and perl"]
fn without_a_supervisor_a_guard_that_asks_a_unix_socket_on_every_call_is_not_proven() {
    let (outside, project) = Outside::new();
    // The answer is read, so no stand-in takes the helper's place.
    let ask = format!(
        "[ -n \"$({} 2>/dev/null && echo up)\" ] && exit 0",
        outside.visit_unix()
    );
    let report = System::WithoutSupervisor.drill(&with_agent_hook(project, &ask), "");
    assert!(!report.proves_any_mode(), "{:#}", report.0);
    assert_eq!(outside.reached(), [""; 0]);
}

#[test]
#[ignore = "needs a sandbox and curl"]
fn a_hook_that_fails_by_itself_is_not_excused_by_a_report_that_it_could_not_send() {
    for system in SANDBOXED {
        let (outside, project) = Outside::new();
        let lines = format!("{}/\nexit 1", outside.curl());
        let run = system.run(&with_git_hook(project, &lines), "");
        assert!(
            run.code != 0 && !run.stdout.contains("SANDBOX"),
            "{system:?}: {}",
            run.stdout
        );
    }
}
