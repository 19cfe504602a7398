//! How much two sets of words have in common.

use std::collections::HashSet;
use std::hash::Hash;

/// The share of all their members that both have. Two empty sets have nothing in common.
pub fn jaccard<T: Eq + Hash>(a: &HashSet<T>, b: &HashSet<T>) -> f64 {
    let shared = a.intersection(b).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}
