//! What judges and routers decide, and how their words are read.

pub mod assessment;
pub mod change;
pub mod expectation;
pub mod mustache;
pub mod reply;
pub mod route;
pub mod rubric;
pub mod scale;
pub mod sections;

use super::pattern;
