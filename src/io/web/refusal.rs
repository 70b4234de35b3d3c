//! Why a web client is refused.

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
pub(super) enum Refusal {
    #[strum(to_string = "it took too long to send its request")]
    SlowRequest,
    #[strum(to_string = "it took too long to read the answer")]
    SlowReader,
    #[strum(to_string = "its request is too large")]
    Oversized,
    #[strum(to_string = "too many passwords are waiting to be checked")]
    TooManyLogins,
}
