"""The ways in which buying stops. None of them says anything about a model's skill."""

from routeaudit.errors import InputError


class BudgetStop(Exception):
    """The next step might not fit under the cap. It is no error: a higher cap resumes the work."""


class LanePaused(Exception):
    """A free lane's allowance is spent for now. The other lanes go on, and a later run resumes."""


class Halt(InputError):
    """Going on would waste money or record nonsense, so every worker of the run stops."""


class ProviderFault(Exception):
    """One call failed. The next run tries it again."""


class Transient(ProviderFault):
    """Worth another try, after the wait that the provider asks for."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class ContextFull(ProviderFault):
    """The prompt has outgrown the model's context."""


class Overdue(ProviderFault):
    """A call outlasted all the time that its caller had left."""


STOPPED = "--live", "the run was stopped", "Every reply is kept: run it again to resume."
