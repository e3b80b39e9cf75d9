# The default study: simulated evidence with a known truth. It needs no download and no key.
study: demo
simulate: [routing, escalation, deliberation, deployment]
routing:
  verifier: {false_accept: 0.05, false_reject: 0.02}
deployment_audit:
  strategy: price_cascade
