//! Panels of reviewers: whether they think for themselves, and what their votes come to.

pub mod echo;
pub mod sycophancy;
pub mod track_record;
pub mod vote;
