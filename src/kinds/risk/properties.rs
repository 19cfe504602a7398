//! Properties of reading a diff that must hold for any input.
//!
//! The seeded test below and the fuzzer both call this function, which panics on a violation.

use super::change::Change;

/// Checks that a diff counts no more changed lines than it has, and lists no file twice.
pub fn diff(text: &str) {
    let change = Change {
        diff: text.to_owned(),
        ..Change::default()
    }
    .with_files_from_diff();
    let (added, deleted) = change.totals();
    assert!(added + deleted <= text.lines().count() as u64);
    assert_eq!(
        change.clone().with_files_from_diff().files,
        change.files,
        "each file is listed once"
    );
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::text::test_data::{config, made_of};

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn diffs(text in made_of("diff --git a/é b/é¦--- a/x¦+++ b/x¦+++ \"b/\\303\"¦@@ -1 +1,2 @@¦+¦-¦rename to y¦é¦\n¦\n¦\n", 16)) {
            super::diff(&text);
        }
    }
}
