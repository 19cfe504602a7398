//! The examples in the README and the docs, run as they are written, and their links.

use std::path::{Path, PathBuf};

use crate::project::Project;

const HOME: &str = env!("CARGO_MANIFEST_DIR");

/// What the examples take for granted: branches, a commit, and the files of earlier runs.
const HISTORY: &str = r#"
    git update-ref refs/remotes/origin/main main && git checkout -qb feature
    echo 'is_free() { [ "$1" -eq 0 ]; }' >>lib/shipping.sh && git commit -qam 'Tell what is free' && git tag 3f2a1c9
    "$FIREDRILL" --only gate --json --allow-warnings --record --attest evidence.json >OLD.json
    cp OLD.json NEW.json
    echo 0.json >>.git/info/exclude # The first shard's report is on another machine.
    mkdir -p ../.local/share/bash-completion/completions ../.local/share/man/man1"#;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = walkdir::WalkDir::new(Path::new(HOME).join("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let paths = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let read = |path: PathBuf| (path.clone(), std::fs::read_to_string(path).unwrap());
    paths
        .chain([Path::new(HOME).join("README.md")])
        .map(read)
        .collect()
}

/// The fenced blocks in `language` of all pages but the guides, which have projects of their own.
fn examples(language: &str) -> Vec<String> {
    let pages = pages()
        .into_iter()
        .filter(|(path, _)| !path.parent().unwrap().ends_with("guides"));
    blocks(pages.map(|(_, page)| page), language)
}

/// Without their indentation.
fn blocks(pages: impl IntoIterator<Item = String>, language: &str) -> Vec<String> {
    let mut examples = Vec::new();
    for page in pages {
        let mut lines = page.lines();
        while let Some(opener) =
            lines.find(|line| line.trim_start().strip_prefix("```") == Some(language))
        {
            let indent = opener.len() - opener.trim_start().len();
            let body = lines.by_ref().take_while(|line| line.trim() != "```");
            examples.push(
                body.map(|line| format!("{}\n", line.get(indent..).unwrap_or_default()))
                    .collect(),
            );
        }
    }
    assert!(!examples.is_empty(), "{language}");
    examples
}

fn project() -> Project {
    let project = Project::empty()
        .overlay("demo/before")
        .overlay("demo/fixed")
        .overlay("docs")
        .committed();
    project.sh(HISTORY);
    as_installed(project)
}

fn as_installed(project: Project) -> Project {
    let (binary, home) = (
        Path::new(env!("CARGO_BIN_EXE_firedrill")),
        project.root.parent().unwrap().to_owned(),
    );
    let path = format!(
        "{}:{}/bin:{}",
        binary.parent().unwrap().display(),
        project.root.display(),
        env!("PATH")
    );
    project
        .env("PATH", path)
        .env("HOME", home.to_string_lossy())
}

#[test]
#[ignore = "takes long"]
fn each_command_runs() {
    for example in examples("sh") {
        let project = project();
        // Judges take many calls, so only the examples that are about one keep it.
        let unused = if example.contains("risk") || example.contains("--against") {
            "/progress:/d"
        } else {
            "/progress:/d; /risk:/d"
        };
        project.sh(&format!(
            "sed '{unused}' firedrill.yaml >../config && cp ../config firedrill.yaml"
        ));
        for line in example
            .lines()
            .filter(|line| line.starts_with("firedrill") || line.contains("| firedrill"))
        {
            if line.starts_with("firedrill init") {
                project.sh("rm firedrill.yaml");
            }
            // A drill may fail, but the command must do its job.
            let said = project.sh(&format!("{{ {line}\n}} 2>&1 >/dev/null || [ $? -le 2 ]"));
            assert!(!said.contains("error:"), "{line}\n{said}");
        }
    }
}

#[test]
fn each_session_prints_what_is_shown() {
    follow(&project(), &examples("console"), "");
}

/// Runs each `$ ` line, and compares what it prints with the lines under it. A line of `...` stands for any lines.
fn follow(project: &Project, sessions: &[String], stderr: &str) {
    let mut last = "0".to_owned();
    for exchange in format!("\n{}", sessions.concat()).split("\n$ ").skip(1) {
        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let command = command.replace("$?", &last);
        let said = project.sh(&format!(
            "{{ {command}\n}} {stderr} && printf '\n0' || printf '\n%s' $?"
        ));
        let (said, code) = said.rsplit_once('\n').unwrap();
        let line = |line: &str| {
            if line == "..." {
                r"(.*\n)*".to_owned()
            } else {
                regex::escape(line) + r"\n"
            }
        };
        let pattern = regex::Regex::new(&format!(
            "^{}$",
            String::from_iter(shown.trim_end().lines().map(line))
        ));
        assert!(
            pattern.unwrap().is_match(said.trim_start_matches('\n')),
            "{command}\n{said}"
        );
        last = code.to_owned();
    }
}

/// The guide's sessions print what it shows.
fn follow_guide(name: &str, sample: &str) {
    let page = std::fs::read_to_string(format!("{HOME}/docs/guides/{name}.md")).unwrap();
    let project = as_installed(Project::empty());
    let start = blocks([page.clone()], "sh")
        .remove(0)
        .replace("fixtures/", &format!("'{HOME}'/fixtures/"));
    project.sh(&start.replace(&format!("/tmp/{sample}"), "."));
    follow(&project, &blocks([page], "console"), "2>&1");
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

#[test]
fn each_file_of_ours_loads() {
    let project = project().file(
        "../drills.yaml",
        "version: 1\ndrills: [../own]\nguardrails: { gate: , risk: }",
    );
    project.sh("mkdir ../own");
    for example in examples("yaml") {
        let value: serde_yaml::Value = serde_yaml::from_str(&example).unwrap();
        let (file, arguments) =
            match ["guardrails", "denylist", "version"].map(|key| value.get(key).is_some()) {
                [true, ..] => ("config.yaml", "list --config ../config.yaml"),
                [_, true, _] => (
                    "gate.yaml",
                    "check gate --action commit --paths a --gate-file ../gate.yaml",
                ),
                _ if value.get("maxAge").is_some() => {
                    ("policy.yaml", "report OLD.json --require ../policy.yaml")
                }
                [.., true] => ("own/a.yaml", "list --config ../drills.yaml"),
                _ => continue,
            };
        std::fs::write(project.beside(file), &example).unwrap();
        let run = project.run(arguments);
        assert!(
            run.stderr.is_empty() && (run.code == 0 || file == "policy.yaml"),
            "{example}{}",
            run.stderr
        );
    }
}

#[test]
fn each_link_leads_somewhere() {
    let anchor = |heading: &str| {
        heading
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (path, page) in pages() {
        let links = page
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, place) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let text = std::fs::read_to_string(&target).unwrap_or_default();
            let has_place = text
                .lines()
                .any(|line| line.starts_with('#') && anchor(line.trim_start_matches('#')) == place);
            assert!(
                target.exists() && (place.is_empty() || has_place),
                "{}: {link}",
                path.display()
            );
        }
    }
}
