import pytest

from slm_hooks.errors import SlmError
from tests.sandbox import files_with


@pytest.mark.parametrize("way", ["project", "command", "prompt"])
def test_off_means_no_capture_and_no_injection_then_or_later(slm, talk, way):
    def switch(to):
        if way == "prompt":
            assert f"memory is {to}" in conversation.exchange(f"slm {to}")
        else:
            assert slm(to, conversation="last" if way == "command" else None).off == (to == "off")

    slm("remember", text="Use tabs in app.py", kind="rule")
    conversation = talk()
    conversation.exchange("Talk about aardvarks")
    switch("off")
    assert conversation.fire("SessionStart", source="compact") == ""
    assert conversation.exchange("Always feed the wombat") == ""
    conversation.edit("wombat.py", "a", "b")
    assert conversation.fire("PostToolUse", tool_name="Write", tool_input={"file_path": "app.py"}) == ""
    assert bool(talk().fire("SessionStart")) == (way != "project")
    conversation.fire("Stop")
    if way == "command":
        slm("on", conversation=conversation.id)
    else:
        switch("on")
    conversation.exchange("Talk about zebras")
    slm("import", path=str(conversation.path.parent))
    assert [bool(files_with(slm.home, word)) for word in ("aardvark", "wombat", "zebra")] == [
        True,
        False,
        True,
    ]


def test_a_switch_that_no_hook_saw_still_counts(slm, talk):
    conversation = talk()
    for prompt in ("Talk about aardvarks", "slm off", "Feed the wombat", "slm on", "Talk about zebras"):
        conversation.user(prompt)
    for _ in range(2):
        slm("import", path=str(conversation.path))
    assert [bool(files_with(slm.home, word)) for word in ("aardvark", "wombat", "zebra")] == [
        True,
        False,
        True,
    ]


def test_a_conversation_started_with_the_variable_is_never_read(slm, talk):
    conversation = talk()
    conversation.exchange("Always feed the wombat", off=True)
    talk().fire("SessionStart")
    with pytest.raises(SlmError, match="memory is off"):
        slm("import", path=str(conversation.path))
    assert files_with(slm.home, "wombat") == []


def test_status_tells_the_state_and_the_last_capture(slm, talk):
    assert "no hook has run here" in slm("status").render()
    talk().exchange("Talk about aardvarks")
    slm("off")
    status = slm("status")
    assert status.automatic.last_capture is not None
    assert "off for this project" in status.render()
    with pytest.raises(SlmError, match="no conversation 'nope'"):
        slm("off", conversation="nope")
