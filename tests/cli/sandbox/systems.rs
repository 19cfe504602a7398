//! Imitates the systems that users have, on this machine, and tests firedrill on each.
//!
//! Like Docker, an imitation takes a feature away by refusing its system calls with a seccomp filter.

use std::process::Command;

use crate::project::{Project, Report, Run};

/// A system, by the features for sandboxing that it has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum System {
    /// This machine as it is.
    Native,
    /// Like Docker and stock Ubuntu 24.04, where firedrill falls back to Landlock.
    #[cfg(target_os = "linux")]
    WithoutNamespaces,
    /// Like macOS, and the inside of another sandbox: no process of firedrill's sees what a command tries.
    #[cfg(target_os = "linux")]
    WithoutSupervisor,
    /// Neither namespaces nor Landlock, so firedrill must run none of the user's commands.
    #[cfg(target_os = "linux")]
    WithoutAnySandbox,
}

/// One system for each mechanism that firedrill can build a sandbox with.
pub const SANDBOXED: &[System] = &[
    System::Native,
    #[cfg(target_os = "linux")]
    System::WithoutNamespaces,
];

impl System {
    /// Like [`Project::run`], on this system.
    pub fn run(self, project: &Project, arguments: &str) -> Run {
        self.run_command(project.command(arguments))
    }

    /// Like [`Project::drill`], on this system.
    pub fn drill(self, project: &Project, arguments: &str) -> Report {
        let before = project.contents();
        let report = self.run(project, &format!("{arguments} --json")).report();
        assert!(
            project.contents() == before,
            "the checkout changed on {self:?}"
        );
        assert_eq!(project.leftovers(), [""; 0]);
        report
    }

    /// Runs a command from [`Project::command`] or [`Project::shell`] on this system.
    pub fn run_command(self, mut command: Command) -> Run {
        // On a machine with no sandbox the harness turns it off, but these tests must then fail.
        command.env_remove("FIREDRILL_SANDBOX");
        // A filter holds for one thread and the processes that it starts.
        let runner = std::thread::spawn(move || {
            self.refuse_system_calls();
            command.output().unwrap().into()
        });
        runner.join().unwrap()
    }

    /// Makes the system calls that this system lacks fail with `ENOSYS`, for the current thread.
    #[cfg(target_os = "linux")]
    fn refuse_system_calls(self) {
        use seccompiler::{
            BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
            SeccompFilter, SeccompRule,
        };

        // A call with an empty list of rules is always refused.
        let refused = match self {
            Self::Native => return,
            Self::WithoutNamespaces => vec![(libc::SYS_unshare, vec![])],
            Self::WithoutSupervisor => {
                // A filter that reports to a supervisor is installed with a flag. Others still work.
                let has_flags =
                    SeccompCondition::new(1, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, 0).unwrap();
                vec![(
                    libc::SYS_seccomp,
                    vec![SeccompRule::new(vec![has_flags]).unwrap()],
                )]
            }
            Self::WithoutAnySandbox => vec![
                (libc::SYS_unshare, vec![]),
                (libc::SYS_landlock_create_ruleset, vec![]),
            ],
        };
        let rules = refused.into_iter().collect();
        let refusal = SeccompAction::Errno(libc::ENOSYS as u32);
        let arch = std::env::consts::ARCH.try_into().unwrap();
        let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, arch).unwrap();
        seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
    }

    #[cfg(not(target_os = "linux"))]
    fn refuse_system_calls(self) {}
}

#[cfg(target_os = "linux")]
mod tests {
    use serde_json::json;

    use super::super::outside::Outside;
    use super::super::{AddGuardrail, with_agent_hook, with_git_hook, with_tests};
    use super::*;
    use crate::project::SOUND_POLICY;

    #[test]
    #[ignore = "needs namespaces and Landlock"]
    fn the_report_names_the_mechanism_and_the_tests_cover_both() {
        let project = with_git_hook(Project::empty(), ":");
        for (system, mechanism) in [
            (System::Native, "namespaces"),
            (System::WithoutNamespaces, "landlock"),
        ] {
            let provenance = &system.drill(&project, "").0["provenance"];
            assert_eq!(provenance["sandboxMechanism"], mechanism);
            assert_eq!(provenance["sandbox"], json!({ "hooks": "auto" }));
        }
    }

