//! Opening a connection, plain or with TLS.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::ServerName;
use rustls::{CertificateError, ClientConfig};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use crate::core::failure::{Failure, Reason};
use crate::io::net;

pub trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

pub type Stream = Box<dyn Transport>;

/// Connects to the first address that answers. They share `time`, so that each gets its turn.
pub async fn tcp(addresses: &[IpAddr], port: u16, time: Duration) -> Result<TcpStream, Failure> {
    let mut failure = Failure::new(Reason::Dns, "the host has no address");
    for (index, &ip) in addresses.iter().enumerate() {
        let address = SocketAddr::new(ip, port);
        let is_last = index + 1 == addresses.len();
        let share = if is_last { Duration::MAX } else { time.div_f64(addresses.len() as f64) };
        match timeout(share, TcpStream::connect(address)).await {
            Ok(Ok(stream)) => return Ok(stream),
            Ok(Err(error)) if net::is_out_of_resources(&error) => {
                return Err(net::out_of_resources(&error));
            }
            Ok(Err(error)) => {
                failure = Failure::new(Reason::Connect, format!("cannot reach {address}: {error}"));
            }
            Err(_) => {}
        }
    }
    Err(failure)
}

pub async fn tls(
    stream: TcpStream,
    config: Arc<ClientConfig>,
    name: &str,
) -> Result<Stream, Failure> {
    let name = ServerName::try_from(name.to_owned())
        .map_err(|error| Failure::new(Reason::Tls, format!("{name}: {error}")))?;
    // The request follows the handshake's last message, and must not wait for its acknowledgement.
    let _ = stream.set_nodelay(true);
    match TlsConnector::from(config).connect(name, stream).await {
        Ok(stream) => Ok(Box::new(stream)),
        Err(error) => Err(tls_failure(&error).unwrap_or_else(|| {
            let hint = if error.kind() == ErrorKind::UnexpectedEof { PLAIN_HINT } else { "" };
            Failure::new(Reason::Tls, format!("{}: {error}{hint}", Failure::HANDSHAKE_BROKE))
        })),
    }
}

const PLAIN_HINT: &str = "; if the server speaks plain HTTP, use http://";

/// The failure, if TLS is the error's cause.
pub fn tls_failure(error: &io::Error) -> Option<Failure> {
    let error: &rustls::Error = error.get_ref()?.downcast_ref()?;
    let hint = match error {
        rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer
            | CertificateError::BadSignature
            | CertificateError::Other(_),
        ) => "; to trust its issuer, set `tls_config.ca_file`",
        rustls::Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. }) => {
            "; see `tls_config.server_name`"
        }
        rustls::Error::AlertReceived(rustls::AlertDescription::CertificateRequired) => {
            "; set `tls_config.cert_file` and `key_file`"
        }
        rustls::Error::InvalidMessage(_) => PLAIN_HINT,
        _ => "",
    };
    Some(Failure::new(Reason::Tls, format!("{error}{hint}")))
}
