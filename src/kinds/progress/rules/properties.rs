//! What must hold when any text is read as a progress scorer's reply. The seeded test below and the
//! fuzzer both call this.

use super::reply::Answer;

/// Asserts that reading the text gives either no score, or one from 1 to 20.
pub fn score(text: &str) {
    if let Some(score) = Answer::parse(text).score_at(1) {
        assert!((1.0..=20.0).contains(&score), "a score is on the scale");
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::text::test_data::{config, made_of};

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn scores(text in made_of("Score: ¦2¦0¦\n¦```¦**¦<think>¦</think>¦{\"score\": 21}¦#¦é", 10)) {
            super::score(&text);
        }
    }
}
