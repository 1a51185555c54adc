"""`syntalign align` and `syntalign weights`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import Cluster, OutputFile, Quiet, Resume, Sample, Source, Target
from syntalign.cli.outputs import Force, folder_name
from syntalign.cli.shared_options import GOLD, MODEL, TEXT, THRESHOLD, TREES, Group, option, with_options

_MODEL_HELP = (
    "joint; discriminative, with --gold; encoder, with --encoder; a classical model: ibm1, ibm2, diagonal, hmm, ibm3, "
    "ibm4, ibm5; or a syntactic one: syntactic-hmm, itg, tree-to-string[-clone], "
    "tree-to-tree[-clone].  [default: joint]"
)
_SCHEDULE_HELP = "For a classical model, the models to train in turn, as in ibm1:5,hmm:5,ibm3:3,ibm4:3."
_DIRECTION_HELP = "forward (one link for each target word at most), reverse or both.  [default: both]"
_SYMMETRIZE_HELP = (
    "How to join the directions: intersect, union, [moses-]grow-diag[-final[-and]], or on posteriors "
    "(soft|hard)-(union|intersection)[-competitive].  [default: the model's]"
)
_SCORES_HELP = (
    "What --search maximises: posterior (the model's), phi2, dice, phi2-sentences or encoder.  [default: posterior]"
)
_SEARCH_HELP = (
    "Choose links within a space: threshold, greedy, beam, matching, itg, block-itg; or, following a tree, "
    "dependency, d-itg, soft-d-itg, hd-itg, block-d-itg, block-hd-itg.  "
    "[default: none; matching for association scores]"
)
_PRUNE_HELP = "How charts are pruned: posterior, tic-tac-toe or none.  [default: posterior]"
_PENALTY_HELP = "What a search pays, in link score, for breaking a phrase of the tree.  [default: it may not]"
_TREE_SIDE_HELP = "Whose trees a model or search follows: source or target.  [default: source]"
_INSERTION_HELP = "Fix a tree model's probability of inserting a word.  [default: learned]"
_FORMAT_HELP = (
    "pharaoh (0-0 1-2); jsonl with tokens, links and confidences; or offsets, which is jsonl with the text as written "
    "and each link's character offsets.  [default: pharaoh; jsonl for an output that is named so]"
)
_FEATURES_HELP = (
    "With --gold, the feature groups, as in default,dice. Sets of them: default, taskar, taskar-ibm4, cherry-lin."
)
_LEARNER_HELP = "With --gold: network, or margin for a linear model.  [default: by the search and the features]"
_PRESET_HELP = "accurate: rescore the links with shipped weights. It needs no gold."
_VECTORS_HELP = "With --gold, make a feature of the cosines of these vectors, from `syntalign embed`."
_FLUSH_HELP = "With --load, print each pair's links as soon as it has been read."
_UPDATE_HELP = (
    "With --load, learn from this text before aligning it. --save stores the updated model, in the folder of --load "
    "if you name that."
)
_SAVE_HELP = "Store the model in this folder."

_ALIGNER: Group = {
    "model": option(str | None, "--model", "NAME", _MODEL_HELP),
    "features": option(list[str] | None, "--features", "LIST", _FEATURES_HELP),
    "learner": option(str | None, "--learner", "NAME", _LEARNER_HELP),
    "preset": option(str | None, "--preset", "NAME", _PRESET_HELP),
    "vectors": option(Path | None, "--vectors", "DIR", _VECTORS_HELP),
    "schedule": option(str | None, "--schedule", "LIST", _SCHEDULE_HELP),
    "direction": option(str | None, "--direction", "NAME", _DIRECTION_HELP),
    "symmetrize": option(str | None, "--symmetrize", "NAME", _SYMMETRIZE_HELP),
    "scores": option(str | None, "--scores", "NAME", _SCORES_HELP),
    "search": option(str | None, "--search", "NAME", _SEARCH_HELP),
    "prune": option(str | None, "--prune", "NAME", _PRUNE_HELP),
    "cohesion_penalty": option(float | None, "--cohesion-penalty", "X", _PENALTY_HELP),
    "tree_side": option(str | None, "--tree-side", "NAME", _TREE_SIDE_HELP),
    "insertion_probability": option(float | None, "--insertion-probability", "X", _INSERTION_HELP),
}


@with_options(THRESHOLD, MODEL, GOLD, TEXT, TREES, _ALIGNER)
def align(
    source: Source,
    target: Target = None,
    output: OutputFile = None,
    format: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_FORMAT_HELP)] = None,
    save: Annotated[
        Path | None, typer.Option("--save", metavar="DIR", readable=False, callback=folder_name, help=_SAVE_HELP)
    ] = None,
    update: Annotated[bool, typer.Option("--update", help=_UPDATE_HELP)] = False,
    force: Force = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Print each iteration's likelihood.")] = False,
    sample: Sample = None,
    flush: Annotated[bool, typer.Option("--flush", help=_FLUSH_HELP)] = False,
    resume: Resume = False,
    cluster: Cluster = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Align words. Each pair gets a line of links i-j: source word i with target word j, counted from 0."""
    syntalign.align(
        source,
        target,
        output=output or "-",
        format=format,
        save=save,
        update=update,
        force=force,
        verbose=verbose,
        sample=sample,
        flush=flush,
        resume=resume,
        cluster=cluster,
        **options,
    )


def weights(
    model: Annotated[Path, typer.Argument(metavar="MODEL", readable=False, help="The folder that --save made.")],
) -> None:
    """Print the feature weights of a model that was trained with --gold: a name, a tab and a weight on each line."""
    for name, weight in syntalign.weights(model).items():
        print(f"{name}\t{weight:.6g}")
