//! The project's files that a guard's script loads, as far as its text shows.

use std::path::{Component, Path, PathBuf};

use crate::mutate::Language;
use crate::text::pattern;

const ENDINGS: [&str; 8] = [
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".rb",
    "/__init__.py",
    "/index.js",
];

/// `is_file` is asked about paths from the root. A script also names the files that it protects, so one outside its
/// own folder counts only on a line that loads, runs or reads something.
pub fn loaded_by(script: &str, text: &str, is_file: &dyn Fn(&str) -> bool) -> Vec<String> {
    let folder = Path::new(script).parent().unwrap_or(Path::new(""));
    let imports = pattern!(r"^\s*(from|import)\s|\b(require(_relative)?|import)\b|\bfrom ['\x22]");
    let loads = pattern!(
        r"(^|[;&|(]|\b(then|do|if|exec|run:|entry:))\s*(\.|source|(ba|z)?sh|python[\d.]*|node|ruby|perl|cat|uv run|npx tsx|bun|deno run)\s",
        r"|\s(-f|-c|--(config|file|baseline|rules))[\s=]|\b(open|read_text|readFile(Sync)?|load)\(|<\s*['\x22$\w.]|^\s*['\x22]?(\./|\$)"
    );
    let mut found = Vec::new();
    for line in text
        .lines()
        .filter(|line| !pattern!(r"^\s*(#|//|echo |printf )").is_match(line))
    {
        let (is_import, is_load) = (imports.is_match(line), loads.is_match(line));
        for word in pattern!(r"\$\w+|[\w./@+-]+")
            .find_iter(line)
            .map(|word| word.as_str().trim_start_matches('/'))
        {
            let module = word.trim_start_matches('.').replace('.', "/");
            let modules = ENDINGS
                .iter()
                .filter(|_| is_import)
                .flat_map(|ending| [format!("{word}{ending}"), format!("{module}{ending}")]);
            for name in modules.chain([word.to_owned()]) {
                let beside = inner(&folder.join(&name));
                let is_own =
                    |path: &String| folder != Path::new("") && Path::new(path).starts_with(folder);
                let paths = beside.into_iter().chain(inner(Path::new(&name)));
                found.extend(
                    paths.filter(|path| (is_import || is_load || is_own(path)) && is_file(path)),
                );
            }
        }
    }
    found
}

pub fn is_script(path: &str, text: &str) -> bool {
    Language::by_extension(path).is_some() || text.starts_with("#!") || path.starts_with(".husky/")
}

/// Without `.` and `..`. `None` if it leaves the root.
fn inner(path: &Path) -> Option<String> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::ParentDir if !plain.pop() => return None,
            _ => {}
        }
    }
    plain.to_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_loaded_counts_and_what_is_only_named_does_not() {
        let files = [
            "hooks/lib.sh",
            "hooks/rules/git.py",
            "shared/words.txt",
            "shared/match.js",
            "src/app.js",
        ];
        for (line, loaded) in [
            (r#". "$(dirname "$0")/lib.sh""#, Some(0)),
            ("from rules.git import refuses", Some(1)),
            (r#"grep -qf x -f "$ROOT/shared/words.txt""#, Some(2)),
            ("const { match } = require('../shared/match');", Some(3)),
            ("case $path in src/app.js) exit 2 ;; esac", None),
            ("# source hooks/lib.sh", None),
        ] {
            let found = loaded_by("hooks/guard", line, &|path| files.contains(&path));
            assert_eq!(
                found.first().map(String::as_str),
                loaded.map(|at| files[at]),
                "{line}"
            );
        }
    }
}
