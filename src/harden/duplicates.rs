//! Groups the proposed tests that are nearly the same, and so sets the order in which they are run.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::text::overlap::jaccard;

/// Two tests are near-duplicates if they share at least this fraction of their words.
const MIN_SIMILARITY: f64 = 0.8;
/// Shorter words, such as `if`, `x` or `18`, are not compared.
const MIN_WORD_LENGTH: usize = 3;

/// A proposed test that is fit to be run.
pub struct Entrant {
    /// Its position among all the candidates of its round.
    pub index: usize,
    pub code: String,
    pub assertions: usize,
}

/// Tests that are each similar to the one that started the group.
struct Group<'a> {
    /// The words of the test that started it.
    words: HashSet<&'a str>,
    members: Vec<&'a Entrant>,
}

/// Returns the entrants' indices in groups of near-duplicates.
///
/// Within a group, the test with the most assertions comes first. Apart from that, the given order
/// is kept.
pub fn group(entrants: &[Entrant]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Group> = Vec::new();
    for entrant in entrants {
        let words = words(&entrant.code);
        let similar = groups
            .iter_mut()
            .find(|group| jaccard(&group.words, &words) >= MIN_SIMILARITY);
        match similar {
            Some(group) => group.members.push(entrant),
            None => groups.push(Group {
                words,
                members: vec![entrant],
            }),
        }
    }

    let mut indices = Vec::new();
    for Group { mut members, .. } in groups {
        members.sort_by_key(|member| Reverse(member.assertions));
        indices.push(members.iter().map(|member| member.index).collect());
    }
    indices
}

/// Returns the distinct words of the code that are long enough to be compared.
fn words(code: &str) -> HashSet<&str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| word.len() >= MIN_WORD_LENGTH)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entrant(index: usize, code: &str, assertions: usize) -> Entrant {
        Entrant {
            index,
            code: code.to_owned(),
            assertions,
        }
    }

    #[test]
    fn a_test_is_compared_with_the_one_that_started_a_group_and_the_most_assertions_lead() {
        let entrants = [
            entrant(0, "aaa bbb ccc ddd", 1),
            entrant(1, "aaa bbb ccc ddd eee", 2),
            entrant(2, "aaa bbb ccc ddd eee fff", 1),
            entrant(3, "x", 1),
            entrant(4, "x", 1),
        ];
        assert_eq!(group(&entrants), [vec![1, 0], vec![2], vec![3], vec![4]]);
    }
}
