//! The demo's servers, and what happens to each of them.

use crate::sim::{HttpServer, Lengths, Scenario, Simulator, Speculation};

/// The seconds before the start in which every request is simulated. The month before is sampled.
pub const HISTORY: f64 = 3.0 * 3_600.0;
/// Once the demo runs, each incident comes back this often.
const CYCLE: f64 = 20.0 * 60.0;
/// Both incidents began this long before the start, so that there is something to see at once.
const HEAD_START: f64 = 5.0 * 60.0;
/// The slow replica was rolled out this long before the start.
const ROLLOUT: f64 = 40.0 * 60.0;
pub const CALM_REQUESTS_PER_SECOND: f64 = 2.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Healthy,
    Speculative,
    Mixed,
    Overloaded,
    Hanging,
    Quick,
    Canary,
}

pub struct Pool {
    pub model: &'static str,
    pub story: &'static str,
    replicas: &'static [Role],
}

pub const POOLS: [Pool; 6] = [
    Pool {
        model: "chat",
        story: "is healthy and probed, and was down nine days ago",
        replicas: &[Role::Healthy],
    },
    Pool {
        model: "code",
        story: "speculates, so a token takes far less than a gap between outputs",
        replicas: &[Role::Speculative],
    },
    Pool {
        model: "agent",
        story: "gives very short and very long answers, so its two weightings differ",
        replicas: &[Role::Mixed],
    },
    Pool {
        model: "search",
        story: "has a canary that is far slower than its peers, though it meets every SLO",
        replicas: &[Role::Quick, Role::Quick, Role::Canary],
    },
    Pool {
        model: "summarize",
        story: "is overloaded now, recovers in a few minutes, and relapses every 20",
        replicas: &[Role::Overloaded],
    },
    Pool {
        model: "translate",
        story: "has a replica that hangs while its /health says 200",
        replicas: &[Role::Hanging, Role::Healthy],
    },
];

pub struct Replica {
    pub name: String,
    pub role: Role,
    pub server: HttpServer,
}

/// The name, model and role of every replica, pool by pool.
pub fn members() -> impl Iterator<Item = (String, &'static str, Role)> {
    POOLS.into_iter().flat_map(|Pool { model, replicas, .. }| {
        (1..).zip(replicas).map(move |(number, role)| (format!("{model}-{number}"), model, *role))
    })
}

/// One more replica of the first pool, which has no past: discovery finds it at the start.
pub fn newcomer(start_time: f64) -> Simulator {
    Role::Healthy.server(POOLS[0].model, 0, start_time)
}

impl Role {
    /// A server that starts at this Unix time.
    pub fn server(self, model: &str, seed: u64, start_time: f64) -> Simulator {
        let mut scenario = Scenario::new(model, seed);
        scenario.shape.start_time = Some(start_time);
        let (workload, speeds) = (&mut scenario.workload, &mut scenario.speeds);
        workload.requests_per_second = CALM_REQUESTS_PER_SECOND;
        workload.disconnect_share = 0.02;
        workload.client_error_share = 0.01;
        workload.server_error_share = 0.000_2;
        workload.patience = 45.0;
        match self {
            Self::Speculative => {
                workload.output_tokens = Lengths { median: 200.0, spread: 0.8 };
                speeds.step = 0.03;
                speeds.speculation = Some(Speculation { draft_tokens: 3, acceptance: 0.7 });
            }
            Self::Mixed => {
                workload.output_tokens = Lengths { median: 4.0, spread: 2.0 };
                (speeds.step, speeds.prefill_tokens_per_second) = (0.025, 80_000.0);
                speeds.speculation = Some(Speculation { draft_tokens: 5, acceptance: 0.85 });
            }
            Self::Quick | Self::Canary => {
                workload.output_tokens = Lengths { median: 20.0, spread: 0.5 };
                (speeds.step, speeds.prefill_tokens_per_second) = (0.006, 80_000.0);
            }
            Self::Overloaded => speeds.max_sequences = 24,
            Self::Healthy | Self::Hanging => {}
        }
        Simulator::new(scenario)
    }

    /// Puts the server in the state that the story wants at its present time.
    pub fn direct(self, server: &mut Simulator) {
        let since_first = server.now() - (HISTORY - HEAD_START);
        // The history is calm, which gives the diagnosis an hour to compare with.
        let minute = if since_first < 0.0 { f64::INFINITY } else { since_first % CYCLE / 60.0 };
        match self {
            Self::Overloaded => {
                let surge = if minute < 7.0 { (2.0 * minute).min(1.0) } else { 0.0 };
                server.workload.requests_per_second = CALM_REQUESTS_PER_SECOND + 3.5 * surge;
            }
            Self::Hanging if minute < 10.0 => server.hang(),
            Self::Hanging if server.is_hung() => server.restart(),
            Self::Canary if server.now() >= HISTORY - ROLLOUT => server.speeds.step = 0.036,
            _ => {}
        }
    }
}
