//! Whether one replica is far slower than the rest of its pool.
//!
//! Latencies have long tails, so a few slow requests prove nothing. Each comparison is a bet that the
//! replica's mean is past a limit set by its peers, and the evidence is the product of the winnings.
//! Whatever the distribution, a replica within the limit expects to win nothing.

use std::time::Duration;

use crate::core::delta::{Measure, Ratio, Totals};
use crate::core::engine::Family;
use crate::core::report::Outlier;
use crate::core::settings::Indicator;
use crate::core::time::{MINUTE, Time};

/// Each latency that is compared, and the difference in seconds that nobody would notice.
const LATENCIES: [(Indicator, f64); 2] = [(Indicator::Ttft, 0.025), (Indicator::Tpot, 0.002)];
/// The limit, in means of the peers.
const FAR_SLOWER: f64 = 2.0;
const STAKE: f64 = 0.9;
/// So that it takes eight bets or more, and no single burst is enough.
const LARGEST_WIN: f64 = 5.0;
const PROOF: f64 = 1e5;
/// An outlier ceases to be one at this evidence.
const DOUBT: f64 = 1e3;
/// It also ceases to be one when its usual mean is back under so many of theirs.
const MENDED: f64 = 1.25;
/// A usual mean that rests on so many requests says by itself that a replica is no fair peer.
const MANY_REQUESTS: f64 = 20.0;
const BETWEEN_BETS: Duration = Duration::from_secs(20);
/// Evidence lapses once there has been nothing to compare for this long.
const LAPSE: Duration = MINUTE.saturating_mul(15);
/// About how many requests the usual means rest on, and the fewest that the peers' may.
const OWN_MEMORY: f64 = 5.0;
const PEERS_MEMORY: f64 = 20.0;
const LEAST_PEER_REQUESTS: f64 = 10.0;

/// In the order of [`LATENCIES`].
#[derive(Clone, Copy, Debug, Default)]
struct Latencies([Ratio; 2]);

impl Latencies {
    fn requests(self) -> f64 {
        self.0[0].count
    }

    fn add_weighted(&mut self, other: Self, weight: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| ours.add_weighted(theirs, weight));
    }

    fn remember(&mut self, mut new: Self, memory: f64) {
        new.add_weighted(*self, memory / (memory + new.requests()));
        *self = new;
    }
}

/// One replica's, or all its peers'.
#[derive(Debug, Default)]
struct Side {
    since_last_bet: Latencies,
    usual: Latencies,
}

#[derive(Clone, Copy, Debug, Default)]
struct Evidence {
    winnings: f64,
    /// When it last had none.
    since: Time,
    is_proven: bool,
}

#[derive(Debug, Default)]
pub struct PeerComparison {
    /// Not yet shown to the peers.
    fresh: Latencies,
    own: Side,
    peers: Side,
    last_bet: Time,
    evidence: [Evidence; 2],
}

/// Call it every few seconds, with all the replicas of one pool.
pub fn compare_peers(replicas: &mut [&mut PeerComparison], now: Time) {
    let (typical, mut all) = (typical_means(replicas), Latencies::default());
    for replica in &*replicas {
        all.add_weighted(replica.fresh, replica.weight_as_peer(typical));
    }
    for replica in replicas {
        let (own, mut peers) = (std::mem::take(&mut replica.fresh), all);
        peers.add_weighted(own, -replica.weight_as_peer(typical));
        replica.own.since_last_bet.add_weighted(own, 1.0);
        replica.peers.since_last_bet.add_weighted(peers, 1.0);
        replica.bet_if_due(now);
    }
}

/// The lower median of the busy replicas' usual means.
fn typical_means(replicas: &[&mut PeerComparison]) -> [Option<f64>; 2] {
    [0, 1].map(|place| {
        let mut means: Vec<f64> = replicas.iter().filter_map(|it| it.busy_mean(place)).collect();
        means.sort_by(f64::total_cmp);
        means.get(means.len().saturating_sub(1) / 2).copied()
    })
}

/// A replica's mean has to be past this.
fn limit(place: usize, peers: f64) -> f64 {
    (peers * FAR_SLOWER).max(peers + LATENCIES[place].1)
}

impl PeerComparison {
    pub fn book(&mut self, totals: &Totals) {
        let new = Latencies([totals[Family::Ttft], totals[Measure::LiveTimePerToken]]);
        self.fresh.add_weighted(new, 1.0);
    }

    fn busy_mean(&self, place: usize) -> Option<f64> {
        self.own.usual.0[place].value().filter(|_| self.own.usual.requests() >= MANY_REQUESTS)
    }

    /// One slow replica must not hide another.
    fn weight_as_peer(&self, typical: [Option<f64>; 2]) -> f64 {
        let is_slow = |place: usize| {
            let means = self.busy_mean(place).zip(typical[place]);
            self.evidence[place].is_proven
                || means.is_some_and(|(own, typical)| own > limit(place, typical))
        };
        f64::from(!(0..LATENCIES.len()).any(is_slow))
    }

    fn bet_if_due(&mut self, now: Time) {
        let (own, peers) = (self.own.since_last_bet, self.peers.since_last_bet);
        if now.since(self.last_bet) > LAPSE {
            self.evidence = Default::default();
        }
        // One long answer is one bet, and so are many against a peer that has had none.
        if now.since(self.last_bet) < BETWEEN_BETS || own.requests().min(peers.requests()) < 0.5 {
            return;
        }
        self.own.usual.remember(std::mem::take(&mut self.own.since_last_bet), OWN_MEMORY);
        self.peers.usual.remember(std::mem::take(&mut self.peers.since_last_bet), PEERS_MEMORY);
        self.last_bet = now;
        if self.peers.usual.requests() < LEAST_PEER_REQUESTS {
            return;
        }
        for (place, evidence) in self.evidence.iter_mut().enumerate() {
            let [own, lately, usual] =
                [own, peers, self.peers.usual].map(|each| each.0[place].value());
            let Some((own, usual)) = own.zip(usual) else { continue };
            // When the whole pool slows down, the usual mean lags behind.
            let peers = lately.unwrap_or(usual).max(usual);
            evidence.bet(own / limit(place, peers), now);
            let own_usual = self.own.usual.0[place].value();
            if evidence.is_proven && own_usual.is_some_and(|own| own < usual * MENDED) {
                *evidence = Evidence::default();
            }
        }
    }

    pub fn outliers(&self) -> Vec<Outlier> {
        let outlier = |place: usize| {
            Some(Outlier {
                indicator: LATENCIES[place].0,
                since_timestamp_seconds: self.evidence[place].since.seconds(),
                mean_seconds: self.own.usual.0[place].value()?,
                peers_mean_seconds: self.peers.usual.0[place].value()?,
            })
        };
        (0..LATENCIES.len())
            .filter(|&place| self.evidence[place].is_proven)
            .filter_map(outlier)
            .collect()
    }
}

impl Evidence {
    fn bet(&mut self, share_of_limit: f64, now: Time) {
        if self.winnings <= 1.0 {
            (self.winnings, self.since) = (1.0, now);
        }
        let win = (1.0 - STAKE + STAKE * share_of_limit).min(LARGEST_WIN);
        self.winnings = (self.winnings * win).min(PROOF);
        self.is_proven = self.winnings >= if self.is_proven { DOUBT } else { PROOF };
    }
}
