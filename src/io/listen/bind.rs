//! From a listen address to a listening socket.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs};

use socket2::{Domain, Socket, Type};

use crate::config::ListenAddress;

const BACKLOG: i32 = 1024;
/// Left alone, the kernel holds megabytes for each client that does not read.
const SEND_BUFFER_BYTES: usize = 128 << 10;

/// The socket, and the address that it really has.
pub fn bind(ListenAddress { host, port }: &ListenAddress) -> io::Result<(TcpListener, SocketAddr)> {
    let listener = if host.is_empty() { on_all_interfaces(*port) } else { on_host(host, *port) }?;
    listener.local_addr().map(|local| (listener, local))
}

fn on_all_interfaces(port: u16) -> io::Result<TcpListener> {
    match on((Ipv6Addr::UNSPECIFIED, port).into()) {
        // The machine may have no IPv6.
        Err(error) if error.kind() != ErrorKind::AddrInUse => {
            on((Ipv4Addr::UNSPECIFIED, port).into())
        }
        bound => bound,
    }
}

/// Prefers IPv4, as Go's exporters do for `localhost`.
fn on_host(host: &str, port: u16) -> io::Result<TcpListener> {
    let address = (host, port).to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    on(address.ok_or(ErrorKind::AddrNotAvailable)?)
}

fn on(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_send_buffer_size(SEND_BUFFER_BYTES)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}
