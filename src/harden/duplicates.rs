//! Grouping candidates that are nearly the same test.

use std::collections::HashSet;

use crate::text::overlap::jaccard;

const ALIKE: f64 = 0.8;

fn tokens(code: &str) -> HashSet<&str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|token| token.len() >= 3)
        .collect()
}

/// The places of the candidates, which are each some code and its number of assertions, in groups.
/// The first of a group has the most assertions, and is the earliest of those that do.
pub fn groups(candidates: &[(String, usize)]) -> Vec<Vec<usize>> {
    let tokens: Vec<_> = candidates.iter().map(|(code, _)| tokens(code)).collect();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (at, own) in tokens.iter().enumerate() {
        match groups
            .iter_mut()
            .find(|group| jaccard(&tokens[group[0]], own) >= ALIKE)
        {
            Some(group) => group.push(at),
            None => groups.push(vec![at]),
        }
    }
    groups
        .iter_mut()
        .for_each(|group| group.sort_by_key(|at| std::cmp::Reverse(candidates[*at].1)));
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn likeness_is_to_a_groups_first_and_the_most_assertions_lead() {
        let candidates = [
            ("aaa bbb ccc ddd", 1),
            ("aaa bbb ccc ddd eee", 2),
            ("aaa bbb ccc ddd eee fff", 1),
            ("x", 1),
            ("x", 1),
        ];
        let candidates = candidates.map(|(code, assertions)| (code.to_owned(), assertions));
        assert_eq!(groups(&candidates), [vec![1, 0], vec![2], vec![3], vec![4]]);
    }
}
