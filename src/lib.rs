//! firedrill proves that the guardrails around a coding agent, such as hooks, rules and tests, stop
//! what they are meant to stop.
//!
//! The command line and its JSON are the interface. The library exposes only its entry point.

#[cfg(not(unix))]
compile_error!("firedrill needs a Unix system; on Windows, use WSL");

mod agents;
mod cli;
mod config;
mod drill;
mod evidence;
mod fix;
mod fleet;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod glob;
mod harden;
mod hazards;
mod host;
mod inspect;
mod inventory;
mod kinds;
mod llm;
mod mutate;
mod output;
mod project;
mod results;
mod run;
mod starter;
mod testing;
mod text;

pub use cli::main;
