"""The discriminative model's options, which are checked without importing the model."""

from syntalign.alignment.contract import Training
from syntalign.errors import UsageError, check_choice

MODEL = "discriminative"
NETWORK, MARGIN = "network", "margin"
PRESETS = ("accurate",)


def check_options(training: Training) -> None:
    chosen = {"--features": training.features, "--learner": training.learner}
    given = [flag for flag, value in chosen.items() if value is not None]
    if training.model != MODEL:
        if given:
            raise UsageError(f"{given[0]} is for the discriminative model, which needs --gold")
        return
    if training.learner is not None:
        check_choice("learner", training.learner, (NETWORK, MARGIN))
    if training.preset is not None:
        check_choice("preset", training.preset, PRESETS)
        if given:
            raise UsageError(f"a preset comes with its own features and weights; leave out {given[0]}, or --preset")
