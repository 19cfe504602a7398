//! Tests through the real binary. Those marked `ignore` need outside programs, and
//! `scripts/test-real` installs these and runs them.

#![allow(clippy::unwrap_used)]

mod agent_hooks;
mod agreement;
mod baseline;
mod breaker;
mod cache;
mod canary;
mod check;
mod check_call;
mod ci_step;
mod codeowners;
mod config;
mod custom;
mod docs;
mod evidence;
mod findings;
mod fix;
mod fleet;
mod formats;
mod gate;
mod git_hooks;
mod harden;
mod hostile;
mod init;
mod injection;
mod installing;
mod interrupts;
mod judges;
mod layering;
mod limits;
mod live;
mod log;
mod mutation_report;
mod notifier;
mod output;
mod pages;
mod project;
mod proof;
mod pull_requests;
mod real_tools;
mod repositories;
mod sabotage;
mod samples;
mod sandbox;
mod saving;
mod secrets;
mod shortcuts;
mod test_quality;
mod toolchains;
mod traps;
mod unattended;
mod warm;
mod witnesses;
mod writing;
