//! `firedrill init`: writes a config for the guardrails that a project has, and records their
//! baseline, which is what they stop today.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{baseline, print};
use crate::config::{self, Flags, SandboxFlags};
use crate::host::files;
use crate::kinds::gate;
use crate::output::Screen;
use crate::results::Exit;
use crate::results::baseline::BASELINE_FILE;
use crate::starter;

#[derive(clap::Args)]
pub struct Init {
    /// The project's folder
    #[arg(default_value = ".")]
    root: PathBuf,
    /// Also write a starter gate.yaml
    #[arg(long)]
    gate: bool,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

impl Init {
    /// Writes the config and the baseline, and with `--gate` a starter `gate.yaml`. It overwrites
    /// nothing, and fails if there is a config already and no gate was written.
    pub fn execute(self) -> Result<Exit> {
        let root = &self.root;
        let writes_gate = self.gate && !exists(root, gate::DEFAULT_FILE);
        if writes_gate {
            create_file(root, gate::DEFAULT_FILE, &starter::gate_policy(root)?)?;
        } else if self.gate {
            print_line("gate.yaml exists already, and is left as it is.")?;
        }

        if let Some(name) = config::FILE_NAMES
            .into_iter()
            .find(|name| exists(root, name))
        {
            if !writes_gate {
                bail!("{name} exists already, and init never overwrites a file");
            }
            print_line(&format!(
                "{name} is left as it is. Add `gate:` under its `guardrails`."
            ))?;
            return Ok(Exit::Proceed);
        }

        let flags = Flags {
            sandbox: self.sandbox,
            ..Flags::default()
        };
        write_config(root, &flags)?;
        write_baseline(root, flags)?;
        print_line(
            "Review the config and the baseline, and commit them. From then on, `firedrill` fails when a guard gets weaker.",
        )?;
        Ok(Exit::Proceed)
    }
}

/// Drills the guardrails that the project has, creates `firedrill.yaml` from what they stop, and
/// prints the notes about it. Fails if there is no guardrail and no test command.
fn write_config(root: &Path, flags: &Flags) -> Result<()> {
    let Some(starter) = starter::config(root, flags)? else {
        bail!(
            "found no guardrail and no test command; `firedrill init --gate` writes a starter gate.yaml"
        );
    };
    create_file(root, config::FILE_NAME, &starter.yaml)?;
    for note in &starter.notes {
        print_line(note)?;
    }
    Ok(())
}

/// Tests the guardrails and records the baseline, unless the project has a baseline file already.
fn write_baseline(root: &Path, flags: Flags) -> Result<()> {
    if exists(root, BASELINE_FILE) {
        return print_line(&format!(
            "{BASELINE_FILE} exists already, and is left as it is."
        ));
    }
    print_line(
        "Running the drills once to record the baseline. If you interrupt this, run `firedrill baseline` later.",
    )?;
    baseline::record(root, flags)
}

/// Whether anything has this name, even a broken link.
fn exists(root: &Path, name: &str) -> bool {
    root.join(name).symlink_metadata().is_ok()
}

/// Writes a new file, and tells the user.
fn create_file(root: &Path, name: &str, content: &str) -> Result<()> {
    let path = root.join(name);
    files::create(&path, content.as_bytes())?;
    print_line(&format!(
        "Wrote {}.",
        path.strip_prefix(".").unwrap_or(&path).display()
    ))
}

fn print_line(text: &str) -> Result<()> {
    print(&Screen::for_stdout().line(text))
}
