//! What each coding agent does with its hooks and permission rules.

pub mod answer;
pub mod events;
pub mod launch;
pub mod matcher;
pub mod permission;
#[cfg(test)]
mod properties;
pub mod settings;
mod source;
