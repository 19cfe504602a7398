//! A small HTTP server on 127.0.0.1 that records what it is sent, and answers as it is told to.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;

const POLL: Duration = Duration::from_millis(25);
const MAX_REQUEST_BYTES: usize = 32 << 20;
/// How much more a reply that is cut off promises than it sends.
const MISSING_BYTES: usize = 512;

/// An HTTP request that the server has received.
#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// What the server does with a request.
#[derive(Debug, Clone)]
pub enum Answer {
    Reply {
        status: u16,
        headers: Vec<(String, String)>,
        body: String,
    },
    /// Says nothing until the client gives up or the server is dropped.
    Stall,
    /// Sends a 200 and this much of a longer body, then closes the connection.
    CutOff(String),
}

/// Serves until it is dropped.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
    acceptor: Option<JoinHandle<()>>,
}

type Responder = dyn Fn(&Request, usize) -> Answer + Send + Sync;

/// What the server's threads share.
struct Shared {
    responder: Box<Responder>,
    requests: Mutex<Vec<Request>>,
    closing: AtomicBool,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// Returns the body as text, with any bytes that are not UTF-8 replaced.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

impl Answer {
    pub fn json(status: u16, body: impl Into<String>) -> Self {
        Self::Reply {
            status,
            headers: vec![("content-type".into(), "application/json".into())],
            body: body.into(),
        }
    }
}

impl Server {
    /// Starts a server on a free port. `responder` gets each request, and how many came before it.
    pub fn start(
        responder: impl Fn(&Request, usize) -> Answer + Send + Sync + 'static,
    ) -> Result<Self> {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on 127.0.0.1")?;
        let address = listener.local_addr()?;
        // With the interface down, binding works, and a client would wait in vain.
        TcpStream::connect(address)
            .context("cannot reach 127.0.0.1; is the loopback interface down?")?;
        listener.accept()?;
        let shared = Arc::new(Shared {
            responder: Box::new(responder),
            requests: Mutex::default(),
            closing: false.into(),
        });
        let for_acceptor = Arc::clone(&shared);
        let acceptor = thread::spawn(move || for_acceptor.accept_until_closing(&listener));
        Ok(Self {
            address,
            shared,
            acceptor: Some(acceptor),
        })
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// Returns the server's address, such as `http://127.0.0.1:40123`, with no closing slash.
    pub fn url(&self) -> String {
        format!("http://{}:{}", self.address.ip(), self.port())
    }

    /// Returns the complete requests so far, in order. Each is recorded before it is answered.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.closing.store(true, Ordering::SeqCst);
        // The acceptor looks at the flag only when someone connects.
        if let (Ok(_), Some(acceptor)) = (TcpStream::connect(self.address), self.acceptor.take()) {
            let _ = acceptor.join();
        }
    }
}

impl Shared {
    fn is_closing(&self) -> bool {
        self.closing.load(Ordering::SeqCst)
    }

    /// Serves each client on a thread of its own.
    fn accept_until_closing(&self, listener: &TcpListener) {
        thread::scope(|scope| {
            for stream in listener.incoming() {
                if self.is_closing() {
                    break;
                }
                if let Ok(stream) = stream {
                    // A client that breaks off is no error of ours.
                    scope.spawn(move || self.serve(stream).ok());
                }
            }
        });
    }

    /// Reads one request, records it, and answers it.
    fn serve(&self, stream: TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(POLL))?;
        stream.set_write_timeout(Some(Duration::from_secs(5)))?;
        let mut connection = Connection {
            stream,
            received: Vec::new(),
            shared: self,
        };
        let request = connection.read_request()?;
        let earlier = {
            let mut requests = self.requests.lock();
            requests.push(request.clone());
            requests.len() - 1
        };
        match (self.responder)(&request, earlier) {
            Answer::Reply {
                status,
                headers,
                body,
            } => connection.reply(status, &headers, body.len(), &body),
            Answer::CutOff(body) => {
                let headers = [("content-type".into(), "application/json".into())];
                connection.reply(200, &headers, body.len() + MISSING_BYTES, &body)
            }
            Answer::Stall => loop {
                connection.receive()?;
            },
        }
    }
}

/// One client, and the bytes that it has sent so far.
struct Connection<'a> {
    stream: TcpStream,
    received: Vec<u8>,
    shared: &'a Shared,
}

