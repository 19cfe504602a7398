//! What the user lets commands reach beyond the default: the key `allow` and the flag `--allow`.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::words::parse_with;

/// One grant, as `--allow` spells it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grant {
    Network,
    Write(PathBuf),
    Socket(PathBuf),
}

/// What commands may reach beyond their own copy, temporary folder and loopback.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a map with `network`, `write` or `sockets`"
)]
pub struct Grants {
    /// Every address, this machine's included.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub network: bool,
    /// Files and folders to write to.
    #[serde(
        skip_serializing_if = "BTreeSet::is_empty",
        deserialize_with = "read_paths"
    )]
    pub write: BTreeSet<PathBuf>,
    /// Unix sockets to connect to, or their folders. `@NAME` is an abstract socket.
    #[serde(
        skip_serializing_if = "BTreeSet::is_empty",
        deserialize_with = "read_paths"
    )]
    pub sockets: BTreeSet<PathBuf>,
}

impl Grants {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn insert(&mut self, grant: Grant) {
        match grant {
            Grant::Network => self.network = true,
            Grant::Write(path) => _ = self.write.insert(path),
            Grant::Socket(path) => _ = self.sockets.insert(path),
        }
    }

    pub fn extend(&mut self, other: Self) {
        for grant in other.list() {
            self.insert(grant);
        }
    }

    pub fn list(&self) -> Vec<Grant> {
        let mut list = Vec::new();
        if self.network {
            list.push(Grant::Network);
        }
        list.extend(self.write.iter().cloned().map(Grant::Write));
        list.extend(self.sockets.iter().cloned().map(Grant::Socket));
        list
    }

    /// The same grants with absolute paths. `~` is `home`, and a relative path starts at `base`.
    pub fn resolved(&self, base: &Path, home: Option<&Path>) -> Self {
        self.with_paths(|path| match (path.strip_prefix("~"), home) {
            (Ok(inner), Some(home)) => real_path(&home.join(inner)),
            _ if is_abstract_socket(path) => path.to_owned(),
            _ => real_path(&base.join(path)),
        })
    }

    /// The same grants with `~` for the home folder, so that they also fit another user's machine.
    pub fn abbreviated(&self) -> Self {
        self.with_paths(abbreviate_home)
    }

    fn with_paths(&self, change: impl Fn(&Path) -> PathBuf) -> Self {
        Self {
            network: self.network,
            write: self.write.iter().map(|path| change(path)).collect(),
            sockets: self.sockets.iter().map(|path| change(path)).collect(),
        }
    }

    /// The flags that give these grants, quoted for a shell.
    pub fn as_flags(&self) -> String {
        let mut flags = Vec::new();
        for grant in self.abbreviated().list() {
            let word = grant.to_string();
            // firedrill expands the tilde itself, so it is no reason for quotes.
            let is_plain = word
                .chars()
                .all(|c| c.is_alphanumeric() || "=~/._-@+".contains(c));
            flags.push(format!(
                "--allow {}",
                if is_plain {
                    word.as_str().into()
                } else {
                    shell_words::quote(&word)
                }
            ));
        }
        flags.join(" ")
    }

    /// The line of `firedrill.yaml` that gives these grants.
    pub fn as_config(&self) -> String {
        let grants = self.abbreviated();
        let mut keys = Vec::new();
        if grants.network {
            keys.push("network: true".to_owned());
        }
        for (key, paths) in [("write", &grants.write), ("sockets", &grants.sockets)] {
            if !paths.is_empty() {
                let quoted: Vec<String> = paths
                    .iter()
                    .map(|path| yaml_string(&path.to_string_lossy()))
                    .collect();
                keys.push(format!("{key}: [{}]", quoted.join(", ")));
            }
        }
        format!("allow: {{ {} }}", keys.join(", "))
    }
}

impl fmt::Display for Grants {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<String> = self
            .abbreviated()
            .list()
            .iter()
            .map(Grant::to_string)
            .collect();
        f.write_str(&words.join(", "))
    }
}

