"""The encoder alone learns nothing from a corpus."""

from syntalign.alignment.contract import Training
from syntalign.alignment.encoder.encoding import lasting_name
from syntalign.alignment.encoder.model import EncoderModel
from syntalign.data.bitext import Bitext


def train(bitext: Bitext, training: Training) -> EncoderModel:
    assert training.encoder is not None  # `check_training` has seen to that.
    return EncoderModel(lasting_name(training.encoder))
