//! The files in which a repository describes its hooks, for git or for a hook manager.

use serde_json::Value;

use crate::text::pattern;

pub const PRE_COMMIT: &str = "pre-commit";
pub const COMMIT_MSG: &str = "commit-msg";
pub const PRE_PUSH: &str = "pre-push";
pub const HOOKS: [&str; 3] = [PRE_COMMIT, PRE_PUSH, COMMIT_MSG];

const FOLDERS: [&str; 3] = [".githooks", ".git-hooks", ".hooks"];
const HUSKY_4: [&str; 6] = [
    ".huskyrc",
    ".huskyrc.json",
    ".huskyrc.yaml",
    ".huskyrc.yml",
    ".huskyrc.js",
    "husky.config.js",
];

/// One hook that a file describes.
#[derive(Debug, Clone, PartialEq)]
pub struct Source {
    pub file: String,
    pub hook: &'static str,
    /// How a clone is made to run it.
    pub arm: String,
    /// Words of which the installed hook holds one. None for a plain script.
    pub marks: &'static [&'static str],
    /// What it runs, as shell text.
    pub commands: String,
}

type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

/// `read` gives a file's text, by its path from the top of the repository.
pub fn find(read: Read) -> Vec<Source> {
    let each = |hook| {
        [
            husky(hook, read),
            lefthook(hook, read),
            pre_commit(hook, read),
            simple(hook, read),
            plain(hook, read),
        ]
    };
    HOOKS.into_iter().flat_map(each).flatten().collect()
}

fn parsed(file: &str, text: &str) -> Option<Value> {
    match file.rsplit('.').next() {
        Some("toml") => toml::from_str(text).ok(),
        Some("json" | "jsonc") => {
            jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()
        }
        _ => serde_yaml::from_str(text).ok(),
    }
}

/// The texts under these keys, at any depth, a line each.
fn under(value: &Value, keys: &[&str]) -> String {
    let field = |(key, value): (&String, &Value)| match value
        .as_str()
        .filter(|_| keys.contains(&key.as_str()))
    {
        Some(text) => format!("{text}\n"),
        None => under(value, keys),
    };
    match value {
        Value::Array(items) => items.iter().map(|item| under(item, keys)).collect(),
        Value::Object(fields) => fields.iter().map(field).collect(),
        _ => String::new(),
    }
}

/// The first of the files that names the hook, and its command. A file of JavaScript is only searched.
fn named_in(
    hook: &str,
    in_package: &str,
    files: &[String],
    read: Read,
) -> Option<(String, String)> {
    let search = regex::Regex::new(&format!(
        r#"(?m)["'\s]{hook}["']?\s*:\s*["'`]?(.*?)["'`]?,?\s*$"#
    ))
    .ok()?;
    let own = files.iter().find_map(|file| {
        let text = read(file)?;
        let command = parsed(file, &text)
            .map(|value| under(&value, &[hook]))
            .filter(|command| !command.is_empty());
        Some((
            file.clone(),
            command.or_else(|| Some(search.captures(&text)?[1].to_owned()))?,
        ))
    });
    let package = || {
        Some(under(
            &parsed("package.json", &read("package.json")?)?[in_package],
            &[hook],
        ))
    };
    own.or_else(|| {
        Some((
            "package.json".to_owned(),
            package().filter(|command| !command.is_empty())?,
        ))
    })
}

fn source(
    file: String,
    hook: &'static str,
    arm: &str,
    marks: &'static [&'static str],
    commands: String,
) -> Source {
    Source {
        file,
        hook,
        arm: arm.to_owned(),
        marks,
        commands,
    }
}

