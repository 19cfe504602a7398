//! Finds the code that deletes files, and the code that decides whether it does.
//!
//! Such code is never mutated, because tests can reach the home folder and a bug could wipe it.

use std::borrow::Cow;
use std::collections::HashSet;

use tree_sitter::Node;

use super::language::Code;
use super::syntax::{ancestors, descendants, is_kind};
use crate::text::pattern;

/// The reason that is reported for skipping such code.
pub const DELETES: &str = "deletes files";

/// The parts of one file that delete files, or that lead to a deletion.
#[derive(Default)]
pub struct Deletions {
    /// The ids of the nodes at and below which nothing may be mutated.
    protected: HashSet<usize>,
    /// Whether code outside any function deletes.
    pub is_at_top_level: bool,
}

impl Deletions {
    /// Finds the functions that delete, the branches that lead to a call of one, and the functions
    /// that the conditions in both of those call.
    pub fn find<'a>(code: Code<'a>, root: Node<'a>) -> Self {
        let functions = nodes_of_kind(root, code.language.functions);
        let calls = nodes_of_kind(root, code.language.calls);
        let defined_names: HashSet<Cow<str>> = functions
            .iter()
            .filter_map(|function| code.function_name(*function))
            .collect();

        let mut search = Search {
            code,
            deletions: Self::default(),
            deleting_functions: HashSet::new(),
            safety_checks: HashSet::new(),
        };
        for &call in &calls {
            if is_deleting_call(code, call, &defined_names) {
                search.protect_deleting_call(call, root);
            }
        }
        for &call in &calls {
            if search.deleting_functions.contains(&*code.called_name(call)) {
                search.protect_branches_around(call);
            }
        }
        search.protect_safety_checks(&functions);
        search.deletions
    }

    /// Whether anything in the file deletes.
    pub fn is_anywhere(&self) -> bool {
        !self.protected.is_empty()
    }

    /// Whether nothing at or below this very node may be mutated. Its ancestors are not looked at.
    pub fn protects(&self, node: Node) -> bool {
        self.protected.contains(&node.id())
    }
}

/// The state of [`Deletions::find`].
struct Search<'a> {
    code: Code<'a>,
    deletions: Deletions,
    /// The names of the functions that hold a deleting call.
    deleting_functions: HashSet<Cow<'a, str>>,
    /// The names that are called in conditions on the way to a deletion, as `is_safe` is in
    /// `if is_safe(path): wipe(path)`.
    safety_checks: HashSet<String>,
}

impl<'a> Search<'a> {
    /// Protects the outermost function around a call that deletes, or the call if it is in none.
    fn protect_deleting_call(&mut self, call: Node<'a>, root: Node<'a>) {
        let mut outermost = None;
        for function in self.code.functions_around(call) {
            self.deleting_functions
                .extend(self.code.function_name(function));
            outermost = Some(function);
        }
        if outermost.is_none() {
            self.deletions.is_at_top_level = true;
        }

        let protected = outermost.unwrap_or(call);
        let is_new = self.deletions.protected.insert(protected.id());
        if is_new {
            for node in descendants(outermost.unwrap_or(root)) {
                if let Some(condition) = self.code.condition(node) {
                    self.note_safety_checks(condition);
                }
            }
        }
    }

    /// Protects a call of a deleting function, and every branch that it is in.
    fn protect_branches_around(&mut self, call: Node<'a>) {
        self.deletions.protected.insert(call.id());
        for outer in ancestors(call) {
            if let Some(condition) = self.code.condition(outer) {
                self.deletions.protected.insert(outer.id());
                self.note_safety_checks(condition);
            }
        }
    }

    /// Remembers the names that a condition calls.
    fn note_safety_checks(&mut self, condition: Node) {
        for call in nodes_of_kind(condition, self.code.language.calls) {
            self.safety_checks.insert(self.code.called_name(call));
        }
    }

    /// Protects those of the functions that were found to be safety checks.
    fn protect_safety_checks(&mut self, functions: &[Node]) {
        for &function in functions {
            if let Some(name) = self.code.function_name(function)
                && self.safety_checks.contains(&*name)
            {
                self.deletions.protected.insert(function.id());
            }
        }
    }
}

fn nodes_of_kind<'a>(root: Node<'a>, kinds: &[&str]) -> Vec<Node<'a>> {
    descendants(root)
        .filter(|node| is_kind(*node, kinds))
        .collect()
}

/// Whether a call deletes files, itself or through a shell command. `defined_names` are the names
/// of the file's own functions.
fn is_deleting_call(code: Code, call: Node, defined_names: &HashSet<Cow<str>>) -> bool {
    let deleting_callee = pattern!(
        // A telling name on any receiver, such as `shutil.rmtree`.
        r"(^|[.:>\\])(rm|rmSync|rmdir|rmdirSync|rimraf|rimrafSync|unlink|unlinkat|unlinkSync|rmtree|removedirs|shred",
        r"|remove_file|remove_dir|remove_dir_all|remove_entry\w*|rm_rf|rm_r|rm_f",
        r"|deleteRecursively|deleteIfExists|deleteDirectory|forceDelete)$",
        // An ordinary name on a file-system module, such as `os.RemoveAll`.
        r"|\b(os|fs|fse|Deno|Files?|Dir|Directory|FileUtils|filesystem|FileManager\.default)(\.|::)([Rr]emove\w*|[Dd]elete\w*)$",
        // C's `remove`, and Java's `file.delete`.
        r"|^remove$|[Ff]ile\w*(\(.*\))?\.delete$",
    );
    // Such as `rm -rf`, `["rm", path]` or `find . -delete`.
    let deleting_command =
        pattern!(r#"\brm +-[a-zA-Z]*[rRf]|["']rm["' ]| -delete\b|xargs.* rm\b|git clean"#);

    let callee = code.callee(call);
    let is_from_library = ["os", "fs", "shutil", "std"]
        .iter()
        .any(|module| callee.starts_with(module));
    // A linked list may have an `unlink` of its own.
    let is_defined_here = !is_from_library && defined_names.contains(&*code.called_name(call));

    (deleting_callee.is_match(&callee) && !is_defined_here)
        || deleting_command.is_match(&code.text_prefix(call))
}
