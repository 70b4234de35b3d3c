//! What every listening port shares: binding, accepting, and counting the clients that are refused.

mod accept;
mod bind;
mod refusals;
mod thread;

pub use accept::{Clients, Quiet};
pub use bind::bind;
pub use refusals::Refusals;
pub use thread::Serving;
