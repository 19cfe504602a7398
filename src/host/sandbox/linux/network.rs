//! A sandbox's own loopback, and a way from it to one port of ours.

use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::{io, thread};

use anyhow::Result;
use nix::sched::{CloneFlags, unshare};
use rustix::net::{self, AddressFamily, SendFlags, SocketType};

/// Moves this thread, and so the processes that it starts, to a new network.
pub fn go_offline(port: Option<u16>) -> Result<()> {
    let (sender, receiver) = mpsc::channel::<(TcpListener, u16)>();
    if port.is_some() {
        // Started first, so that it stays in the network outside.
        thread::spawn(move || receiver.recv().map(|(listener, port)| forward(&listener, port)));
    }
    unshare(CloneFlags::CLONE_NEWNET)?;
    raise_loopback()?;
    if let Some(port) = port {
        sender.send((TcpListener::bind((Ipv4Addr::LOCALHOST, port))?, port))?;
    }
    Ok(())
}

/// The netlink request behind `ip link set lo up`.
fn raise_loopback() -> io::Result<()> {
    const LENGTH: u32 = 32;
    const SET_LINK: u16 = 19;
    const REQUEST: u16 = 1;
    const LOOPBACK: u32 = 1;
    const UP: u32 = 1;
    let header = [&LENGTH.to_ne_bytes()[..], &SET_LINK.to_ne_bytes(), &REQUEST.to_ne_bytes(), &[0; 8]].concat();
    let link = [0, LOOPBACK, UP, UP].map(u32::to_ne_bytes).concat();
    let socket = net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    net::send(socket, &[header, link].concat(), SendFlags::empty())?;
    Ok(())
}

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

fn pour(mut from: &TcpStream, mut to: &TcpStream) {
    let _ = io::copy(&mut from, &mut to);
    let _ = to.shutdown(Shutdown::Write);
}
