use std::process::{Child, Stdio};
use std::time::Duration;

use crate::project::{Project, Run};

fn wait_until(condition: impl Fn() -> bool) {
    let held = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        condition()
    });
    assert!(held, "waited two minutes in vain");
}

/// A run whose fourth mutant has a grandchild that waits for as long as `$STATE/stall` exists.
fn stalled(project: &Project) -> Child {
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
        let child = stalled(&project);
        project.sh(&format!("kill -{signal} {}", child.id()));
        Run::from(child.wait_with_output().unwrap()).refused("interrupted");
        assert!(
            !project.has_live_process()
                && project.leftovers().is_empty()
                && project.contents() == before
        );
        let resumed = project.drill("");
        resumed.ends(Some(1.0), 0);
        assert_eq!(resumed.0["canaries"][0]["counts"]["cached"], 3);
    }
}

#[test]
fn after_a_kill_the_checkout_is_whole_and_the_next_run_sweeps_up() {
    let project = Project::trap("interrupt");
    let before = project.contents();
    let mut child = stalled(&project);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(project.contents() == before && project.leftovers().len() == 1);
    project.drill("").ends(Some(1.0), 0);
    wait_until(|| !project.has_live_process());
}

#[test]
fn two_runs_at_once_leave_each_other_alone() {
    let project = Project::trap("interrupt");
    let first = stalled(&project);
    project
        .run("--json --mutants 2")
        .report()
        .ends(Some(1.0), 0);
    assert_eq!(project.leftovers().len(), 1);
    project.sh(r#"rm "$STATE/stall""#);
    Run::from(first.wait_with_output().unwrap())
        .report()
        .ends(Some(1.0), 0);
}
