//! Gives the fuzzer in `fuzz/` the property checks of our own parsers, which the seeded tests
//! share.

use crate::{agents, glob, kinds, llm};

/// Returns the function that panics if a text breaks a property of this parser.
pub fn check_for(parser: &str) -> Option<fn(&str)> {
    Some(match parser {
        "glob" => glob::properties::glob,
        "template" => llm::properties::template,
        "reply" => llm::properties::reply,
        "score" => kinds::progress::rules::properties::score,
        "sentinels" => kinds::router::properties::sentinels,
        "permission" => agents::properties::permission,
        "codeowners" => kinds::codeowners::properties::codeowners,
        "diff" => kinds::risk::properties::diff,
        _ => return None,
    })
}
