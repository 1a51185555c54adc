"""The models. Most share equation 4 of Xu, Ouyang, Ren, Wang and Jiang (2018), and differ in their contexts.

Each word predicts its own contexts with weight 1, and those of every word linked to it with the cross-lingual
weight. Words that translate each other thus predict the same things, and their vectors meet.

- BiSkip (Luong, Pham and Manning 2015): a word's contexts are the words around it.
- DepBiWE: they are its head and modifiers, each with its relation. DepBiWE+R adds `PhraseRegulariser`.
- DepBoW (equation 6): each word has a tree vector and a window vector. Each predicts its own kind of context with
  weight 1, and the other kind with the weight `coupling`.
- SGNS (Mikolov et al. 2013) and DepWE (Levy and Goldberg 2014) are BiSkip and DepBiWE without links.
- The default, `mixed`, is ours: `MixedContexts`, and then the blending of `trained.py`.

CLC is in `clc.py`; BiCVM, BilBOWA and the model of Klementiev et al. are in `objectives.py`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from syntalign.data.bitext import Text
from syntalign.embedding.contexts import Contexts, MixedContexts, TrainingText, TreeContexts, WindowContexts
from syntalign.embedding.objectives import BiCVM, BilBOWA, Klementiev, Objective
from syntalign.embedding.settings import VectorSettings
from syntalign.errors import InputError

SIDES = ("source", "target")

ContextKind = Callable[[TrainingText, VectorSettings], Contexts]


class Architecture(NamedTuple):
    contexts: Sequence[ContextKind]  # one for each space that is trained
    spaces: int = 1
    bilingual: bool = True
    phrases: bool = False
    blends: bool = False
    min_draws: int = VectorSettings.min_draws
    objective: type[Objective] | None = None

    @property
    def uses_links(self) -> bool:
        return self.bilingual and self.objective not in (BiCVM, BilBOWA)

    @property
    def uses_trees(self) -> bool:
        return TreeContexts in self.contexts or MixedContexts in self.contexts


DEFAULT_MODEL = "mixed"
MODELS = {
    # Half the draws pay for its extra contexts.
    "mixed": Architecture([MixedContexts], blends=True, min_draws=8),
    "biskip": Architecture([WindowContexts]),
    "depbiwe": Architecture([TreeContexts]),
    "depbiwe-r": Architecture([TreeContexts], phrases=True),
    "depbiwe-wv": Architecture([TreeContexts], spaces=2),
    "depbow": Architecture([TreeContexts, WindowContexts], spaces=2),
    "sgns": Architecture([WindowContexts], bilingual=False),
    "depwe": Architecture([TreeContexts], bilingual=False),
    "clc": Architecture([]),
    "bicvm": Architecture([], objective=BiCVM),
    "bilbowa": Architecture([WindowContexts], objective=BilBOWA),
    "klementiev": Architecture([], objective=Klementiev),
}


def check_trees(name: str, texts: Sequence[Text]) -> None:
    """A bilingual model needs trees on one side, since links carry them over; a monolingual one on each."""
    model = MODELS[name]
    lacking = [side for side, text in zip(SIDES, texts, strict=False) if text.trees is None]
    if TreeContexts in model.contexts and len(lacking) > model.bilingual:
        parsers = (" or " if model.bilingual else " and ").join(f"--{side}-parser" for side in lacking)
        raise InputError(
            f"{name} needs dependency trees, and there are none for the {' or the '.join(lacking)}; give CoNLL-U, "
            f"parse with {parsers}, or use --model {DEFAULT_MODEL if model.bilingual else 'sgns'}"
        )
