from syntalign.runtime import progress as module
from syntalign.runtime.progress import progress, showing_progress


def test_a_log_gets_an_estimate_and_a_library_call_stays_silent(monkeypatch, capsys):
    monkeypatch.setattr(module.time, "monotonic", iter([0, 5, 60]).__next__)
    with progress("Silent", 4) as advance:
        advance(1)
    with showing_progress(), progress("Training", 8) as advance:
        advance(1)
        advance(1)
    monkeypatch.undo()
    assert capsys.readouterr().err == "Training: 25%, about 0:03:00 left\n"
