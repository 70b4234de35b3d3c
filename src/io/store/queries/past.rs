//! The history, open for questions about it. Its rows follow the exporter's clock, and questions the wall's.

use std::collections::HashMap;

use rusqlite::Connection;

use super::slots::read;
use crate::config::yaml::{quoted, suggest};
use crate::core::report::PoolName;
use crate::core::review::{Frame, Inquiry, Refusal};
use crate::core::settings::Settings;
use crate::core::time::Time;
use crate::core::window::{Periods, TimeRange};
use crate::io::store::error::Fault;
use crate::io::store::tables::*;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The question is at fault.
    #[error("{0}")]
    Refused(String),
    #[error("the history cannot be read: {0}")]
    Unreadable(String),
}

impl From<Refusal> for ReadError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(match refusal {
            Refusal::Invalid(message) => message,
            Refusal::Unknown { what, name, known } if known.is_empty() => {
                format!("there is no {what} {}, nor any other", quoted(&name))
            }
            Refusal::Unknown { what, name, known } => {
                format!("there is no {what} {}; {}", quoted(&name), suggest(&name, &known))
            }
        })
    }
}

impl From<rusqlite::Error> for ReadError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Unreadable(Fault::from(error).to_string())
    }
}

pub struct Past<'a> {
    pub(super) connection: &'a Connection,
    /// Of the last write.
    pub(super) now: Time,
    /// How far the wall clock was ahead then.
    pub(super) offset: i64,
}

impl<'a> Past<'a> {
    pub(in crate::io::store) fn new(
        connection: &'a Connection,
        head: Option<&HeadRow>,
    ) -> Result<Self, ReadError> {
        let head = head.ok_or_else(|| {
            ReadError::Unreadable("the time of its last write is lost".to_owned())
        })?;
        let [now, wall] = [head.time_ms, head.wall_ms].map(Time::from_millis);
        Ok(Self { connection, now, offset: now.offset_to(wall) })
    }

    /// What the exporter that wrote it last has kept of its configuration.
    pub fn configuration(&self) -> Result<Option<String>, ReadError> {
        let mut text = None;
        read(self.connection, &CONFIGURATION, "", [], |row| {
            text = Some(row.text);
            Some(())
        })?;
        Ok(text)
    }

    /// The inquiry's times and pools. Unless it is named, a pool that had gone by then is left out.
    pub(super) fn scope(
        &self,
        inquiry: &Inquiry,
        settings: &Settings,
    ) -> Result<(Frame, Vec<PoolName>), ReadError> {
        let frame = inquiry.frame(&settings.calendar, self.now.shifted(self.offset))?;
        let (mut pools, from) = (Vec::new(), frame.range.from.shifted(-self.offset));
        read(self.connection, &POOLS, "", [], |row| {
            pools.push((row.used_until_ms, row.checkpoint()?.labels));
            Some(())
        })?;
        let from = from.millis().min(pools.iter().map(|pool| pool.0).max().unwrap_or(0));
        pools.retain(|(used_until, _)| *used_until >= from || !inquiry.pools.is_empty());
        let pools =
            pools.into_iter().map(|(_, labels)| PoolName::new(labels, &settings.pool_labels));
        Ok((frame, inquiry.choose_pools(pools.collect())?))
    }

    /// By the id of a ledger or a pool.
    pub(super) fn coverage(&self, range: TimeRange) -> Result<HashMap<i64, Periods>, ReadError> {
        let (mut covered, range) = (HashMap::<i64, Periods>::new(), range.shifted(-self.offset));
        read(
            self.connection,
            &COVERAGE,
            "WHERE to_ms > ? AND from_ms < ?",
            [range.from.millis(), range.to.millis()],
            |row| {
                let [from, to] = [row.from_ms, row.to_ms].map(Time::from_millis);
                covered
                    .entry(row.owner)
                    .or_default()
                    .add(TimeRange { from, to }.shifted(self.offset));
                Some(())
            },
        )?;
        Ok(covered)
    }
}
