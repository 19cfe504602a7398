//! Naming a new test file so that the runner which finds the project's tests finds it too.

use crate::text::pattern;

/// A path without its extension, the last name in that, and the extension.
fn split(path: &str) -> (&str, &str, &str) {
    let (start, extension) = path
        .rsplit_once('.')
        .filter(|(_, end)| !end.contains('/'))
        .unwrap_or((path, "sh"));
    (start, start.rsplit('/').next().unwrap_or(start), extension)
}

/// A name after `source`, in the folder of `example` and with whatever marks that as a test.
pub fn beside(example: &str, source: &str, mark: &str) -> String {
    let name =
        pattern!(r"^((?:.*/)?(?:test[_-])?)[^/]*?((?:[._-](?:test|spec)s?|Tests?|Spec|IT)?\.\w+)$");
    let (_, [start, ending]) = name
        .captures(example)
        .map_or(("", ["", ""]), |found| found.extract());
    format!("{start}{}_{mark}{ending}", split(source).1)
}

/// For a project with no test file in the language of `source`.
pub fn first_for(source: &str, mark: &str) -> String {
    match split(source) {
        (_, stem, "py") => format!("tests/test_{stem}_{mark}.py"),
        (_, stem, "rs") => format!("tests/{stem}_{mark}.rs"),
        (path, _, "go") => format!("{path}_{mark}_test.go"),
        (_, stem, extension) => format!("test/{stem}_{mark}.test.{extension}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_name_follows_the_projects_habit() {
        let examples = [
            "tests/test_a.py",
            "a.test.mjs",
            "a_test.go",
            "src/CartTest.java",
            "test/bool.js",
        ];
        assert_eq!(
            examples.map(|example| beside(example, "lib/fee.ext", "x")),
            [
                "tests/test_fee_x.py",
                "fee_x.test.mjs",
                "fee_x_test.go",
                "src/fee_xTest.java",
                "test/fee_x.js"
            ]
        );
        let sources = ["src/a.py", "b/a.go", "v1.2/run"];
        assert_eq!(
            sources.map(|it| first_for(it, "x")),
            ["tests/test_a_x.py", "b/a_x_test.go", "test/run_x.test.sh"]
        );
    }
}
