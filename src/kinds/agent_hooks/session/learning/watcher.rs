//! Runs a hook with a watcher in its bash, Python or Node, and returns what that recorded.
//!
//! The watchers are loaded through the variables that each of the three reads as it starts, so they
//! also see programs that the hook starts in turn.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use regex::{NoExpand, Regex};

use super::shell_trace::variables_in_arms;
use super::trace::ROOT;
use crate::agents::hook::Hook;
use crate::host::worktree::Worktree;
use crate::kinds::agent_hooks::hook_input::HookInput;
use crate::kinds::agent_hooks::session::sender::EventSender;
use crate::text::pattern;

const BASH: &str = include_str!("watchers/watch.bash");
const PYTHON: &str = include_str!("watchers/sitecustomize.py");
const NODE: &str = include_str!("watchers/watch.cjs");
/// Only bash can be watched, so it stands in for `sh`.
const SH: &str = "#!/usr/bin/env bash\nexec bash \"$@\"\n";

/// The rest of a longer trace is not read.
const MAX_TRACE_BYTES: u64 = 4 << 20;

/// Runs the hook on the input in this copy, and returns the watchers' records. In them the copy's
/// root is [`ROOT`], and the hook's home folder is `~`.
pub fn watch(
    sender: &EventSender,
    worktree: &mut Worktree,
    hook: &Hook,
    input: &HookInput,
) -> Result<String> {
    switch_script_to_bash(worktree, hook, sender.guards.root())?;
    let folder = worktree.private.join("watchers");
    if !folder.exists() {
        write_watchers(&folder)?;
    }

    let mut launcher = sender.launcher_for(&worktree.site, hook, &input.variation)?;
    let trace = launcher.home.join("trace");
    let inherited = |name: &str| {
        let value = worktree.site.variable(name).cloned().unwrap_or_default();
        value.to_string_lossy().into_owned()
    };
    let folder = folder.display();
    launcher.run_in_bash_with([
        ("FIREDRILL_ROOT", worktree.root.display().to_string()),
        ("FIREDRILL_TRACE", trace.display().to_string()),
        (
            "FIREDRILL_ARM_VARIABLES",
            variables_in_arms(&hook.code(sender.guards.root())).join(" "),
        ),
        ("BASH_ENV", format!("{folder}/watch.bash")),
        (
            "PYTHONPATH",
            format!("{folder}:{}", inherited("PYTHONPATH")),
        ),
        ("NODE_OPTIONS", format!("--require \"{folder}/watch.cjs\"")),
        ("PATH", format!("{folder}/bin:{}", inherited("PATH"))),
    ]);
    sender.send_with(&launcher, hook, &input.action, &input.variation)?;
    // A watched run decides nothing, so neither does what the sandbox blocked in it.
    let sandbox = &sender.guards.workspace.settings.sandbox;
    sandbox.take_suspect_attempts();

    let records = read_records(&trace);
    let records = rename(&records, &worktree.root, ROOT)?;
    rename(&records, &launcher.home, "~")
}

/// Reads the start of the trace. The hook may have put anything in its place, such as a link or a pipe.
fn read_records(trace: &Path) -> String {
    let mut records = Vec::new();
    if trace.symlink_metadata().is_ok_and(|found| found.is_file())
        && let Ok(file) = fs::File::open(trace)
    {
        let _ = file.take(MAX_TRACE_BYTES).read_to_end(&mut records);
    }
    String::from_utf8_lossy(&records).into_owned()
}

fn write_watchers(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder.join("bin"))?;
    fs::write(folder.join("watch.bash"), BASH)?;
    fs::write(folder.join("sitecustomize.py"), PYTHON)?;
    fs::write(folder.join("watch.cjs"), NODE)?;
    let sh = folder.join("bin/sh");
    fs::write(&sh, SH)?;
    Ok(fs::set_permissions(sh, fs::Permissions::from_mode(0o755))?)
}

/// Changes a first line of `#!/bin/sh` in the copy of the hook's script, until the next reset.
fn switch_script_to_bash(worktree: &mut Worktree, hook: &Hook, root: &Path) -> Result<()> {
    let shebang = pattern!(r"^#! */(usr/)?bin/(da)?sh\b.*");
    if let (Some(path), Some(script)) = (hook.script_path(root), hook.script(root))
        && shebang.is_match(&script)
        && worktree.root.join(&path).is_file()
    {
        let changed = shebang.replace(&script, "#!/usr/bin/env bash");
        worktree.write(&path, changed.as_bytes())?;
    }
    Ok(())
}

/// Replaces a folder's path, also where it is escaped for a regular expression or a glob.
fn rename(records: &str, folder: &Path, name: &str) -> Result<String> {
    let path = folder
        .to_string_lossy()
        .chars()
        .map(|character| format!(r"\\?{}", regex::escape(&character.to_string())))
        .join("");
    Ok(Regex::new(&path)?
        .replace_all(records, NoExpand(name))
        .into_owned())
}
