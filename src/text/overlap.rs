//! How much two sets of words have in common.

use std::collections::HashSet;
use std::hash::Hash;

/// Returns the Jaccard index: the share of all members that both sets have. It is 0 for two empty
/// sets.
pub fn jaccard<T: Eq + Hash>(a: &HashSet<T>, b: &HashSet<T>) -> f64 {
    let shared = a.intersection(b).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}
