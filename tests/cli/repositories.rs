//! Mutation runs in repositories as they are really found: dirty, without a commit, shallow, sparse,
//! in a monorepo or with a submodule.

use crate::project::Project;

/// Checks that a run on the `sound` fixture catches all 12 of its mutants, and exits 0.
#[track_caller]
fn assert_all_mutants_caught(project: &Project, arguments: &str) {
    let report = project.drill(arguments);
    report.ends(Some(1.0), 0);
    assert_eq!(report.places("caught").len(), 12);
}

#[test]
fn a_dirty_tree_is_drilled_as_it_is() {
    // The commit lacks a source file and has failing tests. Only the working tree is sound.
    let project = Project::empty()
        .overlay("sound")
        .file("lib/gone.sh", "[ a = b ]\n");
    project
        .sh(r#"mv lib/names.sh "$STATE" && mv tests/run.sh "$STATE" && echo false >tests/run.sh"#);
    let project = project.committed();
    project.sh(r#"echo x >stashed && git stash -qu && mv "$STATE/names.sh" lib && mv "$STATE/run.sh" tests && rm lib/gone.sh && touch new && git add new"#);
    assert_all_mutants_caught(&project, "");
}

#[test]
fn a_repository_with_no_commit_works() {
    let project = Project::empty().overlay("sound");
    project.sh("git init -q");
    assert_all_mutants_caught(&project, "");
}

#[test]
fn a_package_in_a_monorepo_sees_its_siblings_and_is_mutated_alone() {
    let project = Project::empty().overlay("sound");
    project.sh(
        "mkdir -p 'packages/a b' && mv lib tests firedrill.yaml 'packages/a b' && echo '[ a = b ]' >packages/other.sh",
    );
    assert_all_mutants_caught(
        &project.committed(),
        "'packages/a b' --verifier-cmd 'test -f ../other.sh && sh tests/run.sh'",
    );
}

#[test]
#[ignore = "takes long"]
fn other_kinds_of_checkout_work_and_keep_their_history() {
    for (script, root) in [
        ("git checkout -q --detach", "."),
        ("git worktree add -q ../linked", "../linked"),
        (
            r#"git clone -q --depth 1 "file://$PWD" ../shallow"#,
            "../shallow",
        ),
        (
            r#"git config uploadpack.allowFilter true && git clone -q --filter=blob:none --sparse "file://$PWD" ../part && git -C ../part sparse-checkout set lib tests"#,
            "../part",
        ),
        ("git sparse-checkout set lib tests", "."),
        (
            "rm -rf .git && git init -q --object-format=sha256 && git add -A && git commit -qm new && git tag v1",
            ".",
        ),
    ] {
        let project = Project::fixture("sound")
            .file("other/notes.txt", "x")
            .committed();
        project.sh(&format!("git tag v1 && {script}"));
        assert_all_mutants_caught(
            &project,
            &format!(
                "{root} --verifier-cmd 'git log >/dev/null && git describe --tags && sh tests/run.sh'"
            ),
        );
    }
}

#[test]
fn a_submodule_is_present_but_not_mutated() {
    let project = Project::fixture("sound");
    let library = Project::empty().file("inner.sh", "[ a = a ]\n").committed();
    project.sh(&format!(
        "git submodule -q add '{}' library && git commit -qm add",
        library.root.display()
    ));
    assert_all_mutants_caught(
        &project,
        "--verifier-cmd 'sh library/inner.sh && sh tests/run.sh'",
    );
}

#[test]
fn a_verifier_that_uses_git_cannot_reach_the_users_repository() {
    let project = Project::fixture("sound").file(
        ".git/hooks/post-checkout",
        "#!/bin/sh\necho x >\"$STATE/hook\"\n",
    );
    project.sh("chmod +x .git/hooks/post-checkout");
    let git_folder = project.root.join(".git").display().to_string();
    let project = project
        .env("GIT_INDEX_FILE", format!("{git_folder}/index"))
        .env("GIT_DIR", git_folder);
    assert_all_mutants_caught(
        &project,
        "--verifier-cmd 'git branch mine && git commit -qa --allow-empty -m mine && sh tests/run.sh'",
    );
    assert!(project.state("hook").is_empty());
}

#[test]
fn missing_git_is_named() {
    Project::fixture("sound")
        .env("PATH", "/nonexistent")
        .run("")
        .refused("git is not on PATH");
}
