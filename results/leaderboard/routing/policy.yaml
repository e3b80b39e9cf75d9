format: 2
strategy: single:gemini-3-pro-preview-20251118
status: PASS
sentence: Switching to gemini-3-pro-preview-20251118 costs 36% less than claude-opus-4-5-20251101
  ($230 against $361) and solves 74.2% of 500 tasks against 74.4%, which is shown
  to be at most 5 points worse. Just 2 of the 12 groups hold 61% of the tasks, so
  it rests mostly on those.
frontier: claude-opus-4-5-20251101
backtest:
  tasks: 500
  pass_rate:
  - 0.742
  - 0.616075
  - 0.867925
  cost_per_task:
  - 0.459958
  - 0.383667
  - 0.551418
  attempts:
  - 1.0
  - 1.0
  - 1.0
  frontier_pass_rate:
  - 0.744
  - 0.603418
  - 0.884582
  frontier_cost_per_task:
  - 0.721245
  - 0.611251
  - 0.851032
needs: []
ladders:
- share: 1.0
  steps:
  - model: gemini-3-pro-preview-20251118
