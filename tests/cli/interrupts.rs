//! A mutation run that is interrupted, killed, or overlapped by another leaves the checkout whole.

use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::project::{Project, Run};

/// Polls until `condition` holds. The test fails if it does not within two minutes.
#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        thread::sleep(Duration::from_millis(20));
        if condition() {
            return;
        }
        assert!(Instant::now() < deadline, "gave up after two minutes");
    }
}

/// Starts firedrill on the `interrupt` trap, and returns once it has stalled on its fourth mutant.
/// There the tests start a grandchild that waits for as long as `$STATE/stall` exists.
fn start_stalled_run(project: &Project) -> Child {
    project.sh(r#"touch "$STATE/stall""#);
    let child = project
        .command("--json")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until(|| !project.state("stalled").is_empty());
    assert!(project.has_live_process());
    child
}

#[test]
fn a_signal_leaves_nothing_behind_and_the_next_run_resumes() {
    for signal in ["INT", "TERM"] {
        let project = Project::trap("interrupt");
        let before = project.contents();
        let child = start_stalled_run(&project);

        project.sh(&format!("kill -{signal} {}", child.id()));
        Run::from(child.wait_with_output().unwrap()).refused("interrupted");
        assert!(!project.has_live_process(), "{signal}");
        assert_eq!(project.leftovers(), [""; 0], "{signal}");
        assert!(project.contents() == before, "{signal}");

        let resumed = project.drill("");
        resumed.ends(Some(1.0), 0);
        assert_eq!(resumed.0["canaries"][0]["counts"]["cached"], 3);
    }
}

#[test]
fn after_a_kill_the_checkout_is_whole_and_the_next_run_sweeps_up() {
    let project = Project::trap("interrupt");
    let before = project.contents();
    let mut child = start_stalled_run(&project);

    child.kill().unwrap();
    child.wait().unwrap();
    assert!(project.contents() == before, "the checkout changed");
    assert_eq!(project.leftovers().len(), 1);

    // `drill` asserts that no scratch folder is left, the killed run's included.
    project.drill("").ends(Some(1.0), 0);
    wait_until(|| !project.has_live_process());
}

#[test]
fn two_runs_at_once_leave_each_other_alone() {
    let project = Project::trap("interrupt");
    let first = start_stalled_run(&project);

    let second = project.run("--json --mutants 2");
    second.report().ends(Some(1.0), 0);
    // The first run's scratch folder is still there.
    assert_eq!(project.leftovers().len(), 1);

    project.sh(r#"rm "$STATE/stall""#);
    let first = Run::from(first.wait_with_output().unwrap());
    first.report().ends(Some(1.0), 0);
}
