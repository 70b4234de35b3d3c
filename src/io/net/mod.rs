//! What every outgoing connection shares: credentials and TLS.

mod authorization;
mod client;
mod tls;
mod verifier;

pub use authorization::authorization_header;
pub use client::{HttpClient, presentable, read_up_to, root_cause};
pub use tls::{crypto_provider, install_crypto_provider, tls_client_config};

use crate::config::Secret;
use crate::core::failure::{Failure, Reason};

/// Whether the error means that this process, not its peer, has run out of something.
pub fn is_out_of_resources(error: &std::io::Error) -> bool {
    // ENFILE and EMFILE have these numbers on every Unix, and no `ErrorKind`.
    matches!(error.raw_os_error(), Some(23 | 24)) || error.kind() == std::io::ErrorKind::OutOfMemory
}

/// `failure`, unless no file can be opened just now: then that is the likelier cause. For errors
/// that do not tell, such as the resolver's.
pub fn unless_out_of_files(failure: Failure) -> Failure {
    match std::fs::File::open("/dev/null") {
        Err(error) if is_out_of_resources(&error) => out_of_resources(&error),
        _ => failure,
    }
}

pub fn out_of_resources(error: &std::io::Error) -> Failure {
    let detail = format!("the exporter cannot open a connection: {error}; see `ulimit -n`");
    Failure::new(Reason::OutOfResources, detail)
}

fn reveal(secret: &Secret) -> Result<String, Failure> {
    secret.reveal().map_err(|error| unless_out_of_files(Failure::new(Reason::Credentials, error.0)))
}
