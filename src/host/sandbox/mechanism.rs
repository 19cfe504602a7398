//! Choosing the backend, which is what enforces the sandbox on this system. The first that passes
//! the probe, a trial run whose forbidden writes and connections must fail, is used.

use std::sync::LazyLock;

use super::probe;
use super::request::{Backend, Mechanism};
use crate::host::nesting;

const LINUX_REMEDY: &str = "Use Linux 5.19 or later with Landlock enabled, or allow user namespaces: on Ubuntu with \
    `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, in Docker with `--privileged`. \
    On a machine that may come to harm, pass `--sandbox off`.";

const OTHER_REMEDY: &str = "Run firedrill outside any other sandbox, on macOS or Linux. \
    On a machine that may come to harm, pass `--sandbox off`.";

/// The system offers no sandbox that works, so none of the user's commands may run.
#[derive(Debug, Clone, thiserror::Error)]
#[error("no command was run, because there is no sandbox here ({reason}). {}", self.remedy())]
pub struct NoSandbox {
    /// Why each mechanism failed.
    pub reason: String,
}

impl NoSandbox {
    pub fn remedy(&self) -> &'static str {
        if cfg!(target_os = "linux") {
            LINUX_REMEDY
        } else {
            OTHER_REMEDY
        }
    }
}

/// The backend that works here. The first call probes for it.
pub fn backend() -> Result<Backend, NoSandbox> {
    static FOUND: LazyLock<Result<Backend, NoSandbox>> = LazyLock::new(find_backend);
    FOUND.clone()
}

fn find_backend() -> Result<Backend, NoSandbox> {
    let mut reasons: Vec<String> = Vec::new();
    for backend in candidates() {
        match probe::check(backend) {
            Ok(()) => {
                tracing::debug!(?backend, "the sandbox passed its probe");
                return Ok(backend);
            }
            Err(error) => {
                tracing::debug!(?backend, "the sandbox failed its probe: {error:#}");
                reasons.push(format!("{error:#}"));
            }
        }
    }
    reasons.dedup();
    Err(NoSandbox {
        reason: reasons.join("; "),
    })
}

/// The backends to try, the best first.
fn candidates() -> Vec<Backend> {
    let backend = |mechanism, has_supervisor| Backend {
        mechanism,
        has_supervisor,
    };
    if !cfg!(target_os = "linux") {
        return vec![backend(Mechanism::Seatbelt, false)];
    }
    let mut candidates = vec![
        backend(Mechanism::Namespaces, true),
        backend(Mechanism::Landlock, true),
        backend(Mechanism::Namespaces, false),
    ];
    // Landlock alone does not stop `chmod`. Inside another firedrill's sandbox, that one's supervisor does.
    if nesting::is_nested() {
        candidates.push(backend(Mechanism::Landlock, false));
    }
    candidates
}
