//! The `Authorization` header.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::HeaderValue;

use super::reveal;
use crate::config::Credentials;
use crate::core::failure::{Failure, Reason};

/// The header's value, marked as sensitive. Files are read on each call, so that they can rotate.
pub fn authorization_header(credentials: &Credentials) -> Result<HeaderValue, Failure> {
    let text = match credentials {
        Credentials::Authorization { scheme, credentials } => match reveal(credentials)?.trim() {
            "" => return Err(Failure::new(Reason::Credentials, "the token is empty")),
            token => format!("{scheme} {token}"),
        },
        Credentials::Basic { username, password } => {
            let pair = format!("{}:{}", reveal(username)?, reveal(password)?);
            format!("Basic {}", STANDARD.encode(pair))
        }
    };
    let mut header = HeaderValue::try_from(text).map_err(|_| {
        Failure::new(Reason::Credentials, "the token holds a line break or a control character")
    })?;
    header.set_sensitive(true);
    Ok(header)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Secret;

    #[test]
    fn basic_auth_matches_the_example_of_rfc_7617() {
        let credentials = Credentials::Basic {
            username: Secret::Inline("Aladdin".into()),
            password: Secret::Inline("open sesame".into()),
        };
        assert_eq!(
            authorization_header(&credentials).unwrap(),
            "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="
        );
    }
}
