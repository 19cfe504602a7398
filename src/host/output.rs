//! Collecting a child's output in bounded memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How much of the start, and of the end, is kept.
const KEPT: usize = 1 << 20;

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
    /// `log` gets every byte, including those that are not kept.
    pub fn start(mut log: Option<File>) -> io::Result<(Self, PipeWriter)> {
        let (mut reader, writer) = io::pipe()?;
        let (sender, closed) = mpsc::channel();
        let kept = Arc::<Mutex<Kept>>::default();
        let shared = Arc::clone(&kept);
        std::thread::spawn(move || {
            let _sender = sender;
            let mut buffer = vec![0; 64 << 10];
            loop {
                let chunk = match reader.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => return,
                    Ok(length) => &buffer[..length],
                };
                log.take_if(|log| log.write_all(chunk).is_err());
                lock(&shared).add(chunk);
            }
        });
        Ok((Self { kept, closed }, writer))
    }

    pub fn total(&self) -> u64 {
        lock(&self.kept).total
    }

    /// The output as text. A process that we could not end may hold the pipe, so the wait is bounded.
    pub fn finish(&self) -> String {
        let _ = self.closed.recv_timeout(Duration::from_secs(2));
        let kept = lock(&self.kept);
        let mut bytes = kept.head.clone();
        let dropped = kept.total - (kept.head.len() + kept.tail.len()) as u64;
        if dropped > 0 {
            bytes.extend(format!("\n[{dropped} bytes left out]\n").bytes());
        }
        bytes.extend(&kept.tail);
        console::strip_ansi_codes(&String::from_utf8_lossy(&bytes)).into_owned()
    }
}

fn lock(kept: &Mutex<Kept>) -> MutexGuard<'_, Kept> {
    kept.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Kept {
    fn add(&mut self, chunk: &[u8]) {
        self.total += chunk.len() as u64;
        let (head, tail) = chunk.split_at(chunk.len().min(KEPT - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(tail);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT));
    }
}
