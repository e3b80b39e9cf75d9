# routeaudit run STUDY --profile slurm
# It adds to profiles/default. See docs/cluster-and-archive.md.
executor: slurm
jobs: 50
# The most that one job asks for. A group's steps take turns beyond it.
cores: 4
local-cores: 2
# A shared file system may be slow to show a new file.
latency-wait: 60

# Megabytes and minutes. Every job also holds two copies of Snakemake.
default-resources:
  mem_mb: 2000
  runtime: 15
set-resources:
  buy_challenge: {mem_mb: 8000, runtime: 480}
  buy_until_decided: {mem_mb: 32000, runtime: 1440}
  stamp_challenge: {mem_mb: 8000, runtime: 480}
  buy_prompts: {mem_mb: 8000, runtime: 720}
  grade_replies: {mem_mb: 8000, runtime: 120}
  buy_runs: {runtime: 720}
  buy_verdicts: {runtime: 240}
  embed: {mem_mb: 4000, runtime: 120}
  import_steps: {mem_mb: 8000, runtime: 60}
  compare_answers: {mem_mb: 4000, runtime: 120}
  score_routing: {mem_mb: 4000, runtime: 60}
  diagnose_routing: {mem_mb: 4000, runtime: 60}
  score_escalation: {mem_mb: 8000, runtime: 60}
  audit_traces: {mem_mb: 4000, runtime: 60}
  audit_deployment: {mem_mb: 4000, runtime: 60}
  figure: {mem_mb: 1000, runtime: 3}
set-threads:
  buy_challenge: 2
  stamp_challenge: 2
  embed: 4

# Steps of a few seconds share a job. A group fails as one, so no step that spends is in any.
groups:
  export_ledger: tables
  export_prompts: tables
  simulate_outcomes: tables
  import_outcomes: tables
  import_tasks: tables
  simulate_steps: steps
  export_steps: steps
  import_steps: steps
  simulate_deployment: attempts
  import_attempts: attempts
  figure: figures
group-components:
  figures: 100
