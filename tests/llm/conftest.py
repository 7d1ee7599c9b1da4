import pytest

from tests.llm.scripted import Scripted


@pytest.fixture
def server():
    scripted = Scripted()
    yield scripted
    scripted.stop()


@pytest.fixture
def llm(slm, server):
    """The scripted server, turned on in `slm`."""
    slm("config set", key="llm.url", value=server.url)
    slm("config set", key="llm.model", value="scripted")
    slm("config set", key="llm.background", value="false")
    return server


@pytest.fixture
def history(slm):
    """Nine short conversations, a day apart. Returns the ids of their turns by ref."""
    topics = {
        "move": [
            "We are leaving Redis for the job queue.",
            "Why is that?",
            "It lost 212 jobs in the March failover.",
        ],
        "cat": ["I adopted a cat yesterday.", "Lovely, what is her name?", "Biscuit, after her colour."],
        **{
            name: [
                f"The {name} service needs a new job queue dashboard.",
                "I can draw one up.",
                "Thanks a lot.",
            ]
            for name in ("billing", "search", "mail", "login", "export", "upload", "audit")
        },
    }
    slm.load(
        {
            "text": text,
            "ref": f"{name}{n}",
            "session": name,
            "speaker": ("Ana", "Bo")[n % 2],
            "at": f"2024-05-0{day}",
        }
        for day, (name, turns) in enumerate(topics.items(), 1)
        for n, text in enumerate(turns)
    )
    return {entry.ref: entry.id for entry in slm("list").memories}
