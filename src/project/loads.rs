//! Finds the project's files that a script imports, runs or reads, as far as its text shows.

use std::path::{Component, Path, PathBuf};

use crate::mutate::Language;
use crate::text::pattern;

/// What an import may leave off the path of the file that it names.
const MODULE_SUFFIXES: [&str; 8] = [
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".rb",
    "/__init__.py",
    "/index.js",
];

/// Whether a file is code, and so may load other files. husky's hooks need neither an extension nor
/// a `#!` line.
pub fn is_script(path: &str, text: &str) -> bool {
    Language::by_extension(path).is_some() || text.starts_with("#!") || path.starts_with(".husky/")
}

/// Returns the files that the script at `script_path` loads, possibly with repeats. All paths are
/// from the root.
///
/// A guard's script also names the files that it protects. So a file outside the script's own
/// folder counts only on a line that imports, runs or reads something.
pub fn files_loaded_by(
    script_path: &str,
    text: &str,
    is_file: impl Fn(&str) -> bool,
) -> Vec<String> {
    let folder = Path::new(script_path).parent().unwrap_or(Path::new(""));
    let comment_or_message = pattern!(r"^\s*(#|//|echo |printf )");

    let mut files = Vec::new();
    for line in text.lines() {
        if comment_or_message.is_match(line) {
            continue;
        }
        let is_loading = imports(line) || runs_or_reads(line);
        for name in possible_file_names(line) {
            // A name may be relative to the script or to the root.
            let paths = [normalise(&folder.join(&name)), normalise(Path::new(&name))];
            for path in paths.into_iter().flatten() {
                let is_in_script_folder =
                    folder != Path::new("") && Path::new(&path).starts_with(folder);
                if (is_loading || is_in_script_folder) && is_file(&path) {
                    files.push(path);
                }
            }
        }
    }
    files
}

/// Whether a line imports a module, as `from a import b` and `require('./a')` do.
fn imports(line: &str) -> bool {
    pattern!(r"^\s*(from|import)\s|\b(require(_relative)?|import)\b|\bfrom ['\x22]").is_match(line)
}

/// Whether a line looks as if it runs a script or reads a file.
fn runs_or_reads(line: &str) -> bool {
    pattern!(
        // A command that runs or reads its argument, as in `source lib.sh` and `then python3 a.py`.
        r"(^|[;&|(]|\b(then|do|if|exec|run:|entry:))\s*(\.|source|(ba|z)?sh|python[\d.]*|node|ruby|perl|cat|uv run|npx tsx|bun|deno run)\s",
        // A flag that takes a file, as in `grep -f words.txt`.
        r"|\s(-f|-c|--(config|file|baseline|rules))[\s=]",
        // A function that reads a file, or a redirection from one.
        r"|\b(open|read_text|readFile(Sync)?|load)\(|<\s*['\x22$\w.]",
        // A command that is itself a path, as in `./check` and `"$DIR/check"`.
        r"|^\s*['\x22]?(\./|\$)",
    )
    .is_match(line)
}

/// Returns the words of a line. On a line that imports, it adds the files that each word could name
/// as a module.
fn possible_file_names(line: &str) -> Vec<String> {
    let is_import = imports(line);
    let mut names = Vec::new();
    // A variable is a word of its own, so `$ROOT/a.txt` gives `$ROOT` and `/a.txt`.
    for word in pattern!(r"\$\w+|[\w./@+-]+").find_iter(line) {
        let word = word.as_str().trim_start_matches('/');
        if is_import {
            let python_module = word.trim_start_matches('.').replace('.', "/");
            for suffix in MODULE_SUFFIXES {
                names.push(format!("{word}{suffix}"));
                names.push(format!("{python_module}{suffix}"));
            }
        }
        names.push(word.to_owned());
    }
    names
}

/// Resolves the `.` and `..` in a path from the root. Returns `None` if the path leaves the root.
fn normalise(path: &Path) -> Option<String> {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => normal.push(name),
            Component::ParentDir => {
                let had_parent = normal.pop();
                if !had_parent {
                    return None;
                }
            }
            _ => {}
        }
    }
    normal.to_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [&str; 5] = [
        "hooks/lib.sh",
        "hooks/rules/git.py",
        "shared/words.txt",
        "shared/match.js",
        "src/app.js",
    ];

    #[test]
    fn what_is_loaded_counts_and_what_is_only_named_does_not() {
        for (line, expected) in [
            (r#". "$(dirname "$0")/lib.sh""#, Some("hooks/lib.sh")),
            ("from rules.git import refuses", Some("hooks/rules/git.py")),
            (
                r#"grep -qf x -f "$ROOT/shared/words.txt""#,
                Some("shared/words.txt"),
            ),
            (
                "const { match } = require('../shared/match');",
                Some("shared/match.js"),
            ),
            ("case $path in src/app.js) exit 2 ;; esac", None),
            ("# source hooks/lib.sh", None),
        ] {
            let loaded = files_loaded_by("hooks/guard", line, |path| FILES.contains(&path));
            assert_eq!(loaded.first().map(String::as_str), expected, "{line}");
        }
    }
}
