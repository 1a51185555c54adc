"""The discriminative model's options, which are checked without importing the model."""

from syntalign.alignment.contract import BOTH, Training
from syntalign.errors import UsageError, check_choice
from syntalign.search.spaces import SEARCHES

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
    if training.search is not None:
        check_choice("search", training.search, SEARCHES)
    if training.direction != BOTH:
        raise UsageError(f"{MODEL} scores have no directions; choose a --search, not --direction")
    if training.features is not None:
        from syntalign.alignment.discriminative.groups import check_features

        check_features(training)
    if training.preset is not None:
        check_choice("preset", training.preset, PRESETS)
        if given := given + [f"--{name}" for name in ("encoder", "vectors") if getattr(training, name) is not None]:
            raise UsageError(f"a preset comes with its own features and weights; leave out {given[0]}, or --preset")
