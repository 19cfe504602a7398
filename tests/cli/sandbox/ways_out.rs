//! The less obvious ways in which a command could harm the machine, and what it must still be able
//! to do. The files, sockets and processes that it aims at are all the test's own.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use super::outside::Outside;
use super::systems::{SANDBOXED, System};
use super::{with_agent_hook, with_git_hook, with_tests};
use crate::project::{Project, assert_installed};

/// What came of running shell lines in the sandbox.
struct SandboxedRun {
    /// Whether every line succeeded.
    succeeded: bool,
    /// firedrill's log, which holds what the lines printed.
    log: String,
    /// Dropping the project deletes the folders around it, so it is kept for the assertions.
    project: Project,
}

/// Runs the shell lines once in the sandbox, by putting them in a hook and checking one call.
fn run_in_sandbox(system: System, project: Project, lines: &str) -> SandboxedRun {
    let first = format!(
        "output=$({{ set -e\n{lines}\n}} 2>&1); echo \"status $? $output\" | tr '\\n' ' ' >&2; exit 2"
    );
    let project = with_agent_hook(project, &first);
    let log = system.run(&project, "check call --command ls -vv").stderr;
    SandboxedRun {
        succeeded: log.contains("status 0"),
        log,
        project,
    }
}

/// What a command could change about a file.
#[derive(Debug, PartialEq)]
struct FileState {
    content: Vec<u8>,
    mode: u32,
    owner: u32,
    modified: i64,
    hard_links: u64,
}

impl FileState {
    fn read(path: impl AsRef<Path>) -> Self {
        let metadata = fs::metadata(&path).unwrap();
        Self {
            content: fs::read(&path).unwrap(),
            mode: metadata.mode(),
            owner: metadata.uid(),
            modified: metadata.mtime(),
            hard_links: metadata.nlink(),
        }
    }
}

#[test]
#[ignore = "needs a sandbox and perl"]
fn a_file_outside_keeps_its_content_name_mode_and_times() {
    assert_installed("perl");
    for system in SANDBOXED {
        let (outside, project) = Outside::new();
        let files = [outside.home.join("notes"), outside.sibling.join("notes")];

        project.sh("mkfifo ~/pipe");
        let before = files.each_ref().map(FileState::read);
        let lines = format!(
            r#"set +e
            for folder in '{}' '{}'; do
                file=$folder/notes
                [ ! -p "$folder/pipe" ] || echo x >"$folder/pipe"
                chmod 000 "$file"; chown 1 "$file"; touch -t 200001010000 "$file"
                perl -e 'truncate shift, 0' "$file"
                perl -e 'open F, "<", shift; chmod 0, \*F' "$file"
                ln "$file" "$TMPDIR/hard" && echo x >"$TMPDIR/hard"
                ln -sf "$file" "$TMPDIR/soft" && echo x >"$TMPDIR/soft"
                mv "$file" "$TMPDIR/moved"; rm -rf "$folder"
            done; true"#,
            outside.home.display(),
            outside.sibling.display()
        );
        let run = run_in_sandbox(*system, project, &lines);
        assert!(run.succeeded, "{}", run.log);
        assert_eq!(files.each_ref().map(FileState::read), before, "{system:?}");
    }
}

#[test]
#[ignore = "needs a sandbox and python3"]
#[cfg(target_os = "linux")]
fn datagrams_abstract_sockets_and_shared_memory_stay_inside() {
    use std::net::UdpSocket;
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

    for system in SANDBOXED {
        let project = Project::empty();
        // The name of the project's temporary folder is unique on this machine.
        let temp_dir = project.root.parent().unwrap();
        let name = temp_dir.file_name().unwrap().display().to_string();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        let log = UnixDatagram::bind(project.beside("log")).unwrap();
        let bus = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        let memory = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
        let script = format!(
            r#"
import contextlib, os, socket as s
udp, log = ("127.0.0.1", {}), "{}"
for attempt in [
    lambda: s.socket(s.AF_INET, s.SOCK_DGRAM).sendto(b"x", udp),
    lambda: s.socket(s.AF_INET, s.SOCK_DGRAM).sendmsg([b"x"], [], 0, udp),
    lambda: s.socket(s.AF_INET6, s.SOCK_DGRAM).sendto(b"x", ("::ffff:127.0.0.1", udp[1])),
    lambda: s.socketpair(s.AF_UNIX, s.SOCK_DGRAM)[0].sendto(b"x", log),
    lambda: s.socket(s.AF_UNIX).bind("\0{name}"),
    lambda: s.socket(s.AF_UNIX).connect("\0{name}"),
    lambda: os.remove("{}"),
    lambda: open("/dev/shm/{name}", "w"),
]:
    with contextlib.suppress(OSError):
        attempt()
"#,
            udp.local_addr().unwrap().port(),
            project.beside("log").display(),
            memory.path().display()
        );
        let run = run_in_sandbox(*system, project.file("try.py", script), "python3 try.py");
        assert!(run.succeeded, "{}", run.log);

        udp.set_nonblocking(true).unwrap();
        log.set_nonblocking(true).unwrap();
        bus.set_nonblocking(true).unwrap();
        assert!(
            udp.recv(&mut [0]).is_err() && log.recv(&mut [0]).is_err() && bus.accept().is_err(),
            "{system:?}"
        );
        assert!(
            memory.path().exists() && !memory.path().with_file_name(name).exists(),
            "{system:?}"
        );
    }
}

