//! Regular expressions that are written in our own source.

/// Gives a `&Regex` for a pattern in our own source, which is compiled once, when it is first
/// used. Several string literals are joined.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(concat!($($part),+)).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;
