//! firedrill's own parsers, compiled from its sources without the rest of it.

#![allow(dead_code, unused_imports)]

#[path = "../src/rules/checks/properties.rs"]
pub mod properties;

#[path = "../src/rules"]
mod rules {
    pub mod codeowners;
    pub mod glob;
    pub mod hash;
    mod patterns;
    pub mod permission;
    pub mod quoting;
    pub mod spelling;
    pub mod words;

    pub(crate) use patterns::pattern;

    pub mod progress {
        pub mod reply;
    }

    pub mod judging {
        pub mod assessment;
        pub mod change;
        pub mod mustache;
        pub mod reply;
        pub mod route;
        pub mod scale;

        use super::pattern;
    }
}
