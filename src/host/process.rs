//! Running a user's command within limits on time, memory and output, leaving nothing behind.

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rustix::process::Signal;

pub use super::descendants::available_memory;
use super::descendants::{self, Family};
use super::ending::Ending;
use super::output::Collector;
use super::sandbox::{Blocked, Wrapped};
use super::{interrupt, log, secrets};
use crate::text::shell;

const POLL: Duration = Duration::from_millis(50);
/// How long a child has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(500);

/// How many commands are running. Held while one starts and while one's orphans are ended.
static RUNNING: Mutex<usize> = Mutex::new(0);
static STARTED: AtomicUsize = AtomicUsize::new(0);

/// A command of the user's: text for `sh -c`, or a program with its arguments.
#[derive(Debug, Clone, PartialEq)]
pub enum Command {
    Shell(String),
    Program(String, Vec<String>),
}

/// The limits at which a command is stopped.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// Resident bytes, over all the command's processes.
    pub memory: u64,
    pub output: u64,
}

/// One run of a command. Only a [`Site`](super::site::Site) makes one, so that no command can miss
/// the sandbox.
pub(super) struct Launch<'a> {
    pub command: &'a Command,
    /// Passed as further arguments, never as shell text.
    pub arguments: &'a [String],
    pub stdin: &'a [u8],
    pub folder: &'a Path,
    pub environment: Vec<(OsString, OsString)>,
    /// The name of the scratch folder, by which a later run finds what this one left.
    pub owner: &'a str,
    pub limits: Limits,
    pub log: Option<&'a File>,
    pub sandbox: Option<Wrapped>,
}

/// How a command ended, and what it printed and used.
#[derive(Debug, Clone)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
    pub peak_memory: u64,
    pub output_bytes: u64,
    /// Whether it ran out of time while it was waiting, as in a sleep.
    pub was_idle: bool,
    /// What the sandbox kept it from reaching.
    pub blocked: Blocked,
}

impl Command {
    /// Returns the words of all its commands, as far as they can be known without running a shell.
    pub fn words(&self) -> Vec<String> {
        match self {
            Self::Shell(text) => shell::words(text),
            Self::Program(program, arguments) => {
                [std::slice::from_ref(program), arguments].concat()
            }
        }
    }

    /// Returns the program and its arguments, with `extra` at the end.
    fn line(&self, folder: &Path, extra: &[String]) -> Vec<OsString> {
        let (program, arguments): (OsString, Vec<String>) = match self {
            Self::Shell(text) if extra.is_empty() => {
                ("/bin/sh".into(), vec!["-c".to_owned(), text.clone()])
            }
            Self::Shell(text) => (
                "/bin/sh".into(),
                vec!["-c".to_owned(), format!("{text} \"$@\""), "sh".to_owned()],
            ),
            // duct would look for a relative path from our own folder, which may be the checkout.
            Self::Program(program, arguments) if program.contains('/') => {
                (folder.join(program).into(), arguments.clone())
            }
            Self::Program(program, arguments) => (program.into(), arguments.clone()),
        };
        std::iter::once(program)
            .chain(arguments.iter().chain(extra).map(OsString::from))
            .collect()
    }
}

impl Limits {
    /// Returns this limit on time, with limits on memory and output that only protect the machine.
    pub fn with_timeout(time: Duration) -> Self {
        Self {
            time,
            memory: available_memory().map_or(u64::MAX, |bytes| bytes / 4 * 3),
            output: 1 << 30,
        }
    }
}

