// Included as a module of each file that has switches, so it keeps to what every edition accepts.
// A switch that is on counts towards a limit on loops. With none on, each records which test reads it.
// Tests are built without optimisation, so a switch that is off does one load and no more.

extern crate std;

use self::std::cell::RefCell;
use self::std::io::Write;
use self::std::path::{Path, PathBuf};
use self::std::sync::atomic::{AtomicUsize, Ordering};
use self::std::vec::Vec;
use self::std::{env, fs, process, thread};

const UNREAD: usize = usize::MAX;
const RECORDING: usize = UNREAD - 1;
/// Below this, only a test's first read of a switch is recorded.
const MANY_READS: usize = 4096;
/// The most doc-test programs that are kept, since each takes some megabytes.
const MAX_DOC_TESTS: usize = 100;

static ON: AtomicUsize = AtomicUsize::new(UNREAD);
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
static READS: AtomicUsize = AtomicUsize::new(0);

self::std::thread_local!(static RECORDED: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) });

/// Returns the number of the switch that the file `on` turns on, and stores its limit on reads.
fn read_setting(folder: &str) -> Option<usize> {
    let text = fs::read_to_string([folder, "/on"].concat()).ok()?;
    let (site, limit) = text.split_once(' ')?;
    LIMIT.store(limit.parse().ok()?, Ordering::SeqCst);
    site.parse().ok()
}

/// Hard-links this program into the folder `kept` if it is a doc-test, which rustdoc deletes once
/// it has run. Returns the link's path.
fn kept(folder: &str, program: &Path) -> Option<PathBuf> {
    let docs = Path::new(folder).join("kept");
    let name = docs.join(
        program
            .parent()
            .filter(|_| program.ends_with("rust_out"))?
            .file_name()?,
    );
    if !name.exists() && fs::read_dir(&docs).ok()?.count() < MAX_DOC_TESTS {
        fs::hard_link(program, &name).ok()?;
    }
    Some(name).filter(|name| name.exists())
}

/// Saves the variables that this program was started with. Without `/proc`, those that a test has
/// set are among them.
fn save_environment(folder: &str, program: &Path) -> Option<()> {
    let path = Path::new(folder)
        .join("environments")
        .join(program.file_name()?);
    let mut file = fs::OpenOptions::new()
        .create_new(true)
        .write(true)
        .open(path)
        .ok()?;
    let pairs = env::vars_os()
        .map(|(name, value)| [name.to_string_lossy(), value.to_string_lossy()].join("="));
    let now = || pairs.collect::<Vec<_>>().join("\0").into_bytes();
    file.write_all(&fs::read("/proc/self/environ").unwrap_or_else(|_| now()))
        .ok()
}

/// Appends a line to the log that says which program and test read the switch `site`, and how
/// often. It also saves what is needed to start that program again.
fn log(folder: &str, site: usize, reads: usize) -> Option<()> {
    let (program, here, test) = (
        env::current_exe().ok()?,
        env::current_dir().ok()?,
        thread::current(),
    );
    let program = kept(folder, &program).unwrap_or(program);
    let _ = save_environment(folder, &program);
    let line = self::std::format!(
        "{}\t{}\t{}\t{}\t{}\n",
        site,
        reads,
        program.display(),
        here.display(),
        test.name().unwrap_or("")
    );
    let mut log = fs::OpenOptions::new()
        .create(true)
        .append(true)
        .open([folder, "/log"].concat())
        .ok()?;
    log.write_all(line.as_bytes()).ok()
}

/// Counts this thread's read of a switch. It logs the first, and each power of two from
/// `MANY_READS` on.
fn record(folder: &str, site: usize) {
    let count = |counts: &RefCell<Vec<usize>>| {
        let counts = &mut *counts.try_borrow_mut().ok()?;
        if counts.len() <= site {
            counts.resize(site + 1, 0);
        }
        let reads = &mut counts[site];
        *reads += 1;
        Some(*reads)
    };
    // A thread that is ending has no counts.
    if let Some(reads) = RECORDED.try_with(count).unwrap_or(Some(1)) {
        let is_news = reads == 1 || (reads >= MANY_READS && reads & (reads - 1) == 0);
        let _ = is_news && log(folder, site, reads).is_some();
    }
}

/// Whether the switch `site`, which guards one planted bug, is on. With none on, it records the
/// read. A switch that is read past its limit leaves the file `endless` and exits the process.
pub(super) fn is_on(folder: &str, site: usize) -> bool {
    match ON.load(Ordering::Relaxed) {
        UNREAD => {
            ON.store(read_setting(folder).unwrap_or(RECORDING), Ordering::SeqCst);
            is_on(folder, site)
        }
        RECORDING => {
            record(folder, site);
            false
        }
        on if on != site => false,
        _ => {
            let is_endless = READS.fetch_add(1, Ordering::Relaxed) > LIMIT.load(Ordering::Relaxed);
            if is_endless && fs::write([folder, "/endless"].concat(), "").is_ok() {
                process::exit(1);
            }
            true
        }
    }
}
