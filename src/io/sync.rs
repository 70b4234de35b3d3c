//! State that threads share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A thread that has panicked takes no other with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
