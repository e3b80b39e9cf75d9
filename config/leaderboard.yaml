# Seven models on the 500 tasks of SWE-bench Verified, from the public leaderboard.
# Later revisions of that file drop the per-task results, so the commit is pinned.
study: leaderboard
credit: >-
  Results from the SWE-bench leaderboard (swebench.com, CC BY-NC 4.0), on the tasks of SWE-bench
  Verified.
outcomes:
  url: https://raw.githubusercontent.com/SWE-bench/swe-bench.github.io/f1176b65ae29d14f4f52208b48e3d8cfc972bc17/data/leaderboards.json
  sha256: 91bb31c7b8b6b0a8cf9d3210c9f40c45c8d7e00341f33fc81768d51f487914d2
  path: downloads/swebench-leaderboards.json
tasks:
  url: https://huggingface.co/datasets/princeton-nlp/SWE-bench_Verified/resolve/c104f840cc67f8b6eec6f759ebc8b2693d585d4a/data/test-00000-of-00001.parquet
  sha256: a45b1fe4e2f0c8390b2b2938ac83e92ed5979000856808f3679c07812e9e6dcd
  path: downloads/swebench-verified.parquet
routing:
  embedder: minilm
models:
  - deepseek-v3.2-reasoner
  - gpt-5-mini
  - glm-4.6
  - gpt-5.1-2025-11-13
  - gemini-3-pro-preview-20251118
  - sonnet-4-5-20250929
  - claude-opus-4-5-20251101
