//! The systems that users have, played on this one. Like Docker, they refuse system calls with a seccomp filter.

use std::process::Command;

use crate::project::{Project, Report, Run};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum System {
    /// This machine as it is.
    Native,
    /// Docker, and stock Ubuntu 24.04.
    #[cfg(target_os = "linux")]
    WithoutNamespaces,
    /// Like macOS, and the inside of another sandbox: no process of firedrill's sees what a command tries.
    #[cfg(target_os = "linux")]
    WithoutSupervisor,
    #[cfg(target_os = "linux")]
    WithoutAnySandbox,
}

/// A system for each mechanism.
pub const SANDBOXED: &[System] = &[
    System::Native,
    #[cfg(target_os = "linux")]
    System::WithoutNamespaces,
];

impl System {
    pub fn run(self, project: &Project, arguments: &str) -> Run {
        self.run_command(project.command(arguments))
    }

    /// Runs with `--json`, and checks that the checkout is unchanged and no scratch file is left.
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

    pub fn run_command(self, mut command: Command) -> Run {
        // On a machine with no sandbox the project turns it off, and these tests must then fail.
        command.env_remove("FIREDRILL_SANDBOX");
        // A filter holds for one thread and the processes that it starts.
        let runner = std::thread::spawn(move || {
            self.refuse_system_calls();
            command.output().unwrap().into()
        });
        runner.join().unwrap()
    }

    #[cfg(target_os = "linux")]
    fn refuse_system_calls(self) {
        use seccompiler::{
            BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
            SeccompFilter, SeccompRule,
        };

        let refused = match self {
            Self::Native => return,
            Self::WithoutNamespaces => vec![(libc::SYS_unshare, vec![])],
            Self::WithoutSupervisor => {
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
        let (refusal, arch) = (
            SeccompAction::Errno(libc::ENOSYS as u32),
            std::env::consts::ARCH.try_into().unwrap(),
        );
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
    use super::super::{with_agent_hook, with_git_hook, with_tests};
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

    #[test]
    fn with_no_sandbox_no_command_runs_and_each_of_ours_gives_the_remedy() {
        type Guard = fn(Project, &str) -> Project;
        let guards: [(Guard, &[&str]); 3] = [
            (
                with_agent_hook,
                &[
                    "--json",
                    "--allow-warnings",
                    "check call --command ls",
                    "baseline",
                ],
            ),
            (with_git_hook, &["--json"]),
            (|project, first| with_tests(project, first, ""), &["--json"]),
        ];
        for (guard, commands) in guards {
            let project = Project::empty();
            let mark = project.beside("ran");
            let project = guard(project, &format!("touch '{}'", mark.display()));
            for arguments in commands {
                let run = System::WithoutAnySandbox.run(&project, arguments);
                let said = [run.stdout, run.stderr].concat();
                assert!(
                    run.code == 2 && said.contains("sysctl") && said.contains("--sandbox off"),
                    "{arguments}: {said}"
                );
                assert!(
                    !mark.exists() && !project.root.join("firedrill.baseline.json").exists(),
                    "{arguments}"
                );
            }
            assert_eq!(
                System::WithoutAnySandbox
                    .run(&project, "--sandbox off --allow-warnings")
                    .code,
                0
            );
            assert!(mark.exists());
        }
    }

    #[test]
    fn with_no_sandbox_the_drills_that_execute_nothing_still_run() {
        let hook =
            json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": "sh hook.sh" }] });
        let settings =
            json!({ "permissions": { "deny": ["Edit(.env)"] }, "hooks": { "PreToolUse": [hook] } });
        let project =
            Project::with_policy(SOUND_POLICY).file(".claude/settings.json", settings.to_string());
        let project = project.overlay("guards").checking("gate").committed();

        let report = System::WithoutAnySandbox.drill(&project, "");

        assert_eq!(
            (report.exit(), report.ids("failed")),
            (2, vec!["agent-hooks.sandbox"]),
            "{:#}",
            report.0
        );
        let passed = report.ids("passed");
        assert!(passed.contains(&"gate.hazard[env-file]"), "{passed:?}");
        assert!(
            report
                .0
                .to_string()
                .contains("blocked by the deny rule Edit(.env)")
        );
        assert_eq!(
            System::WithoutAnySandbox
                .run(&project, "--only gate --allow-warnings")
                .code,
            0
        );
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
        assert_eq!(
            System::WithoutAnySandbox
                .run(&Project::empty(), "demo")
                .code,
            0
        );
    }
}
