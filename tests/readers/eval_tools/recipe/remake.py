"""Remakes the fixtures in the folder above, by running each tool on a loopback server.

python remake.py INSPECT_PYTHON LM_EVAL PROMPTFOO

These are a Python that has inspect-ai and openai, and the programs of lm-eval[api] and promptfoo.
promptfoo reports once that its telemetry is off, so run this without a network, such as under
`bwrap --dev-bind / / --unshare-net`.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

HERE = Path(__file__).parent
QUIET = "HF_HUB_OFFLINE HF_DATASETS_OFFLINE PROMPTFOO_DISABLE_TELEMETRY PROMPTFOO_DISABLE_UPDATE"
QUIET += " PROMPTFOO_DISABLE_SHARING PROMPTFOO_DISABLE_REMOTE_GENERATION"


class Models(BaseHTTPRequestHandler):
    """Only `large` gets the hard sum right, and `flaky` refuses it once."""

    has_refused = False

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model, prompt = asked["model"], str(asked["messages"][-1]["content"])
        a, b = map(int, [(0, 0), *re.findall(r"(\d+) \+ (\d+)", prompt)][-1])
        reply = f"It is {a + b + (a > 9 and model != 'large')}" if a != 4 else f"{a + b}"
        if "GRADE:" in prompt:
            reply = "GRADE: P" if a == 4 else "GRADE: C"
        if model == "judge":
            reply = '{"pass": true, "score": 1, "reason": "Polite."}'
        usage = {
            "prompt_tokens": 20 + a,
            "completion_tokens": 5 + b,
            "total_tokens": 25 + a + b,
            "prompt_tokens_details": {"cached_tokens": 8},
            "completion_tokens_details": {"reasoning_tokens": 3},
        }
        message = {"role": "assistant", "content": reply}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        body = {"id": "1", "model": model, "choices": choices, "usage": usage}
        refuses = model == "down" or (model == "flaky" and a > 9 and not Models.has_refused)
        Models.has_refused |= refuses
        self.send_response(401 if refuses else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"error": "no"} if refuses else body).encode())

    def log_message(self, *_: object) -> None:
        pass


def main(inspect_python: str, lm_eval: str, promptfoo: str) -> None:
    server = HTTPServer(("127.0.0.1", 0), Models)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    with tempfile.TemporaryDirectory() as work:
        shutil.copytree(HERE, work, dirs_exist_ok=True)
        env = dict.fromkeys(QUIET.split(), "1") | {"PATH": os.environ["PATH"], "HOME": work}
        for name in ("LOCAL", "OPENAI"):
            env |= {f"{name}_BASE_URL": url, f"{name}_API_KEY": "none"}

        def run(*command: str) -> None:
            # promptfoo exits with 100 when a test fails.
            assert subprocess.run(command, cwd=work, env=env).returncode in (0, 100)

        run(inspect_python, "inspect_runs.py")
        harness = [lm_eval, "--include_path=.", "--log_samples"]
        for model, more in [("small", []), ("large", ["--system_instruction=Be brief."])]:
            run(
                *harness,
                *more,
                "--model=local-chat-completions",
                f"--model_args=model={model},base_url={url}/chat/completions",
                "--apply_chat_template",
                "--tasks=sums",
                "--output_path=lm_eval/models",
            )
        run(
            *harness,
            "--model=dummy",
            "--tasks=sums,sums_choice",
            "--output_path=lm_eval/two/r.json",
        )
        for name, *more in [
            ("first", "--config=promptfoo.yaml"),
            ("cached", "--config=promptfoo.yaml", "--filter-first-n=1"),
            ("troubles", "--config=troubles.yaml", "--repeat=2"),
        ]:
            run(promptfoo, "eval", "--max-concurrency=1", f"--output=promptfoo/{name}.json", *more)
        run(inspect_python, "scrub.py")
        for tool in ("inspect", "lm_eval", "promptfoo"):
            shutil.rmtree(HERE.parent / tool, ignore_errors=True)
            shutil.copytree(Path(work, tool), HERE.parent / tool)


if __name__ == "__main__":
    main(*sys.argv[1:])
