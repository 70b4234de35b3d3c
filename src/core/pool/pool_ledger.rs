//! A ledger, and how it stands to the store: what is yet to be written, and whether its past is read.

use std::sync::Arc;
use std::time::Duration;

use crate::core::history::{LedgerAdditions, LedgerCheckpoint, Origin, TALLY_RESOLUTIONS};
use crate::core::slo::{Definition, Ledger, Tally};
use crate::core::time::Time;
use crate::core::window::{Additive, TimeRange, When};

pub(super) struct PoolLedger {
    definition: Definition,
    ledger: Ledger,
    /// An SLO that uses it, and the longest period of any.
    slo: String,
    period: Duration,
    unsaved: LedgerAdditions,
    past: Past,
    cuts: Arc<[Time]>,
}

enum Past {
    Known,
    Wanted,
    /// The answer will lack what has been saved since the question.
    Asked {
        number: u64,
        saved_since: LedgerAdditions,
    },
    /// The store could not be read, so there is no hurry to ask again.
    Unanswered,
}

impl PoolLedger {
    pub fn new(definition: Definition) -> Self {
        let (ledger, slo, period, unsaved, cuts) = Default::default();
        Self { definition, ledger, slo, period, unsaved, cuts, past: Past::Wanted }
    }

    pub fn restore(checkpoint: LedgerCheckpoint, ledger: Ledger) -> Self {
        let LedgerCheckpoint { definition, slo, period, is_complete } = checkpoint;
        let past = if is_complete { Past::Known } else { Past::Wanted };
        Self { ledger, slo, period, past, ..Self::new(definition) }
    }

    pub fn checkpoint(&self) -> LedgerCheckpoint {
        LedgerCheckpoint {
            definition: self.definition.clone(),
            slo: self.slo.clone(),
            period: self.period,
            is_complete: matches!(self.past, Past::Known),
        }
    }

    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn slo(&self) -> &str {
        &self.slo
    }

    pub fn serve(&mut self, slo: &str, period: Duration) {
        if period > self.period {
            self.past = Past::Wanted;
        }
        (self.slo, self.period) = (slo.to_owned(), period);
    }

    pub fn cuts(&self) -> &Arc<[Time]> {
        &self.cuts
    }

    /// Takes the edges of exclusions. Around a new one in the past, the store has sharper slots than memory.
    pub fn set_cuts(&mut self, cuts: &Arc<[Time]>, now: Time) {
        let mut past = cuts.iter().filter(|&&cut| cut < now && cut > now - self.period);
        if past.any(|cut| self.cuts.binary_search(cut).is_err()) {
            self.past = Past::Wanted;
        }
        self.cuts = Arc::clone(cuts);
        self.ledger.set_cuts(cuts);
    }

    /// From now on it misses events, which the curves can give it if it comes back into use.
    pub fn retire(&mut self) {
        if self.definition.has_curves() {
            self.past = Past::Wanted;
        }
    }

    pub fn book(&mut self, when: When, tally: &Tally) {
        self.ledger.book(when, tally);
        self.unsaved.of(Origin::Counted).at(when, TALLY_RESOLUTIONS[0].slot).add(tally);
    }

    pub fn cover(&mut self, range: TimeRange) {
        self.ledger.coverage.add(range);
        self.unsaved.coverage.add(range);
    }

    pub fn age(&mut self, now: Time) {
        self.ledger.age(now, self.period);
    }

    pub fn is_saved(&self) -> bool {
        self.unsaved.is_empty()
    }

    pub fn take_unsaved(&mut self) -> LedgerAdditions {
        if let Past::Asked { saved_since, .. } = &mut self.past {
            saved_since.add_all(&self.unsaved);
        }
        std::mem::take(&mut self.unsaved)
    }

    /// Makes all that it holds unsaved, for a store that begins anew.
    pub fn carry_over(&mut self) {
        self.unsaved =
            LedgerAdditions { coverage: self.ledger.coverage.clone(), ..Default::default() };
        for (when, tally) in self.ledger.tallies() {
            self.unsaved.of(Origin::CarriedOver).at(when, TALLY_RESOLUTIONS[0].slot).add(&tally);
        }
        self.past = Past::Known;
    }

    pub fn reread(&mut self) {
        self.past = Past::Wanted;
    }

    pub fn wants_its_past(&self) -> bool {
        matches!(self.past, Past::Wanted)
    }

    /// The period to ask for, if it has a question. All that it has booked must be in the same save.
    pub fn ask(&mut self, number: u64) -> Option<Duration> {
        matches!(self.past, Past::Wanted | Past::Unanswered).then(|| {
            self.past = Past::Asked { number, saved_since: LedgerAdditions::default() };
            self.period
        })
    }

    /// Gives whether this was the answer that it waited for.
    pub fn take_answer(&mut self, to: u64, answer: Option<Ledger>, now: Time) -> bool {
        let Past::Asked { number, saved_since } = &self.past else { return false };
        if *number != to {
            return false;
        }
        let Some(mut ledger) = answer else {
            self.past = Past::Unanswered;
            return false;
        };
        ledger.set_cuts(&self.cuts);
        saved_since.add_to(&mut ledger, now);
        self.unsaved.add_to(&mut ledger, now);
        (self.ledger, self.past) = (ledger, Past::Known);
        self.age(now);
        true
    }
}
