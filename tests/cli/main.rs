//! Tests that run the real binary. The harness that they share is in `project`.
//!
//! | Test | Run by |
//! |---|---|
//! | Unmarked | `scripts/test` |
//! | Marked `ignore`: it is slow, or needs a sandbox or an outside program | `scripts/test-real`, which installs the programs |
//! | Also named `sweep_…`: it is slower still | `scripts/test-long` |
//!
//! A test whose input or program is missing must fail, and never return early.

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
mod inventory;
mod judges;
mod killing_tests;
mod kinds;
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
mod reference;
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
mod writing;
