//! The upper half of the dashboard: what each pool's users get.

use super::grafana::{Grid, Panel};
use super::query::{PERCENTILE, WINDOW, budget_left, highest, lowest, of_pools, of_slos, status};

const POOL: &str = "{{cluster}} {{pool}}";
const SLO: &str = "{{cluster}} {{pool}}: {{slo}}";

pub fn budgets(grid: &mut Grid) {
    let burn = |family, more: &str| of_slos(family, &format!(r#"window=~"$burn_window", {more}"#));
    let fastest = |family, more| format!("max({})", burn(family, more));
    grid.heading("Error budgets");
    grid.line(
        10,
        [
            Panel::shares(
                "Error budget left",
                "The ten SLOs with the least left of what their period allows. Below 0% the \
                 budget is overspent. An SLO without events has no bar.",
            )
            .colours("red", &[(0.1, "orange"), (0.25, "green")])
            .set("noValue", "No data: is the exporter down?".into())
            .query(SLO, &format!("sort(bottomk(10, {}))", budget_left())),
            Panel::chart(
                "Burn rate over $burn_window",
                "suffix:x",
                "How fast each SLO spends its budget. At 1x the budget lasts exactly the period.",
            )
            .query(SLO, &format!("max by (cluster, pool, slo) ({})", burn("burn_rate", "")))
            .ranked(),
            Panel::chart(
                "Fastest burn over $burn_window, with its bounds",
                "suffix:x",
                "The highest burn rate among the chosen pools and SLOs. The truth lies within the \
             band, which is wide when a threshold falls between vLLM's buckets. An alert needs \
             the estimate above the dashed line and the whole band above 1x.",
            )
            .band(
                &fastest("burn_rate", ""),
                &fastest("burn_rate_bound", r#"bound="lower""#),
                &fastest("burn_rate_bound", r#"bound="upper""#),
            )
            .query("alerts above", &format!("min({})", burn("burn_rate_threshold", "")))
            .coloured("red")
            .dashed(),
        ],
    );

    grid.line(8, [
        Panel::chart(
            "Error budget over time",
            "percentunit",
            "What each SLO had left of what its period allows. Widen the time range to see a whole \
             period. A step down is an incident, and a step up is an old one that has left the period.",
        )
        .query(SLO, &budget_left())
        .ranked(),
        Panel::chart("SLOs in an exclusion", "short", "How many of each pool's SLOs were excluded, and so spent no budget and raised no alert.")
            .set("decimals", 0.into())
            .query(POOL, &format!("count by (cluster, pool) (max by (cluster, pool, slo) ({}) == 1) or 0 * max by (cluster, pool) ({0})", of_slos("excluded", ""))),
    ]);
}

pub fn statuses(grid: &mut Grid) {
    let state = |level, states: &str| {
        (level, of_pools("pool_state", &format!("state=~\"{states}\"")), "state")
    };
    let verdict = |level, severity: &str| {
        (level, of_slos("alert_active", &format!("severity=\"{severity}\"")), "severity")
    };
    let (pools, diagnoses) = (of_pools("pool_state", ""), of_pools("diagnosis", ""));
    grid.heading("Now");
    grid.line(7, [
        Panel::status(
            "Pool state",
            "Red: no server can work. Orange: congested, a server is down or stalled, or the exporter cannot \
             tell. The four worst pools are named. Idle, starting, sleeping and empty pools are not in trouble.",
            "green",
            &status("pool", &[state(3, "down|stalled"), state(2, "congested|degraded|unknown")], &pools, ("pools", "no trouble")),
        ),
        Panel::status(
            "SLO verdict",
            "The loudest verdict that any exporter reaches on the pool's SLOs. Undecided means that \
             the estimate would page but the lower bound does not prove it.",
            "gray",
            &status("pool", &[verdict(3, "page"), verdict(2, "ticket"), verdict(2, "undecided")], &pools, ("pools", "no alert")),
        ),
        Panel::status(
            "Diagnosis",
            "When latency has risen against the hour before, the cause that explains most of it: \
             queue, prefill, first_token, decode, output_length, stall or delivery. The exporter's status page \
             gives the evidence.",
            "gray",
            &status("pool", &[(2, diagnoses, "cause")], &pools, ("pools", "no cause found")),
        ),
    ]);
}

/// The chosen percentile of a distribution, for each pool.
fn percentile(title: &str, unit: &str, family: &str, description: &str) -> Panel {
    let description = format!("{description} Lines give the chosen percentile over the window.");
    Panel::chart(title, unit, &description).query(POOL, &highest(family, PERCENTILE))
}

pub fn latency(grid: &mut Grid) {
    grid.heading("Latency: $percentile over $window");
    grid.line(9, [
        percentile(
            "First-token latency",
            "s",
            "ttft_seconds",
            "From a request's arrival to its first token. If only this rises, look at queue and \
             prefill time.",
        ),
        percentile(
            "Inter-output latency",
            "s",
            "itl_seconds",
            "The gap between output events, each of which may hold several tokens. If this \
             rises, decoding is slower: look at running requests and the KV cache.",
        ),
    ]);
}

pub fn decode(grid: &mut Grid) {
    let weighted = |by: &str| format!("{WINDOW}, weighting=\"{by}\"");
    grid.heading("Decode: request-weighted against token-weighted");
    grid.line(8, [
        Panel::chart(
            "Decode time per token",
            "s",
            "Solid: every finished request counts once, as users feel it. Dashed: every token \
             counts once, so long answers dominate. One-token answers are left out.",
        )
        .query("{{cluster}} {{pool}} by request", &highest("decode_seconds_per_token", &weighted("request")))
        .query("{{cluster}} {{pool}} by token", &highest("decode_seconds_per_token", &weighted("token")))
        .dashed(),
        Panel::chart(
            "Decode speed of one stream",
            "suffix:tok/s",
            "The reciprocals of time per token: solid by request, dashed by token. Higher is better.",
        )
        .query("{{cluster}} {{pool}} by request", &lowest("decode_tokens_per_second", &weighted("request")))
        .query("{{cluster}} {{pool}} by token", &lowest("decode_tokens_per_second", &weighted("token")))
        .dashed(),
        Panel::chart(
            "Request-weighted over token-weighted",
            "suffix:x",
            "Time per token of the same finished requests, weighted both ways. Over 1x, short \
             answers are slower than long ones, and a token-weighted figure flatters the pool.",
        )
        .query(POOL, &highest("decode_weighting_ratio", WINDOW)),
    ]);
}

pub fn supporting_views(grid: &mut Grid) {
    let per_pool = |title, unit, family, matchers, description| {
        Panel::chart(title, unit, description).query(POOL, &highest(family, matchers))
    };
    grid.heading("Where the time goes: $percentile over $window");
    grid.line(7, [
        percentile(
            "Queue time",
            "s",
            "queue_seconds",
            "The wait to be scheduled. It is recorded when a request finishes, so waiting requests rise first.",
        ),
        percentile(
            "Prefill time",
            "s",
            "prefill_seconds",
            "Processing the prompt. It grows with prompt length and with cache misses.",
        ),
        percentile(
            "Decode time",
            "s",
            "decode_seconds",
            "From the first token to the last: output length multiplied by time per token.",
        ),
    ]);
    grid.line(7, [
        per_pool("Waiting requests", "short", "requests_waiting", "", "Not yet scheduled. Lasting waits mean that the pool is full."),
        per_pool("Running requests", "short", "requests_running", "", "Being served. The more that share a batch, the slower each decodes."),
        percentile("Output length", "suffix:tok", "output_tokens", "Tokens in each answer. Longer answers raise end-to-end latency on a server that is as \
             fast as ever."),
    ]);
    grid.line(7, [
        percentile("End-to-end latency", "s", "e2e_seconds", "From a request's arrival to its last token."),
        per_pool("KV cache", "percentunit", "kv_cache_usage_ratio", "", "Cache in use on the pool's fullest engine. Near 100%, requests wait or are preempted.").set("max", 1.into()),
        per_pool("Output throughput", "suffix:tok/s", "output_tokens_per_second", WINDOW, "Tokens that the whole pool generates. Flat while requests wait: it is at capacity. \
             Zero while requests run: it is stalled."),
    ]);
    grid.line(
        7,
        [
            per_pool(
                "Requests finished",
                "reqps",
                "requests_per_second",
                WINDOW,
                "The whole pool's traffic. A rise here before latency rises points to load.",
            ),
            slowest_with_bounds("First token in the slowest pool, with bounds", "ttft"),
            slowest_with_bounds("Output gap in the slowest pool, with bounds", "itl"),
        ],
    );
}

pub fn prompt_tiers(grid: &mut Grid) {
    let by_tier = |title, unit, family, matchers, description: &str| {
        let series =
            format!("max by (cluster, pool, prompt_tier) ({})", of_pools(family, matchers));
        let description =
            format!("{description} Short is under 2,000 prompt tokens, and long 10,000 or more.");
        Panel::chart(title, unit, &description)
            .set("noValue", "No spans".into())
            .query("{{cluster}} {{pool}}: {{prompt_tier}}", &series)
    };
    grid.heading("By prompt size, from spans: $percentile over $window");
    grid.line(
        7,
        [
            by_tier(
                "First token by prompt size",
                "s",
                "tier_ttft_seconds",
                PERCENTILE,
                "If short prompts wait as long as long ones, they wait in the queue.",
            ),
            by_tier(
                "Time per token by prompt size",
                "s",
                "tier_tpot_seconds",
                PERCENTILE,
                "Each request of two or more tokens counts once.",
            ),
            by_tier(
                "End to end by prompt size",
                "s",
                "tier_e2e_seconds",
                PERCENTILE,
                "From a request's arrival to its last token.",
            ),
        ],
    );
    grid.line(7, [
        by_tier("Requests by prompt size", "reqps", "tier_requests_per_second", WINDOW, "More long prompts slow a pool that is as fast as ever."),
        Panel::chart(
            "Requests that have a span",
            "percentunit",
            "Spans over scraped finishes. Under 100%, some are sampled out or lost. Under 50%, an SLO \
             on spans says that its source is missing.",
        )
        .set("max", 1.into())
        .set("noValue", "No spans".into())
        .query(POOL, &lowest("span_coverage_ratio", WINDOW)),
    ]);
}

fn slowest_with_bounds(title: &str, latency: &str) -> Panel {
    let bound = |side: &str| {
        let matchers = format!("{PERCENTILE}, bound=\"{side}\"");
        of_pools(&format!("{latency}_bound_seconds"), &matchers)
    };
    let estimate = of_pools(&format!("{latency}_seconds"), PERCENTILE);
    let (lower, upper) = (bound("lower"), bound("upper"));
    // If one pool's upper bound is unknown, so is the slowest's.
    let upper = format!("max({upper}) and count({upper}) == count({estimate})");
    let description = "A percentile is estimated from vLLM's buckets, and the truth lies within the \
         band. This is the slowest of the chosen pools. A mean is exact, and has no band.";
    Panel::chart(title, "s", description).band(
        &format!("max({estimate})"),
        &format!("max({lower})"),
        &upper,
    )
}
