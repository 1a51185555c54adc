"""Adding a batch to a trained model: which models take one, and how a stored model is updated in place."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from syntalign.alignment.contract import Model, TrainingPlan
from syntalign.alignment.registry import DEFAULT_MODEL
from syntalign.data.bitext import Bitext
from syntalign.errors import InputError, OutputError, UsageError
from syntalign.linking.in_step import notice_slips
from syntalign.linking.profile import ModelProfile
from syntalign.runtime.checkpoints import checkpoint_depends_on, checkpoint_depends_on_large
from syntalign.runtime.model_archive import ARCHIVE
from syntalign.runtime.output import PathName, check_folder_writable, real_path
from syntalign.runtime.progress import log
from syntalign.runtime.renames import clear_leftovers
from syntalign.runtime.transaction import explaining

_LOCK = ".update.lock"


def check_updatable(model: Model) -> None:
    if model.name != DEFAULT_MODEL:
        raise UsageError(
            f"only the default model ({DEFAULT_MODEL}) can be updated, and this is the {model.name} model; "
            "train on the old and the new text together"
        )


def updated(
    model: Model, profile: ModelProfile, bitext: Bitext, training: TrainingPlan, *, force: bool
) -> tuple[Model, ModelProfile]:
    """The model and its profile with this batch added. `force` adds text whose words seem another language's."""
    from syntalign.alignment.encoder.model import EncoderModel
    from syntalign.alignment.joint.model import JointModel
    from syntalign.alignment.joint.updating import update

    profile.check_languages(bitext)
    if not force:  # What has been added cannot be taken out again.
        if misfit := profile.misfit(bitext, certain=True):
            raise InputError(f"nothing was added. {misfit} To add this text as it is, give --force.")
        profile.notice_other_words(bitext)
    notice_slips(bitext)
    checkpoint_depends_on_large("model", model, model.stored)
    checkpoint_depends_on_large("corpus", bitext)
    checkpoint_depends_on("way to train", training)
    # As in training, an encoder helps to align and not to learn.
    joint = model.joint if isinstance(model, EncoderModel) else model
    assert isinstance(joint, JointModel)
    joint = update(joint, bitext, training)
    model = replace(model, joint=joint) if isinstance(model, EncoderModel) else joint
    return model, profile.with_words(joint.source.words.words, joint.target.words.words)


@contextmanager
def updating(loaded: list[Path], save: PathName | None, *, force: bool) -> Iterator[Path | None]:
    """Around a command's update, from loading one of these files to storing. It says when an update is not kept.

    Yields the real path of the stored model if `save` asks to update it in place.
    """
    file = None if save is None else real_path(Path(save, ARCHIVE))
    in_place = any(real_path(one) == file for one in loaded) and any(map(Path.is_file, loaded))
    if file is not None and loaded and not in_place and file.exists() and not force:
        raise OutputError(
            f"{save} holds a model already, and what that has learned would be lost; "
            f"add to it with --load {save}, choose another folder, or give --force to replace it"
        )
    with _taking_turns(save) if save is not None and in_place else nullcontext():
        try:
            yield file if in_place else None
        except BrokenPipeError:
            if save is not None:
                log.warning("The updated model was not stored, since the links were not read to their end.")
            raise
    if save is None:
        log.warning(
            "The update served only for these links. To keep it, add --save with the model's folder or another."
        )


@contextmanager
def _taking_turns(folder: PathName) -> Iterator[None]:
    """Hold a model's folder from loading to storing, or else the slower of two updates would undo the other.

    The system frees the lock when a process dies. Its file stays, since a waiting run may have opened it.
    """
    from filelock import FileLock, Timeout

    check_folder_writable(folder)
    lock = FileLock(Path(folder, _LOCK))
    with explaining(folder):
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.info(f"Waiting for another update of {os.fspath(folder)} to finish.")
            lock.acquire()
    try:
        clear_leftovers(Path(folder))  # Before the model is read, which a killed run may have replaced.
        yield
    finally:
        lock.release()
