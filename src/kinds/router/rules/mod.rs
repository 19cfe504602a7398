//! The pure rules that choose how much human review a change gets.
//!
//! [`sentinels`] reads a change's score, risk and privilege from a pull request's comments. Those
//! three make a [`Cell`], and the [`Matrix`] gives each cell its route: a light review or a full
//! one.

mod cell;
mod matrix;
mod sentinels;

pub use cell::Cell;
pub use matrix::{Matrix, Routing};
pub use sentinels::{stated_routes, verdict_sentinel};
