//! Tests through the real binary. Those marked `ignore` need outside programs, and
//! `scripts/test-real` installs these and runs them.

#![allow(clippy::unwrap_used)]

mod breaker;
mod canary;
mod check;
mod config;
mod gate;
mod interrupts;
mod judges;
mod output;
mod project;
mod pull_requests;
mod real_tools;
mod repositories;
mod toolchains;
mod traps;
