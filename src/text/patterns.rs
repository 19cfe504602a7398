//! Regular expressions that are written in our own source.

/// A pattern of our own, compiled when it is first used.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(concat!($($part),+)).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;
