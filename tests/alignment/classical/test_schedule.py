import pytest

from syntalign.alignment.classical.options import USUAL, parse_schedule
from syntalign.errors import UsageError


@pytest.mark.parametrize("model", USUAL)
def test_each_usual_schedule_ends_in_its_model(model):
    assert parse_schedule(model)[-1].model == model


def test_spaces_and_capitals_are_allowed():
    assert parse_schedule("hmm", " IBM1 : 2, hmm:10 ") == [("ibm1", 2), ("hmm", 10)]


@pytest.mark.parametrize(
    ("model", "schedule", "message"),
    [
        ("hmm", "", "cannot read ''"),
        ("hmm", "ibm1:5,hmm", "cannot read 'hmm'"),
        ("hmm", "ibm1:5 hmm:5", "MODEL:ITERATIONS"),
        ("hmm", "hmm:-1", "cannot read"),
        ("hmm", "ibm1:0,hmm:5", "ibm1 needs from 1 to 1,000"),
        ("hmm", "hmm:1001", "not 1,001"),
        ("hmm", "ibm6:1,hmm:5", "unknown model in the schedule 'ibm6'"),
        ("hmm", "ibm1:5", "ends in ibm1, but the model is hmm"),
        ("hmm", "hmm:1,hmm:1", "twice"),
        ("hmm", "ibm1:1,ibm3:1,hmm:1", "come last"),
        ("ibm3", "ibm3:3", "after a simpler model"),
        ("ibm3", "hmm:1,ibm4:1,ibm3:1", "in that order"),
        ("ibm5", "hmm:1,ibm3:1,ibm5:1", "ibm4 finds"),
        ("ibm9", None, "unknown model 'ibm9'"),
    ],
)
def test_a_bad_schedule_is_explained(model, schedule, message):
    with pytest.raises(UsageError, match=message):
        parse_schedule(model, schedule)
