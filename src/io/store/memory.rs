//! The store's thread, for a history that is only in memory.

use std::mem::take;
use std::time::Duration;

use super::database::Database;
use super::shared::{Batch, Shared, State};

pub(super) fn keep(mut database: Database, shared: &Shared) {
    loop {
        let mut state = shared.wait(Duration::MAX, State::has_work);
        if state.stopping {
            break;
        }
        let (queue, readers) = (take(&mut state.queue), take(&mut state.readers));
        drop(state);
        for Batch { clock, save } in queue {
            let answers = database.save(clock.time, save);
            let mut state = shared.state();
            state.failing = answers.is_err();
            state.answers.extend(answers.unwrap_or_default());
        }
        readers.into_iter().for_each(|reader| reader(database.past()));
    }
    shared.update(|state| state.stopped = true);
}
