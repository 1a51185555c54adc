"""Word alignments, bilingual word vectors and dictionaries from parallel text.

The names in `__all__` are the public API; every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from syntalign.alignment.discriminative.groups import register_features as register_features
    from syntalign.data.alignments import Alignments as Alignments
    from syntalign.data.bitext import Bitext as Bitext
    from syntalign.data.spelling import UnknownWordError as UnknownWordError
    from syntalign.data.vectors import Vectors as Vectors
    from syntalign.embedding.bilingual import BilingualVectors as BilingualVectors
    from syntalign.embedding.trained import VectorModel as VectorModel
    from syntalign.errors import InputError as InputError
    from syntalign.errors import OutputError as OutputError
    from syntalign.errors import SyntalignError as SyntalignError
    from syntalign.errors import UsageError as UsageError
    from syntalign.recipes.aligning import Aligner as Aligner
    from syntalign.recipes.aligning import align as align
    from syntalign.recipes.aligning import load as load
    from syntalign.recipes.aligning import train as train
    from syntalign.recipes.dictionary import Dictionary as Dictionary
    from syntalign.recipes.dictionary import dictionary as dictionary
    from syntalign.recipes.embedding import embed as embed
    from syntalign.recipes.evaluating_classification import evaluate_classification as evaluate_classification
    from syntalign.recipes.evaluating_cohesion import evaluate_cohesion as evaluate_cohesion
    from syntalign.recipes.evaluating_induction import evaluate_induction as evaluate_induction
    from syntalign.recipes.evaluating_induction import wordnet_dictionary as wordnet_dictionary
    from syntalign.recipes.evaluating_links import compare_links as compare_links
    from syntalign.recipes.evaluating_links import evaluate_links as evaluate_links
    from syntalign.recipes.evaluating_similarity import evaluate_similarity as evaluate_similarity
    from syntalign.recipes.evaluating_word_order import evaluate_word_order as evaluate_word_order
    from syntalign.recipes.filtering import filter_pairs as filter_pairs
    from syntalign.recipes.filtering import score as score
    from syntalign.recipes.links import convert as convert
    from syntalign.recipes.links import read_links as read_links
    from syntalign.recipes.links import symmetrize as symmetrize
    from syntalign.recipes.links import validate as validate
    from syntalign.recipes.links import write_links as write_links
    from syntalign.recipes.parsing import parse as parse
    from syntalign.recipes.preparing import prepare as prepare
    from syntalign.recipes.projecting import project as project
    from syntalign.recipes.reading import read as read
    from syntalign.recipes.reproduce import reproduce as reproduce
    from syntalign.recipes.running import Results as Results
    from syntalign.recipes.running import run as run
    from syntalign.recipes.sample import demo as demo
    from syntalign.recipes.tables import tables as tables
    from syntalign.recipes.translating import translate as translate
    from syntalign.recipes.units import link_offsets as link_offsets
    from syntalign.recipes.units import retokenize as retokenize
    from syntalign.recipes.viewing import view as view
    from syntalign.report.views import PairView as PairView
    from syntalign.report.views import View as View
    from syntalign.runtime.checkpoints import checkpoints as checkpoints
    from syntalign.runtime.cluster import cluster as cluster

__version__ = "0.1.0"

# Imported on first use, so that `syntalign --help` waits for neither NumPy nor Numba.
_MODULES = {
    "alignment.discriminative.groups": ["register_features"],
    "data.alignments": ["Alignments"],
    "data.bitext": ["Bitext"],
    "data.spelling": ["UnknownWordError"],
    "data.vectors": ["Vectors"],
    "embedding.bilingual": ["BilingualVectors"],
    "embedding.trained": ["VectorModel"],
    "errors": ["InputError", "OutputError", "SyntalignError", "UsageError"],
    "recipes.aligning": ["Aligner", "align", "load", "train"],
    "recipes.dictionary": ["Dictionary", "dictionary"],
    "recipes.embedding": ["embed"],
    "recipes.evaluating_classification": ["evaluate_classification"],
    "recipes.evaluating_cohesion": ["evaluate_cohesion"],
    "recipes.evaluating_induction": ["evaluate_induction", "wordnet_dictionary"],
    "recipes.evaluating_links": ["compare_links", "evaluate_links"],
    "recipes.evaluating_similarity": ["evaluate_similarity"],
    "recipes.evaluating_word_order": ["evaluate_word_order"],
    "recipes.filtering": ["filter_pairs", "score"],
    "recipes.links": ["convert", "read_links", "symmetrize", "validate", "write_links"],
    "recipes.parsing": ["parse"],
    "recipes.preparing": ["prepare"],
    "recipes.projecting": ["project"],
    "recipes.reading": ["read"],
    "recipes.reproduce": ["reproduce"],
    "recipes.running": ["Results", "run"],
    "recipes.sample": ["demo"],
    "recipes.tables": ["tables"],
    "recipes.translating": ["translate"],
    "recipes.units": ["link_offsets", "retokenize"],
    "recipes.viewing": ["view"],
    "report.views": ["PairView", "View"],
    "runtime.checkpoints": ["checkpoints"],
    "runtime.cluster": ["cluster"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:  # Type checkers see the imports above, and so still catch a misspelt name.
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'syntalign' has no attribute {name!r}")
        return getattr(import_module(f"syntalign.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
