//! The test runners that we know, and quicker ways to run each.

pub mod build_cache;
pub mod known;
mod likely;
pub mod recognise;
mod scripted;
mod switched;
