"""The table of prompts that a study collects on."""

import json
from collections import Counter
from dataclasses import dataclass

import polars as pl

from routeaudit.config.source import Source
from routeaudit.errors import InputError
from routeaudit.files import Json, digest
from routeaudit.policy.text import text_of_chat
from routeaudit.readers.table import Table, tables_in
from routeaudit.tables.columns import Column, origin, refuse_repeats
from routeaudit.tables.tasks import GROUP, SEGMENT, TASK

COLUMNS = [
    Column("task", "name", TASK.aliases),
    Column("text", "text", "prompt question input problem problem_statement query"),
    Column("messages", "text", "conversation"),
    Column("reference", "text", "answer expected expected_output ground_truth gold target label"),
    SEGMENT,
    GROUP,
]
_ROLES = ("system", "developer", "user", "assistant", "tool")


@dataclass(frozen=True)
class Prompt:
    task: str
    messages: list[Json]
    text: str
    """What a policy and a judge read."""
    reference: str | None
    segment: str | None
    group: str | None
    copy: int
    """How many other tasks have had the same messages. Each gets its own replies."""
    origin: str


def read_prompts(sources: list[Source]) -> dict[str, Prompt]:
    rows = pl.concat(_read(one) for source in sources for one in tables_in(source)).with_columns(
        pl.col("text", "reference").str.replace_all("\r\n", "\n", literal=True)
    )
    refuse_repeats(rows.drop_nulls("task"), ["task"], "task '{task}'", "Keep one of them.")
    prompts, seen = {}, Counter[str]()
    for row in rows.sort("task", maintain_order=True).iter_rows(named=True):
        messages = _messages(row)
        copy = seen[key := digest(messages)]
        seen[key] += 1
        # A row's number would make a poor id, since sorting the file would change it.
        task = row["task"] or key[:12] + f"-{copy}" * bool(copy)
        text = text_of_chat(messages)
        reference = (row["reference"] or "").strip() or None
        labels = row["segment"], row["group"]
        prompts[task] = Prompt(task, messages, text, reference, *labels, copy, origin(row))
    return prompts


def _read(source: Source) -> pl.DataFrame:
    table = Table(source, COLUMNS)
    if not table.found.keys() & {"text", "messages"}:
        table.column(Column("text", "text", required=True))
    return table.typed()


def _messages(row: Json) -> list[Json]:
    if not (row["messages"] or "").strip():
        if not (row["text"] or "").strip():
            raise InputError(origin(row), "the prompt is blank", "Fill it in, or remove the row.")
        return [{"role": "user", "content": row["text"]}]
    try:
        messages = json.loads(row["messages"])
    except ValueError:
        messages = None
    if not (messages and isinstance(messages, list) and all(map(_is_a_message, messages))):
        remedy = 'Write JSON such as [{"role": "user", "content": "Hello"}].'
        raise InputError(origin(row), "messages is not a list of chat messages", remedy)
    return [{name: value for name, value in m.items() if value is not None} for m in messages]


def _is_a_message(message: object) -> bool:
    if not isinstance(message, dict) or message.get("role") not in _ROLES:
        return False
    if isinstance(content := message.get("content"), list):
        return all(isinstance(part, dict) and "type" in part for part in content)
    return isinstance(content, str) or "tool_calls" in message
