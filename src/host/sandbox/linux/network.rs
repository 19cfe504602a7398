//! A sandbox's own loopback, and a way from it to one port of ours.

use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::{io, thread};

use anyhow::Result;
use nix::sched::{CloneFlags, unshare};
use rustix::net::{self, AddressFamily, SendFlags, SocketType};

/// Passes connections to a port of the sandbox's network on to the same port outside.
pub struct Forwarder {
    port: u16,
    to_thread: mpsc::Sender<TcpListener>,
}

impl Forwarder {
    /// Starts the thread that will forward connections. Call it before joining the sandbox's
    /// network, so that the thread stays in the one outside.
    pub fn new(port: u16) -> Result<Self> {
        let (to_thread, receiver) = mpsc::channel();
        let (report_running, is_running) = mpsc::channel();
        thread::spawn(move || {
            let _ = report_running.send(());
            receiver.recv().map(|listener| forward(&listener, port))
        });
        // A thread that is still starting may hold locks, which a fork would leave locked for ever.
        is_running.recv()?;
        Ok(Self { port, to_thread })
    }

    /// Binds the port on loopback. Call it after joining the sandbox's network.
    pub fn listen(&self) -> io::Result<TcpListener> {
        TcpListener::bind((Ipv4Addr::LOCALHOST, self.port))
    }

    /// Hands the listener to the waiting thread, which then forwards its connections.
    pub fn start(self, listener: TcpListener) {
        let _ = self.to_thread.send(listener);
    }
}

/// Moves this process to a new network that has only a loopback.
pub fn go_offline() -> Result<()> {
    unshare(CloneFlags::CLONE_NEWNET)?;
    Ok(raise_loopback()?)
}

/// Brings the loopback interface up, with the netlink request behind `ip link set lo up`.
fn raise_loopback() -> io::Result<()> {
    const LENGTH: u32 = 32;
    const SET_LINK: u16 = 19;
    const REQUEST: u16 = 1;
    const LOOPBACK: u32 = 1;
    const UP: u32 = 1;
    let header = [
        &LENGTH.to_ne_bytes()[..],
        &SET_LINK.to_ne_bytes(),
        &REQUEST.to_ne_bytes(),
        &[0; 8],
    ]
    .concat();
    let link = [0, LOOPBACK, UP, UP].map(u32::to_ne_bytes).concat();
    let socket = net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    net::send(socket, &[header, link].concat(), SendFlags::empty())?;
    Ok(())
}

/// Accepts connections for ever, and relays each to `port` on this thread's loopback.
fn forward(listener: &TcpListener, port: u16) {
    for inside in listener.incoming().flatten() {
        if let Ok(outside) = TcpStream::connect((Ipv4Addr::LOCALHOST, port)) {
            thread::spawn(move || {
                thread::scope(|scope| {
                    scope.spawn(|| pour(&inside, &outside));
                    pour(&outside, &inside);
                });
            });
        }
    }
}

/// Copies one direction of a connection until it ends, and then closes `to` for writing.
fn pour(mut from: &TcpStream, mut to: &TcpStream) {
    let _ = io::copy(&mut from, &mut to);
    let _ = to.shutdown(Shutdown::Write);
}
