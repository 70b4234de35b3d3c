//! Reads the rows for the status page's charts.

use std::collections::HashMap;
use std::time::Duration;

use super::past::{Past, ReadError};
use super::slots::{STARTING, read};
use crate::core::history::{MEANS_SLOT, Means};
use crate::core::report::{PoolName, Retrospect};
use crate::core::review::{Frame, Inquiry};
use crate::core::settings::Settings;
use crate::core::time::Time;
use crate::core::window::Additive;
use crate::io::store::tables::*;

impl Past<'_> {
    pub fn retrospect(
        &self,
        pools: &[PoolName],
        (length, step): (Duration, Duration),
        settings: &Settings,
    ) -> Result<Retrospect, ReadError> {
        let frame =
            Frame::in_steps(self.now.shifted(self.offset), length, step, &settings.calendar);
        let no_means =
            |pool: &PoolName| (pool_id(&pool.labels), vec![Means::default(); frame.days.len()]);
        let mut means: HashMap<i64, Vec<Means>> = pools.iter().map(no_means).collect();
        let range = frame.range.shifted(-self.offset);
        let clause = format!("{STARTING} AND +pool IN (SELECT value FROM json_each(?3))");
        let params =
            (range.from.whole_seconds(), range.to.whole_seconds() + 1, id_list(means.keys()));
        read(self.connection, &MEANS, &clause, params, |row| {
            let middle = Time::from_seconds(row.slot as f64).shifted(self.offset) + MEANS_SLOT / 2;
            let place = frame.days.partition_point(|step| step.from <= middle).saturating_sub(1);
            means.get_mut(&row.pool)?.get_mut(place)?.add(&row.means());
            Some(())
        })?;
        let trend = |pool: &PoolName| {
            let steps = means.remove(&pool_id(&pool.labels)).into_iter().flatten().zip(&frame.days);
            (pool.clone(), steps.map(|(means, step)| means.point(step.to)).collect())
        };
        Ok(Retrospect {
            until: frame.range.to.seconds(),
            trends: pools.iter().map(trend).collect(),
            slos: self.histories(
                &frame,
                pools,
                &Inquiry::default().choose_slos(settings)?,
                settings,
            )?,
        })
    }
}
