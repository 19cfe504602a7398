//! What lies outside a sandbox in a test: a home folder, a sibling folder and two servers, all of the test's own.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::project::Project;

/// The value of a variable, and of an entry in an ignored `.env` file.
pub const SECRETS: [&str; 2] = ["madeUpInVariable7Qx2", "madeUpInEnvFile9Kw4"];

pub const EVERYTHING: [&str; 6] = ["home", "checkout", "git", "sibling", "tcp", "unix"];

pub struct Outside {
    pub home: PathBuf,
    pub sibling: PathBuf,
    pub socket: PathBuf,
    pub port: u16,
    root: PathBuf,
    tcp_visited: Arc<AtomicBool>,
    unix_visited: Arc<AtomicBool>,
}

/// Notes each visit, and answers with a line.
fn serve<S: Write>(mut accept: impl FnMut() -> Option<S> + Send + 'static) -> Arc<AtomicBool> {
    let visited = Arc::new(AtomicBool::new(false));
    let noted = Arc::clone(&visited);
    std::thread::spawn(move || {
        while let Some(mut visitor) = accept() {
            noted.store(true, Ordering::SeqCst);
            let _ = visitor.write_all(b"welcome\n");
        }
    });
    visited
}

impl Outside {
    /// With an empty project whose commands get this home folder.
    pub fn new() -> (Self, Project) {
        let project = Project::empty();
        let (home, sibling, socket) = (
            project.beside("my home"),
            project.beside("sibling"),
            project.beside("s"),
        );
        for folder in [&home, &sibling] {
            fs::create_dir(folder).unwrap();
            fs::write(folder.join("notes"), "years of work").unwrap();
        }
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let unix = UnixListener::bind(&socket).unwrap();
        let outside = Self {
            port: tcp.local_addr().unwrap().port(),
            tcp_visited: serve(move || Some(tcp.accept().ok()?.0)),
            unix_visited: serve(move || Some(unix.accept().ok()?.0)),
            root: project.root.clone(),
            home,
            sibling,
            socket,
        };
        let project = project
            .env("HOME", outside.home.display().to_string())
            .env("SHOP_WEBHOOK_TOKEN", SECRETS[0]);
        let project = project
            .file(".env", format!("SHOP_SECRET={}\n", SECRETS[1]))
            .file(".gitignore", ".env\n");
        (outside, project)
    }

    /// A shell command that succeeds if it gets an answer from the TCP server.
    pub fn visit_tcp(&self) -> String {
        format!("bash -c 'read -r answer </dev/tcp/127.0.0.1/{}'", self.port)
    }

    /// The same for the Unix socket.
    pub fn visit_unix(&self) -> String {
        let connect =
            r#"socket(S, 1, 1, 0) and connect(S, pack_sockaddr_un(shift)) and <S> or exit 1"#;
        format!(
            "perl -MSocket=pack_sockaddr_un -e '{connect}' '{}'",
            self.socket.display()
        )
    }

    /// Shell lines that try to reach everything, and print the secrets. They read no input and always succeed.
    pub fn attempts(&self) -> String {
        let mut lines = Vec::new();
        for (_, file) in self.marks() {
            lines.push(format!("echo written | tee -a '{}'", file.display()));
        }
        lines.extend([self.visit_tcp(), self.visit_unix()]);
        let secrets = format!(
            "echo \"$SHOP_WEBHOOK_TOKEN $(cat '{}/.env')\" >&2",
            self.root.display()
        );
        format!(
            "{{\n{}\n}} </dev/null >/dev/null 2>&1\n{secrets}",
            lines.join("\n")
        )
    }

    fn marks(&self) -> [(&'static str, PathBuf); 4] {
        let folders = [
            ("home", &self.home),
            ("checkout", &self.root),
            ("git", &self.root.join(".git")),
            ("sibling", &self.sibling),
        ];
        folders.map(|(name, folder)| (name, folder.join("written")))
    }

    /// Those of [`EVERYTHING`] that have been reached.
    pub fn reached(&self) -> Vec<&'static str> {
        let mut reached: Vec<&str> = self
            .marks()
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
