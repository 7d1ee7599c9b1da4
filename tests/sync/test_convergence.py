import os
import random

import pytest

ACTIONS = (
    ["remember"] * 3 + ["edit"] * 5 + ["sync"] * 6 + ["retract", "restore", "pin", "unpin", "forget"] * 2
)
SEEDS = range(int(os.environ.get("SYNC_SEEDS", "2")))


@pytest.mark.parametrize("seed", SEEDS)
def test_three_stores_end_equal_with_no_edit_lost(machine, seed):
    chance, stores = random.Random(seed), [machine() for _ in range(3)]
    written, erased = {}, set()  # each text with the subject that it is a version of, and the erased subjects
    for step in range(70):
        store, action = chance.choice(stores), chance.choice(ACTIONS)
        store.now = 1.8e9 + step * 100 + chance.uniform(-300, 300)  # their clocks disagree
        lines = [line for line in store("export").memories if action == "restore" or line.status == "active"]
        text = f"text number {step}"
        if action == "sync":
            store("sync")
        elif action == "remember" or not lines:
            written[text] = step
            store(
                "remember", text=text, key=chance.choice([None, f"key-{step}"]), global_=chance.random() < 0.3
            )
        elif action == "edit":
            line = chance.choice(lines)
            written[text] = written[line.text]
            store("edit", id=line.id, text=text)
        elif action == "forget":
            line = chance.choice(lines)
            erased.add(written[line.text])
            store("forget", ids=[line.id])
        else:
            store(action, id=chance.choice(lines).id)
    for store in [*stores, *stores[:2]]:
        store("sync")
    ends = [sorted(store("export").memories, key=lambda line: line.id) for store in stores]
    assert ends[0] == ends[1] == ends[2]
    assert {line.text for line in ends[0]} == {
        text for text, subject in written.items() if subject not in erased
    }
    keys = [line.key for line in ends[0] if line.key and line.status == "active"]
    assert len(keys) == len(set(keys))
    for store in stores:
        reply = store("sync")
        assert (reply.sent, reply.erasures_sent, reply.received, reply.updated) == (0, 0, 0, 0)
        assert store("audit").ok
