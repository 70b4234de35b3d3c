//! Each way in which a scrape fails, in plain words, and what to do about it.

use crate::core::failure::{Failure, Reason};

pub struct Remedy {
    /// Follows the server's name.
    pub symptom: &'static str,
    pub advice: &'static str,
}

impl Remedy {
    pub fn of(failure: &Failure) -> Self {
        const NOT_RUNNING: &str = "Check that the server is running at this host and port, and read its \
            log for a crash. vLLM listens only once its model has loaded, on 8000 by default.";
        let (symptom, advice) = match failure.reason {
            Reason::Connect if failure.detail.contains("refused") => {
                ("refuses connections", NOT_RUNNING)
            }
            Reason::Connect => ("cannot be reached", NOT_RUNNING),
            Reason::Unknown => ("does not answer", NOT_RUNNING),
            Reason::Timeout => (
                "does not answer in time",
                "Check that its machine is up and that no firewall is in the way. If it is \
                 frozen, restart it. If it is only slow to answer, raise scrape.timeout.",
            ),
            Reason::Dns if failure.is_silence() => {
                ("has a name that does not resolve", "Check the host's name.")
            }
            Reason::Dns => (
                "cannot be looked up, because the resolver does not answer",
                "Mend DNS on the exporter's machine.",
            ),
            Reason::Tls => (
                "fails the TLS handshake",
                "Check that the server speaks HTTPS, and that its certificate has not expired. \
                 For a private certificate, set tls_config.ca_file.",
            ),
            Reason::Credentials => (
                "is not asked, because the exporter cannot read its own credentials",
                "Restore the token, password or certificate file that the configuration names.",
            ),
            Reason::Unauthorized => (
                "turns the exporter away as unauthorized",
                "A proxy or llama.cpp asks for a key: set authorization or \
                 basic_auth in the exporter's configuration, or renew what is set there.",
            ),
            Reason::HttpStatus if failure.is_silence() => {
                ("does not answer the proxy in front of it", NOT_RUNNING)
            }
            Reason::HttpStatus => (
                "answers with an HTTP error instead of its metrics",
                "Fetch the URL yourself, and read the server's log. Check the path, and that its \
                 metrics are turned on.",
            ),
            Reason::NotMetrics if failure.is_an_empty_reply() => (
                "answers with an empty reply",
                "An older SGLang and TensorRT-LLM export nothing until their first request. Send it one, or give \
                 the target an engine_kind label of sglang or trtllm. For another engine, check the path.",
            ),
            Reason::Redirect | Reason::NotMetrics => (
                "answers with something else instead of its metrics",
                "Give the address of the engine itself, with the path of its metrics. If a login form is in the way, set authorization or basic_auth.",
            ),
            Reason::NotVllm => (
                "has another program's metrics",
                "Give the address of the engine itself, not of a gateway, and turn its metrics on. \
                 The exporter reads only the engines that it knows.",
            ),
            Reason::NoEngineMetrics => (
                "exports no engine metrics",
                "Restart it with its metrics turned on, and under their usual names.",
            ),
            Reason::LoadBalancer | Reason::NotOneServer => (
                "is the address of several servers",
                "Counters of different servers cannot be differenced. List each replica as a target, or use discovery.",
            ),
            Reason::Truncated | Reason::Malformed => (
                "sends broken metrics",
                "Fetch the URL yourself, and look for a proxy that cuts or changes the reply.",
            ),
            Reason::BodyTooLarge
            | Reason::LineTooLong
            | Reason::TooManyLabels
            | Reason::TooManySeries
            | Reason::TooManyPools => (
                "has metrics past one of the exporter's limits",
                "Find what has added so much to its metrics, or raise the limit if it has a setting.",
            ),
            Reason::OutOfResources => (
                "is not asked, because the exporter is out of resources",
                "Raise the exporter's limit on open files, or give it more CPU.",
            ),
        };
        Self { symptom, advice }
    }
}
