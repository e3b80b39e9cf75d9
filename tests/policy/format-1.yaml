# On 70% of tasks, try small for up to $0.05; if your check fails, try large; then stop. On 30% of
# tasks, try medium; then stop.
# Its held-out test against the frontier: PASS.
format: 1
ladders:
- share: 0.3
  steps:
  - model: medium
- share: 0.7
  steps:
  - model: small
    max_cost: 0.05
  - model: large
verifier:
  false_accept: 0.1
  false_reject: 0.0
learned_on: 628b49d96d c444744380
