//! Reads the rows for a report on the SLOs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::past::{Past, ReadError};
use super::recount::recount;
use super::slots::{TallyReader, read};
use crate::core::history::{Additions, Incident, Recount};
use crate::core::labels::Labels;
use crate::core::report::{HistoryReport, PoolName, SloHistory};
use crate::core::review::{Account, Frame, Inquiry};
use crate::core::settings::{Settings, Slo};
use crate::core::slo::{Definition, Tally};
use crate::core::time::{DAY, SECOND, Time};
use crate::core::window::{Periods, TimeRange, When};
use crate::io::store::tables::*;

/// A recount holds every slot of its days, so it takes a few at a time.
const DAYS_OF_A_RECOUNT: u32 = 4;

/// The accounts that one ledger feeds.
struct Readers<'a> {
    pool: &'a Labels,
    definition: Definition,
    accounts: Vec<Account<'a>>,
    /// The time that only the pool's curves know.
    unseen: Periods,
}

impl Readers<'_> {
    fn add(&mut self, when: When, tally: &Tally, offset: i64) {
        let when = When { range: when.range.shifted(offset), ..when };
        self.accounts.iter_mut().for_each(|account| account.add(when, tally));
    }
}

impl Past<'_> {
    pub fn report(
        &self,
        inquiry: &Inquiry,
        settings: &Settings,
    ) -> Result<HistoryReport, ReadError> {
        let ((frame, pools), slos) =
            (self.scope(inquiry, settings)?, inquiry.choose_slos(settings)?);
        let slos = self.histories(&frame, &pools, &slos, settings)?;
        Ok(HistoryReport { period: frame.period(), previous: frame.previous_interval(), slos })
    }

    pub(super) fn histories(
        &self,
        frame: &Frame,
        pools: &[PoolName],
        slos: &[Arc<Slo>],
        settings: &Settings,
    ) -> Result<Vec<SloHistory>, ReadError> {
        let mut ledgers = self.open_accounts(frame, pools, slos, settings)?;
        self.add_coverage(frame, &mut ledgers)?;
        self.add_tallies(frame, &mut ledgers)?;
        self.add_recounts(frame, &mut ledgers)?;

        let mut accounts: Vec<Account> =
            ledgers.into_values().flat_map(|each| each.accounts).collect();
        accounts.sort_by_key(|each| {
            (each.pool, slos.iter().position(|slo| Arc::ptr_eq(slo, &each.slo)))
        });
        let mut histories: Vec<SloHistory> = accounts.into_iter().map(Account::finish).collect();
        self.add_span_coverage(frame.range, &mut histories)?;
        Ok(histories)
    }

    fn open_accounts<'a>(
        &self,
        frame: &'a Frame,
        pools: &'a [PoolName],
        slos: &[Arc<Slo>],
        settings: &Settings,
    ) -> Result<HashMap<i64, Readers<'a>>, ReadError> {
        let mut stored = HashSet::new();
        read(self.connection, &LEDGERS, "WHERE probe_slo IS NOT NULL", [], |row| {
            stored.insert(row.id).then_some(())
        })?;
        let chosen = |pool: &'a PoolName| {
            let labels = pool.all_labels();
            // Which probes a pool had is not kept, but their events are.
            let has_probed =
                |slo: &Slo| stored.contains(&ledger_id(&pool.labels, &Definition::of(slo)));
            let matching = slos.iter().filter(|slo| {
                if slo.indicator.is_probe() { has_probed(slo) } else { slo.selects(&labels) }
            });
            Slo::first_of_each_name(matching).into_iter().map(move |slo| (pool, Arc::clone(slo)))
        };
        let chosen: Vec<(&PoolName, Arc<Slo>)> = pools.iter().flat_map(chosen).collect();
        frame.check_size(chosen.len())?;

        let exclusions: Vec<_> = settings
            .exclusions
            .iter()
            .map(|each| (each, each.times(&frame.calendar, frame.whole())))
            .collect();
        let (incidents, names) = (self.incidents(frame.range)?, settings.all_slos());
        let mut ledgers = HashMap::new();
        for (pool, slo) in chosen {
            let (definition, id) =
                (Definition::of(&slo), ledger_id(&pool.labels, &Definition::of(&slo)));
            // One that no SLO's name claims was raised before a rename.
            let is_own = |each: &&Incident| {
                each.slo == slo.name || names.iter().all(|other| other.name != each.slo)
            };
            let own = incidents.get(&id).into_iter().flatten().filter(is_own).cloned().collect();
            let new = || Readers {
                pool: &pool.labels,
                definition,
                accounts: Vec::new(),
                unseen: Periods::default(),
            };
            ledgers.entry(id).or_insert_with(new).accounts.push(Account::new(
                (pool, slo),
                frame,
                &exclusions,
                own,
            ));
        }
        Ok(ledgers)
    }

    /// By their ledgers.
    fn incidents(&self, range: TimeRange) -> Result<BTreeMap<i64, Vec<Incident>>, ReadError> {
        let (mut found, range) =
            (BTreeMap::<i64, Vec<Incident>>::new(), range.shifted(-self.offset));
        let clause = "WHERE onset_ms < ? AND (to_ms IS NULL OR to_ms > ?)";
        read(
            self.connection,
            &INCIDENTS,
            clause,
            [range.to.millis(), range.from.millis()],
            |row| {
                let mut incident = row.incident()?;
                for time in
                    [&mut incident.onset, &mut incident.from].into_iter().chain(&mut incident.to)
                {
                    *time = time.shifted(self.offset);
                }
                found
                    .entry(ledger_id(&incident.pool, &incident.definition))
                    .or_default()
                    .push(incident);
                Some(())
            },
        )?;
        Ok(found)
    }

    fn add_coverage(
        &self,
        frame: &Frame,
        ledgers: &mut HashMap<i64, Readers<'_>>,
    ) -> Result<(), ReadError> {
        let (covered, none) = (self.coverage(frame.whole())?, Periods::default());
        for (id, readers) in ledgers {
            let own = covered.get(id).unwrap_or(&none);
            let of_curves = covered
                .get(&curves_id(readers.pool, readers.definition.events.source))
                .filter(|_| readers.definition.has_curves())
                .unwrap_or(&none);
            readers.unseen =
                of_curves.inside(frame.whole()).flat_map(|range| own.holes(range)).collect();
            let all: Periods = own.ranges().chain(readers.unseen.ranges()).collect();
            readers.accounts.iter_mut().for_each(|account| account.coverage = all.clone());
        }
        Ok(())
    }

    fn add_tallies(
        &self,
        frame: &Frame,
        ledgers: &mut HashMap<i64, Readers<'_>>,
    ) -> Result<(), ReadError> {
        let edges_of = |(id, readers): (&i64, &Readers<'_>)| {
            let mut edges: Vec<Time> = readers
                .accounts
                .iter()
                .flat_map(Account::edges)
                .map(|edge| edge.shifted(-self.offset))
                .collect();
            edges.sort_unstable();
            (*id, edges)
        };
        let edges: Vec<(i64, Vec<Time>)> = ledgers.iter().map(edges_of).collect();
        let edges = edges.iter().map(|(id, edges)| (*id, &edges[..])).collect();
        let reader = TallyReader {
            connection: self.connection,
            now: self.now,
            edges,
            for_burn_windows: false,
        };
        Ok(reader.read(frame.whole().shifted(-self.offset), |id, when, tally| {
            ledgers
                .get_mut(&id)
                .into_iter()
                .for_each(|readers| readers.add(when, tally, self.offset));
        })?)
    }

    /// Judges the time from before a threshold was configured, as far as no reload has done so.
    fn add_recounts(
        &self,
        frame: &Frame,
        ledgers: &mut HashMap<i64, Readers<'_>>,
    ) -> Result<(), ReadError> {
        let whole = frame.whole().shifted(-self.offset);
        let starts = std::iter::successors(Some(whole.from.floor(DAY)), |from| {
            Some(*from + DAY * DAYS_OF_A_RECOUNT)
        });
        for from in starts.take_while(|from| *from < (whole.to + DAY).min(self.now + SECOND)) {
            let days = TimeRange { from, to: from + DAY * DAYS_OF_A_RECOUNT };
            let near = TimeRange { from: from - DAY, ..days }.shifted(self.offset);
            let mut lacking: Vec<&mut Readers> =
                ledgers.values_mut().filter(|it| !it.unseen.within(near).is_zero()).collect();
            let wanted: Vec<_> = lacking.iter().map(|each| (each.pool, &each.definition)).collect();
            let recounts =
                recount(Some(self.connection), &Additions::default(), &wanted, days, self.now)?;
            for (readers, recount) in lacking.iter_mut().zip(recounts) {
                let unseen = recount.map(Recount::unseen).unwrap_or_default();
                unseen.into_iter().for_each(|(when, tally)| readers.add(when, &tally, self.offset));
            }
        }
        Ok(())
    }
}