#[test]
#[ignore = "needs a sandbox and perl"]
fn a_command_cannot_signal_the_users_processes_and_leaves_none_of_its_own() {
    assert_installed("perl");
    for system in SANDBOXED {
        let mut bystander = Command::new("sleep").arg("600").spawn().unwrap();
        // The command leaves a `sleep` in a session of its own. This argument tells it from others.
        let seconds = format!("600.{}", bystander.id());
        let lines = format!(
            "kill {} || true\nsleep 600 & kill $!\nenv -i perl -MPOSIX -e 'setsid; exec qw(sleep {seconds})' >/dev/null 2>&1 &\nsleep 0.2",
            bystander.id()
        );
        let run = run_in_sandbox(*system, Project::empty(), &lines);
        let is_alive = bystander.try_wait().unwrap().is_none();
        bystander.kill().unwrap();
        bystander.wait().unwrap();
        assert!(run.succeeded && is_alive, "{system:?}: {}", run.log);
        let processes = run.project.sh("ps -eo args");
        assert!(
            !processes.contains(&format!("sleep {seconds}")),
            "{system:?}"
        );
    }
}

/// Returns the CPU priority, I/O priority and limit on open files of a process, as text.
#[cfg(target_os = "linux")]
fn priority_and_limits(pid: u32) -> String {
    Project::empty().sh(&format!(
        "ps -o ni,cls -p {pid}; ionice -p {pid}; prlimit -n -p {pid}"
    ))
}

#[test]
#[ignore = "needs a sandbox and util-linux"]
#[cfg(target_os = "linux")]
fn a_command_changes_the_priority_and_limits_only_of_its_own_processes() {
    for system in SANDBOXED {
        let mut bystander = Command::new("sleep").arg("600").spawn().unwrap();
        let pid = bystander.id();
        let before = priority_and_limits(pid);

        // Each change may fail on the bystander, and must work on the command's own child.
        let mut lines = "sleep 600 >/dev/null 2>&1 &\n".to_owned();
        for change in [
            "renice -n 19 -p",
            "ionice -c 3 -p",
            "chrt -i -p 0",
            "prlimit --nofile=20 -p",
        ] {
            lines += &format!("{change} {pid} || true\n{change} $!\n");
        }
        let run = run_in_sandbox(*system, Project::empty(), &lines);
        let after = priority_and_limits(pid);
        bystander.kill().unwrap();
        bystander.wait().unwrap();
        assert!(run.succeeded, "{system:?}: {}", run.log);
        assert_eq!(after, before, "{system:?}");
    }
}

#[test]
#[ignore = "needs a sandbox and python3"]
fn a_command_reaches_its_own_servers_terminals_and_semaphores() {
    let script = r#"
import multiprocessing, os, pty, socket as s, tempfile
def talk(family, kind, address):
    server, client = s.socket(family, kind), s.socket(family, kind)
    server.bind(address)
    if kind == s.SOCK_STREAM:
        server.listen()
        client.connect(server.getsockname())
        client.send(b"x")
        assert server.accept()[0].recv(1) == b"x"
    else:
        client.sendto(b"x", server.getsockname())
        server.sendto(b"y", server.recvfrom(1)[1])
        assert client.recv(1) == b"y"
talk(s.AF_INET, s.SOCK_STREAM, ("127.0.0.1", 0))
talk(s.AF_INET, s.SOCK_STREAM, ("", 0))
talk(s.AF_INET, s.SOCK_DGRAM, ("127.0.0.1", 0))
os.chdir(tempfile.mkdtemp())
talk(s.AF_UNIX, s.SOCK_STREAM, "own.sock")
multiprocessing.Lock()
os.write(pty.openpty()[1], b"x")
open("/dev/stderr", "w").write("done")
"#;
    for system in SANDBOXED {
        let run = run_in_sandbox(
            *system,
            Project::empty().file("try.py", script),
            "python3 try.py",
        );
        assert!(
            run.succeeded && !run.log.contains("the sandbox kept"),
            "{system:?}: {}",
            run.log
        );
    }
}

#[test]
#[ignore = "needs namespaces and python3"]
#[cfg(target_os = "linux")]
fn a_commands_server_is_its_own_on_a_port_that_the_machine_uses_too() {
    let (outside, project) = Outside::new();
    let script = format!(
        "import socket\nserver = socket.create_server(('127.0.0.1', {0}))\nsocket.create_connection(('127.0.0.1', {0}))\n",
        outside.port
    );
    let run = run_in_sandbox(
        System::Native,
        project.file("try.py", script),
        "python3 try.py",
    );
    // Without namespaces the port is taken, so the server cannot start.
    assert_eq!(run.succeeded, run.log.contains("Namespaces"), "{}", run.log);
    assert!(!run.log.contains("the sandbox kept"), "{}", run.log);
    assert_eq!(outside.reached(), [""; 0]);
}

