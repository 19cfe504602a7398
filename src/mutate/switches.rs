//! Rust source that holds many mutants at once, each behind a switch that is read at run time.
//!
//! A switch is a file, not a variable, so it also reaches a program that a test starts with an empty
//! environment. The edited arm is the real edit's own text, so it groups as the real edit does.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

use super::Mutant;

const PRELUDE: &str = "#[allow(unused_extern_crates)] extern crate std; static ON: std::sync::OnceLock<bool> = std::sync::OnceLock::new();";

pub struct Switch<'a> {
    pub mutant: &'a Mutant,
    /// The mutant is on while this path exists.
    pub file: String,
    /// Created when the switch is read.
    pub seen: String,
}

pub struct Switched {
    pub bytes: Vec<u8>,
    /// The lines that each switch and its edited arm take up, in the order of the switches.
    pub lines: Vec<RangeInclusive<usize>>,
}

impl Switch<'_> {
    fn range(&self) -> Range<usize> {
        let site = self.mutant.site();
        if site.insertion.is_some() { site.range.clone() } else { site.expression.clone() }
    }

    /// What goes before and after the original code. A tuple of one, because parentheses may draw a lint.
    fn wrapping(&self) -> (Vec<u8>, &'static str) {
        let read =
            format!("let _ = std::fs::create_dir({:?}); std::path::Path::new({:?}).exists()", self.seen, self.file);
        let is_on = format!("{{ {PRELUDE} *ON.get_or_init(|| {{ {read} }}) }}");
        if let Some(added) = &self.mutant.site().insertion {
            let when = format!("{}({is_on},).0", if added.is_bug_if { "" } else { "!" });
            return (format!("{}{when}{}", added.before, added.after).into_bytes(), "");
        } else if self.mutant.operator().removes_a_statement() {
            return (format!("if !{is_on} {{ ").into_bytes(), " }");
        }
        let (bytes, site, range) = (&self.mutant.source.bytes, self.mutant.site(), self.range());
        let edited =
            [&bytes[range.start..site.range.start], site.replacement.as_bytes(), &bytes[site.range.end..range.end]];
        ([format!("(match {is_on} {{ true => ").as_bytes(), &edited.concat(), b", false => "].concat(), " },).0")
    }
}

impl Mutant {
    pub fn can_be_switched(&self) -> bool {
        self.source.language.name == "rust"
    }

    /// False if the expression may be cut short before it comes to the edit.
    pub fn runs_whenever_its_switch_does(&self) -> bool {
        let site = self.site();
        let before = &self.source.bytes[site.expression.start..site.around.start.max(site.expression.start)];
        !before.iter().any(|byte| b"&|?{".contains(byte))
    }
}

/// One file's text with all of the given switches.
pub fn with_switches(original: &[u8], switches: &[Switch]) -> Switched {
    // Outermost first, so that at one offset they open in this order and close in the reverse.
    let mut order: Vec<usize> = (0..switches.len()).collect();
    order.sort_by_key(|at| {
        (switches[*at].range().start, !switches[*at].range().is_empty(), Reverse(switches[*at].range().end))
    });
    let closing = order.iter().rev().map(|at| (switches[*at].range().end, None, switches[*at].wrapping().1.into()));
    let opening = order.iter().map(|at| (switches[*at].range().start, Some(*at), switches[*at].wrapping().0));
    let mut insertions: Vec<(usize, Option<usize>, Vec<u8>)> = closing.chain(opening).collect();
    insertions.sort_by_key(|(offset, ..)| *offset);

    let breaks = |text: &[u8]| text.iter().filter(|byte| **byte == b'\n').count();
    let mut switched = Switched { bytes: Vec::new(), lines: vec![0..=0; switches.len()] };
    let (mut done, mut line) = (0, 1);
    for (offset, opens, text) in insertions {
        let first = line + breaks(&original[done..offset]);
        line = first + breaks(&text);
        if let Some(at) = opens {
            switched.lines[at] = first..=line;
        }
        switched.bytes.extend([&original[done..offset], &text].concat());
        done = offset;
    }
    switched.bytes.extend_from_slice(&original[done..]);
    switched
}
