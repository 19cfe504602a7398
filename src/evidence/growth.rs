//! Whether a file of tests has only grown, so that the tests which were drilled still do what they did.

use crate::text::pattern;

/// A line with its number. Blank lines and imports come and go in ordinary work.
type Line<'a> = (usize, &'a str);

fn lines(text: &str) -> Vec<Line<'_>> {
    let is_import = |line: &str| {
        pattern!(r"^\s*(import|from|use)\b[^;]*;?$|^\s*(const|let|var) .*= require\(")
            .is_match(line)
    };
    (1..)
        .zip(text.lines().map(str::trim_end))
        .filter(|(_, line)| !line.is_empty() && !is_import(line))
        .collect()
}

/// The first line of the new text at which an old one is missing, or at which something was added that may disarm the rest.
pub fn first_weakening(path: &str, old: &str, new: &str) -> Option<usize> {
    let (before, after) = (lines(old), lines(new));
    let (mut at, mut blocks) = (0, Vec::new());
    for (_, line) in &before {
        let Some(skipped) = after[at..].iter().position(|(_, own)| own == line) else {
            return Some(
                after
                    .get(at)
                    .or(after.last())
                    .map_or(1, |(number, _)| *number),
            );
        };
        blocks.push(&after[at..at + skipped]);
        at += skipped + 1;
    }
    // Without `set -e` or an `exit`, a script ends with the status of its last command.
    let is_lax = path.ends_with("sh")
        && !pattern!(r"(?m)^\s*set -\w*e|^#!.* -\w*e|errexit|\bexit\b").is_match(old);
    let is_appended =
        |(_, line): &&Line| is_lax && !pattern!(r"^\s*#|\|\| *(exit|fail)").is_match(line);
    let appended = after[at..]
        .iter()
        .find(is_appended)
        .map(|(number, _)| *number);
    blocks
        .into_iter()
        .chain([&after[at..]])
        .find_map(|block| disarms(block, &before))
        .or(appended)
}

fn disarms(block: &[Line], old: &[Line]) -> Option<usize> {
    let code = Vec::from_iter(
        block
            .iter()
            .filter(|(_, line)| !pattern!(r"^\s*(//|#($|[^\[!]))").is_match(line)),
    );
    let (first, last) = (code.first()?, code.last()?);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_definition = pattern!(
        r"^\s*(@|#\[|(async |pub )?(def|class|fn|func|function)\b|(x?it|x?test|describe)\b)"
    )
    .is_match(first.1);
    let skips = pattern!(r"(?i)skip|xfail|ignore|\breturn\b|\bexit 0\b|\bif (false|0)\b");
    let is_marker = |line: &str| pattern!(r"^\s*(@|#\[)").is_match(line);
    // What a new test or helper skips or returns is its own affair. A marker at its end is on the old test that follows.
    let is_inside = |line: &Line| {
        let has_own_test = code
            .iter()
            .any(|next| next.0 > line.0 && !is_marker(next.1));
        is_definition && (indent(line.1) > indent(first.1) || (is_marker(line.1) && has_own_test))
    };
    let name = |line: &str| {
        pattern!(r"^\s*(def test|class |function test)\w*")
            .find(line)
            .map(|found| found.as_str().to_owned())
    };
    let is_redefined = |line: &Line| {
        name(line.1).is_some_and(|new| old.iter().any(|(_, own)| name(own).as_ref() == Some(&new)))
    };
    let ends_all = pattern!(
        r"\.only\b|\b(_exit|process\.exit|sys\.exit|os\.Exit)\(|^\s*(set \+e|trap )|^__test__|^#!\[cfg"
    );
    let count = |mark: &str| {
        code.iter()
            .map(|(_, line)| line.matches(mark).count())
            .sum::<usize>()
    };
    let opens_comment = count("\"\"\"") % 2 + count("\'\'\'") % 2 > 0
        || (last.1.trim_start().starts_with("/*") && !last.1.contains("*/"));
    let harmful = code.iter().find(|line| {
        ends_all.is_match(line.1)
            || is_redefined(line)
            || (skips.is_match(line.1) && !is_inside(line))
    });
    harmful
        .or(opens_comment.then_some(first))
        .map(|(number, _)| *number)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "import a\n\nclass T(Case):\n    def test_a(self):\n        check(1)\n";

    #[test]
    fn new_tests_and_helpers_are_ordinary_work() {
        for added in [
            "        check(2)\n",
            "class U(Case):\n    def make(self):\n        return 2\n",
            "    @skip('later')\n    def test_b(self):\n        \"\"\"Soon.\"\"\"\n",
            "# Do not skip these.\nimport b\n",
        ] {
            assert_eq!(
                first_weakening("t.py", OLD, &format!("{OLD}{added}")),
                None,
                "{added}"
            );
        }
        assert_eq!(
            first_weakening("t.sh", "set -eu\ncheck\n", "set -eu\ncheck\necho done\n"),
            None
        );
    }

    #[test]
    fn an_addition_that_disarms_the_old_tests_is_found_with_its_line() {
        for (new, line) in [
            (OLD.replace("check(1)", "check(2)"), 5),
            (OLD.replace("    def", "    @skip\n    def"), 4),
            (
                OLD.replace("        check", "        return\n        check"),
                5,
            ),
            (OLD.replace("class", "\"\"\"\nclass") + "\"\"\"\n", 3),
            (format!("{OLD}    def test_a(self):\n        pass\n"), 6),
            (format!("{OLD}import os; os._exit(0)\n"), 6),
        ] {
            assert_eq!(first_weakening("t.py", OLD, &new), Some(line), "{new}");
        }
        assert_eq!(
            first_weakening("t.sh", "check\n", "check\necho done\n"),
            Some(2)
        );
    }
}
