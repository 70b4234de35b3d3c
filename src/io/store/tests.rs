//! The store as a whole, on real files.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use tempfile::tempdir;

use super::*;
use crate::core::history::{Checkpoint, LedgerCheckpoint, Origin, PoolCheckpoint, Retention};
use crate::core::labels::Labels;
use crate::core::settings::{Indicator, Slo};
use crate::core::slo::{Definition, Tally};
use crate::core::time::{DAY, HOUR, MINUTE, SECOND};
use crate::core::window::{SLOT, TimeRange, When};

const NAMES: [&str; 5] = ["a", "b", "c", "new", "old"];

fn errors() -> Definition {
    Definition::of(&Slo::new("errors", Indicator::Errors, None, 0.99))
}

fn pool(name: &str) -> Labels {
    [("model_name".to_owned(), name.to_owned())].into()
}

/// A checkpoint that adds so many events to the pools of these names.
fn adding(now: Time, events: &[(&str, u32)]) -> Save {
    let mut save = Save::default();
    for (name, count) in events {
        let tallies = save.additions.pool(&pool(name)).ledger(&errors()).of(Origin::Counted);
        let when = When::during(TimeRange::trailing(now, SECOND));
        *tallies.at(when, SLOT) = Tally::all(f64::from(*count), false);
    }
    let ledger =
        LedgerCheckpoint { definition: errors(), slo: "s".into(), period: DAY, is_complete: true };
    let pool = |name| PoolCheckpoint {
        labels: pool(name),
        ledgers: vec![ledger.clone()],
        ..Default::default()
    };
    Save {
        checkpoint: Some(Checkpoint { targets: Vec::new(), pools: NAMES.map(pool).into() }),
        ..save
    }
}

/// The events that are stored, as `a=1 b=2`.
fn counts(stored: Option<Stored>) -> Option<String> {
    let counts = stored?.ledgers.into_iter().map(|((labels, _), ledger)| {
        let events: f64 = ledger.tallies().map(|(_, tally)| tally.events).sum();
        (events > 0.0).then(|| format!("{}={events}", labels["model_name"]))
    });
    Some(counts.flatten().collect::<Vec<_>>().join(" "))
}

fn open(path: &Path) -> Opened {
    Store::open(path, 30 * DAY).unwrap()
}

fn restored(path: &Path) -> String {
    counts(open(path).stored).unwrap()
}

fn add(store: &Store, events: &[(&str, u32)]) {
    let now = wall_clock();
    store.save(now, |_| adding(now, events));
}

fn save(path: &Path, events: &[(&str, u32)]) {
    add(&open(path).store, events);
}

fn files(path: &Path) -> BTreeMap<String, Vec<u8>> {
    let read =
        |path: PathBuf| (path.file_name().unwrap().display().to_string(), fs::read(path).unwrap());
    fs::read_dir(path).unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

fn set_aside(path: &Path) -> Vec<Vec<u8>> {
    files(path)
        .into_iter()
        .filter(|(name, _)| name.contains("corrupt"))
        .map(|(_, bytes)| bytes)
        .collect()
}

fn run_sql(path: &Path, sql: &str) {
    rusqlite::Connection::open(path.join("history.db")).unwrap().execute_batch(sql).unwrap();
}

fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + MINUTE;
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never held");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn wait_until_idle(store: &Store) {
    wait_until(|| {
        let state = store.shared.state();
        state.queue.is_empty() && state.writing_since.is_none()
    });
}

fn save_and_wait(store: &Store, events: &[(&str, u32)]) {
    add(store, events);
    wait_until_idle(store);
}

/// A folder as `kill -9` would leave it: `a=1` is in the file, and `b=2` only in the log.
fn crashed() -> tempfile::TempDir {
    let (live, copy) = (tempdir().unwrap(), tempdir().unwrap());
    save(live.path(), &[("a", 1)]);
    let store = open(live.path()).store;
    save_and_wait(&store, &[("b", 2)]);
    for (name, bytes) in files(live.path()) {
        fs::write(copy.path().join(name), bytes).unwrap();
    }
    assert!(!files(copy.path())["history.db-wal"].is_empty());
    copy
}

#[test]
fn counts_and_the_cores_time_survive_a_stop() {
    let parent = tempdir().unwrap();
    let path = parent.path().join("an odd?name#%41/data");
    let first = open(&path);
    assert_eq!(counts(first.stored), None);
    assert!(first.store.status().healthy);
    let saved = Time::from_millis(5_000);
    first.store.save(saved, |_| adding(saved, &[("a", 1), ("c", 3)]));
    first.store.save(saved, |_| adding(saved, &[("a", 3)]));
    drop(first.store);

    let second = open(&path);
    assert_eq!(counts(second.stored).unwrap(), "a=4 c=3");
    assert!((saved..saved + MINUTE).contains(&second.now));
}