impl FromIterator<Grant> for Grants {
    fn from_iter<I: IntoIterator<Item = Grant>>(list: I) -> Self {
        let mut grants = Self::default();
        for grant in list {
            grants.insert(grant);
        }
        grants
    }
}

impl FromStr for Grant {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('=') {
            None if text.eq_ignore_ascii_case("network") => Ok(Self::Network),
            Some((word, path)) if word.eq_ignore_ascii_case("write") => {
                parse_path(path).map(Self::Write)
            }
            Some((word, path)) if word.eq_ignore_ascii_case("socket") => {
                parse_path(path).map(Self::Socket)
            }
            _ => Err("a grant is `network`, `write=PATH` or `socket=PATH`".to_owned()),
        }
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Network => f.write_str("network"),
            Self::Write(path) => write!(f, "write={}", path.display()),
            Self::Socket(path) => write!(f, "socket={}", path.display()),
        }
    }
}

/// Parses a grant's path. It refuses an empty one, which would stand for the whole project, and one
/// that starts with a variable, which nothing would expand.
fn parse_path(text: &str) -> Result<PathBuf, String> {
    if text.is_empty() {
        return Err("a grant needs a path".to_owned());
    }
    if text.starts_with('$') {
        return Err(format!(
            "the variable in `{text}` is not expanded; write the path out, with `~` for the home folder"
        ));
    }
    Ok(PathBuf::from(text))
}

/// Deserialises a list of granted paths, each checked by [`parse_path`]. Null is an empty list.
fn read_paths<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeSet<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    struct GrantedPath(#[serde(deserialize_with = "read_path")] PathBuf);

    let paths = Option::<Vec<GrantedPath>>::deserialize(deserializer)?;
    Ok(paths.into_iter().flatten().map(|path| path.0).collect())
}

fn read_path<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
    parse_with(deserializer, parse_path)
}

/// Quotes text for YAML. It uses JSON's quoting, since a JSON string is also a YAML string.
fn yaml_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn is_abstract_socket(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(b"@")
}

/// Returns the path with `~` in place of the home folder, if it lies there.
pub fn abbreviate_home(path: &Path) -> PathBuf {
    let home = std::env::home_dir()
        .map(|home| real_path(&home))
        .filter(|home| home.parent().is_some());
    match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(inner) => Path::new("~").join(inner).components().collect(),
        None => path.to_owned(),
    }
}

/// An absolute path with its links resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if real.is_symlink()
            && let Ok(target) = real.canonicalize()
        {
            real = target;
        }
    }
    real
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grants(words: &[&str]) -> Grants {
        words
            .iter()
            .map(|word| word.parse::<Grant>().unwrap())
            .collect()
    }

    #[test]
    fn paths_start_at_the_home_folder_or_the_base() {
        let given = grants(&[
            "write=~/.notes",
            "write=../logs",
            "socket=@bus",
            "socket=/no-such/x.sock",
        ]);
        let expected = grants(&[
            "write=/no-home/.notes",
            "write=/no-work/logs",
            "socket=@bus",
            "socket=/no-such/x.sock",
        ]);
        assert_eq!(
            given.resolved(Path::new("/no-work/shop"), Some(Path::new("/no-home"))),
            expected
        );
    }

    #[test]
    fn a_grant_without_a_usable_path_is_refused() {
        for word in [
            "write",
            "write=",
            "socket=$XDG_RUNTIME_DIR/bus",
            "net",
            "network=false",
            "",
        ] {
            assert!(word.parse::<Grant>().is_err(), "{word}");
        }
    }

    #[test]
    fn the_printed_flags_and_config_read_back_as_the_same_grants() {
        let given = grants(&[
            "network",
            "write=/no-such/it's, $(here)",
            "socket=/no-such/x.sock",
        ]);
        let words = shell_words::split(&given.as_flags()).unwrap();
        let values: Vec<&str> = words
            .iter()
            .skip(1)
            .step_by(2)
            .map(String::as_str)
            .collect();
        assert_eq!(grants(&values), given);
        let config: std::collections::HashMap<String, Grants> =
            serde_yaml::from_str(&given.as_config()).unwrap();
        assert_eq!(config["allow"], given);
    }
}
