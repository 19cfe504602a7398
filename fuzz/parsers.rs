//! Feeds any text to the parser that `PARSER` names.

#![no_main]

use std::sync::LazyLock;

use firedrill_fuzz::{agents, glob_properties, kinds, llm};

static CHECK: LazyLock<fn(&str)> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("glob") => glob_properties::glob,
    Ok("template") => llm::properties::template,
    Ok("reply") => llm::properties::reply,
    Ok("score") => kinds::progress::rules::properties::score,
    Ok("sentinels") => kinds::router::properties::sentinels,
    Ok("permission") => agents::properties::permission,
    Ok("codeowners") => kinds::codeowners::properties::codeowners,
    Ok("diff") => kinds::risk::properties::diff,
    _ => panic!("PARSER must name a function in a properties.rs"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHECK(&String::from_utf8_lossy(bytes)));
