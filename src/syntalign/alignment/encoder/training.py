"""The encoder alone learns nothing from a corpus."""

from syntalign.alignment.contract import TrainingPlan
from syntalign.alignment.encoder.encoding import absolute_name
from syntalign.alignment.encoder.model import EncoderModel
from syntalign.data.bitext import Bitext


def train(bitext: Bitext, training: TrainingPlan) -> EncoderModel:
    return EncoderModel(absolute_name(training.options["encoder"]))
