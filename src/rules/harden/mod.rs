//! The decisions in turning a surviving mutant into a test: whom to ask, what to hint, and what a reply offers.

pub mod candidate;
pub mod duplicates;
pub mod ladder;
pub mod naming;
pub mod patterns;
pub mod team;
