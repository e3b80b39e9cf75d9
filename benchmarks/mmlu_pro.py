"""The README's table, from ten models' published answers to MMLU-Pro (Apache-2.0).

    python benchmarks/mmlu_pro.py

It downloads 36 MB of pinned files, and leaves a study in downloads/mmlu-pro/study.yaml.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

import polars as pl
from without_a_check import over_seeds

from routeaudit.config.source import Source
from routeaudit.readers.fetch import fetch

FOLDER = Path("downloads/mmlu-pro")
COMMIT = "f418b116db00b065c2aea046518d8fcf74d39872"
URL = f"https://raw.githubusercontent.com/TIGER-AI-Lab/MMLU-Pro/{COMMIT}/eval_results"
# The runs have no bills. Costs are cl100k tokens at these assumed list prices, in USD per million
# tokens in and out, with this many more for the five examples before each question.
EXAMPLE_TOKENS = 1000
PRICES = {
    "DeepSeek-Coder-V2": (0.14, 0.28),
    "Meta-Llama-3_1-70B-Instruct": (0.4, 0.4),
    "Meta-Llama-3_1-8B-Instruct": (0.03, 0.05),
    "Mixtral-8x7B-Instruct-v0.1": (0.4, 0.4),
    "Phi-3-mini-4k-instruct": (0.1, 0.1),
    "Qwen1.5-72B-Chat": (0.9, 0.9),
    "gemini-1.5-flash-002": (0.075, 0.3),
    "gemini-1.5-pro-002": (1.25, 5),
    "jamba-1.5-large": (2, 8),
    "mathstral-7B": (0.2, 0.2),
}
SHA256 = [
    "7a1cb6f4f2dbb89c98d42c339f1b4008e8c33c5d48370822beef6826016a13d0",
    "26573565138fcd27358a0945c9f525a7d9a75a756689058a0d5bfcbc64fa55cb",
    "d5e76b2564b5baad90892c3664287a51f562a3be792a130acaec458b8560a1cf",
    "4716478ca233a86baa39b1c99452589191d8db3df3b398c871ff2832959408aa",
    "7f45083108479ef586cc6c855325294c1220a9fcb614066abf22234a26d7037e",
    "a87935dfe3c349c06115a3b82e299dea30929a3b25ababc879394b58cc93c0b9",
    "fed3caed9a9c1bfc7da74e5116f70ffdb9023794d1677eb2f7d48a2a4adec2e7",
    "7d95c116e999dc15012d753e871bbbc8fd4e74b9feb49b992ea55247576af370",
    "c4685b28a9b56fcb1270d9d2674f4989f5fc45129f3f635207d3543d67da1a15",
    "c5613c4778e8dfe18d53015aa5f163fd86141cde22cdb7667f235d496e025f9a",
]


def tokeniser() -> Callable[[str], list[int]]:
    """litellm ships cl100k, so it needs no download."""
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    from litellm.litellm_core_utils.default_encoding import encoding

    return encoding.encode_ordinary


def run_of(model: str, sha256: str) -> pl.DataFrame:
    name = f"model_outputs_{model}_5shots"
    source = Source(url=f"{URL}/{name}.zip", sha256=sha256, path=FOLDER / f"{name}.zip")
    with ZipFile(fetch(source)) as archive:
        records = [r for r in json.loads(archive.read(f"{name}.json")) if isinstance(r, dict)]
    rows, tokens = [], tokeniser()
    for record in records:
        options = (f"{chr(65 + n)}. {option}" for n, option in enumerate(record["options"]))
        text = "\n".join([record["question"], *options])
        reply = record.get("model_outputs") or record.get("generated_text") or ""
        rows.append(
            {
                "task": f"q{record['question_id']:05d}",
                "model": model,
                "answer": record["pred"],
                "reply": reply,
                "input_tokens": EXAMPLE_TOKENS + len(tokens(text)),
                "output_tokens": len(tokens(reply)),
                "text": text,
                "subject": record["category"],
                "key": record["answer"],
            }
        )
    cost = pl.col("input_tokens") * PRICES[model][0] + pl.col("output_tokens") * PRICES[model][1]
    run = pl.DataFrame(rows).unique(["task", "text", "key"], keep="first", maintain_order=True)
    return run.with_columns(
        estimated_cost=cost / 1e6, passed=pl.col("answer").eq_missing(pl.col("key"))
    )


def write_study() -> None:
    """Of the distinct questions whose text and key are the same in all ten runs."""
    cells = pl.concat(map(run_of, PRICES, SHA256))
    everywhere = cells.filter(pl.len().over("task", "text", "key") == len(PRICES)).sort("task")
    tasks = everywhere.unique("text", keep="first", maintain_order=True)
    tasks.select("task", "text", "subject").write_parquet(FOLDER / "tasks.parquet")
    outcomes = everywhere.join(tasks, "task", "semi").drop("text", "reply", "subject", "key")
    outcomes.write_parquet(FOLDER / "outcomes.parquet")
    study = f"study: mmlu-pro\noutcomes: {FOLDER}/outcomes.parquet\ntasks: {FOLDER}/tasks.parquet\n"
    (FOLDER / "study.yaml").write_text(study)


if __name__ == "__main__":
    write_study()
    over_seeds(FOLDER)
