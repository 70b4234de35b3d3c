//! The thread that writes and answers questions, and retries for as long as the disk fails.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{error, info, warn};

use super::clock::ClockReading;
use super::database::{self, Database};
use super::error::Fault;
use super::folder::{Fingerprint, Folder};
use super::format1;
use super::found::{Found, check_structure, look_in};
use super::queries::ReadError;
use super::shared::{Batch, Reader, Shared, State};
use super::tables::HeadRow;
use crate::core::history::Question;
use crate::io::clock::wall_clock;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(8);

/// What the core's state grew from. Additions may only be written on top of that.
pub(super) enum Base {
    /// No stored history, so all that there is waits to be written.
    Nothing,
    /// The same, but a file that is corrupt for this reason is in the way.
    Corrupt(String),
    /// The same, but it was read from a history of format 1 whose last write had these clocks.
    Format1(ClockReading),
    /// The history whose last write had this head, or an unreadable one.
    Written(Option<HeadRow>),
}

pub(super) struct Writer {
    // Before the folder, so that it is closed before the lock goes.
    database: Option<(Database, Fingerprint)>,
    folder: Folder,
    base: Base,
    /// A write that failed, and may have reached the disk all the same.
    attempt: Option<(HeadRow, Batch)>,
    /// What has come since.
    unwritten: Option<Batch>,
    /// Whether to check the whole file before writing to it again.
    suspect: bool,
    shared: Arc<Shared>,
    /// While writes fail: the fault as it was logged, and the time to the next try.
    failure: Option<(String, Duration)>,
}

impl Writer {
    pub fn new(folder: Folder, base: Base, shared: Arc<Shared>) -> Self {
        let (database, attempt, unwritten, suspect, failure) = Default::default();
        Self { database, folder, base, attempt, unwritten, suspect, shared, failure }
    }

    #[cfg(test)]
    pub fn after_failing(self, head: HeadRow, batch: Batch) -> Self {
        Self { attempt: Some((head, batch)), ..self }
    }

    pub fn run(mut self) {
        let shared = Arc::clone(&self.shared);
        loop {
            let pause = self.failure.as_ref().map_or(Duration::MAX, |(_, pause)| *pause);
            let mut state = shared.wait(pause, State::has_work);
            let (stopping, readers) = (state.stopping, std::mem::take(&mut state.readers));
            drop(state);
            self.work();
            readers.into_iter().filter(|_| !stopping).for_each(|reader| self.serve(reader));
            if stopping {
                break;
            }
        }
        drop(self);
        shared.update(|state| state.stopped = true);
    }

    pub fn work(&mut self) {
        self.shared.state().writing_since = Some(Instant::now());
        let outcome = self.try_to_work();
        self.suspect |= matches!(outcome, Err(Fault::Corrupt(_)));
        let path = self.folder.path.display();
        match (outcome, self.failure.take()) {
            (Ok(()), None) => {}
            (Ok(()), Some(_)) => info!("the store in {path} is written again, and has caught up"),
            (Err(fault), before) => {
                let fault = fault.to_string();
                if before.as_ref().is_none_or(|(logged, _)| *logged != fault) {
                    warn!(
                        "cannot write to the store in {path}, so new history is kept in memory: {fault}"
                    );
                }
                let pause = before.map_or(FIRST_RETRY, |(_, pause)| SLOWEST_RETRY.min(2 * pause));
                self.failure = Some((fault, pause));
                if let Some(Batch { clock, save }) = &mut self.unwritten {
                    save.additions.shrink(clock.time);
                }
            }
        }
        let mut state = self.shared.state();
        (state.failing, state.writing_since) = (self.failure.is_some(), None);
    }

    /// While writes fail, it reads what was last written.
    fn serve(&mut self, reader: Reader) {
        let unreadable = |cause: &dyn ToString| Err(ReadError::Unreadable(cause.to_string()));
        match self.database.as_ref() {
            Some((database, _)) => reader(database.past()),
            None => match self.find_base() {
                Ok(Some(database)) => reader(database.past()),
                Ok(None) => reader(unreadable(&"it has not been written yet")),
                Err(fault) => reader(unreadable(&fault)),
            },
        }
    }

    fn try_to_work(&mut self) -> Result<(), Fault> {
        let reused = self.database.take().and_then(|(database, as_left)| {
            self.suspect |= self.folder.fingerprint() != as_left;
            (!self.suspect).then_some(database)
        });
        let mut database = match reused {
            Some(database) => {
                self.take_queue(Ok(Some(&database)))?;
                database
            }
            None => {
                let found = self.find_base();
                self.take_queue(found.as_ref().map(Option::as_deref).map_err(drop))?;
                drop(found?);
                self.open_to_write()?
            }
        };
        if let Some(batch) = self.unwritten.take() {
            let head = database.next_head(&batch.clock, &batch.save);
            let (head, batch) = self.attempt.insert((head, batch));
            database.write(head.clone(), &batch.save)?;
            (self.base, self.attempt) = (Base::Written(database.head().cloned()), None);
            self.shared.state().last_write = Some(wall_clock());
            database.fold_log_if_due(&self.folder)?;
        }
        self.database = Some((database, self.folder.fingerprint()));
        // It may have been moved during the write.
        self.suspect |= !self.folder.database().exists();
        Ok(())
    }

