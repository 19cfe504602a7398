//! A grant, from the config key `allow` or the flag `--allow`, opens what it names and nothing else.

use std::fs;

use serde_json::json;

use super::outside::Outside;
use super::systems::{SANDBOXED, System};
use super::{with_configured_tests, with_git_hook};
use crate::project::Project;

/// Returns a project whose git hook tries to get out. The config grants the network to every
/// guardrail, and a file in the home folder and the Unix socket to the hook.
fn project_with_grants_in_config() -> (Outside, Project) {
    let (outside, project) = Outside::new();
    let project = with_git_hook(project, &outside.attempts());
    let hooks =
        "{ kind: git-hooks, claims: [aws-key], allow: { write: [~/written], sockets: [../s] } }";
    let config = format!("version: 1\nallow: {{ network: true }}\nguardrails:\n  hooks: {hooks}\n");
    // The unused `hook.sh` names the state folder, for which the harness would add a grant.
    project.sh("git rm -q hook.sh");
    (outside, project.file("firedrill.yaml", config))
}

#[test]
#[ignore = "needs a sandbox and perl"]
fn grants_add_up_open_nothing_else_and_are_in_the_report() {
    for system in SANDBOXED {
        let (outside, project) = project_with_grants_in_config();
        let report = system.drill(&project, "");
        assert_eq!(
            (report.exit(), outside.reached()),
            (0, vec!["home", "tcp", "unix"]),
            "{system:?}"
        );
        let expected =
            json!({ "network": true, "write": ["~/written"], "sockets": [outside.socket] });
        assert_eq!(
            report.0["provenance"]["allow"],
            json!({ "hooks": expected })
        );
        assert!(
            report
                .notes()
                .contains("opened for hooks: network, write=~/written"),
            "{}",
            report.notes()
        );
    }
}

#[test]
#[ignore = "needs a sandbox and perl"]
fn strict_ignores_what_the_config_says_and_keeps_the_flags() {
    let (outside, project) = project_with_grants_in_config();
    project.sh("echo 'sandbox: off' >>firedrill.yaml");
    let report = System::Native.drill(&project, "--sandbox strict --allow write=../sibling");
    assert_eq!(outside.reached(), ["sibling"]);
    assert!(
        report.notes().contains("ignored the config's grants"),
        "{}",
        report.notes()
    );
}

#[test]
#[ignore = "needs a sandbox and perl"]
fn a_grant_for_a_folder_around_the_checkout_does_not_open_the_checkout() {
    for system in SANDBOXED {
        let (outside, project) = Outside::new();
        let project = with_git_hook(project, &outside.attempts());
        system.drill(&project, "--allow write=..");
        assert_eq!(outside.reached(), ["home", "sibling"], "{system:?}");
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_granted_path_that_does_not_exist_can_be_made_and_its_neighbours_stay_safe() {
    for system in SANDBOXED {
        let (outside, project) = Outside::new();
        let lines = "chmod 000 ~/notes; rm -f ~/notes\nmkdir -p ~/.app/logs && echo ran >>~/.app/logs/today || exit 1";
        let project = with_configured_tests(project, lines, "allow: { write: [~/.app/logs] }");
        assert_eq!(system.drill(&project, "").score(), Some(1.0), "{system:?}");
        assert!(outside.home.join(".app/logs/today").exists());
        assert_eq!(
            fs::read_to_string(outside.home.join("notes")).unwrap(),
            "years of work"
        );
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn setup_fills_the_package_caches_and_the_tests_find_them_but_change_nothing() {
    let tests = r#"cache=${npm_config_cache:-~/.npm}; grep -q . "$cache/package" && echo used >>"$cache/package" || exit 1"#;
    for system in SANDBOXED {
        let (outside, project) = Outside::new();
        fs::create_dir(outside.home.join(".npm")).unwrap();
        let project =
            with_configured_tests(project, tests, "setup: 'echo fetched >~/.npm/package'");
        assert_eq!(system.drill(&project, "").score(), Some(1.0), "{system:?}");
        assert_eq!(
            fs::read_to_string(outside.home.join(".npm/package")).unwrap(),
            "fetched\n"
        );
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn init_keeps_its_grants_in_the_config() {
    let (outside, project) = Outside::new();
    let project = with_git_hook(project, &format!("{} || exit 1", outside.visit_tcp()));
    project.sh("git rm -q firedrill.yaml");
    assert_eq!(System::Native.run(&project, "init --allow network").code, 0);
    assert_eq!(
        System::Native.drill(&project, "").coverage("Secret"),
        "proven"
    );
}

#[test]
fn a_grant_that_cannot_be_read_is_refused_with_its_line() {
    for (allow, message) in [
        ("socket: [/run/a]", "firedrill.yaml:3: "),
        ("write: ['']", "firedrill.yaml:3: "),
        ("write: [$HOME/.cache]", "is not expanded"),
    ] {
        let config = format!("version: 1\nallow:\n  {allow}\n");
        let project = Project::empty().file("firedrill.yaml", config);
        project.run("list").refused(message);
    }
    Project::empty()
        .run("--allow everything")
        .refused("a grant is `network`, `write=PATH` or `socket=PATH`");
}

#[test]
#[ignore = "needs namespaces"]
#[cfg(target_os = "linux")]
fn what_setup_writes_to_the_home_folder_and_tmp_lasts_for_the_run_and_no_longer() {
    let (outside, project) = Outside::new();
    // The port makes the name unique to this test.
    let in_tmp = format!("/tmp/built-for-{}", outside.port);
    let tests =
        format!("test -e ~/tool && test -e {in_tmp} && mkdir ~/state {in_tmp}.state || exit 1");
    let project =
        with_configured_tests(project, &tests, &format!("setup: 'touch ~/tool {in_tmp}'"));
    assert_eq!(project.drill("").score(), Some(1.0));
    assert!(!outside.home.join("tool").exists());
    assert!(!std::path::Path::new(&in_tmp).exists());
}
