//! How the Action and the pre-commit hook get their binary, and the Action under `act`.

use crate::project::Project;

const HOME: &str = env!("CARGO_MANIFEST_DIR");

/// Beside the project: `ours`, with what a checkout of this repository needs, and a `release` of the test binary.
fn released() -> Project {
    let project = Project::fixture("sound");
    project.sh(&format!(
        r#"cd ..; mkdir -p ours/scripts ours/src ours/drills ours/fixtures/demo release
        cp '{HOME}'/action.yml '{HOME}'/Cargo.toml '{HOME}'/.pre-commit-hooks.yaml ours; cp '{HOME}'/scripts/launch '{HOME}'/scripts/source-id ours/scripts
        touch ours/Cargo.lock ours/src/a ours/drills/a ours/fixtures/demo/a; cd release
        printf '#!/bin/sh\nexec "%s" "$@"\n' "$FIREDRILL" >firedrill; chmod +x firedrill
        archive=firedrill-$(uname -s | tr A-Z a-z)-$(uname -m | sed s/arm64/aarch64/).tar.gz
        ../ours/scripts/source-id >"$archive.source"
        tar -czf "$archive" firedrill; {{ sha256sum "$archive" || shasum -a 256 "$archive"; }} >"$archive.sha256""#
    ));
    let [release, cache] =
        ["release", "kept"].map(|name| project.beside(name).display().to_string());
    project
        .env("FIREDRILL_RELEASE", format!("file://{release}"))
        .env("XDG_CACHE_HOME", cache)
}

fn launch(project: &Project) -> String {
    project.sh("../ours/scripts/launch --version 2>&1 || echo $?")
}

#[test]
fn a_prebuilt_binary_is_checked_and_kept() {
    let project = released();
    project.sh(
        "cp -R ../release ../sound && for archive in ../release/*.gz; do echo >>\"$archive\"; done",
    );
    assert!(launch(&project).ends_with("does not match its checksum\n2\n"));
    project.sh("rm ../release/*.sha256");
    assert!(launch(&project).ends_with("has no checksum\n2\n"));
    project.sh("cp ../sound/* ../release");
    assert!(launch(&project).starts_with("firedrill "));
    project.sh("rm -r ../release");
    assert!(launch(&project).starts_with("firedrill "));
}

/// Puts a program at the start of the project's PATH.
fn with_program(project: Project, name: &str, script: &str) -> Project {
    let project = project.file(&format!("../bin/{name}"), script);
    project.sh("chmod +x ../bin/*");
    let path = format!(
        "{}:{}",
        project.beside("bin").display(),
        std::env::var("PATH").unwrap()
    );
    project.env("PATH", path)
}

/// A `cargo` that records its folder and toolchain in `$STATE/builds`, and installs the test binary.
const FAKE_CARGO: &str = r#"#!/bin/sh
echo "${PWD##*/} ${RUSTUP_TOOLCHAIN-}" >>"$STATE/builds"
until [ $1 = --root ]; do shift; done
ln -s "$FIREDRILL" "$2/bin"
"#;

#[test]
fn without_a_release_it_is_built_once_and_away_from_the_users_toolchain_file() {
    let project = with_program(released(), "cargo", FAKE_CARGO).env("RUSTUP_TOOLCHAIN", "1.40");
    project.sh("rm -r ../release");

    assert!(launch(&project).contains("built once\nfiredrill "));
    assert!(launch(&project).starts_with("firedrill "));
    assert_eq!(project.state("builds"), ["ours "]);
}

