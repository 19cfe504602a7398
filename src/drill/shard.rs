//! Shards: the parts of a run that `--shard K/N` splits over several machines.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Part `index` of `count`. The first part has index 0.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

/// Which shard of which run a report holds.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShardInfo {
    #[serde(flatten)]
    pub shard: Shard,
    /// Identifies the run. It is the same in all of the run's shards, and in no others.
    pub run: String,
}

impl Shard {
    /// Whether this shard does the piece of work with this number. Work is dealt out in turn.
    pub fn owns(self, number: usize) -> bool {
        number % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((index, count)) = text.split_once('/')
            && let Ok(index) = index.trim().parse()
            && let Ok(count) = count.trim().parse()
            && index < count
        {
            return Ok(Self { index, count });
        }
        Err("expected K/N with K from 0 to N-1, such as 0/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