impl Launch<'_> {
    /// Runs the command until it ends or reaches a limit, and then ends all that it started.
    pub fn run(self) -> Result<Finished> {
        interrupt::check()?;
        secrets::learn_command(&self.command.to_string());
        descendants::adopt_orphans();
        let (stdout, stdout_pipe) = Collector::start(self.log.map(File::try_clone).transpose()?)?;
        let (stderr, stderr_pipe) = Collector::start(self.log.map(File::try_clone).transpose()?)?;
        let tag = format!("{}/{}", self.owner, STARTED.fetch_add(1, Ordering::SeqCst));
        let mut line = self.command.line(self.folder, self.arguments);
        if let Some(sandbox) = &self.sandbox {
            line = sandbox.around(&line)?;
        }
        let expression = duct::cmd(&line[0], &line[1..])
            .dir(self.folder)
            .env(descendants::TAG, &tag)
            .full_env(self.environment)
            .stdin_file(input(self.stdin)?)
            .stdout_file(stdout_pipe)
            .stderr_file(stderr_pipe)
            .unchecked();
        let started = Instant::now();
        let mut watched = Watched::default();
        let ending = match Child::start(expression, tag) {
            Ok(child) => child.watch(self.limits, self.sandbox.as_ref(), &mut watched, || {
                stdout.total() + stderr.total()
            })?,
            Err(error) => Ending::NotStarted(error.kind()),
        };
        let elapsed = started.elapsed();
        let errors = stderr.finish();
        let (ending, blocked) = match &self.sandbox {
            Some(sandbox) => sandbox
                .outcome(ending, &errors)
                .context("the sandbox could not be set up")?,
            None => (ending, Blocked::default()),
        };
        let finished = Finished {
            ending,
            elapsed,
            blocked,
            stdout: stdout.finish(),
            stderr: errors,
            peak_memory: watched.peak_memory,
            was_idle: watched.was_idle,
            output_bytes: stdout.total() + stderr.total(),
        };
        let line = format!("{} {}", self.command, shell_words::join(self.arguments));
        log::users_command(&line, self.folder, finished.elapsed, &finished.ending);
        if !finished.blocked.is_empty() {
            tracing::info!(
                "the sandbox kept it from {}",
                finished.blocked.to_string().escape_debug()
            );
        }
        tracing::debug!(output = finished.output_tail());
        Ok(finished)
    }
}

/// Returns a pipe with `bytes` in it. A thread writes them, because a command need not read its
/// input.
fn input(bytes: &[u8]) -> std::io::Result<std::io::PipeReader> {
    let (reader, mut writer) = std::io::pipe()?;
    if !bytes.is_empty() {
        let bytes = bytes.to_vec();
        std::thread::spawn(move || writer.write_all(&bytes));
    }
    Ok(reader)
}

/// What is seen of a command while it runs.
#[derive(Default)]
struct Watched {
    peak_memory: u64,
    was_idle: bool,
}

/// A running command. Dropping it ends it and every process that it started, also during a panic.
struct Child {
    handle: duct::Handle,
    family: Family,
}

impl Child {
    /// Starts the command in a process group of its own. It takes the expression by value, because
    /// its copies of the pipes must close for the output to reach its end.
    fn start(expression: duct::Expression, tag: String) -> std::io::Result<Self> {
        let mut running = RUNNING.lock();
        let in_own_group = expression.before_spawn(|command| {
            command.process_group(0);
            Ok(())
        });
        let handle = in_own_group.start()?;
        *running += 1;
        Ok(Self {
            family: Family {
                leader: handle.pids()[0] as i32,
                tag,
            },
            handle,
        })
    }

