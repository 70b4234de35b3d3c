# Every key of vllm-slo-exporter's configuration. Copy what you need: a list of `targets` is a
# complete file. Values are the defaults, except in lists and where a comment gives the default.
#
# Relative paths start from this file's folder. `vllm-slo-exporter check --config.file FILE`
# validates a file, and SIGHUP makes the exporter read it again.

# Where people reach this exporter. The links in alerts start here. Default: the address that
# Prometheus scrapes.
external_url: https://slo.example.com

scrape:
  # How often each target is read. A shorter interval gives tighter bounds between buckets.
  interval: 5s
  # The time allowed for one scrape; at most the interval. Unset, it shrinks to fit the interval.
  timeout: 4s
  # A larger reply, before or after inflating gzip, is refused.
  max_body_size: 32MiB

  # These three keys say how to reach a server, as in Prometheus. Here they are the default for
  # every target. A target or a discovery entry can have its own, and a probe has only its own.
  # Each secret is given either in place or as a `_file`. Files are read again as they change.
  #
  # authorization:
  #   type: Bearer
  #   credentials_file: token       # or `credentials`
  # basic_auth:                     # instead of `authorization`
  #   username: monitor             # or `username_file`
  #   password_file: password       # or `password`
  # tls_config:
  #   ca_file: ca.pem               # or `ca`; trusted instead of the system's roots
  #   cert_file: client.pem         # or `cert`; a client certificate
  #   key_file: client-key.pem      # or `key`
  #   server_name: vllm.internal    # the name to expect in the server's certificate
  #   insecure_skip_verify: false   # true accepts any certificate

# The vLLM servers, each by its own address: behind a load balancer their counters would mix.
targets:
  # `/metrics` is added when there is no path, and replaces `/v1`.
  - url: http://gpu-1:8000
    # The `target` label. Default: host:port, and the path if it is not /metrics.
    name: gpu-1
    # For `group_by`. A `model_name` label puts the target in its pool before it first answers.
    labels: {role: decode}
  # A bare address is short for `url` alone.
  - gpu-2:8000

# Finds more targets. Every entry also takes `authorization`, `basic_auth` and `tls_config`.
discovery:
  files:
    # Prometheus `file_sd` files, in JSON or YAML, read every 5 s.
    - files: ["targets/*.json"]
      # The next four keys work in every kind of entry.
      # The `source` label. Default: the kind, with `-2`, `-3` for later entries.
      name: files
      # `http` or `https`.
      scheme: http
      path: /metrics
      # Put on each target that the entry finds.
      labels: {role: prefill}
  dns:
    - names: [vllm.internal]
      # A, AAAA or SRV. Default: A, or SRV when there is no `port` and the names begin with `_`.
      type: A
      # Not for SRV, whose records give the port.
      port: 8000
      refresh_interval: 30s
      # Servers to ask, each an IP address with or without a port. Default: the system's.
      nameservers: []
  kubernetes:
    # Default: the exporter's own namespace. "*" means all of them.
    - namespaces: [llm]
      # A label selector, as for kubectl. Default: every pod.
      selector: app=vllm
      # A number, or the name of a container's port.
      port: 8000
      # Target labels to copy from the pod: ours, then the pod's.
      pod_labels: {role: llm-d.ai/role}
      # The label for the pod's namespace. It is always a pool label, so that staging and
      # production never share a pool.
      namespace_label: kube_namespace

# A Prometheus, Thanos, Mimir or VictoriaMetrics that has vLLM's series. It fills holes in the history.
# Without `targets` and `discovery`, it is also followed live. It takes `authorization`, `basic_auth`
# and `tls_config` too. Default: none.
#
# prometheus:
#   url: http://prometheus:9090
#   selector: '{cluster="eu"}'        # default: all of vLLM's series
#   backfill: 30d                     # default: the longest SLO period; 0s for none
#   headers: {X-Scope-OrgID: llm}

# The port that takes vLLM's trace spans, by gRPC or HTTP. Default: none, and no port is opened.
otlp:
  # `:4317` is every interface.
  listen_address: 127.0.0.1:4317
  # What each sender must give. Default: nothing.
  # authorization: {credentials_file: span-token}

# A pool is one `model_name` and one value of each of these target labels. Default: none.
group_by: [role]

# Pools that must always have a server: without one they burn `availability`. Any other pool may
# scale to zero. An entry gives every pool label; "" stands for a label that its targets lack.
expect:
  - {model_name: llama-70b, role: decode, kube_namespace: llm}

# The windows of the decode and latency figures: at most 8, from 10s to 1d. Burn windows are fixed.
windows: [1m, 5m]

