"""The association scores' options."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from syntalign.alignment.contract import FamilyOptions
from syntalign.alignment.searching import SearchOptions


@dataclass(frozen=True)
class AssociationOptions(FamilyOptions):
    prune: str = "posterior"  # This one trains the default aligner too.

    @classmethod
    def completed(cls, given: Mapping[str, Any], *, saved: bool) -> Mapping[str, Any]:
        """Without a chart to prune, now or later, the default aligner is not needed."""
        return given if saved or "prune" in SearchOptions(given.get("search")).used() else {**given, "prune": "none"}

    def used(self, *, saved: bool) -> set[str]:
        return super().used(saved=saved) - (set() if saved else {"prune"})