    /// Waits until the command ends or reaches a limit, and notes in `watched` its peak memory and
    /// whether it was idle at a timeout. What is left of the command is ended on return.
    fn watch(
        self,
        limits: Limits,
        sandbox: Option<&Wrapped>,
        watched: &mut Watched,
        output_bytes: impl Fn() -> u64,
    ) -> Result<Ending> {
        let started = Instant::now();
        loop {
            let status = self.handle.wait_timeout(POLL)?.map(|output| output.status);
            interrupt::check()?;
            if let Some(status) = status {
                return Ok(Ending::from_status(status));
            }
            if let Some(sandbox) = sandbox {
                sandbox.resume_paused(self.family.leader)?;
            }
            watched.peak_memory = self.family.resident_bytes().max(watched.peak_memory);
            if watched.peak_memory > limits.memory {
                self.family.signal_group(Signal::KILL);
                return Ok(Ending::OutOfMemory(limits.memory));
            } else if output_bytes() > limits.output {
                return Ok(Ending::Flooded(limits.output));
            } else if started.elapsed() > limits.time {
                watched.was_idle = !self.family.is_busy();
                return Ok(Ending::TimedOut(limits.time));
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !matches!(self.handle.try_wait(), Ok(Some(_))) {
            self.family.signal_group(Signal::TERM);
            let _ = self.handle.wait_timeout(GRACE);
            let _ = self.handle.kill();
            let _ = self.handle.wait();
        }
        let mut running = RUNNING.lock();
        *running -= 1;
        self.family.end(*running == 0);
    }
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// Whether it exited with a code other than 0 that is no crash. Codes 126 to 159 are crashes.
    pub fn exited_with_error(&self) -> bool {
        self.ending.exit_code().is_ok_and(|code| code != 0)
    }

    /// Returns stdout and then stderr.
    pub fn output(&self) -> String {
        format!("{}\n{}", self.stdout, self.stderr)
    }

    /// Returns the last few lines of stdout and of stderr, short enough for a report and with
    /// secrets masked.
    pub fn output_tail(&self) -> String {
        [last_lines(&self.stdout), last_lines(&self.stderr)]
            .concat()
            .join("\n")
    }
}

/// Returns the last six lines that are not blank, with secrets masked and each cut to 200
/// characters.
fn last_lines(output: &str) -> Vec<String> {
    // Output can be megabytes long, and a secret that reaches the last lines starts near them.
    let output = output.trim_end();
    let tail_start = output.rmatch_indices('\n').nth(200).map_or(0, |(at, _)| at);
    let tail = secrets::mask(&output[tail_start..]);
    let mut lines: Vec<String> = tail
        .lines()
        .rev()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .take(6)
        .map(|line| line.chars().take(200).collect())
        .collect();
    lines.reverse();
    lines
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shell(text) => f.write_str(text),
            Self::Program(..) => f.write_str(&shell_words::join(self.words())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(script: &str, arguments: &[String], limits: Limits) -> Finished {
        let command = Command::Shell(script.to_owned());
        let environment = std::env::vars_os().collect();
        Launch {
            command: &command,
            arguments,
            stdin: b"",
            folder: Path::new("/"),
            environment,
            owner: "test",
            limits,
            log: None,
            sandbox: None,
        }
        .run()
        .unwrap()
    }

    fn generous() -> Limits {
        Limits::with_timeout(Duration::from_secs(60))
    }

    #[test]
    fn arguments_never_become_shell_text() {
        let finished = run(
            "printf '<%s>'",
            &["a b; echo no".to_owned(), "$(echo no)".to_owned()],
            generous(),
        );
        assert_eq!(finished.stdout, "<a b; echo no><$(echo no)>");
    }

    #[test]
    fn the_start_and_end_of_long_output_are_kept() {
        let finished = run(
            "echo first; yes | head -c 5000000; echo last",
            &[],
            generous(),
        );
        assert!(finished.stdout.starts_with("first\n") && finished.stdout.ends_with("last\n"));
        assert!(finished.stdout.contains("[2902859 bytes left out]"));
    }

    #[test]
    fn a_child_that_ignores_sigterm_is_still_stopped() {
        let limits = Limits::with_timeout(Duration::from_millis(100));
        assert_eq!(
            run("trap '' TERM; sleep 600", &[], limits).ending,
            Ending::TimedOut(limits.time)
        );
    }

    #[test]
    fn a_sleep_that_runs_out_of_time_was_idle() {
        assert!(
            run(
                "sleep 600",
                &[],
                Limits::with_timeout(Duration::from_millis(100))
            )
            .was_idle
        );
    }

    #[test]
    fn a_panic_ends_the_child() {
        let child = Child::start(
            duct::cmd("sleep", ["600"]).unchecked(),
            "test/panic".to_owned(),
        )
        .unwrap();
        let pid = rustix::process::Pid::from_raw(child.family.leader).unwrap();
        let watch = std::panic::AssertUnwindSafe(|| {
            child.watch(generous(), None, &mut Watched::default(), || {
                panic!("on purpose")
            })
        });
        assert!(std::panic::catch_unwind(watch).is_err());
        assert!(rustix::process::test_kill_process(pid).is_err());
    }
}
