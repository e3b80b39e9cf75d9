"""mini-swe-agent on one cell: metered, in a workspace, with the tree captured after each step."""

import time
from typing import Any

from routeaudit.collect.coding import prompts
from routeaudit.collect.coding.metered_model import MeteredModel
from routeaudit.collect.coding.mini_swe_agent import (
    DefaultAgent,
    InterruptAgentFlow,
    LimitsExceeded,
    Submitted,
    TimeExceeded,
)
from routeaudit.collect.coding.runs import Stop, Transcript
from routeaudit.collect.purchase import Purchase
from routeaudit.config.collect import Limits
from routeaudit.config.registry import Offer
from routeaudit.files import Json
from routeaudit.llm.faults import ContextFull, Overdue
from routeaudit.sandbox.workspace import TreeLost, Workspace
from routeaudit.tables.challenges import Challenge

STOPS: dict[str, Stop] = {
    "Submitted": "submitted",
    "RepeatedFormatError": "no_command",
    "LimitsExceeded": "step_limit",
    "TimeExceeded": "wall_limit",
    "ContextWindowExceededError": "context_limit",
    "Abandoned": "abandoned",
}


def _exit(status: str, submission: str = "") -> Json:
    extra = {"exit_status": status, "submission": submission}
    return {"role": "exit", "content": submission or status, "extra": extra}


class Shell:
    """The workspace, as an environment for mini-swe-agent.

    A resumed run executes its commands again, to rebuild the tree, but the model is shown their
    first output. Otherwise one timestamp would change every later prompt, and it would pay again.
    """

    config = None

    def __init__(self, workspace: Workspace, purchase: Purchase, timeout: float) -> None:
        self._workspace, self._purchase, self._timeout = workspace, purchase, timeout
        self.call, self.seconds = "", 0.0

    def execute(self, action: Json, cwd: str = "") -> Json:
        seen = self._purchase.keep(f"output of {self.call}", self._run(action["command"]))
        self.seconds += seen["seconds"]
        if seen["returncode"] == 0 and seen["output"].split()[:1] == [prompts.SUBMIT]:
            raise Submitted(_exit("Submitted"))
        return seen

    def _run(self, command: object) -> Json:
        if not isinstance(command, str) or "\0" in command:
            problem = "The command must be one string of text."
            return {"output": "", "returncode": -1, "exception_info": problem, "seconds": 0}
        start = time.monotonic()
        done = self._workspace.run(command.encode(errors="replace").decode(), self._timeout)
        output, half = done.output, prompts.OUTPUT_CHARACTERS // 2
        if (extra := len(output) - 2 * half) > 0:
            output = f"{output[:half]}\n[{extra} characters left out]\n{output[-half:]}"
        late = f"The command was killed after {self._timeout:g} seconds." if done.timed_out else ""
        seen = {"output": output, "returncode": done.returncode, "exception_info": late}
        return seen | {"seconds": time.monotonic() - start}

    def get_template_vars(self, **_: Any) -> Json:
        return {}

    def serialize(self) -> Json:
        return {}


class Agent(DefaultAgent):
    model: MeteredModel
    env: Shell

    def __init__(
        self,
        challenge: Challenge,
        offer: Offer,
        workspace: Workspace,
        purchase: Purchase,
        limits: Limits,
    ) -> None:
        super().__init__(
            MeteredModel(purchase, offer, lambda: limits.wall + limits.watchdog - self.seconds),
            Shell(workspace, purchase, limits.command),
            system_template=prompts.SYSTEM,
            instance_template=prompts.TASK,
            step_limit=limits.steps,
            cost_limit=0,  # No limit of its own: the budget is the client's.
        )
        self._challenge, self._workspace, self._limits = challenge, workspace, limits
        self._trees: dict[str, int] = {}
        self._steps: list[int | None] = []

    @property
    def seconds(self) -> float:
        """The time that is the model's doing. Back-off and waits for the budget are not."""
        return self.env.seconds + sum(reply.seconds for reply in self.model.replies)

    def attempt(self) -> tuple[Stop, Transcript]:
        status = self.run(self._challenge.problem_statement)["exit_status"]
        transcript = Transcript(
            trajectory=self.serialize({"instance_id": self._challenge.instance_id}),
            trees=[*self._trees],
            steps=self._steps,
            calls=[call for reply in self.model.replies for call in reply.charges],
        )
        if status == "Submitted":
            transcript.trajectory["info"]["submission"] = transcript.patch
        return STOPS[status], transcript

    def step(self) -> list[Json]:
        # No `finally`: after Ctrl-C the shell is busy, and a capture would wait on it.
        try:
            messages = super().step()
        except InterruptAgentFlow:
            self._capture()
            raise
        self._capture()
        return messages

    def query(self) -> Json:
        if self.seconds >= self._limits.wall:
            raise TimeExceeded(_exit("TimeExceeded"))
        if not self.n_calls and self._challenge.pictures:
            self._show_pictures(self.messages[-1])
        try:
            message = super().query()
        except Overdue:
            raise LimitsExceeded(_exit("Abandoned")) from None
        except ContextFull:
            if not self.model.replies:  # The model never got to try: the settings are at fault.
                raise
            raise LimitsExceeded(_exit("ContextWindowExceededError")) from None
        self.env.call = self.model.replies[-1].call
        return message

    def _show_pictures(self, message: Json) -> None:
        urls = self._challenge.pictures
        pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        message["content"] = [{"type": "text", "text": message["content"]}, *pictures]

    def _capture(self) -> None:
        if len(self._steps) == len(self.model.replies):
            return
        try:
            self._steps.append(self._trees.setdefault(self._workspace.diff(), len(self._trees)))
        except TreeLost:
            self._steps.append(None)
