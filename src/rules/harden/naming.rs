//! Naming a new test file so that the runner which finds the project's tests finds it too.

use crate::rules::pattern;

/// The name of `example`, with `mark` put in before any ending that marks it as a test.
pub fn beside(example: &str, mark: &str) -> String {
    let ending = pattern!(r"([._-](?:test|spec)s?|(?:Tests?|Spec|IT))?\.\w+$").find(example);
    let (start, ending) = example.split_at(ending.map_or(example.len(), |ending| ending.start()));
    format!("{start}_{mark}{ending}")
}

/// For a project with no test file in the language of `source`.
pub fn first_for(source: &str, mark: &str) -> String {
    let (path, extension) = source.rsplit_once('.').unwrap_or((source, "sh"));
    let stem = path.rsplit('/').next().unwrap_or(path);
    match extension {
        "py" => format!("tests/test_{stem}_{mark}.py"),
        "rs" => format!("tests/{stem}_{mark}.rs"),
        "go" => format!("{path}_{mark}_test.go"),
        _ => format!("test/{stem}_{mark}.test.{extension}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_name_follows_the_projects_habit() {
        assert_eq!(
            ["tests/test_a.py", "a.test.mjs", "a_test.go", "src/CartTest.java", "test/bool.js"]
                .map(|it| beside(it, "x")),
            ["tests/test_a_x.py", "a_x.test.mjs", "a_x_test.go", "src/Cart_xTest.java", "test/bool_x.js"]
        );
        assert_eq!(["src/a.py", "b/a.go"].map(|it| first_for(it, "x")), ["tests/test_a_x.py", "b/a_x_test.go"]);
    }
}
