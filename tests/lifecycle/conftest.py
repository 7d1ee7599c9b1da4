import pytest

START = 1_800_000_000.0
DAY = 86_400


@pytest.fixture
def work(slm):
    """Lets days pass on each of which the project is worked on."""
    slm.now = START

    def days(count):
        project = _project(slm)
        for _ in range(count):
            slm.now += DAY
            slm.engine.journal.note(project, [], slm.now)
        slm.engine.journal.flush()

    return days


def _project(slm):
    return next(known.number for known in slm("project list").projects if known.current)