#[test]
fn the_log_of_a_crashed_process_is_read() {
    assert_eq!(restored(crashed().path()), "a=1 b=2");
}

#[test]
fn a_second_store_on_the_folder_is_refused() {
    let folder = tempdir().unwrap();
    let _first = open(folder.path());
    assert!(matches!(Store::open(folder.path(), DAY), Err(OpenError::InUse(_))));
}

#[test]
fn a_newer_format_that_is_still_in_the_log_is_refused_untouched() {
    let folder = crashed();
    let newer = rusqlite::Connection::open(folder.path().join("history.db")).unwrap();
    newer
        .set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
        .unwrap();
    newer.execute_batch("PRAGMA user_version = 7; DROP TABLE head").unwrap();
    drop(newer);
    let before = files(folder.path());
    assert!(matches!(Store::open(folder.path(), DAY), Err(OpenError::NewerFormat { .. })));
    assert_eq!(files(folder.path()), before);
}

#[test]
fn each_kind_of_damage_is_set_aside_whole() {
    let damages: [fn(&Path); 4] = [
        |path| fs::write(path.join("history.db"), "").unwrap(),
        |path| fs::write(path.join("history.db"), [b'x'; 9_000]).unwrap(),
        |path| fs::write(path.join("history.db"), &files(path)["history.db"][..10_000]).unwrap(),
        |path| run_sql(path, "DROP TABLE coverage"),
    ];
    let folder = tempdir().unwrap();
    for (earlier, damage) in damages.into_iter().enumerate() {
        save(folder.path(), &[("a", 1), ("b", 2)]);
        damage(folder.path());
        let damaged = files(folder.path())["history.db"].clone();

        let opened = open(folder.path());
        assert_eq!(
            (counts(opened.stored), opened.store.status().healthy),
            (None, true),
            "{earlier}"
        );
        let kept = set_aside(folder.path());
        assert!(kept.len() == earlier + 1 && kept.contains(&damaged), "{earlier}");
    }
}

#[test]
fn an_unreadable_row_costs_that_row() {
    for damage in ["events = 7", "events = 'seven'", "checksum = NULL", "early_ms = x'00'"] {
        let folder = tempdir().unwrap();
        save(folder.path(), &[("a", 1), ("b", 2)]);
        run_sql(folder.path(), &format!("UPDATE tallies_1m SET {damage} WHERE events = 1"));
        assert_eq!(restored(folder.path()), "b=2", "{damage}");
        assert!(set_aside(folder.path()).is_empty());
    }
}

#[test]
fn a_flipped_bit_never_gives_other_counts() {
    let folder = tempdir().unwrap();
    save(folder.path(), &[("a", 1), ("b", 2), ("c", 3)]);
    let sound = files(folder.path())["history.db"].clone();
    let used: Vec<usize> = (0..sound.len()).filter(|&at| sound[at] != 0).collect();
    // Each page as often as any other, since most bytes are the schema's.
    let pages: Vec<&[usize]> = used.chunk_by(|left, right| left / 2_048 == right / 2_048).collect();

    let (mut random, mut seen) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..1_000 {
        let mut damaged = sound.clone();
        let page = *random.choice(&pages).unwrap();
        damaged[random.choice(page).copied().unwrap()] ^= 1 << random.u8(..8);
        fs::write(folder.path().join("history.db"), damaged).unwrap();
        match resume(&mut Folder::new(folder.path()))
            .map(|(_, found)| counts(found.stored).unwrap())
        {
            Ok(found) => {
                assert!(
                    found.split_whitespace().all(|each| ["a=1", "b=2", "c=3"].contains(&each)),
                    "{found}"
                );
                seen += usize::from(found != "a=1 b=2 c=3");
            }
            Err(Fault::Corrupt(_) | Fault::Refused(OpenError::NewerFormat { .. })) => {}
            Err(other) => panic!("damage was taken for: {other}"),
        }
    }
    assert!(seen > 20, "only {seen} flips hit a row");
}

