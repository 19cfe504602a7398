//! firedrill's own parsers, compiled from its sources without the rest of it.

#![allow(dead_code, unused_imports)]

#[path = "../src/text/mod.rs"]
mod text;

#[path = "../src/glob/mod.rs"]
pub mod glob;

#[path = "../src/glob/properties.rs"]
pub mod glob_properties;

#[path = "../src/agents"]
pub mod agents {
    mod action;
    mod permission;
    pub mod properties;
}

#[path = "../src/drill"]
mod drill {
    mod location;
    pub use location::Location;
}

#[path = "../src/llm"]
pub mod llm {
    mod mustache;
    pub mod properties;
    pub mod reply;
}

#[path = "../src/results"]
mod results {
    pub mod risk;
}

#[path = "../src/kinds"]
pub mod kinds {
    pub mod codeowners {
        mod index;
        pub mod properties;
        mod rules;
    }

    pub mod progress {
        pub mod rules {
            pub mod properties;
            mod reply;
        }
    }

    pub mod risk {
        mod change;
        pub mod properties;
    }

    pub mod router {
        pub mod properties;
        mod rules;
    }
}
