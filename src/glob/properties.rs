//! Checks properties that must hold for any glob. The seeded tests and the fuzzer both call this.

use crate::glob::{self, Glob};

/// Panics if escaping, inverting or sampling goes wrong. `text` has a glob on its first line, and
/// a path after it.
pub fn glob(text: &str) {
    let (pattern, path) = text.split_once('\n').unwrap_or((text, "a/b"));
    if glob::is_real_path(path)
        && let Ok(exact) = Glob::new(&glob::escape(path))
    {
        assert!(
            exact.matches(path) && !exact.matches(&format!("{path}x")),
            "an escaped path matches only itself"
        );
    }
    let (Ok(glob), Ok(inverse)) = (Glob::new(pattern), Glob::new(&format!("!{pattern}"))) else {
        return;
    };
    if !pattern.is_empty() && !pattern.starts_with('#') {
        assert_ne!(glob.matches(path), inverse.matches(path));
    }
    for sample in glob.samples().take(3) {
        assert!(
            glob::is_real_path(&sample) && glob.matches(&sample) && !inverse.matches(&sample),
            "{sample}"
        );
        assert!(
            glob::near_misses(&sample)
                .iter()
                .all(|miss| *miss != sample && glob::is_real_path(miss))
        );
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::text::test_data::config;

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn globs(text in r"[a-c*?!@+(){}\[\]|,./\\:é😀-]{1,16}\n[a-c./\\{},\[!#é😀]{0,8}") {
            super::glob(&text);
        }
    }
}