#[test]
fn a_commit_after_the_release_is_built_although_it_has_the_same_version() {
    let project = with_program(released(), "cargo", FAKE_CARGO);
    assert!(launch(&project).starts_with("firedrill "));
    assert_eq!(project.state("builds").len(), 0);

    project.sh("echo changed >>../ours/src/a");

    assert!(launch(&project).contains("built once\nfiredrill "));
    assert_eq!(project.state("builds").len(), 1);
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_runs_the_hook_when_a_guardrail_changes() {
    let project = released()
        .file("gate.yaml", "version: 1\ndenylist: []\n")
        .guardrails("gate:");
    let output = project.sh(
        r#"(cd ../ours && git init -q && git add -A && git commit -qm ours); git add -A
        PRE_COMMIT_HOME="$STATE" pre-commit try-repo ../ours firedrill 2>&1 || echo refused"#,
    );
    assert!(
        output.contains("NOT PROVEN") && output.ends_with("refused\n"),
        "{output}"
    );
}

/// Runs `workflow` in host mode. Scripts stand in for the actions that need GitHub's servers.
fn act(project: Project, workflow: &str) -> String {
    let stand_in = |inputs: &str, run: &str| {
        format!(
            "inputs: {{ {inputs} }}\nruns: {{ using: composite, steps: [{{ shell: bash, run: '{run}' }}] }}\n"
        )
    };
    let project = project
        .file(".github/workflows/a.yml", workflow)
        .file(
            "../cache/restore/action.yml",
            stand_in("path: {}, key: {}", "true"),
        )
        .file(
            "../cache/save/action.yml",
            stand_in("path: {}, key: {}", "test -x ${{ inputs.path }}/firedrill"),
        )
        .file(
            "../up/action.yml",
            stand_in(
                "name: {}, path: {}",
                "cp ${{ inputs.path }} $STATE/artifacts",
            ),
        )
        .file(
            "../down/action.yml",
            stand_in(
                "path: {}, merge-multiple: {}",
                "cp -R $STATE/artifacts ${{ inputs.path }}",
            ),
        )
        .committed();
    project.sh(
        r#"mkdir "$STATE/artifacts"; here=${PWD%/*}; export HOME="$STATE" FIREDRILL_CACHE_DIR="$STATE/verdicts"
        act workflow_dispatch -P ubuntu-latest=-self-hosted --action-offline-mode --no-cache-server --container-daemon-socket - \
            --local-repository "OWNER/firedrill@main=$here/ours" --local-repository "actions/cache@v4=$here/cache" \
            --local-repository "actions/upload-artifact@v4=$here/up" --local-repository "actions/download-artifact@v4=$here/down" \
            2>&1 && echo green || echo red"#,
    )
}

#[test]
#[ignore = "needs act"]
fn the_action_installs_firedrill_and_fails_a_job_whose_tests_miss_everything() {
    let workflow = "on: workflow_dispatch\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n      - uses: OWNER/firedrill@main\n        with: { args: --verifier-cmd true --mutants 2 }\n";
    let output = act(released(), workflow);
    assert!(
        output.contains("NOT PROVEN")
            && output.contains("exit-code=2")
            && output.ends_with("red\n"),
        "{output}"
    );
}

#[test]
#[ignore = "needs act"]
fn the_action_uses_a_firedrill_on_path_only_if_it_is_ours() {
    let workflow = "on: workflow_dispatch\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n      - uses: OWNER/firedrill@main\n        with: { args: --verifier-cmd true --mutants 2 }\n";
    let ours = "#!/bin/sh\nexec \"$FIREDRILL\" \"$@\"\n";
    let another_tool = "#!/bin/sh\necho 'firedrill 0.2.0'\n";
    for (script, is_installed) in [(ours, false), (another_tool, true)] {
        let output = act(with_program(released(), "firedrill", script), workflow);
        assert!(output.contains("exit-code=2"), "{output}");
        assert_eq!(
            output.contains("Install firedrill"),
            is_installed,
            "{output}"
        );
    }
}

#[test]
#[ignore = "needs act"]
fn the_shard_recipe_runs_from_checkout_to_merged_report() {
    let recipe = std::fs::read_to_string(format!("{HOME}/docs/recipes/github-shards.yml")).unwrap();
    let output = act(released(), &recipe);
    assert!(
        output.contains("| **PROVEN** | Verifier Theater") && !output.contains("NOT PROVEN"),
        "{output}"
    );
    assert!(
        output.ends_with("green\n") && !output.contains("Inherited variables"),
        "{output}"
    );
}
