"""The user's own check of a patch, in a sandbox such as the agent had: with no hidden tests."""

from routeaudit.sandbox.backends import Sandboxes
from routeaudit.sandbox.grading import Ungraded, apply_patch
from routeaudit.sandbox.workspace import open_workspace
from routeaudit.tables.challenges import Challenge


def passes(
    sandboxes: Sandboxes, challenge: Challenge, patch: str, command: str, timeout: float
) -> bool:
    with open_workspace(sandboxes, challenge) as workspace:
        try:
            apply_patch(workspace.sandbox, patch)
        except Ungraded:
            return False
        return workspace.run(command, timeout).returncode == 0
