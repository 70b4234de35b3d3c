//! Format 1, in types of its own, so that no change to the core can alter how it is read.

#[expect(dead_code, reason = "the fields are the format")]
mod records;

use serde::de::DeserializeOwned;

use self::records::*;
use super::folder::Folder;
use super::format::Format;
use super::history;

fn is_whole<T: DeserializeOwned>(bytes: &[u8]) -> bool {
    postcard::take_from_bytes::<T>(bytes).is_ok_and(|(_, rest)| rest.is_empty())
}

#[test]
fn the_frozen_types_read_every_byte_of_the_sample() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy("tests/data/store/format-1.db", folder.path().join("history.db")).unwrap();
    let history = history::read(&Folder::new(folder.path()), Format::CURRENT).unwrap().unwrap();
    assert!(is_whole::<Head>(&postcard::to_stdvec(&history.head).unwrap()));
    assert!(history.records.len() > 20);
    for record in history.records {
        let is_whole = match serde_json::from_str(&record.key).unwrap() {
            Key::WatchingSince => is_whole::<Time>,
            Key::Target(_) => is_whole::<Target>,
            Key::Pool(_, PoolKey::Marks) => is_whole::<PoolTimes>,
            Key::Pool(_, PoolKey::Activity(_)) => is_whole::<Vec<Entry<Activity>>>,
            Key::Pool(_, PoolKey::Sketches(_)) => is_whole::<Vec<Entry<ByFamily<Vec<Bin>>>>>,
            Key::Pool(_, PoolKey::Upkeep(_)) => is_whole::<Ledger>,
            Key::Pool(_, PoolKey::Ledger(..)) => is_whole::<Vec<Entry<Tally>>>,
        };
        assert!(is_whole(&record.value), "{}", record.key);
    }
}
