//! Tests that span the rules: the real tools' answers, and what must hold for any input.

mod minimatch;
mod properties;
mod seeded;
mod vectors;
