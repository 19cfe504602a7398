//! Turns the recipes of a Makefile into shell text. It goes by lines, and evaluates no variable or
//! condition.

use regex::Regex;

use crate::text::pattern;

pub const FILE_NAME: &str = "Makefile";

/// Whether a line of the Makefile starts with `target:`.
pub fn has_target(makefile: &str, target: &str) -> bool {
    let heading = format!("{target}:");
    makefile.lines().any(|line| line.starts_with(&heading))
}

/// Returns the commands of every recipe in a Makefile or justfile, without their `@` and `-`
/// prefixes.
pub fn all_commands(text: &str) -> Vec<String> {
    join_continued_lines(text)
        .lines()
        .filter(|line| line.starts_with(['\t', ' ']))
        .map(|line| line.trim_start_matches(['\t', ' ', '@', '-']).to_owned())
        .collect()
}

/// Returns the shell scripts that `make TARGET` runs, or `None` if the Makefile has no rule for it.
///
/// The first is a `make` command for the prerequisites. Each line of the recipe follows as a script
/// of its own, because make starts a new shell for each.
pub fn scripts_for(makefile: &str, target: &str) -> Option<Vec<String>> {
    // Captures `a b` from `target: a b # comment`, and then the indented lines below it.
    let rule = Regex::new(&format!(
        r"(?m)^{}[ \t]*:(?<prerequisites>[^=\n#][^\n#]*)?.*\n(?<recipe>(?:\t.*\n?)*)",
        regex::escape(target)
    ))
    .ok()?
    .captures(makefile)?;
    let prerequisites = rule
        .name("prerequisites")
        .map_or("", |names| names.as_str());

    // A Makefile that sets `SHELL` or `.SHELLFLAGS` is assumed to ask for a strict shell.
    let shell_options = if pattern!(r"(?m)^\.?SHELL(FLAGS)?\b").is_match(makefile) {
        "set -eo pipefail; "
    } else {
        ""
    };

    let mut scripts = vec![format!("make {prerequisites}")];
    for line in recipe_as_shell(&rule["recipe"]).lines() {
        scripts.push(format!("{shell_options}{line}"));
    }
    Some(scripts)
}

/// Rewrites make's own syntax in a recipe as the shell text with the same effect.
fn recipe_as_shell(recipe: &str) -> String {
    let text = join_continued_lines(recipe)
        .replace("$(MAKE)", "make")
        .replace("$$", "$");
    // make ignores the failure of a line that starts with `-`.
    let text = pattern!(r"(?m)^\t@?-(.*)").replace_all(&text, "$1 || true");
    let text = pattern!(r"(?m)^\t@?").replace_all(&text, "");
    // A variable in the program's place, as in `$(PYTHON) -m pytest`, is assumed to name Python.
    pattern!(r"(?m)^\$[({]\w+[)}] ")
        .replace_all(&text, "python ")
        .into_owned()
}

fn join_continued_lines(text: &str) -> String {
    text.replace("\\\n", " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_runs_its_prerequisites_and_then_each_line() {
        let makefile = "test: lint # all\n\t@$(PYTHON) -m pytest\n\t-rm $$LOG\nlint:\n\truff\n";
        assert_eq!(
            scripts_for(makefile, "test").unwrap(),
            ["make  lint ", "python -m pytest", "rm $LOG || true"]
        );
        assert_eq!(scripts_for(makefile, "other"), None);
    }
}
