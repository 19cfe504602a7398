//! Finding code that deletes files. Tests can reach the home folder, so such code is never mutated.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::language::Code;
use super::syntax::{ancestors, descendants, is};

pub const DELETES: &str = "deletes files";

static DELETING_CALLEE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(^|[.:>\\])(rm|rmSync|rmdir|rmdirSync|rimraf|rimrafSync|unlink|unlinkat|unlinkSync|rmtree|removedirs|shred",
        r"|remove_file|remove_dir|remove_dir_all|remove_entry\w*|rm_rf|rm_r|rm_f",
        r"|deleteRecursively|deleteIfExists|deleteDirectory|forceDelete)$",
        r"|\b(os|fs|fse|Deno|Files?|Dir|Directory|FileUtils|filesystem|FileManager\.default)(\.|::)([Rr]emove\w*|[Dd]elete\w*)$",
        r"|^remove$|[Ff]ile\w*(\(.*\))?\.delete$",
    ))
    .expect("a valid pattern")
});
static DELETING_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\brm +-[a-zA-Z]*[rRf]|["']rm["' ]| -delete\b|xargs.* rm\b|git clean"#)
        .expect("a valid pattern")
});

/// The nodes below which nothing may be mutated.
#[derive(Default)]
pub struct Guards {
    nodes: HashSet<usize>,
    /// Whether code outside any function deletes.
    pub top_level: bool,
}

impl Guards {
    /// Functions that delete, the functions that their conditions ask, and the branches that lead to them.
    pub fn find<'a>(code: Code<'a>, root: Node<'a>) -> Self {
        let language = code.language;
        let functions: Vec<Node> = descendants(root)
            .filter(|node| is(*node, language.functions))
            .collect();
        let calls: Vec<Node> = descendants(root)
            .filter(|node| is(*node, language.calls))
            .collect();
        let defined: HashSet<String> = functions
            .iter()
            .filter_map(|function| Some(code.function_name(*function)?.into_owned()))
            .collect();
        let mut guards = Self::default();
        let (mut deleters, mut asked) = (HashSet::new(), HashSet::new());
        for call in calls.iter().filter(|call| deletes(code, **call, &defined)) {
            let scope = ancestors(*call)
                .filter(|outer| is(*outer, language.functions))
                .last();
            guards.top_level |= scope.is_none();
            let is_new = guards.nodes.insert(scope.unwrap_or(*call).id());
            deleters.extend(
                ancestors(*call)
                    .filter(|outer| is(*outer, language.functions))
                    .filter_map(|function| code.function_name(function)),
            );
            if is_new {
                asked.extend(asked_by(code, descendants(scope.unwrap_or(root))));
            }
        }
        for call in calls
            .iter()
            .filter(|call| deleters.contains(code.called_name(**call).as_str()))
        {
            let branches: Vec<Node> = ancestors(*call)
                .filter(|outer| code.condition(*outer).is_some())
                .collect();
            guards
                .nodes
                .extend(branches.iter().map(Node::id).chain([call.id()]));
            asked.extend(asked_by(code, branches.into_iter()));
        }
        let is_asked = |function: &&Node| {
            code.function_name(**function)
                .is_some_and(|name| asked.contains(&*name))
        };
        guards
            .nodes
            .extend(functions.iter().filter(is_asked).map(Node::id));
        guards
    }

    pub fn is_anywhere(&self) -> bool {
        !self.nodes.is_empty()
    }

    pub fn covers(&self, node: Node) -> bool {
        self.nodes.contains(&node.id())
    }
}

/// The names that are called in the conditions of those `nodes` that have one.
fn asked_by<'a>(code: Code<'a>, nodes: impl Iterator<Item = Node<'a>>) -> Vec<String> {
    let inside = nodes
        .filter_map(|node| code.condition(node))
        .flat_map(descendants);
    inside
        .filter(|node| is(*node, code.language.calls))
        .map(|call| code.called_name(call))
        .collect()
}

/// `defined` are the names of the file's own functions.
fn deletes(code: Code, call: Node, defined: &HashSet<String>) -> bool {
    let callee = code.callee(call);
    // A linked list may have an `unlink` of its own.
    let is_own = defined.contains(&code.called_name(call))
        && !["os", "fs", "shutil", "std"]
            .iter()
            .any(|module| callee.starts_with(module));
    (DELETING_CALLEE.is_match(&callee) && !is_own) || DELETING_COMMAND.is_match(&code.head(call))
}
