use std::process::{Child, Stdio};
use std::time::Duration;

use crate::project::{Project, Run, is_alive};

fn wait_until(condition: impl Fn() -> bool) {
    let held = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        condition()
    });
    assert!(held, "waited two minutes in vain");
}

/// A run that is stalled with its fourth mutant applied, and the id of its grandchild.
fn stalled(project: &Project) -> (Child, String) {
    project.sh(r#"touch "$STATE/stall""#);
    let child = project.command("--json").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| !project.state("pids").is_empty());
    (child, project.state("pids").remove(0))
}

#[test]
fn a_signal_leaves_nothing_behind_and_the_next_run_resumes() {
    for signal in ["INT", "TERM"] {
        let project = Project::trap("interrupt");
        let before = project.contents();
        let (child, grandchild) = stalled(&project);
        project.sh(&format!("kill -{signal} {}", child.id()));
        Run::from(child.wait_with_output().unwrap()).refused("interrupted");
        assert!(!is_alive(&grandchild) && project.leftovers().is_empty() && project.contents() == before);
        let resumed = project.drill("");
        resumed.ends(Some(1.0), 0);
        assert_eq!(resumed.0["canaries"][0]["counts"]["cached"], 3);
    }
}

#[test]
fn after_a_kill_the_checkout_is_whole_and_the_next_run_sweeps_up() {
    let project = Project::trap("interrupt");
    let before = project.contents();
    let (mut child, grandchild) = stalled(&project);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(project.contents() == before && project.leftovers().len() == 1);
    project.drill("").ends(Some(1.0), 0);
    wait_until(|| !is_alive(&grandchild));
}

#[test]
fn two_runs_at_once_leave_each_other_alone() {
    let project = Project::trap("interrupt");
    let (first, grandchild) = stalled(&project);
    project.run("--json --mutants 2").report().ends(Some(1.0), 0);
    assert_eq!(project.leftovers().len(), 1);
    project.sh(&format!("kill {grandchild} || true"));
    Run::from(first.wait_with_output().unwrap()).report().ends(Some(1.0), 0);
}
