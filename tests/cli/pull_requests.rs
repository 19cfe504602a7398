//! Mutation runs in a pull request: `--since` tries only what a branch changed, `--shard` splits a
//! run between machines, and `replay` runs one mutant again.

use std::fs;
use std::path::Path;

use crate::project::{Project, Report};

#[test]
fn since_takes_the_lines_changed_on_this_side_of_the_merge_base() {
    let project = Project::empty()
        .file("app/old name.sh", "[ a = b ]\n".repeat(9))
        .file("app/theirs.sh", "[ a = b ]\n")
        .committed();
    let base = project.sh("git rev-parse HEAD");
    // `main` moves on. The branch renames a file, and has committed, uncommitted and untracked lines.
    project.sh("git branch work && echo '[ c = d ]' >app/theirs.sh && git commit -qam theirs && git checkout -q work \
         && git mv 'app/old name.sh' 'app/né w.sh' && echo '[ e = f ]' >>'app/né w.sh' && git commit -qam ours \
         && echo '[ g = h ]' >>'app/né w.sh' && echo '[ i = j ]' >app/untracked.sh && echo '[ k = l ]' >outside.sh");
    let report = project.drill("app --since main --verifier-cmd true");
    assert_eq!(
        report.places("survived"),
        ["né w.sh:10", "né w.sh:11", "untracked.sh:1"]
    );
    assert!(report.notes().contains(&format!(
        "3 lines of source changed since the merge base {}",
        base.trim()
    )));
    project
        .run("--since nowhere --verifier-cmd true")
        .refused("`nowhere` is not a commit");
}

#[test]
fn a_change_with_no_mutable_line_neither_fails_nor_proves() {
    let report = Project::fixture("sound")
        .file("README.md", "x")
        .drill("--since main");
    report.ends(None, 0);
    assert_eq!(report.coverage("Verifier"), "partial");
    assert!(report.notes().contains("no mutable line"));
}

/// Flags for a run that is hard to merge: its tests are weak, and its build refuses some mutants,
/// so that replacements are drawn.
const SHARD_TEST_FLAGS: &str = r#"--no-cache --mutants 7 --min-score 0.1 --build 'git diff --unified=0 | (! grep "^-  .* -[gl][te] [0-9][0-9]")' --verifier-cmd '. lib/names.sh; is_admin admin && is_named a && is_blank ""'"#;

/// Drills one shard, and saves its report beside the checkout as `INDEX.json`.
fn drill_shard(project: &Project, index: usize, count: usize, flags: &str) -> Report {
    let report = project.drill(&format!(
        "{SHARD_TEST_FLAGS} --shard {index}/{count} {flags}"
    ));
    let path = project.beside(&format!("{index}.json"));
    fs::write(path, report.0.to_string()).unwrap();
    report
}

#[test]
fn merged_shards_equal_one_run() {
    let project = Project::fixture("sound");
    let mut whole = project.drill(SHARD_TEST_FLAGS);
    assert!(
        !whole.places("unviable").is_empty() && !whole.ids("waived").is_empty(),
        "{:#}",
        whole.0
    );

    for count in [3, 9] {
        let mut mutants_in_shards = 0;
        for index in 0..count {
            mutants_in_shards += drill_shard(&project, index, count, "").mutants().len();
        }
        assert_eq!(mutants_in_shards, whole.mutants().len());

        // The reports are given in reverse, since their order must not matter.
        let files: String = (0..count)
            .rev()
            .map(|index| format!(" ../{index}.json"))
            .collect();
        let merged = project.drill(&format!("report{files}"));
        whole.0["timestamp"] = merged.0["timestamp"].clone();
        // The closing control says how many catches its own shard repeated.
        whole.0["results"][3]["actual"] =
            merged.result("verifier.closing-control")["actual"].clone();
        assert_eq!(merged.0, whole.0);
    }
}

#[test]
fn a_shard_alone_is_never_proof() {
    let report = Project::fixture("sound").drill("--shard 0/2");
    assert_eq!((report.exit(), report.coverage("Verifier")), (0, "partial"));
}

