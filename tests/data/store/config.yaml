scrape: {interval: 100ms}
targets:
  - {url: 'http://127.0.0.1:18801', name: v035_a_mixed}
  - {url: 'http://127.0.0.1:18802', name: v035_a_mixed_rust_frontend}
slos:
  - {name: ttft, indicator: ttft, threshold: 100ms, objective: 99%}
  - {name: tpot, indicator: tpot, threshold: 33ms, objective: 95%}
  - {name: itl, indicator: itl, threshold: 30ms, objective: 99%}
  - {name: old, indicator: e2e, threshold: 700ms, objective: 90%}
