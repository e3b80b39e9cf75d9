"""The two kinds of task that a study can collect."""

from routeaudit.collect.experiment import Experiment
from routeaudit.collect.progress import AnyProgress


def progress_of(experiment: Experiment) -> AnyProgress:
    """Each kind is imported only where it is used, since either takes a while."""
    fields = {name: getattr(experiment, name) for name in Experiment.model_fields}
    if experiment.settings.prompts:
        from routeaudit.collect.prompts.progress import PromptExperiment, PromptProgress

        return PromptProgress(PromptExperiment(**fields))
    from routeaudit.collect.coding.experiment import CodingExperiment
    from routeaudit.collect.coding.progress import CodingProgress

    return CodingProgress(CodingExperiment(**fields))
