//! Runs the examples in the README and the docs as they are written, and follows their links.
//!
//! The language of a fenced block decides how it is tested:
//!
//! | Language | Test |
//! |---|---|
//! | `sh` | Each firedrill command in it runs without an error. |
//! | `console` | Each `$ ` line prints the lines under it. |
//! | `yaml` | firedrill loads it, if it is one of firedrill's own files. |

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use crate::project::{BINARY, Project};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// Creates what the examples take for granted: branches, a commit, and the files of earlier runs.
const HISTORY: &str = r#"
    git update-ref refs/remotes/origin/main main && git checkout -qb feature
    echo 'is_free() { [ "$1" -eq 0 ]; }' >>lib/shipping.sh && git commit -qam 'Tell what is free' && git tag 3f2a1c9
    "$FIREDRILL" --only gate --json --allow-warnings --record --attest evidence.json >OLD.json
    cp OLD.json NEW.json
    echo 0.json >>.git/info/exclude # The first shard's report is on another machine.
    mkdir -p ../.local/share/bash-completion/completions ../.local/share/man/man1"#;

/// One Markdown file.
struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap();
        Self { path, text }
    }

    fn is_guide(&self) -> bool {
        self.path.parent().unwrap().ends_with("guides")
    }

    /// Returns the content of each fenced block in `language`, without the fence's indentation.
    fn blocks(&self, language: &str) -> Vec<String> {
        let opening_fence = format!("```{language}");
        let mut blocks = Vec::new();
        let mut lines = self.text.lines();
        while let Some(opener) = lines.find(|line| line.trim_start() == opening_fence) {
            let indent = opener.len() - opening_fence.len();
            let mut block = String::new();
            for line in lines.by_ref().take_while(|line| line.trim() != "```") {
                block.push_str(line.get(indent..).unwrap_or_default());
                block.push('\n');
            }
            blocks.push(block);
        }
        blocks
    }

    /// Returns the target of each link into this repository, such as `../a.md#b`.
    fn local_links(&self) -> Vec<&str> {
        self.text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split_once(')'))
            .map(|(link, _)| link)
            .filter(|link| !link.contains("://"))
            .collect()
    }
}

/// Returns every page under `docs`, and then the README.
fn pages() -> Vec<Page> {
    let mut pages = Vec::new();
    for entry in WalkDir::new(Path::new(REPOSITORY).join("docs")) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(Page::read(path));
        }
    }
    pages.push(Page::read(Path::new(REPOSITORY).join("README.md")));
    pages
}

/// Returns the blocks in `language` of all pages but the guides, which have projects of their own.
fn examples(language: &str) -> Vec<String> {
    let examples: Vec<String> = pages()
        .iter()
        .filter(|page| !page.is_guide())
        .flat_map(|page| page.blocks(language))
        .collect();
    assert!(!examples.is_empty(), "the docs have no {language} block");
    examples
}

/// Returns the project that the examples outside the guides run in.
fn example_project() -> Project {
    let project = Project::empty()
        .overlay("demo/before")
        .overlay("demo/fixed")
        .overlay("docs")
        .committed();
    project.sh(HISTORY);
    with_firedrill_installed(project)
}

/// Puts firedrill and the project's `bin` on `PATH`. The folder around the checkout becomes the
/// home folder, because some examples write there.
fn with_firedrill_installed(project: Project) -> Project {
    let path = format!(
        "{}:{}/bin:{}",
        Path::new(BINARY).parent().unwrap().display(),
        project.root.display(),
        std::env::var("PATH").unwrap()
    );
    let home = project.root.parent().unwrap().display().to_string();
    project.env("PATH", path).env("HOME", home)
}

/// Removes from the config the judges that `example` is not about, since they take many calls.
fn remove_unused_judges(project: &Project, example: &str) {
    let deletions = if example.contains("risk") || example.contains("--against") {
        "/progress:/d"
    } else {
        "/progress:/d; /risk:/d"
    };
    project.sh(&format!(
        "sed '{deletions}' firedrill.yaml >../config && cp ../config firedrill.yaml"
    ));
}

#[test]
#[ignore = "takes long"]
fn each_command_runs() {
    let mut commands_run = 0;
    for example in examples("sh") {
        let project = example_project();
        remove_unused_judges(&project, &example);
        for line in example.lines() {
            if !line.starts_with("firedrill") && !line.contains("| firedrill") {
                continue;
            }
            if line.starts_with("firedrill init") {
                project.sh("rm firedrill.yaml");
            }
            // A drill may fail, but the command must do its job.
            let stderr = project.sh(&format!("{{ {line}\n}} 2>&1 >/dev/null || [ $? -le 2 ]"));
            assert!(!stderr.contains("error:"), "{line}\n{stderr}");
            commands_run += 1;
        }
    }
    assert!(commands_run > 0, "no example runs firedrill");
}

/// The output that a `console` block shows.
#[derive(Clone, Copy)]
enum Shown {
    Stdout,
    StdoutAndStderr,
}

