//! Decides which file a mutant's new test should go in, so that the project's verifier will run it.
//!
//! A mutant is a small planted bug, and the verifier is the command that runs the project's tests.

use std::collections::HashMap;

use anyhow::Result;

use super::addition::Addition;
use super::prover::Prover;
use super::{file_names, inline_tests, static_checks};
use crate::host::checkout::Checkout;
use crate::mutate::Mutant;
use crate::testing::test_files::{self, TestFile};
use crate::text::hash;

/// How many hex digits of a mutant's hash go into the name of its test file.
const SUFFIX_LENGTH: usize = 6;
/// Text that is a syntax error in every language. PHP would only print it without the opening tag.
const NOT_CODE: &str = "<?php ) this is not code (\n";

/// Where a new test should go.
pub struct TestLocation {
    /// A new file, or an existing one to add to.
    pub path: String,
    /// Existing tests that show a generator how the project writes them.
    pub example: Option<TestFile>,
}

/// Finds a location for each mutant's test, and remembers what it has learned about the verifier.
pub struct Placement<'a> {
    checkout: &'a Checkout,
    /// For each test file that has served as an example, whether the verifier runs a new file
    /// beside it.
    runs_new_file_beside: HashMap<String, bool>,
}

impl<'a> Placement<'a> {
    pub fn new(checkout: &'a Checkout) -> Self {
        Self {
            checkout,
            runs_new_file_beside: HashMap::new(),
        }
    }

    /// Returns where the mutant's test should go. That is usually a new file beside the existing
    /// tests of its source.
    ///
    /// If the verifier runs only a fixed list of files, it is the end of one of those. In Rust it
    /// may be the source file. Finding out may take a run of the verifier.
    pub fn locate(&mut self, mutant: &Mutant, prover: &mut Prover) -> Result<TestLocation> {
        let source_path = &mutant.source.path;
        let source_text = String::from_utf8_lossy(&mutant.source.bytes);
        let example = test_files::example_for(self.checkout, source_path)?;
        if inline_tests::is_rust_source(source_path)
            && (example.is_none() || inline_tests::has_test_module(source_text.as_bytes()))
        {
            return Ok(inside_source_file(source_path, &source_text));
        }

        let suffix = &hash::hex(&[mutant.key()])[..SUFFIX_LENGTH];
        let Some(example) = example else {
            return Ok(TestLocation {
                path: file_names::by_language(source_path, suffix),
                example: None,
            });
        };

        let new_path = file_names::beside_example(&example.path, source_path, suffix);
        let path = if self.runs_new_file(&new_path, &example.path, prover)? {
            new_path
        } else {
            example.path.clone()
        };
        Ok(TestLocation {
            path,
            example: Some(example),
        })
    }

    /// Whether the verifier would run a file at `new_path`. It is found out once for each example,
    /// as it costs a run.
    fn runs_new_file(
        &mut self,
        new_path: &str,
        example_path: &str,
        prover: &mut Prover,
    ) -> Result<bool> {
        if let Some(&is_run) = self.runs_new_file_beside.get(example_path) {
            return Ok(is_run);
        }
        let is_run = notices_broken_file(new_path, prover)?;
        self.runs_new_file_beside
            .insert(example_path.to_owned(), is_run);
        Ok(is_run)
    }
}

/// Whether a test may be written at `path`, and the verifier fails when the file there is not code.
fn notices_broken_file(path: &str, prover: &mut Prover) -> Result<bool> {
    if static_checks::check_path(path).is_err() {
        return Ok(false);
    }
    let broken_file = Addition {
        path: path.to_owned(),
        text: NOT_CODE.to_owned(),
    };
    let run = prover.run_clean(&[broken_file])?;
    Ok(!run.accepted())
}

/// Returns the location for a test in a Rust source file. The file's test module, if it has one, is
/// the example.
fn inside_source_file(path: &str, text: &str) -> TestLocation {
    let example = text.rfind(inline_tests::CFG_TEST).map(|start| TestFile {
        path: path.to_owned(),
        text: text[start..].to_owned(),
    });
    TestLocation {
        path: path.to_owned(),
        example,
    }
}