#[test]
fn missing_repeated_and_foreign_shards_are_refused() {
    let project = Project::fixture("sound");
    drill_shard(&project, 0, 2, "");
    project
        .run("report ../0.json")
        .refused("shard 1/2 is missing");
    project
        .run("report ../0.json ../0.json")
        .refused("shard 0/2 is repeated");

    // A shard is foreign if it has another seed, or ran on other files.
    drill_shard(&project, 1, 2, "--seed 5");
    project
        .run("report ../0.json ../1.json")
        .refused("foreign shard");
    let project = project.file("extra.txt", "");
    drill_shard(&project, 1, 2, "");
    project
        .run("report ../0.json ../1.json")
        .refused("foreign shard");
    project
        .run("report firedrill.yaml")
        .refused("firedrill.yaml:1:");
    project.run("--shard 2/2").refused("K from 0");
}

/// Returns the path that a note such as `The worktree, with the mutant applied: PATH` ends in.
fn path_in_note(report: &Report, index: usize) -> &Path {
    let note = report.0["notes"][index].as_str().unwrap();
    let (_, path) = note.split_once(": ").unwrap();
    Path::new(path)
}

#[test]
fn replay_keeps_the_worktree_and_the_full_output() {
    let project = Project::fixture("sound");
    let report = project.drill("--scope lib/names.sh");
    // The first mutant comes after the four controls.
    let id = report.ids("passed")[4];
    let replayed = project.run(&format!("replay '{id}' --json")).report();
    assert_eq!(replayed.mutants(), [&report.result(id)["mutant"]]);

    // A later run must not sweep up what the replay kept.
    project.run("--mutants 1");
    let worktree = path_in_note(&replayed, 0);
    let mutated = fs::read_to_string(worktree.join("lib/names.sh")).unwrap();
    assert!(mutated.contains("!= admin"), "{mutated}");
    let output = fs::read_to_string(path_in_note(&replayed, 1)).unwrap();
    assert_eq!(output, "FAILED: is_admin\n");

    project
        .run("replay 'verifier.mutant[lib/names.sh:x:y]'")
        .refused("no mutant has the id");
}

#[test]
fn a_branch_that_only_weakens_tests_is_tried_on_the_code_that_they_ran() {
    let project = Project::fixture("sound");
    project.sh(
        "sed -i '/is_long/d; s/is_adult 18/is_adult 30/' tests/run.sh && git commit -qam weaker && git branch base",
    );

    // A survivor that the base's tests miss too is not the branch's doing.
    project.sh("echo '# Reworded.' >>tests/run.sh");
    let report = project.drill("--since base");
    assert!(
        report.exit() == 0 && report.notes().contains("old tests miss 1 survivor too"),
        "{:#}",
        report.0
    );

    project.sh("sed -i '/is_admin/d' tests/run.sh");
    let report = project.drill("--since base");
    assert_eq!((report.exit(), report.ids("failed").len()), (2, 1));
    report.has(
        report.ids("failed")[0],
        "failed",
        "the tests of the merge base catch it",
    );
}

#[test]
fn a_weaker_test_is_seen_beside_a_change_to_the_source() {
    let project = Project::fixture("sound");
    project.sh("git branch base; sed -i 's/is_adult 18/is_adult 30/' tests/run.sh; sed -i 's/= admin ]/= admin ] # Checked./' lib/names.sh");
    let report = project.drill("--since base");
    report.has(
        report.ids("failed")[0],
        "failed",
        "the tests of the merge base catch it",
    );
}

#[test]
fn a_branch_that_only_changes_which_tests_run_is_tried_too() {
    let project = Project::fixture("sound")
        .file("Makefile", "test:\n\tsh tests/run.sh\n")
        .committed();
    project.sh("git branch base; echo 'clean:' >>Makefile");
    let flags = r#"--since base --verifier-cmd "sh -c 'grep tests/ Makefile | sh'""#;
    assert_eq!(project.drill(flags).mutants().len(), 0);
    project.sh("sed -i 's/run.sh/run.sh || true/' Makefile");
    let report = project.drill(flags);
    report.has(
        report.ids("failed")[0],
        "failed",
        "the tests of the merge base catch it",
    );
}
