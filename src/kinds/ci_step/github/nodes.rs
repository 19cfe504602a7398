//! Small helpers for reading values out of a workflow's YAML nodes.

use std::sync::Arc;

use crate::config::outline::Node;

/// Returns the node that a path of keys leads to.
pub fn node_at<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    let mut current = node;
    for key in keys {
        let (_line, value) = current.get(key)?;
        current = value;
    }
    Some(current)
}

/// Returns the text of the scalar that a path of keys leads to.
pub fn text_at<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a str> {
    node_at(node, keys)?.text()
}

/// Like [`text_at`], with an empty text where there is no scalar.
pub fn text_or_empty<'a>(node: &'a Node, keys: &[&str]) -> &'a str {
    text_at(node, keys).unwrap_or_default()
}

/// Returns the steps of a job. A job that calls a reusable workflow has none.
pub fn steps_of(job: &Node) -> &[Arc<Node>] {
    node_at(job, &["steps"])
        .map(Node::items)
        .unwrap_or_default()
}

/// Returns every value at or below the node, each followed by a line break, for searching. Keys are left out.
pub fn all_text(node: &Node) -> String {
    if let Some(text) = node.text() {
        return format!("{text}\n");
    }
    let list_items = node.items().iter().map(Arc::as_ref);
    let map_values = node.entries().map(|(_key, _line, value)| value);
    list_items.chain(map_values).map(all_text).collect()
}
