//! An address to listen on.

use std::fmt;
use std::str::FromStr;

use super::ConfigError;
use super::yaml::quoted;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListenAddress {
    /// Empty for all interfaces.
    pub host: String,
    pub port: u16,
}

impl ListenAddress {
    pub fn of_flag(flag: &str, text: &str) -> Result<Self, ConfigError> {
        text.parse().map_err(|why| ConfigError(format!("{flag} {} {why}", quoted(text))))
    }
}

impl FromStr for ListenAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let split = || {
            let (host, port) = text.trim().rsplit_once(':')?;
            let host = match host.strip_prefix('[') {
                Some(bracketed) => bracketed.strip_suffix(']')?,
                None if host.contains([':', '/']) => return None,
                None => host,
            };
            Some(Self { host: host.to_owned(), port: port.parse().ok()? })
        };
        split().ok_or("is not `host:port`, `[IPv6]:port` or `:port`")
    }
}

impl fmt::Display for ListenAddress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') {
            write!(out, "[{host}]:{port}")
        } else {
            write!(out, "{host}:{port}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_split_or_refused() {
        for (text, host, port) in
            [(":80", "", 80), ("localhost:0", "localhost", 0), ("[::1]:80", "::1", 80)]
        {
            let address = ListenAddress { host: host.to_owned(), port };
            assert_eq!((address.to_string(), text.parse()), (text.to_owned(), Ok(address)));
        }
        for bad in ["", "80", "host", "host:", "host:65536", "::1:80", "[::1:80", "http://host:80"]
        {
            assert!(bad.parse::<ListenAddress>().is_err(), "{bad}");
        }
    }
}
