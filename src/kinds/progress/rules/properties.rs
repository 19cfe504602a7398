//! What must hold for any text. Seeded tests and the fuzzer both call this.

use super::reply::Answer;

pub fn score(text: &str) {
    assert!(
        Answer::of(text)
            .at(1)
            .is_none_or(|score| (1.0..=20.0).contains(&score)),
        "a score is on the scale"
    );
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
