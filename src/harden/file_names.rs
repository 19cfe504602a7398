//! Names a new test file so that the runner which finds the project's other tests finds it too.
//!
//! Each name holds the name of the source file under test, and a `suffix` that tells the file for
//! one mutant (a small planted bug) from another's.

use crate::text::pattern;

/// Returns a path in the folder of the test file `example`, with the prefix or ending that marks
/// that file as a test.
///
/// For `tests/test_a.py`, the source `lib/fee.py` and the suffix `x`, that is
/// `tests/test_fee_x.py`.
pub fn beside_example(example: &str, source: &str, suffix: &str) -> String {
    // Captures what comes before and after the name itself: `tests/test_` and `.py` of `tests/test_a.py`, or `src/` and
    // `Test.java` of `src/CartTest.java`.
    let convention =
        pattern!(r"^((?:.*/)?(?:test[_-])?)[^/]*?((?:[._-](?:test|spec)s?|Tests?|Spec|IT)?\.\w+)$");
    let [start, ending] = match convention.captures(example) {
        Some(found) => found.extract().1,
        None => ["", ""],
    };
    let stem = SourcePath::parse(source).stem;
    format!("{start}{stem}_{suffix}{ending}")
}

/// Returns the path that is usual in the language of `source`, for a project that has no test file
/// to follow.
pub fn by_language(source: &str, suffix: &str) -> String {
    let SourcePath {
        without_extension,
        stem,
        extension,
    } = SourcePath::parse(source);
    match extension {
        "py" => format!("tests/test_{stem}_{suffix}.py"),
        "rs" => format!("tests/{stem}_{suffix}.rs"),
        "go" => format!("{without_extension}_{suffix}_test.go"),
        _ => format!("test/{stem}_{suffix}.test.{extension}"),
    }
}

/// The parts of a path such as `lib/fee.py`.
struct SourcePath<'a> {
    /// `lib/fee`
    without_extension: &'a str,
    /// `fee`
    stem: &'a str,
    /// `py`. A file with no extension is taken to be a shell script, and gets `sh`.
    extension: &'a str,
}

impl<'a> SourcePath<'a> {
    fn parse(path: &'a str) -> Self {
        let (without_extension, extension) = match path.rsplit_once('.') {
            // A dot in a folder's name starts no extension.
            Some((start, end)) if !end.contains('/') => (start, end),
            _ => (path, "sh"),
        };
        Self {
            without_extension,
            stem: without_extension.rsplit('/').next().unwrap_or_default(),
            extension,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_name_follows_the_projects_convention() {
        for (example, expected) in [
            ("tests/test_a.py", "tests/test_fee_x.py"),
            ("a.test.mjs", "fee_x.test.mjs"),
            ("a_test.go", "fee_x_test.go"),
            ("src/CartTest.java", "src/fee_xTest.java"),
            ("test/bool.js", "test/fee_x.js"),
        ] {
            assert_eq!(beside_example(example, "lib/fee.ext", "x"), expected);
        }
    }

    #[test]
    fn a_first_test_file_follows_the_languages_convention() {
        assert_eq!(by_language("src/a.py", "x"), "tests/test_a_x.py");
        assert_eq!(by_language("b/a.go", "x"), "b/a_x_test.go");
        assert_eq!(by_language("v1.2/run", "x"), "test/run_x.test.sh");
    }
}