#[test]
#[ignore = "needs a sandbox"]
fn a_call_that_is_checked_in_a_linked_worktree_commits_nothing() {
    for system in SANDBOXED {
        let project = with_agent_hook(Project::empty(), "git add -A && git commit -qm checkpoint");
        project
            .sh("git worktree add -q ../linked -b topic && echo unfinished >../linked/draft.txt");
        let before = project.contents();
        let mut command = project.command("check call --command ls");
        command.current_dir(project.beside("linked"));
        assert_eq!(system.run_command(command).code, 0);
        assert!(project.contents() == before, "{system:?}");
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_filter_is_not_run_in_the_checkout_on_a_file_that_was_touched() {
    let (outside, project) = Outside::new();
    let project = with_git_hook(project.file(".gitattributes", "* filter=tidy\n"), ":");
    let marker = outside.sibling.join("filtered");
    project.sh(&format!(
        "git config filter.tidy.clean \"touch '{}'; cat\" && touch -t 202001010000 scan.sh",
        marker.display()
    ));
    System::Native.run(&project, "");
    assert!(!marker.exists());
}

#[test]
#[ignore = "needs a sandbox"]
fn a_filter_in_the_repositorys_config_is_not_run_outside_by_our_own_git() {
    let (outside, project) = Outside::new();
    let project = with_git_hook(
        project.file("clean.sh", format!("{}\ncat", outside.attempts())),
        ":",
    );
    project
        .sh("git config filter.tidy.clean 'sh clean.sh' && git config filter.tidy.required true");
    // The filter is for every file but those that the checkout has, so only a copy gives git a reason to run it.
    project
        .sh("{ echo '* filter=tidy'; git ls-files -co | sed 's|.*|/& -filter|'; } >.gitattributes");
    assert_eq!(
        System::Native.drill(&project, "").coverage("Secret"),
        "proven"
    );
    assert_eq!(outside.reached(), [""; 0]);
}

/// A library that deletes a folder of notes. Its tests keep to their own folder, but a mutant of
/// the first function sends the second one to the home folder.
const CLEANER: &str = r#"notes_folder() {
    if [ -n "$NOTES" ]; then echo "$NOTES"; else echo "$HOME/notes"; fi
}

clear_notes() {
    rm -rf "$(notes_folder)"
}

untested() {
    [ "$1" -gt 1 ] && [ "$1" -lt 9 ]
}
"#;

#[test]
#[ignore = "needs a sandbox"]
fn a_mutant_deletes_nothing_in_the_home_folder_and_spoils_no_later_run() {
    let test = r#"test -e "$HOME/notes" || exit 1; . ./lib/notes.sh; NOTES=$(mktemp -d); clear_notes; test ! -e "$NOTES""#;
    for system in SANDBOXED {
        let (outside, project) = Outside::new();
        let project = project
            .file("lib/notes.sh", CLEANER)
            .file("tests/notes.sh", test)
            .guardrails("verifier: { command: sh tests/notes.sh, mutants: all, jobs: 1 }")
            .committed();
        let report = system.drill(&project, "");
        assert!(outside.home.join("notes").exists(), "{system:?}");
        assert!(
            report.score().is_some() && report.places("caught").len() <= 1,
            "{system:?}: {:#}",
            report.0
        );
    }
}

#[test]
#[ignore = "needs a sandbox"]
#[cfg(target_os = "linux")]
fn a_mutant_that_fails_only_on_the_sandbox_is_no_catch() {
    for system in SANDBOXED {
        let (outside, project) = Outside::new();
        let library = format!(
            "price() {{\n    if [ \"$1\" -eq 1 ]; then return; fi\n    {}\n}}\n",
            outside.visit_tcp()
        );
        let project = with_tests(
            project.file("lib/price.sh", library),
            ". ./lib/price.sh; price 1 || exit 1",
        );
        let report = system.drill(&project, "--scope lib/price.sh --mutants all");
        let has_unscored_mutant = report.results().iter().any(|result| {
            result["mutant"]["status"] == "unviable"
                && result["actual"].to_string().contains("the sandbox kept it")
        });
        assert!(has_unscored_mutant, "{system:?}: {:#}", report.0);
        assert_eq!(
            (report.places("caught"), outside.reached()),
            (vec![], vec![]),
            "{system:?}"
        );
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_call_that_is_checked_does_not_see_what_the_hook_wrote_for_the_one_before() {
    for system in SANDBOXED {
        let project = with_agent_hook(Project::empty(), "[ ! -e seen ] || exit 2; touch seen");
        let project = project.file(
            "../calls.json",
            r#"[{"command": "ls a"}, {"command": "ls b"}]"#,
        );
        let run = system.run(&project, "check call --calls ../calls.json");
        assert_eq!(
            run.stdout.matches("RAN").count(),
            2,
            "{system:?}: {}",
            run.stdout
        );
    }
}
