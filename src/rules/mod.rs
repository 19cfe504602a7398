//! Pure decisions. Nothing here reads a file, starts a process or looks at the clock.

pub mod breaker;
pub mod build_failure;
pub mod codeowners;
pub mod gate;
pub mod glob;
pub mod harden;
pub mod hash;
pub mod hook_answer;
pub mod judging;
pub mod overlap;
pub mod panel;
mod patterns;
pub mod permission;
pub mod progress;
pub mod quoting;
pub mod secret;
pub mod signature;
pub mod spelling;
pub mod statistics;
pub mod test_runner;
pub mod words;

pub(crate) use patterns::pattern;

#[cfg(test)]
mod checks;
