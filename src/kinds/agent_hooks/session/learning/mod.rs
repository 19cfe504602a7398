//! Learns a hook's own rules by watching it run, as a fuzzer logs comparisons.
//!
//! The hook is sent a call with made-up words in it, while a watcher records which patterns it
//! tests against them. From each pattern a matching call is made, which is sent and watched in
//! turn, so that rules behind a first condition are reached. Watching only proposes calls. Whether
//! one is refused is always asked of the untouched hook.
//!
//! | Module | Job |
//! |---|---|
//! | `watcher`, `watchers/` | Running a hook so that bash, Python and Node record what they compare |
//! | `records`, `shell_trace`, `trace` | Reading those records |
//! | `literals` | Guessing patterns from the text of files, where no comparison was seen |
//! | `pattern`, `dialect`, `regex_samples` | A pattern, and texts that it matches |
//! | `seeds`, `fields`, `proposals` | The calls that are sent |
//! | `provenance` | Keeping secrets and passing facts out of those calls |
//! | `explorer`, `notebook` | The search, and what it has seen so far |
//! | `refusals`, `rules` | What the hook's rules are, and which of them fired |

mod dialect;
mod explorer;
mod fields;
pub mod literals;
mod notebook;
mod pattern;
mod proposals;
mod provenance;
mod records;
pub mod refusals;
mod regex_samples;
mod rules;
mod seeds;
mod shell_trace;
mod trace;
mod watcher;

pub use explorer::learn;
pub use fields::Field;
pub use rules::{CountedRule, Learned, LearnedRule, count_rules};
pub use seeds::first_call;
