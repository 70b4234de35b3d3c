//! Reads a history of format 1, as the save that makes a new store hold the same.
//!
//! Format 1 has the table `head`, and `records` of key, CRC-32 and value in LZ4. It has no curves.

#[expect(dead_code, reason = "the fields are the format")]
mod records;
mod targets;

use std::collections::BTreeMap;

use prost::Message;
use rusqlite::Connection;
use serde::de::DeserializeOwned;
use tracing::warn;

use self::records::{Entry, GAPS, Key, PoolKey};
use super::clock::ClockReading;
use super::error::Fault;
use crate::core::bounded::Bounded;
use crate::core::delta::{Activity, Totals};
use crate::core::history::{
    Checkpoint, LedgerCheckpoint, Origin, PoolAdditions, PoolCheckpoint, PoolTimes, Save,
    StoredTarget,
};
use crate::core::labels::Labels;
use crate::core::settings::Indicator;
use crate::core::slo::{Definition, Stream, Tally};
use crate::core::stored;
use crate::core::time::Time;
use crate::core::window::{Additive, SLOT, TimeRange, When};

fn is_sound(key: &str, value: &[u8], checksum: u32) -> bool {
    let mut crc = flate2::Crc::new();
    crc.update(key.as_bytes());
    crc.update(value);
    crc.sum() == checksum
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    rest.is_empty().then_some(value)
}

/// At its last write.
pub fn clock(connection: &Connection) -> Result<ClockReading, Fault> {
    let (checksum, value): (u32, Vec<u8>) =
        connection.query_one("SELECT checksum, value FROM head", [], |row| row.try_into())?;
    let head = decode::<records::Head>(&value).filter(|_| is_sound("", &value, checksum));
    let head = head.ok_or_else(|| Fault::Corrupt("its head fails its checksum".to_owned()))?;
    let [time, wall] = [head.time, head.wall].map(Time::from_millis);
    Ok(ClockReading { time, wall, boot: head.boot })
}

pub fn read(connection: &Connection) -> Result<Save, Fault> {
    let (mut history, mut unreadable) = (History::default(), 0);
    let mut statement = connection.prepare("SELECT key, checksum, value FROM records")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        unreadable += usize::from(row.try_into().ok().and_then(|row| history.add(row)).is_none());
    }
    let History { mut save, targets, pools } = history;
    if unreadable > 0 {
        warn!("the old history is damaged; unreadable records that are left out: {unreadable}");
        // One may have been a baseline.
        save.watching_since = None;
    }
    let pools = pools.into_iter().map(|(labels, pool)| PoolCheckpoint { labels, ..pool }).collect();
    Ok(Save { checkpoint: Some(Checkpoint { targets, pools }), ..save })
}

#[derive(Default)]
struct History {
    save: Save,
    targets: Vec<StoredTarget>,
    pools: BTreeMap<Labels, PoolCheckpoint>,
}

impl History {
    fn add(&mut self, (key, checksum, packed): (String, u32, Vec<u8>)) -> Option<()> {
        let packed = is_sound(&key, &packed, checksum).then_some(packed)?;
        let value = lz4_flex::decompress_size_prepended(&packed).ok()?;
        match serde_json::from_str(&key).ok()? {
            Key::WatchingSince => {
                self.save.watching_since = Some(Time::from_millis(decode(&value)?))
            }
            Key::Target(url) => self.targets.push(targets::upgrade(url, decode(&value)?)),
            Key::Pool(labels, key) => {
                let additions = self.save.additions.pool(&labels);
                add_to_pool(self.pools.entry(labels).or_default(), additions, key, &value)?;
            }
        }
        Some(())
    }
}

fn add_to_pool(
    pool: &mut PoolCheckpoint,
    additions: &mut PoolAdditions,
    key: PoolKey,
    value: &[u8],
) -> Option<()> {
    match key {
        PoolKey::Marks => {
            let times: records::PoolTimes = decode(value)?;
            pool.times = PoolTimes {
                last_wanted: Time::from_millis(times.last_wanted),
                newest_sample: times.newest_sample.map(Time::from_millis),
                covered_until: times.covered_until.map(Time::from_millis),
            };
        }
        PoolKey::Activity(part) => {
            for (when, records::Activity { totals, covered_seconds }) in entries(part, value)? {
                let totals = Totals::from_stored(&targets::totals(&totals));
                additions.activity.at(when, SLOT).add(&Activity { totals, covered_seconds });
            }
        }
        PoolKey::Sketches(part) => {
            pool.sketches.extend(entries(part, value)?.map(|(when, all)| (when, sketches(all))));
        }
        PoolKey::Upkeep(old) => {
            let (definition, ledger) = (definition(old)?, decode::<records::Ledger>(value)?);
            let coverage = &mut additions.ledger(&definition).coverage;
            ledger.coverage.into_iter().for_each(|span| coverage.add(range(span)));
            let (slo, period) = (ledger.slo_name, ledger.horizon);
            pool.ledgers.push(LedgerCheckpoint { definition, slo, period, is_complete: true });
        }
        PoolKey::Ledger(old, part) => {
            let definition = definition(old)?;
            let tallies = additions.ledger(&definition).of(Origin::CarriedOver);
            for (when, records::Tally { events, bad, first_tokens }) in entries(part, value)? {
                let [lower, estimate, upper] = bad;
                let bad = Bounded { lower, estimate, upper };
                let requests = if definition.events.indicator == Indicator::Itl {
                    first_tokens
                } else {
                    events
                };
                tallies.at(when, SLOT).add(&Tally { events, bad, requests });
            }
        }
    }
    Some(())
}

fn entries<T: DeserializeOwned>(
    part: usize,
    value: &[u8],
) -> Option<impl Iterator<Item = (When, T)>> {
    let entry =
        move |Entry { span, value }| (When { range: range(span), is_gap: part == GAPS }, value);
    Some(decode::<Vec<Entry<T>>>(value)?.into_iter().map(entry))
}

fn range(span: records::Span) -> TimeRange {
    TimeRange { from: Time::from_millis(span.from), to: Time::from_millis(span.to) }
}

fn definition(old: records::Definition) -> Option<Definition> {
    let records::Definition { indicator, threshold_nanos, probe_slo } = old;
    let events = Stream::usual(indicator.parse().ok()?);
    Some(Definition { events, threshold_nanos, limits_nanos: Default::default(), probe_slo })
}

fn sketches(old: records::ByFamily<Vec<records::Bin>>) -> Vec<u8> {
    let flat = |marks: Vec<(f32, f32)>| marks.into_iter().flat_map(<[f32; 2]>::from).collect();
    let group = |records::Group { count, limits }| {
        let limits = limits.map(|all| (flat(all.floors), flat(all.negated_ceilings)));
        let (floors, negated_ceilings) = limits.unwrap_or_default();
        stored::Group { count, floors, negated_ceilings }
    };
    let bin = |records::Bin { low, high, cells, certain, doubtful }| stored::Bin {
        low,
        high,
        cells,
        certain: group(certain),
        doubtful: group(doubtful),
    };
    let sketch = |(family, bins): (u32, Vec<_>)| stored::Sketch {
        family,
        bins: bins.into_iter().map(bin).collect(),
    };
    stored::Sketches { sketches: (0..).zip(old).map(sketch).collect() }.encode_to_vec()
}
