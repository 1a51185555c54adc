"""The discriminative model's options, which are checked without importing the model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from syntalign.alignment.contract import BOTH, FamilyOptions
from syntalign.alignment.searching import SearchOptions
from syntalign.errors import UsageError, check_choice
from syntalign.search.spaces import THRESHOLD

if TYPE_CHECKING:
    from syntalign.data.vectors import Vectors

MODEL = "discriminative"
NETWORK, MARGIN = "network", "margin"
PRESETS = ("accurate",)


@dataclass(frozen=True)
class DiscriminativeOptions(FamilyOptions):
    preset: str | None = None  # Shipped weights, in place of gold.
    features: tuple[str, ...] | None = None
    learner: str | None = None
    vectors: "tuple[Vectors, Vectors] | None" = None
    encoder: str | None = None
    direction: str = BOTH
    search: str = THRESHOLD
    prune: str = "posterior"
    tree_side: str = "source"

    @classmethod
    def completed(cls, given: Mapping[str, Any], *, saved: bool) -> Mapping[str, Any]:
        if ("gold" in given) == ("preset" in given):
            raise UsageError(
                f"the {MODEL} model needs one of two: --gold FILE with the links of the corpus's first lines, "
                "or --preset accurate"
            )
        if (features := given.get("features")) is None:
            return given
        listed = features if isinstance(features, str) else ",".join(features)
        return {**given, "features": tuple(listed.lower().replace(",", " ").split())}

    def __post_init__(self) -> None:
        if self.learner is not None:
            check_choice("learner", self.learner, (NETWORK, MARGIN))
        if self.direction != BOTH:
            raise UsageError(f"{MODEL} scores have no directions; choose a --search, not --direction")
        if self.features is not None:
            from syntalign.alignment.discriminative.groups import check_features

            check_features(self.features, self.supplied)
        if self.preset is not None:
            check_choice("preset", self.preset, PRESETS)
            for name in ("features", "learner", "encoder", "vectors"):
                if getattr(self, name) is not None:
                    raise UsageError(
                        f"a preset comes with its own features and weights; leave out --{name}, or --preset"
                    )

    @property
    def supplied(self) -> list[str]:
        """The feature groups whose input the user gave."""
        return [name for name in ("vectors", "encoder") if getattr(self, name) is not None]

    @property
    def searching(self) -> SearchOptions:
        return SearchOptions(self.search, self.prune, None, self.tree_side)

    def used(self, *, saved: bool) -> set[str]:
        unused = {"prune", "tree_side"} - self.searching.used()
        if self.features is not None:
            from syntalign.alignment.discriminative.groups import takes_priors

            unused |= set() if takes_priors([*self.features, *self.supplied]) else {"glossary"}
        return {"gold", *super().used(saved=saved)} - unused