impl Connection<'_> {
    /// Waits for more bytes. It is an error when none can come.
    fn receive(&mut self) -> io::Result<()> {
        let mut buffer = [0; 16 << 10];
        while !self.shared.is_closing() && self.received.len() <= MAX_REQUEST_BYTES {
            match self.stream.read(&mut buffer) {
                Ok(0) => break,
                Ok(length) => {
                    self.received.extend(&buffer[..length]);
                    return Ok(());
                }
                Err(error)
                    if [
                        ErrorKind::WouldBlock,
                        ErrorKind::TimedOut,
                        ErrorKind::Interrupted,
                    ]
                    .contains(&error.kind()) => {}
                Err(error) => return Err(error),
            }
        }
        Err(ErrorKind::UnexpectedEof.into())
    }

    /// Sends a reply whose header promises `length` bytes of body.
    fn reply(
        &mut self,
        status: u16,
        headers: &[(String, String)],
        length: usize,
        body: &str,
    ) -> io::Result<()> {
        let mut reply = format!("HTTP/1.1 {status} Drill\r\n");
        for (name, value) in headers {
            reply += &format!("{name}: {value}\r\n");
        }
        reply += &format!("content-length: {length}\r\nconnection: close\r\n\r\n{body}");
        self.stream.write_all(reply.as_bytes())
    }

    /// Waits for a whole request, with its body.
    fn read_request(&mut self) -> io::Result<Request> {
        let (body_start, mut request) = loop {
            self.receive()?;
            if let Some(head) = head(&self.received)? {
                break head;
            }
        };
        if request.header("expect").is_some() {
            self.stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        if request.header("transfer-encoding").is_some() {
            request.body = self.read_chunked_body(body_start)?;
        } else {
            let length = request
                .header("content-length")
                .and_then(|length| length.trim().parse().ok());
            request.body = self.bytes(body_start, length.unwrap_or(0))?.to_vec();
        }
        Ok(request)
    }

    /// Reads a body that comes in chunks, the first of which starts at the offset `at`.
    fn read_chunked_body(&mut self, mut at: usize) -> io::Result<Vec<u8>> {
        let mut body = Vec::new();
        loop {
            let parsed = httparse::parse_chunk_size(&self.received[at..])
                .map_err(|_| ErrorKind::InvalidData)?;
            let httparse::Status::Complete((header_length, size)) = parsed else {
                self.receive()?;
                continue;
            };
            let size = usize::try_from(size)
                .unwrap_or(usize::MAX)
                .min(MAX_REQUEST_BYTES);
            let size_with_line_end = size + "\r\n".len();
            body.extend(&self.bytes(at + header_length, size_with_line_end)?[..size]);
            at += header_length + size_with_line_end;
            if size == 0 {
                return Ok(body);
            }
        }
    }

    /// Waits until this part of the request has arrived, and returns it.
    fn bytes(&mut self, start: usize, length: usize) -> io::Result<&[u8]> {
        while self.received.len() - start < length {
            self.receive()?;
        }
        Ok(&self.received[start..start + length])
    }
}

/// Parses the head of a request. Returns where the body starts and the request without it, or
/// `None` until all of the head is there.
fn head(bytes: &[u8]) -> io::Result<Option<(usize, Request)>> {
    let mut headers = [httparse::EMPTY_HEADER; 128];
    let mut parsed = httparse::Request::new(&mut headers);
    let httparse::Status::Complete(length) = parsed.parse(bytes).map_err(io::Error::other)? else {
        return Ok(None);
    };
    let request = Request {
        method: parsed.method.unwrap_or_default().to_owned(),
        path: parsed.path.unwrap_or_default().to_owned(),
        headers: parsed
            .headers
            .iter()
            .map(|header| {
                (
                    header.name.to_lowercase(),
                    String::from_utf8_lossy(header.value).into(),
                )
            })
            .collect(),
        body: Vec::new(),
    };
    Ok(Some((length, request)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exchange(server: &Server, request: &str) -> String {
        let mut stream = TcpStream::connect(server.address).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        io::read_to_string(stream).unwrap()
    }

    #[test]
    fn plain_and_chunked_requests_are_recorded_and_answered() {
        let server = Server::start(|request, earlier| match earlier {
            0 => Answer::json(201, request.text()),
            _ => Answer::CutOff("half".into()),
        })
        .unwrap();
        let first = exchange(
            &server,
            "POST /a HTTP/1.1\r\nX-Name: b\r\nContent-Length: 2\r\n\r\nhi",
        );
        assert!(
            first.starts_with("HTTP/1.1 201") && first.ends_with("\r\n\r\nhi"),
            "{first}"
        );
        let chunked =
            "PUT /b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n";
        let second = exchange(&server, chunked);
        assert!(
            second.contains("content-length: 516") && second.ends_with("half"),
            "{second}"
        );
        let requests = server.requests();
        assert_eq!(
            (requests[0].path.as_str(), requests[0].header("x-name")),
            ("/a", Some("b"))
        );
        assert_eq!(
            (requests[1].method.as_str(), requests[1].text().as_str()),
            ("PUT", "abc")
        );
    }

    #[test]
    fn a_stall_ends_with_the_server() {
        let server = Server::start(|_, _| Answer::Stall).unwrap();
        let mut stream = TcpStream::connect(server.address).unwrap();
        stream.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
        while server.requests().is_empty() {
            thread::yield_now();
        }
        drop(server);
        assert_eq!(io::read_to_string(stream).unwrap(), "");
    }
}