fn husky(hook: &'static str, read: Read) -> Option<Source> {
    let file = format!(".husky/{hook}");
    if let Some(script) = read(&file) {
        let version = read("package.json").and_then(|text| {
            Some(pattern!(r#""husky":\s*"\D*(\d+)"#).captures(&text)?[1].to_owned())
        });
        let is_older = version.map_or(script.contains("husky.sh"), |version| {
            version.len() == 1 && version.as_str() < "9"
        });
        return Some(source(
            file,
            hook,
            if is_older {
                "npx husky install"
            } else {
                "npx husky"
            },
            &[],
            script,
        ));
    }
    let (file, commands) = named_in(hook, "husky", &HUSKY_4.map(str::to_owned), read)?;
    Some(source(
        file,
        hook,
        "npm rebuild husky",
        &["husky.sh", "husky-run"],
        commands,
    ))
}

fn lefthook(hook: &'static str, read: Read) -> Option<Source> {
    let names = ["", "-local"]
        .into_iter()
        .flat_map(|local| ["", ".", ".config/"].map(|place| format!("{place}lefthook{local}")));
    let mut files = names.flat_map(|name| {
        ["yml", "yaml", "toml", "json", "jsonc"].map(|ending| format!("{name}.{ending}"))
    });
    files.find_map(|file| {
        let config = parsed(&file, &read(&file)?).unwrap_or_default();
        // Its hooks may all come from other files.
        let is_unseen = hook == PRE_COMMIT
            && (config.is_null()
                || ["extends", "remotes"]
                    .iter()
                    .any(|key| config.get(key).is_some()));
        let commands = pattern!(r"\{\w+\}")
            .replace_all(&under(&config[hook], &["run"]), "")
            .into_owned();
        (is_unseen || config.get(hook).is_some())
            .then(|| source(file, hook, "lefthook install", &["lefthook"], commands))
    })
}

fn pre_commit(hook: &'static str, read: Read) -> Option<Source> {
    let files = [
        ("prek.toml", "prek"),
        (".pre-commit-config.yaml", "pre-commit"),
        (".pre-commit-config.yml", "prek"),
    ];
    let (file, program, text) = files
        .into_iter()
        .find_map(|(file, program)| Some((file, program, read(file)?)))?;
    let config = parsed(file, &text).unwrap_or_default();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let names = |stages: &Value| {
        list(stages).iter().any(|stage| {
            [hook, hook.trim_start_matches("pre-")].contains(&stage.as_str().unwrap_or_default())
        })
    };
    let mut entries: Vec<Value> = list(&config["repos"])
        .iter()
        .flat_map(|repo| list(&repo["hooks"]))
        .collect();
    let has_none = entries.is_empty();
    entries.retain(|entry| entry.get("stages").map_or(hook == PRE_COMMIT, names));
    let command = |entry: &Value| {
        format!(
            "{}\n",
            entry["entry"]
                .as_str()
                .or(entry["id"].as_str())
                .unwrap_or_default()
                .replace("ruff-check", "ruff")
        )
    };
    let flag = if hook == PRE_COMMIT || names(&config["default_install_hook_types"]) {
        String::new()
    } else {
        format!(" --hook-type {hook}")
    };
    let marks = &["pre-commit-config", "pre-commit run", "pre_commit", "prek"];
    (!entries.is_empty() || (has_none && hook == PRE_COMMIT)).then(|| {
        source(
            file.to_owned(),
            hook,
            &format!("{program} install{flag}"),
            marks,
            entries.iter().map(command).collect(),
        )
    })
}

fn simple(hook: &'static str, read: Read) -> Option<Source> {
    let files = [".", ""]
        .map(|dot| {
            ["json", "js", "cjs", "mjs"].map(|ending| format!("{dot}simple-git-hooks.{ending}"))
        })
        .concat();
    let (file, commands) = named_in(hook, "simple-git-hooks", &files, read)?;
    Some(source(
        file,
        hook,
        "npx simple-git-hooks",
        &["SIMPLE_GIT_HOOKS"],
        commands,
    ))
}

fn plain(hook: &'static str, read: Read) -> Option<Source> {
    FOLDERS.into_iter().find_map(|folder| {
        let file = format!("{folder}/{hook}");
        let script = read(&file)?;
        Some(source(
            file,
            hook,
            &format!("git config core.hooksPath {folder}"),
            &[],
            script,
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_managers_file_gives_its_hooks_and_how_to_install_them() {
        let stages = "repos: [{ hooks: [{ id: a, stages: [push] }, { id: b, entry: scan, stages: [manual] }] }]";
        for (file, text, wanted) in [
            (
                "package.json",
                r#"{"husky": {"hooks": {"pre-push": "scan"}}}"#,
                "pre-push, npm rebuild husky: scan",
            ),
            (
                "husky.config.js",
                "module.exports = { hooks: {\n 'pre-commit': 'scan',\n} }",
                "pre-commit, npm rebuild husky: scan",
            ),
            (
                ".husky/commit-msg",
                ". _/husky.sh",
                "commit-msg, npx husky install: . _/husky.sh",
            ),
            (
                ".config/lefthook.jsonc",
                r#"{"pre-push": {"jobs": [{"run": "scan {files}"}]}} // ours"#,
                "pre-push, lefthook install: scan",
            ),
            (
                "prek.toml",
                "[[repos]]\nhooks = [{ id = 'scan' }]",
                "pre-commit, prek install: scan",
            ),
            (
                ".pre-commit-config.yaml",
                stages,
                "pre-push, pre-commit install --hook-type pre-push: a",
            ),
            (
                ".simple-git-hooks.json",
                r#"{"pre-commit": "scan"}"#,
                "pre-commit, npx simple-git-hooks: scan",
            ),
        ] {
            let found = find(&|name| (name == file).then(|| text.to_owned()));
            assert_eq!(
                Vec::from_iter(found.iter().map(|it| format!(
                    "{}, {}: {}",
                    it.hook,
                    it.arm,
                    it.commands.trim()
                ))),
                [wanted]
            );
        }
        assert_eq!(
            find(&|name| (name == "package.json")
                .then(|| r#"{"scripts": {"pre-commit": "a"}}"#.to_owned())),
            []
        );
    }
}
