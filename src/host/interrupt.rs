//! SIGINT, SIGTERM and SIGHUP only set a flag. Waiting loops check it and unwind, so that
//! every child and scratch folder is cleaned up on the way out.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

static FLAG: OnceLock<Arc<AtomicBool>> = OnceLock::new();

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// Starts catching the signals, so that they only set the flag. Until this is called they keep
/// their usual effect, so it is called once there is something to clean up.
pub fn catch_signals() {
    FLAG.get_or_init(|| {
        let flag = Arc::default();
        let mut signals = vec![SIGINT, SIGTERM];
        if !is_ignored(SIGHUP) {
            signals.push(SIGHUP);
        }
        for signal in signals {
            // If this fails the signal ends us, and the next run sweeps up.
            let _ = signal_hook::flag::register(signal, Arc::clone(&flag));
        }
        flag
    });
}

/// Whether this process was started with the signal ignored, as `nohup` does with SIGHUP. Only
/// Linux can be asked without unsafe code.
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}

/// Fails if a signal has come since [`catch_signals`] was called.
pub fn check() -> Result<(), Interrupted> {
    if FLAG.get().is_some_and(|flag| flag.load(Ordering::SeqCst)) {
        Err(Interrupted)
    } else {
        Ok(())
    }
}