/// Runs each `$ ` line of the `console` blocks, and asserts that it prints the lines under it.
fn assert_sessions_match(project: &Project, sessions: &[String], shown: Shown) {
    let redirection = match shown {
        Shown::Stdout => "",
        Shown::StdoutAndStderr => "2>&1",
    };
    let transcript = format!("\n{}", sessions.concat());
    assert!(transcript.contains("\n$ "), "no session has a command");

    let mut last_exit_code = "0".to_owned();
    for exchange in transcript.split("\n$ ").skip(1) {
        let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
        // Each command gets a shell of its own, so `$?` has to be filled in here.
        let command = command.replace("$?", &last_exit_code);
        let printed = project.sh(&format!(
            "{{ {command}\n}} {redirection} && printf '\n0' || printf '\n%s' $?"
        ));
        let (output, exit_code) = printed.rsplit_once('\n').unwrap();
        assert!(
            output_pattern(expected).is_match(output.trim_start_matches('\n')),
            "{command}\n{output}"
        );
        last_exit_code = exit_code.to_owned();
    }
}

/// Returns a regex that matches exactly these lines. A line of `...` stands for any lines.
fn output_pattern(expected: &str) -> Regex {
    let mut pattern = String::new();
    for line in expected.trim_end().lines() {
        if line == "..." {
            pattern.push_str(r"(.*\n)*");
        } else {
            pattern.push_str(&regex::escape(line));
            pattern.push_str(r"\n");
        }
    }
    Regex::new(&format!("^{pattern}$")).unwrap()
}

#[test]
fn each_session_prints_what_is_shown() {
    assert_sessions_match(&example_project(), &examples("console"), Shown::Stdout);
}

/// Follows `docs/guides/NAME.md`, and asserts that its sessions print what it shows. Its first `sh`
/// block sets up a project in `/tmp/FOLDER`, which the test moves to its own checkout.
fn follow_guide(name: &str, folder: &str) {
    let page = Page::read(format!("{REPOSITORY}/docs/guides/{name}.md").into());
    let setup = page.blocks("sh")[0]
        .replace("fixtures/", &format!("'{REPOSITORY}'/fixtures/"))
        .replace(&format!("/tmp/{folder}"), ".");

    let project = with_firedrill_installed(Project::empty());
    project.sh(&setup);
    assert_sessions_match(&project, &page.blocks("console"), Shown::StdoutAndStderr);
}

#[test]
#[ignore = "takes long"]
fn the_guide_to_ci_holds() {
    follow_guide("ci", "shop");
}

#[test]
fn the_guide_to_judges_holds() {
    follow_guide("judge", "review");
}

#[test]
fn the_guide_to_audits_holds() {
    follow_guide("audit", "billing");
}

/// The YAML files that firedrill reads.
#[derive(Clone, Copy, PartialEq)]
enum YamlFile {
    Config,
    GatePolicy,
    /// The policy for `report --require`.
    ReportPolicy,
    Drills,
}

impl YamlFile {
    /// Tells the file by its keys. Returns `None` for another program's, such as a CI workflow.
    fn detect(text: &str) -> Option<Self> {
        let yaml: serde_yaml::Value = serde_yaml::from_str(text).unwrap();
        if yaml.get("guardrails").is_some() {
            Some(Self::Config)
        } else if yaml.get("denylist").is_some() {
            Some(Self::GatePolicy)
        } else if yaml.get("maxAge").is_some() {
            Some(Self::ReportPolicy)
        } else if yaml.get("version").is_some() {
            Some(Self::Drills)
        } else {
            None
        }
    }

    /// Returns where to save the file, beside the checkout, and the arguments that load it there.
    fn path_and_arguments(self) -> (&'static str, &'static str) {
        match self {
            Self::Config => ("config.yaml", "list --config ../config.yaml"),
            Self::GatePolicy => (
                "gate.yaml",
                "check gate --action commit --paths a --gate-file ../gate.yaml",
            ),
            Self::ReportPolicy => ("policy.yaml", "report OLD.json --require ../policy.yaml"),
            Self::Drills => ("own/a.yaml", "list --config ../drills.yaml"),
        }
    }
}

#[test]
fn each_file_of_ours_loads() {
    let project = example_project().file(
        "../drills.yaml",
        "version: 1\ndrills: [../own]\nguardrails: { gate: , risk: }",
    );
    project.sh("mkdir ../own");

    let mut files_loaded = 0;
    for example in examples("yaml") {
        let Some(file) = YamlFile::detect(&example) else {
            continue;
        };
        let (path, arguments) = file.path_and_arguments();
        fs::write(project.beside(path), &example).unwrap();

        let run = project.run(arguments);
        assert!(run.stderr.is_empty(), "{example}{}", run.stderr);
        // The saved report need not meet the example's policy.
        if file != YamlFile::ReportPolicy {
            assert_eq!(run.code, 0, "{example}");
        }
        files_loaded += 1;
    }
    assert!(files_loaded > 0, "no example is a file of firedrill's");
}

/// Returns the anchor of a heading, such as `what-proven-means` for `## What PROVEN means`.
fn heading_anchor(heading: &str) -> String {
    heading
        .trim_start_matches('#')
        .trim()
        .to_lowercase()
        .replace(' ', "-")
        .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
}

/// Whether the file that a link on `page` names exists, and has the heading that it names.
fn link_resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() {
        page.path.clone()
    } else {
        page.path.with_file_name(file)
    };
    if anchor.is_empty() {
        return target.exists();
    }
    let text = fs::read_to_string(target).unwrap_or_default();
    text.lines()
        .any(|line| line.starts_with('#') && heading_anchor(line) == anchor)
}

#[test]
fn each_link_leads_somewhere() {
    let mut links_checked = 0;
    for page in pages() {
        for link in page.local_links() {
            assert!(
                link_resolves(&page, link),
                "{}: {link}",
                page.path.display()
            );
            links_checked += 1;
        }
    }
    assert!(links_checked > 0, "the docs have no links");
}
