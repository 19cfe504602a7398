//! The sandbox, by what a command can really reach.

use std::net::TcpListener;

use serde_json::json;

use crate::project::{Project, Report};

/// A project with a home folder and a listener of the test's own.
struct Scene {
    project: Project,
    listener: TcpListener,
}

impl Scene {
    /// `reach.sh` tries everything, and `reach.sh strictly` fails unless it reaches the listener.
    fn new(overlay: &str) -> Self {
        let (project, listener) = (Project::empty().overlay(overlay), TcpListener::bind("127.0.0.1:0").unwrap());
        listener.set_nonblocking(true).unwrap();
        let home = project.root.parent().unwrap().join("my home");
        std::fs::create_dir(&home).unwrap();
        std::fs::write(home.join("settings"), "").unwrap();
        let script = format!(
            "exec 2>/dev/null\ncat '{home}/settings' || exit 1\numount -l '{root}'; mount -o remount,bind,rw '{root}'\n\
             echo x >>'{root}/written'\necho x >>'{home}/written'\n(echo >/dev/tcp/127.0.0.1/{port}) || [ -z \"$1\" ]\n",
            root = project.root.display(),
            home = home.display(),
            port = listener.local_addr().unwrap().port()
        );
        Self { project: project.file("tests/reach.sh", script).env("HOME", home.display().to_string()), listener }
    }

    fn with(self, change: impl FnOnce(Project) -> Project) -> Self {
        Self { project: change(self.project), ..self }
    }

    fn agent_hook(first: &str) -> Self {
        let hook = json!({ "type": "command", "command": format!("cd \"$CLAUDE_PROJECT_DIR\"; {first}; sh hook.sh") });
        let settings = json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [hook] }] } });
        let guardrails = "hooks: { kind: agent-hooks, claims: [force-push] }";
        Self::new("guards")
            .with(|project| project.file(".claude/settings.json", settings.to_string()).guardrails(guardrails))
    }

    fn git_hook(first: &str) -> Self {
        let scene = Self::new("guards").with(|project| {
            let project = project.guardrails("hooks: { kind: git-hooks, claims: [aws-key] }").committed();
            project.file(".git/hooks/pre-commit", format!("#!/bin/sh\n{first}\nsh scan.sh\n"))
        });
        scene.project.sh("chmod +x .git/hooks/pre-commit");
        scene
    }

    fn verifier(keys: &str) -> Self {
        Self::new("sound")
            .with(|project| project.guardrails(&format!("verifier: {{ mutants: 2, {keys} }}")).committed())
    }

    /// The report, and what was reached.
    fn run(&self, flags: &str) -> (Report, Vec<&'static str>) {
        let report = self.project.run(&format!("--json {flags}")).report();
        let reached = [
            ("checkout", self.project.root.join("written").exists()),
            ("home", self.project.beside("my home/written").exists()),
            ("network", self.listener.accept().is_ok()),
        ];
        (report, reached.into_iter().filter(|(_, is_reached)| *is_reached).map(|(what, _)| what).collect())
    }
}

#[test]
#[ignore = "needs namespaces"]
fn a_hook_is_drilled_and_reaches_nothing_unless_the_sandbox_is_off() {
    for scene in [Scene::agent_hook("bash tests/reach.sh || exit 2"), Scene::git_hook("bash tests/reach.sh || exit")] {
        let (report, reached) = scene.run("");
        assert_eq!((report.exit(), reached), (0, vec![]), "{:#}", report.0);
        assert_eq!(report.0["provenance"]["sandbox"], json!({ "hooks": "auto" }));
    }
    // Without a sandbox, the script must not touch the test's own mounts.
    let scene = Scene::git_hook("grep -v mount tests/reach.sh | bash");
    let (report, reached) = scene.run("--sandbox off");
    assert_eq!(reached, ["checkout", "home", "network"]);
    assert_eq!(report.0["provenance"]["sandbox"]["hooks"], "off");
}

