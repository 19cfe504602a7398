//! Writes the run-time switch that turns a Rust mutant on and off.

use super::Switch;
use crate::mutate::Mutant;

impl Mutant {
    /// Returns a Rust path from the top of the file, as it must be written inside the mutant's
    /// inline modules.
    pub fn in_top_module(&self, path: &str) -> String {
        format!("{}{path}", "super::".repeat(self.site().module_depth))
    }

    /// Returns a switch that runs the mutant when the expression `is_on` holds, and otherwise the
    /// original code.
    pub fn rust_switch(&self, is_on: &str) -> Option<Switch> {
        let site = self.site();
        if site.insertion.is_some() {
            return self.insertion_switch(is_on);
        }
        if site.operator.removes_a_statement() {
            return Some(self.expression_switch(format!("if !{is_on} {{ "), " }"));
        }
        // A tuple of one stands in for parentheses, which may draw a lint.
        let edited = self.edited_expression();
        let opening = format!("(match {is_on} {{ true => {edited}, false => ");
        Some(self.expression_switch(opening, " },).0"))
    }
}
