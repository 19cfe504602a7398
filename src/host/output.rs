//! Collecting a child's output in bounded memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use parking_lot::Mutex;

/// How much of the start, and of the end, is kept.
const KEPT_BYTES: usize = 1 << 20;

/// The start and the end of the output, and how many bytes there were in all.
#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
}

/// A pipe that is drained by a thread, so that the child never blocks on it.
pub struct Collector {
    kept: Arc<Mutex<Kept>>,
    closed: Receiver<()>,
}

impl Collector {
    /// Starts collecting, and returns the pipe's end for the child. `log` gets every byte,
    /// including those that are not kept.
    pub fn start(mut log: Option<File>) -> io::Result<(Self, PipeWriter)> {
        let (mut reader, writer) = io::pipe()?;
        let (sender, closed) = mpsc::channel();
        let kept = Arc::<Mutex<Kept>>::default();
        let shared = Arc::clone(&kept);
        std::thread::spawn(move || {
            // Dropping this when the thread ends tells `finish` that the pipe is closed.
            let _sender = sender;
            let mut buffer = vec![0; 64 << 10];
            loop {
                let chunk = match reader.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => return,
                    Ok(length) => &buffer[..length],
                };
                if let Some(file) = &mut log
                    && file.write_all(chunk).is_err()
                {
                    log = None;
                }
                shared.lock().add(chunk);
            }
        });
        Ok((Self { kept, closed }, writer))
    }

    /// Returns how many bytes have come so far.
    pub fn total(&self) -> u64 {
        self.kept.lock().total
    }

    /// Waits for the pipe to close, and returns the output without colour codes. The wait is
    /// bounded, because a process that we could not end may hold the pipe.
    pub fn finish(&self) -> String {
        let _ = self.closed.recv_timeout(Duration::from_secs(2));
        let kept = self.kept.lock();
        let mut bytes = kept.head.clone();
        let dropped = kept.total - (kept.head.len() + kept.tail.len()) as u64;
        if dropped > 0 {
            bytes.extend(format!("\n[{dropped} bytes left out]\n").bytes());
        }
        bytes.extend(&kept.tail);
        console::strip_ansi_codes(&String::from_utf8_lossy(&bytes)).into_owned()
    }
}

impl Kept {
    /// Counts a chunk and keeps it: in the head until that is full, and then in the tail, which
    /// drops its oldest bytes.
    fn add(&mut self, chunk: &[u8]) {
        self.total += chunk.len() as u64;
        let (head, tail) = chunk.split_at(chunk.len().min(KEPT_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(tail);
        self.tail
            .drain(..self.tail.len().saturating_sub(KEPT_BYTES));
    }
}
