//! Where language tools keep their installs and caches. A project whose dependencies are installed must work in
//! the sandbox with no grant, also with a throwaway home folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::grants::real_path;

/// A folder or file that a tool finds through a variable, or else below the home folder.
#[derive(Clone, Copy)]
pub struct ToolFolder {
    pub variable: &'static str,
    /// From the home folder.
    default: &'static str,
    usage: Usage,
}

#[derive(Clone, Copy, PartialEq)]
enum Usage {
    /// Programs or settings, which commands only read.
    Installed,
    /// `setup` downloads into these entries of it, and other commands only read it. `""` is the whole folder.
    Downloads(&'static [&'static str]),
    /// The tool writes to it on every run.
    Cache,
}

const WHOLE: Usage = Usage::Downloads(&[""]);

/// Holds the caches of most tools, including all those that have no entry of their own.
pub const USER_CACHE: ToolFolder = folder("XDG_CACHE_HOME", ".cache", Usage::Cache);

const ALL: [ToolFolder; 28] = [
    USER_CACHE,
    folder("UV_CACHE_DIR", ".cache/uv", Usage::Cache),
    folder("GOCACHE", ".cache/go-build", Usage::Cache),
    folder("DENO_DIR", ".cache/deno", Usage::Cache),
    folder("npm_config_cache", ".npm", Usage::Cache),
    folder(
        "GRADLE_USER_HOME",
        ".gradle",
        Usage::Downloads(&["caches", "wrapper", "native", "daemon", ".tmp"]),
    ),
    folder(
        "CARGO_HOME",
        ".cargo",
        Usage::Downloads(&["registry", "git", ".package-cache", ".global-cache"]),
    ),
    folder("GOPATH", "go", Usage::Downloads(&["pkg"])),
    folder("GOMODCACHE", "go/pkg/mod", WHOLE),
    folder(
        "PNPM_HOME",
        ".local/share/pnpm",
        Usage::Downloads(&["store"]),
    ),
    folder("YARN_GLOBAL_FOLDER", ".yarn/berry", WHOLE),
    folder("BUN_INSTALL_CACHE_DIR", ".bun/install/cache", WHOLE),
    folder("COREPACK_HOME", ".cache/node/corepack", WHOLE),
    folder("PRE_COMMIT_HOME", ".cache/pre-commit", Usage::Cache),
    folder("PREK_HOME", ".cache/prek", Usage::Cache),
    folder(
        "MAVEN_USER_HOME",
        ".m2",
        Usage::Downloads(&["repository", "wrapper"]),
    ),
    folder("NUGET_PACKAGES", ".nuget/packages", WHOLE),
    folder("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", WHOLE),
    folder("UV_TOOL_DIR", ".local/share/uv/tools", Usage::Installed),
    folder("npm_config_userconfig", ".npmrc", Usage::Installed),
    folder("RUSTUP_HOME", ".rustup", Usage::Installed),
    folder("PYENV_ROOT", ".pyenv", Usage::Installed),
    folder("RBENV_ROOT", ".rbenv", Usage::Installed),
    folder("VOLTA_HOME", ".volta", Usage::Installed),
    folder("ASDF_DATA_DIR", ".asdf", Usage::Installed),
    folder("MISE_DATA_DIR", ".local/share/mise", Usage::Installed),
    folder("PYTHONUSERBASE", ".local", Usage::Installed),
    folder("GOENV", ".config/go/env", Usage::Installed),
];

/// Folders that programs write to without asking `TMPDIR`.
pub const SHARED_TEMPORARY_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// Without these, a package manager with no network would fail, or wait for a minute, although its cache is warm.
/// And npm's look for newer versions would get the sandbox blamed whenever `npm test` fails or a hook refuses.
pub const OFFLINE_VARIABLES: [(&str, &str); 5] = [
    ("CARGO_NET_OFFLINE", "true"),
    ("UV_OFFLINE", "1"),
    ("npm_config_fetch_retries", "0"),
    ("npm_config_prefer_offline", "true"),
    ("npm_config_update_notifier", "false"),
];

/// The variables that move a part of the home folder elsewhere.
const BASE_FOLDERS: [(&str, &str); 4] = [
    ("XDG_CACHE_HOME", ".cache/"),
    ("XDG_DATA_HOME", ".local/share/"),
    ("XDG_CONFIG_HOME", ".config/"),
    ("GOPATH", "go/"),
];

const fn folder(variable: &'static str, default: &'static str, usage: Usage) -> ToolFolder {
    ToolFolder {
        variable,
        default,
        usage,
    }
}

/// Returns the value of an environment variable, if it is an absolute path.
fn absolute_path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
}

impl ToolFolder {
    /// Where it is for the user who runs firedrill. It need not exist.
    fn location(&self) -> Option<PathBuf> {
        // npm reads its variables in either letter case.
        let named = absolute_path_in(self.variable)
            .or_else(|| absolute_path_in(&self.variable.to_uppercase()));
        if named.is_some() {
            return named;
        }
        for (variable, start) in BASE_FOLDERS {
            if let Some(inner) = self.default.strip_prefix(start)
                && let Some(base) = absolute_path_in(variable)
            {
                return Some(base.join(inner));
            }
        }
        Some(env::home_dir()?.join(self.default))
    }
}

/// The variables that lead tools from a throwaway home to the user's installs and caches. The general cache folder is
/// left out, because programs also keep their state there.
pub fn variables_for_throwaway_home() -> Vec<(String, OsString)> {
    let mut variables = Vec::new();
    for tool in ALL
        .iter()
        .filter(|tool| tool.variable != USER_CACHE.variable)
    {
        // A cache that does not exist yet may be made by `setup`.
        if let Some(location) = tool.location()
            && (tool.usage != Usage::Installed || location.exists())
        {
            variables.push((tool.variable.to_owned(), location.into()));
        }
    }
    variables
}

/// Gives a throwaway home the user's settings for uv, whose cache is keyed by the package index that they name. Its
/// variable is no use here, because it would replace the project's settings too.
pub fn copy_settings_to(home: &Path) -> io::Result<()> {
    const UV_SETTINGS: ToolFolder =
        folder("UV_CONFIG_FILE", ".config/uv/uv.toml", Usage::Installed);
    if let Some(settings) = UV_SETTINGS.location().filter(|settings| settings.is_file()) {
        fs::create_dir_all(home.join(".config/uv"))?;
        fs::copy(settings, home.join(UV_SETTINGS.default))?;
    }
    Ok(())
}

/// The tool folders of the user who runs firedrill, with links resolved.
#[derive(Debug, Clone, Default)]
pub struct ToolPaths {
    /// Every folder that a tool may try to write to.
    pub written: Vec<PathBuf>,
    /// What `setup` may really write to.
    pub downloads: Vec<PathBuf>,
    /// The folders that tools write to on every run, each with its variable.
    pub caches: Vec<(&'static str, PathBuf)>,
}

impl ToolPaths {
    pub fn find() -> Self {
        let mut paths = Self::default();
        for tool in ALL {
            let Some(location) = tool.location() else {
                continue;
            };
            let location = real_path(&location);
            match tool.usage {
                Usage::Installed => continue,
                Usage::Downloads(entries) => {
                    paths
                        .downloads
                        .extend(entries.iter().map(|entry| real_path(&location.join(entry))));
                }
                Usage::Cache => {
                    paths.downloads.push(location.clone());
                    paths.caches.push((tool.variable, location.clone()));
                }
            }
            paths.written.push(location);
        }
        paths
    }
}
