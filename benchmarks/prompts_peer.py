"""From a table of prompts to a graded table, against a loopback server that answers in 50 ms.

    python benchmarks/prompts_peer.py PROMPTS [PYTHON WITH inspect-ai AND openai]

Both tools keep 64 calls in flight, and share the machine with the server.
"""

import asyncio
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import polars as pl
from aiohttp import web

IN_FLIGHT, SECONDS = 64, 0.05
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, csv_dataset
from inspect_ai.scorer import match

@task
def sums():
    fields = FieldSpec(id="task", input="text", target="reference")
    return Task(csv_dataset("prompts.csv", fields), scorer=match(numeric=True))
"""


class Server:
    def __init__(self) -> None:
        self.calls, loop, app = 0, asyncio.new_event_loop(), web.Application()
        app.router.add_post("/v1/chat/completions", self.answer)
        loop.run_until_complete((runner := web.AppRunner(app, access_log=None)).setup())
        loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def answer(self, request: web.Request) -> web.Response:
        self.calls += 1
        numbers = re.findall(r"\d+", str((await request.json())["messages"][-1]["content"]))
        await asyncio.sleep(SECONDS)
        message = {"role": "assistant", "content": f"The answer is {sum(map(int, numbers))}."}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 20, "completion_tokens": 8, "total_tokens": 28}
        about = {"id": "c", "object": "chat.completion", "created": 0, "model": "m"}
        return web.json_response(about | {"choices": [choice], "usage": usage})


def main(prompts: int, inspect_python: str | None) -> None:
    server, folder = Server(), Path(tempfile.mkdtemp())
    rows = [(f"p{n}", f"What is {n} plus {n % 97}?", n + n % 97) for n in range(prompts)]
    pl.DataFrame(rows, ["task", "text", "reference"], orient="row").write_csv(
        folder / "prompts.csv"
    )
    model = {"provider": "p", "price": {"input": 0.1, "output": 0.4}}
    study = {
        "registry": {"providers": {"p": {"base_url": server.url}}, "models": {"m": model}},
        "collect": {"prompts": "prompts.csv", "concurrency": IN_FLIGHT, "max_cost": 5},
    }
    (folder / "s.yaml").write_text(json.dumps(study))
    variables = {"P_BASE_URL": server.url, "P_API_KEY": "none", "XDG_STATE_HOME": str(folder)}

    def timed(name: str, *command: str | Path) -> None:
        start, calls = time.monotonic(), server.calls
        subprocess.run(command, cwd=folder, env=os.environ | variables, check=True, stdout=-3)
        seconds, peak = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        print(
            f"{name}: {seconds:.1f} s, {server.calls - calls:,} calls, {peak.ru_maxrss >> 10} MiB"
        )

    ours = [Path(sys.executable).with_name("routeaudit"), "run", "s.yaml", "results/s/outcomes.csv"]
    timed("routeaudit", *ours, "--live")
    assert pl.read_csv(folder / "results/s/outcomes.csv")["passed"].sum() == prompts
    timed("again", *ours, "--live")
    if inspect_python:
        (folder / "sums.py").write_text(INSPECT_TASK)
        options = f"--model openai-api/p/m --max-connections {IN_FLIGHT} --display none".split()
        timed("Inspect", Path(inspect_python).with_name("inspect"), "eval", "sums.py", *options)
    print(f"The files are in {folder}.")


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:3] or [None])