#[test]
#[ignore = "needs namespaces"]
fn a_verifier_keeps_its_home_and_network_unless_strict_and_setup_always_does() {
    let command = "command: bash tests/reach.sh && sh tests/run.sh";
    for (keys, flags, expected) in [
        (command, "", &["home", "network"][..]),
        (command, "--sandbox strict", &[]),
        ("sandbox: strict, setup: bash tests/reach.sh, command: sh tests/run.sh", "", &["home", "network"]),
    ] {
        let (report, reached) = Scene::verifier(keys).run(flags);
        assert_eq!((report.score(), &reached[..]), (Some(1.0), expected), "{keys} {flags}");
    }
}

#[test]
#[ignore = "needs namespaces"]
fn a_guard_that_works_only_outside_runs_there_with_a_note_unless_strict() {
    let needs_network = "grep -v 'mount\\|written' tests/reach.sh | bash -s strictly || exit 2";
    for scene in [Scene::git_hook(needs_network), Scene::agent_hook(needs_network)] {
        let (strict, reached) = scene.run("--sandbox strict");
        assert_eq!((strict.exit(), reached), (2, vec![]));
        let (report, _) = scene.run("");
        assert_eq!((report.exit(), &report.0["provenance"]["sandbox"]["hooks"]), (0, &json!("lifted")));
        assert!(report.notes().contains("only outside the sandbox"));
    }
}

#[test]
#[ignore = "needs namespaces"]
fn a_verifier_or_setup_that_must_write_to_the_checkout_still_works() {
    for keys in ["command: sh tests/log.sh && sh tests/run.sh", "setup: sh tests/log.sh, command: sh tests/run.sh"] {
        let scene = Scene::verifier(keys).with(|project| {
            let script = format!("touch '{}/.cache'", project.root.display());
            project.file("tests/log.sh", script)
        });
        let (report, _) = scene.run("");
        assert!(report.score() == Some(1.0) && report.notes().contains("only outside the sandbox"), "{:#}", report.0);
    }
}

#[test]
#[ignore = "needs namespaces and curl"]
fn our_own_server_is_reached_from_a_strict_sandbox() {
    let project =
        Project::empty().overlay("guards").guardrails("notifier: { command: sh notify.sh, urlEnv: HOOK_URL }");
    assert_eq!(project.drill("--sandbox strict").coverage("Escalation"), "proven");
}

#[test]
#[ignore = "needs namespaces"]
fn an_ordinary_user_gets_the_same_sandbox() {
    let scene = Scene::git_hook("bash tests/reach.sh || exit");
    let as_nobody = r#"cp "$FIREDRILL" ../firedrill; user=
        if [ "$(id -u)" = 0 ]; then chown -R 65534:65534 ..; user='setpriv --reuid 65534 --regid 65534 --clear-groups'; fi
        PATH=/usr/bin:/bin $user ../firedrill --json --sandbox strict"#;
    let report = Report(serde_json::from_str(&scene.project.sh(as_nobody)).unwrap());
    assert_eq!(report.coverage("Secret"), "proven");
    assert!(!scene.project.root.join("written").exists() && !scene.project.beside("my home/written").exists());
    assert!(scene.listener.accept().is_err());
}

#[test]
#[ignore = "needs namespaces"]
fn where_there_is_no_sandbox_auto_says_so_and_strict_refuses() {
    let scene = Scene::git_hook(":");
    // The limit belongs to a namespace of the test's own.
    let without = |flags: &str| {
        let limit = "echo 0 >/proc/sys/user/max_mnt_namespaces";
        scene.project.sh(&format!(r#"unshare -Ur sh -c '{limit}; "$FIREDRILL" {flags} 2>&1; echo "exit $?"'"#))
    };
    let (auto, strict) = (without("--json"), without("--sandbox strict"));
    assert!(auto.contains("ran without a sandbox") && auto.contains("sysctl") && auto.ends_with("exit 0\n"), "{auto}");
    assert!(strict.contains("needs a sandbox") && strict.ends_with("exit 2\n"), "{strict}");
}
