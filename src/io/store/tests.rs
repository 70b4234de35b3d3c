//! The store as a whole, on real files.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use tempfile::tempdir;

use super::*;
use crate::core::time::{DAY, MINUTE};

pub fn put(key: &str, value: &str) -> Change {
    Change { key: key.to_owned(), value: Some(value.into()) }
}

pub fn delete(key: &str) -> Change {
    Change { key: key.to_owned(), value: None }
}

/// Text that does not compress.
fn noise(seed: usize, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    (0..length).map(|_| random.alphanumeric()).collect()
}

/// Opens the store; what is restored reads `key=value key=value`.
fn open_as(format: Format, path: &Path) -> Result<Opened<String>, OpenError> {
    Store::open_as(format, path, 30 * DAY, |_, records| {
        let show =
            |record: &Record| format!("{}={}", record.key, String::from_utf8_lossy(&record.value));
        Ok::<_, String>(records.iter().map(show).collect::<Vec<_>>().join(" "))
    })
}

fn open(path: &Path) -> Opened<String> {
    open_as(Format::CURRENT, path).unwrap()
}

fn save(path: &Path, changes: Vec<Change>) {
    let opened = open(path);
    opened.store.save(opened.now, |_| changes);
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

fn save_and_wait(store: &Store, changes: Vec<Change>) {
    store.save(wall_clock(), |_| changes);
    wait_until(|| store.shared.state().is_idle());
}

/// A folder as `kill -9` would leave it: `a=1` is in the file, and `b=2` only in the log.
fn crashed() -> tempfile::TempDir {
    let (live, copy) = (tempdir().unwrap(), tempdir().unwrap());
    save(live.path(), vec![put("a", "1")]);
    let store = open(live.path()).store;
    save_and_wait(&store, vec![put("b", "2")]);
    for (name, bytes) in files(live.path()) {
        fs::write(copy.path().join(name), bytes).unwrap();
    }
    assert!(!files(copy.path())["history.db-wal"].is_empty());
    copy
}

#[test]
fn records_and_the_cores_time_survive_a_stop() {
    let parent = tempdir().unwrap();
    let path = parent.path().join("an odd?name#%41/data");
    let first = open(&path);
    assert_eq!(first.restored, None);
    assert!(first.store.status().healthy);
    let saved = Time::from_millis(5_000);
    first.store.save(saved, |_| vec![put("a", "1"), put("b", "2"), put("c", "3")]);
    first.store.save(saved, |_| vec![put("a", "4"), delete("b")]);
    drop(first);

    let second = open(&path);
    assert_eq!(second.restored.unwrap(), "a=4 c=3");
    assert!((saved..saved + MINUTE).contains(&second.now));
}

#[test]
fn the_log_of_a_crashed_process_is_read() {
    assert_eq!(open(crashed().path()).restored.unwrap(), "a=1 b=2");
}

#[test]
fn a_second_store_on_the_folder_is_refused() {
    let folder = tempdir().unwrap();
    let _first = open(folder.path());
    assert!(matches!(open_as(Format::CURRENT, folder.path()), Err(OpenError::InUse(_))));
}

#[test]
fn an_older_format_is_upgraded_once_and_then_refused_by_the_older_program() {
    let rename = |records: Vec<Record>| {
        records.into_iter().map(|old| Record { key: format!("new-{}", old.key), ..old }).collect()
    };
    let next = Format { upgrades: Box::leak(Box::new([rename as fn(_) -> _])) };
    let folder = crashed();
    for _ in 0..2 {
        assert_eq!(open_as(next, folder.path()).unwrap().restored.unwrap(), "new-a=1 new-b=2");
    }
    let before = files(folder.path());
    let refusal = open_as(Format::CURRENT, folder.path());
    assert!(matches!(refusal, Err(OpenError::NewerFormat { found: 2, known: 1, .. })));
    assert_eq!(files(folder.path()), before);
}

#[test]
fn a_newer_format_that_is_still_in_the_log_is_refused_untouched() {
    let folder = crashed();
    let newer = rusqlite::Connection::open(folder.path().join("history.db")).unwrap();
    newer
        .set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
        .unwrap();
    newer.execute_batch("PRAGMA user_version = 7; DROP TABLE records").unwrap();
    drop(newer);
    let before = files(folder.path());
    assert!(matches!(open_as(Format::CURRENT, folder.path()), Err(OpenError::NewerFormat { .. })));
    assert_eq!(files(folder.path()), before);
}

#[test]
fn each_kind_of_damage_is_set_aside_whole() {
    let damages: [fn(&Path); 7] = [
        |path| fs::write(path.join("history.db"), "").unwrap(),
        |path| fs::write(path.join("history.db"), [b'x'; 9_000]).unwrap(),
        |path| fs::write(path.join("history.db"), &files(path)["history.db"][..10_000]).unwrap(),
        |path| run_sql(path, "UPDATE records SET value = x'39' WHERE key = 'a'"),
        |path| run_sql(path, "DELETE FROM records WHERE key = 'a'"),
        |path| run_sql(path, "UPDATE head SET checksum = checksum / 2 + 1"),
        |path| run_sql(path, "DROP TABLE records"),
    ];
    let folder = tempdir().unwrap();
    for (earlier, damage) in damages.into_iter().enumerate() {
        save(folder.path(), vec![put("a", "1"), put("b", "2")]);
        damage(folder.path());
        let damaged = files(folder.path())["history.db"].clone();

        let opened = open(folder.path());
        assert_eq!((opened.restored, opened.store.status().healthy), (None, true), "{earlier}");
        let kept = set_aside(folder.path());
        assert!(kept.len() == earlier + 1 && kept.contains(&damaged), "{earlier}");
    }
}

#[test]
fn a_flipped_bit_never_gives_other_records() {
    let folder = tempdir().unwrap();
    save(folder.path(), (0..200).map(|key| put(&format!("key {key}"), &noise(key, key))).collect());
    let sound = files(folder.path())["history.db"].clone();
    let read = || history::read(&Folder::new(folder.path()), Format::CURRENT);
    let records = read().unwrap().unwrap().records;

    let (mut random, mut seen) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..300 {
        let mut damaged = sound.clone();
        damaged[random.usize(..sound.len())] ^= 1 << random.u8(..8);
        fs::write(folder.path().join("history.db"), damaged).unwrap();
        match read() {
            Ok(history) => assert_eq!(history.unwrap().records, records),
            Err(Fault::Corrupt(_)) => seen += 1,
            Err(other) => panic!("damage was taken for: {other}"),
        }
    }
    assert!(seen > 50, "only {seen} flips hit anything");
}

#[test]
fn records_that_the_core_rejects_are_set_aside_with_their_log() {
    let folder = crashed();
    let before = files(folder.path());
    let opened = Store::open(folder.path(), DAY, |_, _| Err::<(), _>("nonsense")).unwrap();
    opened.store.save(opened.now, |_| vec![put("c", "3")]);
    drop(opened);
    assert_eq!(set_aside(folder.path()), [&before["history.db"][..], &before["history.db-wal"]]);
    assert_eq!(open(folder.path()).restored.unwrap(), "c=3");
}

/// A store whose folder cannot be reached, even by root, while a file stands in its way.
fn open_blocked(parent: &Path) -> Store {
    fs::write(parent.join("disk"), "").unwrap();
    let opened = open(&parent.join("disk/data"));
    assert_eq!(opened.store.status(), Status { healthy: false, last_write: None });
    opened.store.save(opened.now, |_| vec![put("new", "1")]);
    opened.store
}

#[test]
fn a_folder_that_appears_later_gets_everything_since_the_start() {
    let parent = tempdir().unwrap();
    let store = open_blocked(parent.path());
    fs::remove_file(parent.path().join("disk")).unwrap();
    wait_until(|| store.status().healthy);
    drop(store);
    assert_eq!(open(&parent.path().join("disk/data")).restored.unwrap(), "new=1");
}

#[test]
fn a_history_that_appears_later_is_neither_overwritten_nor_mixed() {
    let parent = tempdir().unwrap();
    save(&parent.path().join("unmounted/data"), vec![put("old", "1")]);
    let store = open_blocked(parent.path());
    // One step, so that the store never sees the place empty.
    std::os::unix::fs::symlink("unmounted", parent.path().join("link")).unwrap();
    fs::rename(parent.path().join("link"), parent.path().join("disk")).unwrap();
    drop(store);
    assert_eq!(open(&parent.path().join("disk/data")).restored.unwrap(), "old=1");
}

#[test]
fn the_files_shrink_when_records_go() {
    let folder = tempdir().unwrap();
    let size = || files(folder.path()).values().map(Vec::len).sum::<usize>();
    let store = open(folder.path()).store;
    let keys = || (0..100).map(|key| key.to_string());
    for round in 0..20 {
        save_and_wait(&store, keys().map(|key| put(&key, &noise(round, 2_000))).collect());
        assert!(size() < 6 * 200_000, "{} bytes in round {round}", size());
    }
    store.save(wall_clock(), |_| keys().map(|key| delete(&key)).collect());
    drop(store);
    assert!(size() < 50_000, "{} bytes", size());
}

#[test]
fn a_history_that_is_lost_while_in_use_is_written_anew() {
    let losses: [fn(&Path); 2] = [
        |path| fs::write(path.join("history.db"), [b'x'; 9_000]).unwrap(),
        |path| fs::remove_dir_all(path).unwrap(),
    ];
    for (lose, is_kept) in losses.into_iter().zip([true, false]) {
        let folder = tempdir().unwrap();
        save(folder.path(), vec![put("a", "1")]);
        let store = open(folder.path()).store;
        lose(folder.path());
        store.save(wall_clock(), |_| vec![put("b", "2")]);
        wait_until(|| !store.status().healthy);
        store.save(wall_clock(), |wanted| {
            assert_eq!(wanted, Wanted::Everything);
            vec![put("a", "1"), put("b", "2")]
        });
        wait_until(|| store.status().healthy);
        drop(store);
        assert_eq!(open(folder.path()).restored.unwrap(), "a=1 b=2");
        assert_eq!(!set_aside(folder.path()).is_empty(), is_kept);
    }
}

#[test]
fn changes_are_not_written_on_top_of_an_older_copy() {
    let (folder, backup) = (tempdir().unwrap(), tempdir().unwrap());
    save(folder.path(), vec![put("a", "1")]);
    fs::copy(folder.path().join("history.db"), backup.path().join("history.db")).unwrap();
    let store = open(folder.path()).store;
    save_and_wait(&store, vec![put("a", "2")]);
    fs::remove_dir_all(folder.path()).unwrap();
    fs::rename(backup.path(), folder.path()).unwrap();
    store.save(wall_clock(), |_| vec![put("b", "2")]);
    drop(store);
    assert_eq!(open(folder.path()).restored.unwrap(), "a=1");
}
