//! The pure calculations about a panel of reviewers: whether they think for themselves, and what
//! their votes add up to.

pub mod echo;
pub mod sycophancy;
pub mod track_record;
pub mod vote;