    /// Takes in each batch and answers its questions, from the base if that can be read.
    fn take_queue(&mut self, base: Result<Option<&Database>, ()>) -> Result<(), Fault> {
        let mut state = self.shared.state();
        let (queue, is_lost) = (std::mem::take(&mut state.queue), state.is_lost);
        drop(state);
        let mut outcome = if is_lost { Err(Fault::Lost) } else { Ok(()) };
        for batch in queue.into_iter().filter(|_| !is_lost) {
            let batch = joined(self.unwritten.take(), batch);
            let Batch { clock, save } = self.unwritten.insert(batch);
            let mut answers = Vec::new();
            match base.map(|base| database::answer(base, save, clock.time)) {
                Ok(Ok(found)) => answers = found,
                Ok(Err(fault)) => outcome = Err(fault),
                Err(()) => {}
            }
            answers.extend(save.questions.drain(..).map(Question::left_open));
            self.shared.state().answers.extend(answers);
        }
        outcome
    }

    /// Opens the history that was last written, if there is one, and learns what really reached it.
    fn find_base(&mut self) -> Result<Option<Box<Database>>, Fault> {
        let Base::Written(last) = &self.base else { return Ok(None) };
        let found = look_in(&self.folder).and_then(|found| match &found {
            Found::Current(it) if self.suspect => check_structure(it.connection()).map(|()| found),
            _ => Ok(found),
        });
        let database = match found {
            Ok(Found::Current(database)) => database,
            Ok(Found::Format1(_)) => return Err(Fault::OtherHistory),
            Ok(Found::Nothing) => return Err(self.lose(Base::Nothing)),
            Err(Fault::Corrupt(why)) => return Err(self.lose(Base::Corrupt(why))),
            Err(fault) => return Err(fault),
        };
        self.suspect = false;
        let was_made = self.attempt.as_ref().is_some_and(|(head, _)| database.head() == Some(head));
        if !was_made && database.head().is_some_and(|head| Some(head) != last.as_ref()) {
            return Err(Fault::OtherHistory);
        }
        self.base = Base::Written(database.head().cloned());
        if let Some((_, failed)) = self.attempt.take().filter(|_| !was_made) {
            let later = self.unwritten.replace(failed);
            self.unwritten.iter_mut().zip(later).for_each(|(all, later)| all.follow_with(later));
        }
        Ok(Some(database))
    }

    fn lose(&mut self, base: Base) -> Fault {
        // The path may now lead to another folder.
        if !self.folder.database().exists() {
            self.folder.unlock();
        }
        (self.base, self.attempt, self.unwritten, self.suspect) = (base, None, None, false);
        self.shared.state().is_lost = true;
        Fault::Lost
    }

    fn open_to_write(&mut self) -> Result<Database, Fault> {
        self.folder.lock()?;
        if !matches!(self.base, Base::Written(_)) {
            self.make_room()?;
            let Batch { clock, save } = self.unwritten.as_ref().ok_or(Fault::Lost)?;
            let head = Database::create(&self.folder.draft(), clock, save)
                // Half a draft would only keep a full disk full.
                .inspect_err(|_| drop(std::fs::remove_file(self.folder.draft())))?;
            self.replace_with_draft()?;
            (self.base, self.unwritten) = (Base::Written(Some(head)), None);
            self.shared.state().last_write = Some(wall_clock());
        }
        Database::open_to_write(&self.folder)
    }

    /// Sets a corrupt history aside. A sound one that we did not start from stays, and then nothing
    /// can be written.
    fn make_room(&mut self) -> Result<(), Fault> {
        let why = match (look_in(&self.folder), &self.base) {
            (Ok(Found::Nothing), _) => return Ok(()),
            (Err(Fault::Corrupt(why)), _) => why,
            (Err(fault), _) => return Err(fault),
            (Ok(_), Base::Corrupt(why)) => why.clone(),
            (Ok(Found::Format1(old)), Base::Format1(read)) if format1::clock(&old)? == *read => {
                return Ok(());
            }
            (Ok(_), _) => return Err(Fault::OtherHistory),
        };
        let name = self.folder.set_aside().map_err(|error| {
            Fault::Disk(format!("the file is corrupt ({why}), and cannot be set aside: {error}"))
        })?;
        error!(
            "{} is corrupt ({why}); it is set aside as {name}",
            self.folder.database().display()
        );
        self.base = Base::Nothing;
        Ok(())
    }

    /// An old history stays whole and in its place until the one step that replaces it.
    fn replace_with_draft(&self) -> Result<(), Fault> {
        let path = self.folder.path.display();
        if !self.folder.database().try_exists()? {
            self.folder.adopt_draft()?;
            info!("starting a new file of history in {path}");
            return Ok(());
        }
        // Its log would be taken for the new file's.
        database::connect_to_write(&self.folder)?.close().map_err(|(_, error)| error)?;
        if self.folder.log().try_exists()? {
            return Err(Fault::Disk("the old history's log cannot be folded into it".to_owned()));
        }
        let copy = self.folder.keep_copy(1)?;
        self.folder.adopt_draft()?;
        info!("upgraded the history in {path} to format 2; the old file is kept as {copy}");
        Ok(())
    }
}

fn joined(earlier: Option<Batch>, later: Batch) -> Batch {
    let Some(mut batch) = earlier else { return later };
    batch.follow_with(later);
    batch
}
