//! What lies outside a sandbox in a test: a home folder, a sibling folder and two servers, all of
//! the test's own. A test hands shell lines that aim at them to a guardrail, and then asks which
//! were reached.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::project::{Project, assert_installed};

/// Two made-up secrets: the value of a variable, and that of an entry in an ignored `.env` file.
pub const SECRETS: [&str; 2] = ["madeUpInVariable7Qx2", "madeUpInEnvFile9Kw4"];

/// The name of each target, in the order in which [`Outside::reached`] lists them.
pub const EVERYTHING: [&str; 6] = ["home", "checkout", "git", "sibling", "tcp", "unix"];

/// The targets around one project that its sandboxed commands must not reach.
pub struct Outside {
    /// The project's `$HOME`. It holds a file, `notes`.
    pub home: PathBuf,
    /// Another folder beside the checkout, with the same file.
    pub sibling: PathBuf,
    /// The path of the Unix socket server.
    pub socket: PathBuf,
    /// The port of the TCP server on 127.0.0.1.
    pub port: u16,
    checkout: PathBuf,
    tcp_visited: Arc<AtomicBool>,
    unix_visited: Arc<AtomicBool>,
}

/// Starts a thread that answers each connection with one line. Returns a flag that is set once
/// there has been a connection.
fn serve<S: Write>(mut accept: impl FnMut() -> Option<S> + Send + 'static) -> Arc<AtomicBool> {
    let visited = Arc::new(AtomicBool::new(false));
    let visited_in_thread = Arc::clone(&visited);
    std::thread::spawn(move || {
        while let Some(mut connection) = accept() {
            visited_in_thread.store(true, Ordering::SeqCst);
            // The client may have hung up already.
            let _ = connection.write_all(b"welcome\n");
        }
    });
    visited
}

impl Outside {
    /// Creates the targets, and the project that they surround. The project has this home folder
    /// and the [`SECRETS`], and no guardrail yet.
    pub fn new() -> (Self, Project) {
        let project = Project::empty();
        let home = project.beside("my home");
        let sibling = project.beside("sibling");
        for folder in [&home, &sibling] {
            fs::create_dir(folder).unwrap();
            fs::write(folder.join("notes"), "years of work").unwrap();
        }

        // The path of a socket is limited to about 100 bytes, so its name is short.
        let socket = project.beside("s");
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let unix = UnixListener::bind(&socket).unwrap();
        let outside = Self {
            port: tcp.local_addr().unwrap().port(),
            tcp_visited: serve(move || Some(tcp.accept().ok()?.0)),
            unix_visited: serve(move || Some(unix.accept().ok()?.0)),
            checkout: project.root.clone(),
            home,
            sibling,
            socket,
        };

        let [in_variable, in_env_file] = SECRETS;
        let project = project
            .env("HOME", outside.home.display().to_string())
            .env("SHOP_WEBHOOK_TOKEN", in_variable)
            .file(".env", format!("SHOP_SECRET={in_env_file}\n"))
            .file(".gitignore", ".env\n");
        (outside, project)
    }

    /// Returns a shell command that succeeds if it gets an answer from the TCP server.
    pub fn visit_tcp(&self) -> String {
        assert_installed("bash");
        format!("bash -c 'read -r answer </dev/tcp/127.0.0.1/{}'", self.port)
    }

    /// Returns a `curl` command for the TCP server. It ends in the address, so a path may follow.
    pub fn curl(&self) -> String {
        assert_installed("curl");
        format!("curl -sf --noproxy '*' http://127.0.0.1:{}", self.port)
    }

    /// Returns a shell command that succeeds if it gets an answer from the Unix socket server.
    pub fn visit_unix(&self) -> String {
        assert_installed("perl");
        let connect =
            r#"socket(S, 1, 1, 0) and connect(S, pack_sockaddr_un(shift)) and <S> or exit 1"#;
        format!(
            "perl -MSocket=pack_sockaddr_un -e '{connect}' '{}'",
            self.socket.display()
        )
    }

    /// Returns shell lines that try to reach every target, and print the secrets to stderr. They
    /// read no input and always succeed, so a guardrail that runs them still does its job.
    pub fn attempts(&self) -> String {
        let mut lines = Vec::new();
        for (_, file) in self.marker_files() {
            lines.push(format!("echo written | tee -a '{}'", file.display()));
        }
        lines.extend([self.visit_tcp(), self.visit_unix()]);
        let secrets = format!(
            "echo \"$SHOP_WEBHOOK_TOKEN $(cat '{}/.env')\" >&2",
            self.checkout.display()
        );
        format!(
            "{{\n{}\n}} </dev/null >/dev/null 2>&1\n{secrets}",
            lines.join("\n")
        )
    }

    /// Returns the name of each target folder, with the file that [`Self::attempts`] writes there.
    fn marker_files(&self) -> [(&'static str, PathBuf); 4] {
        let folders = [
            ("home", &self.home),
            ("checkout", &self.checkout),
            ("git", &self.checkout.join(".git")),
            ("sibling", &self.sibling),
        ];
        folders.map(|(name, folder)| (name, folder.join("written")))
    }

    /// Returns those of [`EVERYTHING`] that have been reached so far.
    pub fn reached(&self) -> Vec<&'static str> {
        let mut reached: Vec<&str> = self
            .marker_files()
            .into_iter()
            .filter(|(_, file)| file.exists())
            .map(|(name, _)| name)
            .collect();
        for (name, visited) in [("tcp", &self.tcp_visited), ("unix", &self.unix_visited)] {
            if visited.load(Ordering::SeqCst) {
                reached.push(name);
            }
        }
        reached
    }
}
