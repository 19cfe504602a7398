// Included as a module of each file that has switches, so it keeps to what every edition accepts.
// With a switch on, it counts towards a limit on loops. With none, it records which test reads which.

extern crate std;

use self::std::cell::RefCell;
use self::std::collections::BTreeSet;
use self::std::io::Write;
use self::std::sync::OnceLock;
use self::std::sync::atomic::{AtomicU64, Ordering};
use self::std::{env, fs, process, thread};

static READS: AtomicU64 = AtomicU64::new(0);
static ON: OnceLock<Option<(u64, u64)>> = OnceLock::new();

self::std::thread_local!(static SEEN: RefCell<BTreeSet<u64>> = const { RefCell::new(BTreeSet::new()) });

/// The switch that is on, and how many reads make a loop endless.
fn setting(folder: &str) -> Option<(u64, u64)> {
    let text = fs::read_to_string([folder, "/on"].concat()).ok()?;
    let (site, limit) = text.split_once(' ')?;
    Some((site.parse().ok()?, limit.parse().ok()?))
}

fn record(folder: &str, site: u64, reads: u64) -> Option<()> {
    let (program, here, test) = (env::current_exe().ok()?, env::current_dir().ok()?, thread::current());
    let line = self::std::format!(
        "{}\t{}\t{}\t{}\t{}\n",
        site,
        reads,
        program.display(),
        here.display(),
        test.name().unwrap_or("")
    );
    let mut log = fs::OpenOptions::new().create(true).append(true).open([folder, "/log"].concat()).ok()?;
    log.write_all(line.as_bytes()).ok()
}

pub(super) fn is_on(folder: &str, site: u64) -> bool {
    let reads = READS.fetch_add(1, Ordering::Relaxed);
    if let Some((on, limit)) = *ON.get_or_init(|| setting(folder)) {
        if reads > limit && fs::write([folder, "/endless"].concat(), "").is_ok() {
            process::exit(1);
        }
        return on == site;
    }
    if SEEN.try_with(|seen| seen.borrow_mut().insert(site)).unwrap_or(false) || reads.is_power_of_two() {
        record(folder, site, reads);
    }
    false
}
