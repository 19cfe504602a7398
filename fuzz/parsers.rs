//! Feeds any text to the parser that the variable `PARSER` names.

#![no_main]

use std::sync::LazyLock;

static CHECK: LazyLock<fn(&str)> = LazyLock::new(|| {
    let parser = std::env::var("PARSER").unwrap_or_default();
    firedrill::fuzzing::check_for(&parser).expect("PARSER must name a parser of src/fuzzing.rs")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHECK(&String::from_utf8_lossy(bytes)));
