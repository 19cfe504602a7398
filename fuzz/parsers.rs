//! Feeds any text to the parser that `PARSER` names.

#![no_main]

use std::sync::LazyLock;

use firedrill_fuzz::properties;

static CHECK: LazyLock<fn(&str)> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("glob") => properties::glob,
    Ok("template") => properties::template,
    Ok("reply") => properties::reply,
    Ok("sentinels") => properties::sentinels,
    Ok("permission") => properties::permission,
    Ok("codeowners") => properties::codeowners,
    Ok("diff") => properties::diff,
    _ => panic!("PARSER must name a function in properties.rs"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHECK(&String::from_utf8_lossy(bytes)));
