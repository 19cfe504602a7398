//! Mutation runs with real compilers and interpreters.

use crate::project::Project;

/// Runs a language's sample project. Checks that every mutant builds, and that the report says why
/// the tests miss three of them.
fn check_sample(language: &str) {
    let report = Project::fixture(&format!("languages/{language}")).drill("");

    let mut missed = report.mutants();
    missed.retain(|mutant| {
        // In most languages one forced condition survives too, because it changes nothing.
        let is_harmless =
            mutant["operator"] == "forced-condition" && mutant["status"] == "survived";
        mutant["status"] != "caught" && !is_harmless
    });
    let reaches: Vec<_> = missed.iter().map(|mutant| &mutant["reach"]).collect();
    assert_eq!(
        reaches,
        [
            "run-but-not-checked",
            "run-but-not-checked",
            "never-reached"
        ],
        "{missed:#?}"
    );
    assert!(report.places("survived").len() <= 4);
    assert!(report.score().is_some());
    assert!(!report.notes().contains("cannot be told"));
}

/// Defines a test for each language, named after its sample. The prefix `sweep_` marks a long test.
macro_rules! samples {
    ($($(#[$attribute:meta])* $language:ident),*) => {$(
        #[test]
        $(#[$attribute])*
        fn $language() {
            check_sample(stringify!($language).trim_start_matches("sweep_"));
        }
    )*};
}

samples! {
    c, rust, shell,
    #[ignore = "needs g++"] sweep_cpp,
    #[ignore = "needs mono"] sweep_csharp,
    #[ignore = "needs go"] go,
    #[ignore = "needs a JDK"] sweep_java,
    #[ignore = "needs node"] javascript,
    #[ignore = "needs php"] php,
    #[ignore = "needs python3"] python,
    #[ignore = "needs ruby"] ruby,
    #[ignore = "needs tsc"] sweep_typescript
}

/// Returns the Rust sample with `lib` as its `src/lib.rs`, not yet committed.
fn small_crate(lib: &str) -> Project {
    Project::empty()
        .overlay("languages/rust")
        .file("src/lib.rs", lib)
}

#[test]
fn an_inherited_target_folder_is_not_shared() {
    let project =
        small_crate("pub fn f(a: u8) -> bool { a == 1 }\n#[test]\nfn t() { assert!(f(1)) }\n")
            .committed();
    let shared = project.beside("shared");
    let report = project
        .env("CARGO_TARGET_DIR", shared.display().to_string())
        .drill("");
    report.ends(Some(1.0), 0);
    assert!(!shared.exists());
    assert!(report.notes().contains("CARGO_TARGET_DIR"));
}

#[test]
fn cargo_build_alone_scores_zero_and_modules_that_are_off_are_not_scored() {
    let lib = "\
#[cfg(any())]
mod off;
#[cfg(test)]
mod helpers;
pub fn f(a: u8) -> bool { a == 1 }
pub fn g() -> Vec<u8> {
    let mut a = Vec::new();
    a.push(1_u8);
    drop(a[0].count_ones());
    a
}
";
    let other = "pub fn f(a: u8) -> bool { a == 1 }\n";
    let report = small_crate(lib)
        .file("src/off.rs", other)
        .file("src/helpers.rs", other)
        .committed()
        .drill("--verifier-cmd 'cargo build --offline'");
    report.ends(Some(0.0), 2);
    assert_eq!(
        report.places("survived"),
        ["src/lib.rs:5", "src/lib.rs:7", "src/lib.rs:10"]
    );
    assert_eq!(report.places("unviable"), ["src/lib.rs:8"]);
    assert_eq!(report.places("not-built"), ["src/off.rs:1"]);
}

#[test]
#[ignore = "needs tsc"]
fn tsc_alone_scores_zero() {
    let narrowing = "export const size = (a?: string) => a !== undefined && a.length > 1\n";
    let report = Project::empty().file("a.ts", narrowing).committed().drill(
        "--mutants all --verifier-cmd 'tsc --strict --noEmit --lib es5 --skipLibCheck a.ts'",
    );
    report.ends(Some(0.0), 2);
    assert_eq!(report.places("unviable").len(), 2);
}

#[test]
#[ignore = "needs go"]
fn go_files_for_another_platform_are_not_scored() {
    let project = Project::fixture("languages/go").file(
        "drive_windows.go",
        "package shop\n\nfunc IsDrive(c byte) bool {\n\treturn c == 'C'\n}\n",
    );
    assert_eq!(
        project
            .drill("--scope drive_windows.go")
            .places("not-built"),
        ["drive_windows.go:4"]
    );
}

/// The score of the Python sample, whose tests miss 3 of its 15 mutants.
const PYTHON_SAMPLE_SCORE: f64 = 12.0 / 15.0;

/// Returns the Python sample under `src`, with a virtual environment that points at it as `pip install -e` does.
fn editable_install() -> Project {
    let project = Project::fixture("languages/python");
    project.sh(r#"mkdir src && mv shop.py src && echo .venv >>.gitignore && python3 -m venv --without-pip .venv
           echo "$PWD/src" >"$(echo .venv/lib/python*)/site-packages/__editable__.shop.pth"
           .venv/bin/python test_shop.py"#);
    project
}

#[test]
#[ignore = "needs python3"]
fn an_editable_install_is_named_and_each_fix_works() {
    let project = editable_install();
    let python = format!(
        "\"{}/.venv/bin/python\" test_shop.py",
        project.root.display()
    );
    let report = project.drill(&format!("--verifier-cmd '{python}'"));
    report.ends(None, 2);
    report.has("verifier.isolation", "failed", "the editable install");
    project
        .drill("--copy .venv --verifier-cmd '.venv/bin/python test_shop.py'")
        .ends(Some(PYTHON_SAMPLE_SCORE), 2);
    project
        .drill(&format!("--verifier-cmd 'PYTHONPATH=src {python}'"))
        .ends(Some(PYTHON_SAMPLE_SCORE), 2);
}

#[test]
#[ignore = "needs python3"]
fn an_inherited_pythonpath_is_overridden() {
    let project = editable_install();
    let sources = project.root.join("src").display().to_string();
    let report = project.env("PYTHONPATH", sources).drill("");
    report.ends(Some(PYTHON_SAMPLE_SCORE), 2);
    assert!(report.notes().contains("PYTHONPATH"));
}
