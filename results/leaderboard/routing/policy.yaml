format: 2
strategy: single:gemini-3-pro-preview-20251118
status: PASS
sentence: Switching to gemini-3-pro-preview-20251118 costs 36% less than claude-opus-4-5-20251101
  ($230 against $361) and solves 74.2% of 500 tasks against 74.4%, which is shown
  to be at most 5 points worse. Just 2 of the 12 groups hold 61% of the tasks, so
  it rests mostly on those.
frontier: claude-opus-4-5-20251101
needs: []
ladders:
- share: 1.0
  steps:
  - model: gemini-3-pro-preview-20251118
