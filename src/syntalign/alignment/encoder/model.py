"""An encoder as a model, alone or with a trained default aligner, and how it is stored."""

from dataclasses import dataclass, field, replace
from functools import partial

from syntalign.alignment.contract import FORWARD, REVERSE, Iteration, Model
from syntalign.alignment.encoder.chosen import CHOSEN, stored_version
from syntalign.alignment.encoder.encoding import absolute_name, open_encoder
from syntalign.alignment.encoder.rescoring import Rescorer
from syntalign.alignment.encoder.scoring import AssistedScorer, EncoderScorer, EncoderSettings
from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.registry import INNER, restore_inside, store_inside
from syntalign.data.bitext import Bitext
from syntalign.errors import UsageError
from syntalign.runtime.model_archive import ModelArchive

KIND = "encoder"

# Stored settings are exponents, and must not overflow. These two are plain factors.
_LARGEST_SETTING = 40
_LARGEST_FACTORS = {"gain": 1e3, "stay_bonus": 1e4}


@dataclass(frozen=True, eq=False)
class EncoderModel:
    """It keeps the encoder's name and not its weights, and opens the encoder only to align."""

    encoder: str
    joint: JointModel | None = None
    settings: EncoderSettings = field(default_factory=EncoderSettings)

    directions = (FORWARD, REVERSE)

    @property
    def name(self) -> str:
        return self.joint.name if self.joint else KIND

    @property
    def history(self) -> list[Iteration]:
        return self.joint.history if self.joint else []

    def scorer(self, bitext: Bitext) -> AssistedScorer | EncoderScorer | Rescorer:
        encoder = open_encoder(self.encoder)
        if self.encoder in CHOSEN:
            return Rescorer(encoder, self.joint, bitext)
        similarities, chunks = partial(encoder.similarities, bitext), encoder.chunks(bitext)
        if self.joint is None:
            return EncoderScorer(similarities, self.settings, chunks)
        return AssistedScorer(self.joint.scorer(bitext), similarities, self.settings, chunks)

    def stored(self) -> ModelArchive:
        settings = {"encoder": self.encoder, "constants": self.settings._asdict()}
        stored = ModelArchive(KIND, stored_version(self.encoder), settings)
        if self.joint:  # Where every model keeps them, so that a corpus with its sides exchanged is noticed.
            stored.words.update(source=self.joint.source.words.words, target=self.joint.target.words.words)
        return store_inside(stored, self.joint)


def with_encoder(model: Model, encoder: str) -> EncoderModel:
    """The default aligner with this encoder's help, or a model of ours with this encoder in place of its own."""
    if isinstance(model, EncoderModel):
        return replace(model, encoder=absolute_name(encoder))
    if not isinstance(model, JointModel):
        raise UsageError(f"the {model.name} model cannot use an encoder; load a default model, or leave out --encoder")
    return EncoderModel(absolute_name(encoder), model)


def restore(stored: ModelArchive) -> EncoderModel:
    encoder, constants = stored.settings["encoder"], stored.settings["constants"]
    settings = EncoderSettings(*(float(constants[name]) for name in EncoderSettings._fields))
    if not all(0 < value <= _LARGEST_FACTORS.get(name, _LARGEST_SETTING) for name, value in settings._asdict().items()):
        raise ValueError("a weight is out of range")
    joint = restore_inside(stored) if INNER in stored.settings else None
    if not isinstance(encoder, str) or not (joint is None or isinstance(joint, JointModel)):
        raise ValueError("its settings cannot be read")
    return EncoderModel(encoder, joint, settings)
