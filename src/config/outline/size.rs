//! The limits on a YAML document. They count aliases as if they were expanded, because a few lines
//! of aliases can stand for gigabytes.

const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 200_000;
const MAX_BYTES: usize = 16 << 20;

pub const TOO_DEEP: &str = "nesting passes the limit of 64 levels";
const TOO_MANY_NODES: &str = "with aliases expanded, the file passes the limit of 200,000 nodes";
const TOO_MANY_BYTES: &str = "with aliases expanded, the file passes the limit of 16 MiB";

/// How large a node is, with everything below it and its aliases expanded.
#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    nodes: usize,
    /// The length of all its scalars together.
    bytes: usize,
    /// How many levels of lists and maps it has. A scalar has none.
    depth: usize,
}

impl Size {
    pub fn of_scalar(text: &str) -> Self {
        Self {
            nodes: 1,
            bytes: text.len(),
            depth: 0,
        }
    }

    /// Returns the size of a list or map whose children have these sizes.
    pub fn of_collection(children: impl IntoIterator<Item = Self>) -> Self {
        let mut size = Self {
            nodes: 1,
            bytes: 0,
            depth: 1,
        };
        for child in children {
            size.nodes += child.nodes;
            size.bytes += child.bytes;
            size.depth = size.depth.max(child.depth + 1);
        }
        size
    }
}

/// The size of all that has been read of a document so far.
#[derive(Default)]
pub struct RunningTotal {
    nodes: usize,
    bytes: usize,
}

impl RunningTotal {
    /// Counts a node that lies inside `level` lists and maps. The error names the limit that it
    /// passes.
    pub fn add(&mut self, size: Size, level: usize) -> Result<(), &'static str> {
        self.nodes += size.nodes;
        self.bytes += size.bytes;
        if level + size.depth > MAX_DEPTH {
            Err(TOO_DEEP)
        } else if self.nodes > MAX_NODES {
            Err(TOO_MANY_NODES)
        } else if self.bytes > MAX_BYTES {
            Err(TOO_MANY_BYTES)
        } else {
            Ok(())
        }
    }
}