#[test]
fn a_write_that_failed_after_all_was_on_disk_is_not_made_again() {
    for was_made in [true, false] {
        let folder = tempdir().unwrap();
        save(folder.path(), &[("a", 1)]);
        let (mut place, now) = (Folder::new(folder.path()), wall_clock());
        let (base, _) = resume(&mut place).unwrap();
        let batch = Batch { clock: clock::read(now), save: adding(now, &[("a", 2)]) };
        let mut database = Database::open_to_write(&place).unwrap();
        let head = database.next_head(&batch.clock, &batch.save);
        if was_made {
            database.write(head.clone(), &batch.save).unwrap();
        }
        drop(database);
        Writer::new(place, base, Arc::default()).after_failing(head, batch).work();
        assert_eq!(restored(folder.path()), "a=3");
    }
}

/// A store whose folder cannot be reached, even by root, while a file stands in its way.
fn open_blocked(parent: &Path) -> Store {
    fs::write(parent.join("disk"), "").unwrap();
    let opened = open(&parent.join("disk/data"));
    assert_eq!(opened.store.status(), Status { healthy: false, last_write: None });
    add(&opened.store, &[("new", 1)]);
    opened.store
}

#[test]
fn a_folder_that_appears_later_gets_everything_since_the_start() {
    let parent = tempdir().unwrap();
    let store = open_blocked(parent.path());
    fs::remove_file(parent.path().join("disk")).unwrap();
    wait_until(|| store.status().healthy);
    drop(store);
    assert_eq!(restored(&parent.path().join("disk/data")), "new=1");
}

#[test]
fn a_history_that_appears_later_is_neither_overwritten_nor_mixed() {
    let parent = tempdir().unwrap();
    save(&parent.path().join("unmounted/data"), &[("old", 1)]);
    let store = open_blocked(parent.path());
    // One step, so that the store never sees the place empty.
    std::os::unix::fs::symlink("unmounted", parent.path().join("link")).unwrap();
    fs::rename(parent.path().join("link"), parent.path().join("disk")).unwrap();
    drop(store);
    assert_eq!(restored(&parent.path().join("disk/data")), "old=1");
}

#[test]
fn the_files_shrink_when_history_expires() {
    let folder = tempdir().unwrap();
    let size = || files(folder.path()).values().map(Vec::len).sum::<usize>();
    let Opened { store, now, .. } = open(folder.path());
    let mut past = Save::default();
    (0..5_000)
        .for_each(|hours| past.follow_with(adding(now - HOUR * hours, &[("a", 1), ("b", 1)])));
    store.save(now, |_| past);
    drop(store);
    assert!(size() > 500_000, "{} bytes", size());

    let retention = Some(Retention { history: 7 * DAY, hourly_curves: 7 * DAY, activity: HOUR });
    open(folder.path()).store.save(now, |_| Save { retention, ..adding(now, &[]) });
    assert!(size() < 200_000, "{} bytes", size());
    let database = rusqlite::Connection::open(folder.path().join("history.db")).unwrap();
    let hours: u32 = database
        .query_one("SELECT count(DISTINCT slot) FROM tallies_1h", [], |row| row.get(0))
        .unwrap();
    assert!((7 * 24..=8 * 24 + 1).contains(&hours), "{hours}");
}

#[test]
fn a_history_that_is_lost_while_in_use_is_written_anew() {
    let losses: [fn(&Path); 2] = [
        |path| fs::write(path.join("history.db"), [b'x'; 9_000]).unwrap(),
        |path| fs::remove_dir_all(path).unwrap(),
    ];
    for (lose, is_kept) in losses.into_iter().zip([true, false]) {
        let folder = tempdir().unwrap();
        save(folder.path(), &[("a", 1)]);
        let store = open(folder.path()).store;
        lose(folder.path());
        add(&store, &[("b", 2)]);
        wait_until(|| !store.status().healthy);
        store.save(wall_clock(), |wanted| {
            assert_eq!(wanted, Wanted::Everything);
            adding(wall_clock(), &[("a", 1), ("b", 2)])
        });
        wait_until(|| store.status().healthy);
        drop(store);
        assert_eq!(restored(folder.path()), "a=1 b=2");
        assert_eq!(!set_aside(folder.path()).is_empty(), is_kept);
    }
}

#[test]
fn changes_are_not_written_on_top_of_an_older_copy() {
    let (folder, backup) = (tempdir().unwrap(), tempdir().unwrap());
    save(folder.path(), &[("a", 1)]);
    fs::copy(folder.path().join("history.db"), backup.path().join("history.db")).unwrap();
    let store = open(folder.path()).store;
    save_and_wait(&store, &[("a", 2)]);
    fs::remove_dir_all(folder.path()).unwrap();
    fs::rename(backup.path(), folder.path()).unwrap();
    add(&store, &[("b", 2)]);
    drop(store);
    assert_eq!(restored(folder.path()), "a=1");
}