    #[test]
    #[ignore = "needs a sandbox, perl and setpriv"]
    fn a_user_other_than_root_gets_the_same_sandbox() {
        for system in SANDBOXED {
            let (outside, project) = Outside::new();
            let project = with_git_hook(project, &outside.attempts());
            // Root hands the files and a copy of the binary to `nobody`. Anyone else runs as they are.
            let as_nobody = r#"cp "$FIREDRILL" ../firedrill; user=
                if [ "$(id -u)" = 0 ]; then chown -R 65534:65534 ..; user='setpriv --reuid 65534 --regid 65534 --clear-groups'; fi
                PATH=/usr/bin:/bin exec $user ../firedrill --json"#;
            let report = system.run_command(project.shell(as_nobody)).report();
            assert_eq!(
                (report.coverage("Secret"), outside.reached()),
                ("proven", vec![]),
                "{system:?}"
            );
        }
    }

    /// Asserts that on a system with no sandbox, each of the firedrill commands gives the remedy
    /// and does not run the guardrail, and that `--sandbox off` does run it.
    fn assert_runs_only_with_sandbox_off(add_guardrail: AddGuardrail, commands: &[&str]) {
        let system = System::WithoutAnySandbox;
        let project = Project::empty();
        let marker = project.beside("ran");
        let project = add_guardrail(project, &format!("touch '{}'", marker.display()));

        for arguments in commands {
            let run = system.run(&project, arguments);
            let output = run.output();
            assert!(
                run.code == 2 && output.contains("sysctl") && output.contains("--sandbox off"),
                "{arguments}: {output}"
            );
            assert!(!marker.exists(), "{arguments}");
            assert!(
                !project.root.join("firedrill.baseline.json").exists(),
                "{arguments}"
            );
        }

        let run = system.run(&project, "--sandbox off --allow-warnings");
        assert_eq!(run.code, 0);
        assert!(marker.exists());
    }

    #[test]
    fn with_no_sandbox_no_command_runs_and_each_of_ours_gives_the_remedy() {
        assert_runs_only_with_sandbox_off(
            with_agent_hook,
            &[
                "--json",
                "--allow-warnings",
                "check call --command ls",
                "baseline",
            ],
        );
        assert_runs_only_with_sandbox_off(with_git_hook, &["--json"]);
        assert_runs_only_with_sandbox_off(with_tests, &["--json"]);
    }

    #[test]
    fn with_no_sandbox_the_drills_that_execute_nothing_still_run() {
        let hook =
            json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": "sh hook.sh" }] });
        let settings =
            json!({ "permissions": { "deny": ["Edit(.env)"] }, "hooks": { "PreToolUse": [hook] } });
        let project = Project::with_policy(SOUND_POLICY)
            .file(".claude/settings.json", settings.to_string())
            .overlay("guards")
            .checking("gate")
            .committed();

        let report = System::WithoutAnySandbox.drill(&project, "");

        assert_eq!(
            (report.exit(), report.ids("failed")),
            (2, vec!["agent-hooks.sandbox"]),
            "{:#}",
            report.0
        );
        let passed = report.ids("passed");
        assert!(passed.contains(&"gate.hazard[env-file]"), "{passed:?}");
        let text = report.0.to_string();
        assert!(text.contains("blocked by the deny rule Edit(.env)"));

        let run = System::WithoutAnySandbox.run(&project, "--only gate --allow-warnings");
        assert_eq!(run.code, 0);
    }

    #[test]
    fn with_no_sandbox_a_baseline_is_not_reported_as_lost() {
        let project = with_git_hook(Project::empty(), ":");
        assert_eq!(project.run("baseline --sandbox off").code, 0);
        let report = System::WithoutAnySandbox.drill(&project, "");
        assert_eq!(
            (report.exit(), report.ids("failed")),
            (2, vec!["hooks.sandbox"])
        );
    }

    #[test]
    fn the_demo_needs_no_sandbox() {
        let run = System::WithoutAnySandbox.run(&Project::empty(), "demo");
        assert_eq!(run.code, 0);
    }
}
