//! `firedrill init`: write a config from what is found, and a baseline.

mod starter;
mod test_command;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{baseline, print};
use crate::config::{FILE_NAME, FILE_NAMES, Flags, SandboxFlags};
use crate::drill::Jobs;
use crate::host::files;
use crate::kinds::gate::DEFAULT_FILE;
use crate::output::Screen;
use crate::results::Exit;
use crate::results::baseline::BASELINE_FILE;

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

fn create(path: &Path, content: &str) -> Result<String> {
    files::create(path, content.as_bytes())?;
    Ok(format!(
        "Wrote {}.",
        path.strip_prefix(".").unwrap_or(path).display()
    ))
}

impl Init {
    pub fn execute(self) -> Result<Exit> {
        let exists = |name: &str| self.root.join(name).symlink_metadata().is_ok();
        let say = |text: &str| print(&Screen::for_stdout().line(text));
        let writes_gate = self.gate && !exists(DEFAULT_FILE);
        if writes_gate {
            say(&create(
                &self.root.join(DEFAULT_FILE),
                &starter::policy(&self.root)?,
            )?)?;
        } else if self.gate {
            say("gate.yaml exists already, and is left as it is.")?;
        }
        match FILE_NAMES.into_iter().find(|name| exists(name)) {
            Some(name) if writes_gate => {
                return say(&format!(
                    "{name} is left as it is. Add `gate:` under its `guardrails`."
                ))
                .map(|()| Exit::Proceed);
            }
            Some(name) => bail!("{name} exists already, and init never overwrites a file"),
            None => {}
        }
        let flags = Flags {
            sandbox: self.sandbox,
            ..Flags::default()
        };
        let Some(starter) = starter::starter(&self.root, &flags, Jobs::default())? else {
            bail!(
                "found no guardrail and no test command; `firedrill init --gate` writes a starter gate.yaml"
            );
        };
        say(&create(&self.root.join(FILE_NAME), &starter.config)?)?;
        starter.remarks.iter().try_for_each(|remark| say(remark))?;
        if exists(BASELINE_FILE) {
            say(&format!(
                "{BASELINE_FILE} exists already, and is left as it is."
            ))?;
        } else {
            say(
                "Drilling it once, for the baseline. If you stop this, `firedrill baseline` does it later.",
            )?;
            baseline::record(&self.root, flags)?;
        }
        say(
            "Read both and commit them. From then on, `firedrill` fails when a guard gets weaker.",
        )?;
        Ok(Exit::Proceed)
    }
}
