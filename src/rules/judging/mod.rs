//! What judges and routers decide, and how their words are read.

pub mod assessment;
pub mod change;
pub mod expectation;
pub mod mustache;
pub mod reply;
pub mod route;
pub mod rubric;
pub mod scale;
pub mod sections;

/// A pattern of our own, compiled when it is first used.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(concat!($($part),+)).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;
