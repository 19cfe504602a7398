//! Asking a model or a command: prompts, the HTTP client, the reply cache, and reading a verdict.

pub mod judge;
pub mod model;
pub mod prompt;
#[cfg(test)]
mod properties;
pub mod reply;
