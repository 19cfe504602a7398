//! Pure helpers for text: wording, hashes, and the readers for formats that several folders meet.

pub mod diff;
pub mod hash;
pub mod lacking;
pub mod overlap;
mod patterns;
pub mod quoting;
pub mod shell;
pub mod spelling;
#[cfg(test)]
pub mod test_data;
pub mod words;

pub(crate) use patterns::pattern;
