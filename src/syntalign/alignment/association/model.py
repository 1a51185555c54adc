"""A corpus's co-occurrence counts as a model, and how it is stored."""

from dataclasses import dataclass, field

from syntalign.alignment.association.counts import Counts, restore_counts
from syntalign.alignment.association.options import MODELS
from syntalign.alignment.association.scoring import AssociationScorer, Side
from syntalign.alignment.contract import FORWARD, REVERSE, Iteration, Model
from syntalign.alignment.guide import GUIDE, add_guide, restore_guide
from syntalign.data.bitext import Bitext
from syntalign.data.vocabulary import Vocabulary, fold
from syntalign.runtime.store import Stored

KIND = "association"
VERSION = 1


@dataclass(frozen=True, eq=False)
class AssociationModel:
    name: str
    source: Vocabulary
    target: Vocabulary
    events: int
    counts: Counts
    pruning_model: Model | None  # The default aligner, trained on the same corpus, for pruning by posteriors.
    history: list[Iteration] = field(default_factory=list)

    directions = (FORWARD, REVERSE)

    def keeps(self, option: str, value: str) -> bool:
        return option == "prune" and (value == "posterior") == (self.pruning_model is not None)

    def scorer(self, bitext: Bitext) -> AssociationScorer:
        sides = zip((self.source, self.target), (bitext.source, bitext.target), bitext.alignable_lengths(), strict=True)
        source, target = (
            Side(known.ids(map(fold, text.vocabulary.words))[text.tokens.values], text.tokens.offsets, lengths)
            for known, text, lengths in sides
        )
        return AssociationScorer(self.counts, self.events, self.name == "dice", source, target)

    def stored(self) -> Stored:
        words = {"source": self.source.words, "target": self.target.words}
        stored = Stored(KIND, VERSION, {"model": self.name, "events": self.events}, self.counts._asdict(), words)
        return add_guide(stored, self.pruning_model)


def restore(stored: Stored) -> AssociationModel:
    name, events = stored.settings["model"], int(stored.settings["events"])
    if name not in MODELS or not 0 < events < 2**62:
        raise ValueError("its settings cannot be read")
    source, target = Vocabulary(stored.words["source"]), Vocabulary(stored.words["target"])
    counts = restore_counts(stored, len(source), len(target), events)
    guide = restore_guide(stored) if GUIDE in stored.settings else None
    return AssociationModel(name, source, target, events, counts, guide)
