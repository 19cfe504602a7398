//! firedrill proves that the guardrails around a coding agent fire.
//!
//! The command line and its JSON are the interface. The library exposes only its entry point.

#[cfg(not(unix))]
compile_error!("firedrill needs a Unix system; on Windows, use WSL");

mod cli;
mod config;
mod drill;
mod evidence;
mod guardrails;
mod host;
mod inspect;
mod mutate;
mod report;
mod rules;

pub use cli::main;