# Each SLO is tracked for every pool that it matches.
slos:
  - name: chat-ttft
    # ttft, tpot, itl, e2e, queue, errors, unanswered, incomplete, availability, goodput,
    # probe_success, probe_first_output or probe_chunk_gap.
    indicator: ttft
    # An event over this is bad. It need not be a bucket bound. Only latencies take one.
    threshold: 450ms
    # The share of events that must be good: 0.99 or "99%".
    objective: 0.99
    # The error budget's period, from 7d to 90d.
    period: 30d
    # Anchored regular expressions on pool labels, or for a probe's SLO also on `probe`. All of
    # them must match. Default: every pool.
    match: {model_name: "llama-.*"}
    # Leaves out the pools that match all of these. Default: none.
    exclude: {role: prefill}
    # No alert rests on fewer bad events than this.
    min_bad_events: 5
    # `page`; `ticket`, where what would page raises a ticket instead; or `none`.
    alerts: page
    # Put on `alert_active` and `info`, to route alerts by.
    labels: {team: chat}
    # Both are shown on the status page, in reports and in alerts. Default: none.
    description: Chat feels instant
    runbook_url: https://wiki.example.com/chat
  # These two need spans.
  - name: chat-goodput
    indicator: goodput
    # A good request meets all of these. Give one or more.
    limits: {ttft: 400ms, tpot: 60ms, e2e: 30s}
    objective: 0.95
  - name: long-prompts
    indicator: ttft
    threshold: 4s
    # `metrics` or `spans`. Default: `spans` for goodput and with a `prompt_tier`, else `metrics`.
    source: spans
    # Counts only prompts of this size: short (under 2,000 tokens), medium or long (10,000 or more).
    prompt_tier: long
    objective: 0.99

# More files, each with `slos` and `exclusions`, so that a team can own one: ["slos/*.yaml"].
slo_files: []

# Time that spends no budget and raises no alert. It may lie in the past.
exclusions:
  # A time without an offset is in `history.timezone`. A date alone means the start of that day.
  - from: 2026-11-03T22:00:00Z
    to: 2026-11-03T23:30:00Z
    # Reports show it.
    reason: driver upgrade
    # As for an SLO. Default: every pool.
    match: {model_name: "llama-.*"}
    # Default: every SLO.
    slos: [availability]
    # `daily` or `weekly`, from then on. Default: once.
    # repeat: weekly

# `errors` and `availability` at 99.9%, which page, and `unanswered` at 99%, which raises tickets,
# in each pool where no SLO has their name. While `slos` is empty,
# also `ttft` (2.5 s) and `tpot` (100 ms) at 99%, which only raise tickets.
default_slos: true

history:
  # How long SLOs' events and pools' latencies are kept: at least the longest SLO period.
  retention: 400d
  # The zone of days, months, times without an offset, the status page and notifications, such as Europe/Berlin.
  timezone: UTC

health:
  # An engine that has work but makes no token for this long is a suspected stall.
  stall_after: 60s
  # A discovered target that has not answered yet is `starting`, not `down`, for this long.
  startup_grace: 15m

# When a pool counts as congested, which closes `/api/v1/gate`. The first entry that matches applies.
congestion:
  # As for an SLO.
  - match: {}
    # The time that the next three keys look back over.
    window: 180s
    # Congested when the mean time to first token is at least this,
    ttft: 6s
    # or when one stream decodes at most this fast,
    tokens_per_second: 10
    # given at least this many first tokens.
    min_samples: 3
    # With nothing in flight and no sample for this long, a pool is idle, not congested.
    stale_after: 30s

# Streamed chat requests that measure what a client sees. Without an entry here, the exporter never
# sends a prompt. An entry also takes `authorization`, `basic_auth` and `tls_config`.
probes:
  # The `probe` label. Default: host:port.
  - name: chat
    # A vLLM server or a gateway.
    url: http://gateway:8000
    # Default: the request file's model, else the first under /v1/models.
    model: llama-70b
    interval: 30s
    # The time allowed for one request, to the end of its stream.
    timeout: 25s
    # The most tokens in an answer. Default: 64, or for a request file its own limit, else 256.
    max_tokens: 64
    # The sizes of built-in prompt to send in turn: short, medium or long.
    prompt_tiers: [short]
    # A Chat Completions body, in JSON, to send instead of those.
    # request_file: tools.json
    #
    # Ties the probe to one pool, where its model has several.
    labels: {role: decode, kube_namespace: llm}

# Each target's latency and load on /metrics, to find the slow replica. `false` drops those series.
target_details: true
