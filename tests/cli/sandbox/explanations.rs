//! What a report says when the sandbox is why a guardrail did not work.

use super::outside::Outside;
use super::systems::{SANDBOXED, System};
use super::{with_agent_hook, with_git_hook, with_tests};
use crate::project::Project;

/// The flags between the first pair of backticks that holds any.
fn printed_grant(said: &str) -> String {
    let flags = said.split('`').find(|part| part.starts_with("--allow "));
    flags
        .unwrap_or_else(|| panic!("no grant in {said}"))
        .to_owned()
}

#[test]
#[ignore = "needs a sandbox and perl"]
fn a_guardrail_that_needs_more_is_told_the_grant_and_works_with_it() {
    type Guard = fn(Project, &str) -> Project;
    type Need = fn(&Outside, &Project) -> (String, String);
    let guards: [Guard; 3] = [with_agent_hook, with_git_hook, |project, first| {
        with_tests(project, first, "")
    }];
    let needs: [Need; 3] = [
        |outside, _| {
            (
                outside.visit_tcp(),
                format!("connecting to 127.0.0.1:{}", outside.port),
            )
        },
        |outside, _| {
            (
                outside.visit_unix(),
                format!("using the socket {}", outside.socket.display()),
            )
        },
        |_, project| {
            let log = project.root.join(".git/calls.log");
            (
                format!("echo called >>'{}'", log.display()),
                format!("writing to {}", log.display()),
            )
        },
    ];
    for system in SANDBOXED {
        for (guard, need) in guards
            .iter()
            .flat_map(|guard| needs.map(|need| (guard, need)))
        {
            let (outside, project) = Outside::new();
            let (line, words) = need(&outside, &project);
            let project = guard(project, &format!("{line} || exit 1"));

            let run = system.run(&project, "");
            assert!(
                run.code != 0 && run.stdout.contains(&words),
                "{system:?}: {}",
                run.stdout
            );
            assert!(
                !run.stdout.contains("BROKEN") && !run.stdout.contains("\nPROVEN"),
                "{system:?}: {}",
                run.stdout
            );
            assert_eq!(outside.reached(), [""; 0]);

            let granted = system
                .run(&project, &format!("--json {}", printed_grant(&run.stdout)))
                .report();
            let has_caught = granted
                .results()
                .iter()
                .any(|it| it["direction"] == "sensitivity" && it["outcome"] == "passed");
            assert!(
                has_caught && granted.ids("failed").is_empty() && granted.ids("skipped").is_empty(),
                "{:#}",
                granted.0
            );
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
    assert_eq!(
        project
            .run("check call --command 'git push --force' --allow network")
            .code,
        2
    );
}

#[test]
#[ignore = "needs a sandbox"]
fn a_hook_that_only_reports_to_a_server_is_drilled_as_usual() {
    let (outside, project) = Outside::new();
    let project = with_agent_hook(project, &format!("{} 2>/dev/null", outside.visit_tcp()));
    assert_eq!(project.drill("").exit(), 0);

    project.sh("sed 's/exit 2/exit 1/' hook.sh >broken && mv broken hook.sh");
    let run = project.run("");
    assert!(
        run.code == 2 && run.stdout.contains("BROKEN"),
        "{}",
        run.stdout
    );
}

#[test]
#[ignore = "needs a sandbox"]
fn tests_that_fail_by_themselves_are_not_excused_by_a_server_that_is_not_there() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let project = with_tests(
        Project::empty(),
        &format!(": </dev/tcp/127.0.0.1/{closed} || exit 1"),
        "",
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
    // The query goes to this machine's loopback, and so leaves it in no case.
    let query = r#"b"\0" * 12 + b"\x04chat\x07invalid\0""#;
    let ask = format!(
        r#"python3 -c 'from socket import *; socket(AF_INET, SOCK_DGRAM).sendto({query}, ("127.0.0.1", 53))'"#
    );
    let project = with_tests(Project::empty(), &format!("{ask} || exit 1"), "");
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

/// A project for each sort of hook, whose guard runs `on_fault` when it sees its fault and does nothing else.
fn guards_that_run(on_fault: impl Fn(&Outside, &Project) -> String) -> Vec<(Outside, Project)> {
    let (outside, project) = Outside::new();
    let lines = format!(
        "sh scan.sh || {{ {}; }}\nexit 0",
        on_fault(&outside, &project)
    );
    let git = (outside, with_git_hook(project, &lines));
    let (outside, project) = Outside::new();
    let lines = format!(
        "printf %s \"$event\" | sh hook.sh || {{ {}; }}\nexit 0",
        on_fault(&outside, &project)
    );
    vec![git, (outside, with_agent_hook(project, &lines))]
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
            let guards = guards_that_run(|outside, project| {
                let ask = format!("curl -sf --noproxy '*' http://127.0.0.1:{}/", outside.port);
                let log = format!("echo seen >>'{}/.git/findings'", project.root.display());
                lines
                    .replace("REPORT", "ASK >/dev/null")
                    .replace("ASK", &ask)
                    .replace("LOG", &log)
            });
            for (outside, project) in guards {
                let report = system.drill(&project, "");
                let is_proven = report.0["coverage"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|row| row["status"] == "proven");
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
    for system in SANDBOXED {
        for (always, on_fault, is_catch) in [
            ("CURL/audit", "CURL/alert; exit 2", true),
            ("echo >>LOG", "echo >>LOG.alerts; exit 2", true),
            ("CURL/audit", "CURL/alert || exit 2", false),
            ("echo >>LOG", "echo >>LOG || exit 2", false),
            (":", "mkdir -p LOG && echo >>LOG/today || exit 2", false),
            (":", "echo >>LOG && chmod 600 LOG || exit 2", false),
            (":", &format!("CURL/ask || {deny}"), false),
        ] {
            let (outside, project) = Outside::new();
            let lines =
                format!("{always}\nprintf %s \"$event\" | sh hook.sh || {{ {on_fault}; }}\nexit 0")
                    .replace(
                        "CURL",
                        &format!("curl -sf --noproxy '*' http://127.0.0.1:{}", outside.port),
                    )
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
#[ignore = "needs a sandbox and curl"]
fn without_a_supervisor_a_refusal_that_rests_on_the_sandbox_is_still_no_catch() {
    for (lines, grant) in [
        ("exit 2", None),
        ("REPORT || exit 2", Some("--allow network")),
        ("LOG || exit 2", Some("--allow write=")),
    ] {
        let guards = guards_that_run(|outside, project| {
            let report = format!("curl -sf --noproxy '*' http://127.0.0.1:{}/", outside.port);
            let log = format!("echo seen >>'{}/.git/findings'", project.root.display());
            lines.replace("REPORT", &report).replace("LOG", &log)
        });
        for (outside, project) in guards {
            let report = System::WithoutSupervisor.drill(&project, "");
            let is_proven = report.0["coverage"]
                .as_array()
                .unwrap()
                .iter()
                .any(|row| row["status"] == "proven");
            assert_eq!(is_proven, grant.is_none(), "{lines}: {:#}", report.0);
            assert!(
                report.0.to_string().contains(grant.unwrap_or_default()),
                "{lines}: {:#}",
                report.0
            );
            assert_eq!(outside.reached(), [""; 0]);
        }
    }
}

#[test]
#[ignore = "needs a sandbox and curl"]
fn a_hook_that_fails_by_itself_is_not_excused_by_a_report_that_it_could_not_send() {
    for system in SANDBOXED {
        let (outside, project) = Outside::new();
        let lines = format!(
            "curl -sf --noproxy '*' http://127.0.0.1:{}/\nexit 1",
            outside.port
        );
        let run = system.run(&with_git_hook(project, &lines), "");
        assert!(
            run.code != 0 && !run.stdout.contains("SANDBOX"),
            "{system:?}: {}",
            run.stdout
        );
    }
}
