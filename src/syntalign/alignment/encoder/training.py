"""The encoder alone learns nothing from a corpus."""

from syntalign.alignment.contract import Training
from syntalign.alignment.encoder.encoding import lasting_name
from syntalign.alignment.encoder.model import EncoderModel
from syntalign.data.bitext import Bitext


def train(bitext: Bitext, training: Training) -> EncoderModel:
    return EncoderModel(lasting_name(training.options["encoder"]))
