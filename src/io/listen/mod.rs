//! What every listening port shares: binding, accepting, and counting the clients that are refused.

mod accept;
mod bind;
mod refusals;
mod thread;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use accept::{Clients, Quiet};
pub use bind::bind;
pub use refusals::Refusals;
pub use thread::Serving;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
