"""mini-swe-agent, imported without its banner, its folder in the user's home and that .env file."""

import os
from pathlib import Path

os.environ["MSWEA_SILENT_STARTUP"] = "1"
os.environ["MSWEA_GLOBAL_CONFIG_DIR"] = str(Path(__file__).parent)

from minisweagent.agents.default import DefaultAgent
from minisweagent.exceptions import (
    FormatError,
    InterruptAgentFlow,
    LimitsExceeded,
    Submitted,
    TimeExceeded,
)
from minisweagent.models.utils import actions_text, actions_toolcall

__all__ = [
    "DefaultAgent",
    "FormatError",
    "InterruptAgentFlow",
    "LimitsExceeded",
    "Submitted",
    "TimeExceeded",
    "actions_text",
    "actions_toolcall",
]
