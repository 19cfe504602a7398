//! The properties, on text that is put together from each format's own pieces.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::properties;

/// The same cases in every run.
pub fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Up to `most` pieces, each one of those that `¦` separates.
pub fn made_of(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(pieces.split('¦').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..=most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn globs(text in r"[a-c*?!@+(){}\[\]|,./\\:é😀-]{1,16}\n[a-c./\\{},\[!#é😀]{0,8}") {
        properties::glob(&text);
    }

    #[test]
    fn templates(text in made_of("{{¦}}¦{{a}}¦{{#l}}¦{{/l}}¦{{^n}}¦{{/n}}¦{{=¦=}}¦{¦}¦!¦&¦.¦ ¦é¦o¦\n¦\r\n", 12)) {
        properties::template(&text);
    }

    #[test]
    fn replies(text in made_of("Verdict: ¦LOW¦MEDIUM¦ or ¦\n¦```¦diff¦> ¦**¦<think>¦</think>¦{\"verdict\": \"LOW\"}¦Triggers¦Score: ¦2¦#¦é", 10)) {
        properties::reply(&text);
    }

    #[test]
    fn sentinels(text in made_of(
        "<!-- scorer-output: {\"score\": 2} -->¦<!-- pe-output: {\"risk\": \"LOW\", \"privileged\": false} -->¦<!--¦ pe-output:¦-->¦{¦}¦\n¦é",
        8,
    )) {
        properties::sentinels(&text);
    }

    #[test]
    fn permission_rules(text in r#"(Bash|bash|Edit|Read|Write)\([a*:/.~\[\\é !]{0,8}\)?\n(cat )?[a&|;'"\\/>é =.]{0,12}"#) {
        properties::permission(&text);
    }

    #[test]
    fn codeowners(text in r"([a*?/.\\{(!#é ]{1,8}( @a| b)?\r?\n){1,2}") {
        properties::codeowners(&text);
    }

    #[test]
    fn diffs(text in made_of("diff --git a/é b/é¦--- a/x¦+++ b/x¦+++ \"b/\\303\"¦@@ -1 +1,2 @@¦+¦-¦rename to y¦é¦\n¦\n¦\n", 16)) {
        properties::diff(&text);
    }
}
