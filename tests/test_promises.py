"""Two machines under a random mix of features. Most broken promises lie between two that each keep their own.

Set PROMISE_SEEDS to run more seeds.
"""

import os
import random
import string

import pytest

from slm_hooks.errors import SlmError
from slm_mcp.store import memories, snapshots
from slm_mcp.store.database import plain
from tests.sandbox import files_with, of_each

SEEDS = range(int(os.environ.get("PROMISE_SEEDS", "4")))
STEPS = 60
WEIGHTS = {
    "remember": 4, "repeat": 2, "say": 5, "new_conversation": 1, "fork": 2, "switch": 3, "forget": 4, "backup": 2,
    "restore": 2, "lose_store": 0.5, "import_rules": 2, "import_transcript": 1, "import_export": 1, "sync": 5,
}  # fmt: skip


class Side:
    """One machine, and what must be true of it. Each subject is a random word that one sentence is about."""

    def __init__(self, slm, talk):
        self.slm, self.new = slm, lambda: talk(on=slm)
        self.conversations = [self.new()]
        self.off = set()  # None for the project, else a conversation's id
        self.kept = set()  # subjects of the notes that it has acknowledged
        self.gone = set()  # subjects that must be in none of its files
        self.rules, self.exports = [], []

    def holding(self, subject):
        return [line for line in self.slm("export").memories if subject in line.text.lower()]

    def notes(self):
        """The text of every note in the store and its backups."""
        found = []
        for path in [
            self.slm.engine.store.path,
            *(one.path for one in snapshots.listed(self.slm.home / "backups")),
        ]:
            with plain(path) as db:
                found += [one.text for one in memories.select(db, "kind NOT IN ('episode', 'summary')")]
        return " ".join(found)


class World:
    def __init__(self, chance, sides):
        self.chance, self.sides = chance, sides
        self.sentences = {}
        self.forgotten = set()  # on any machine: the other may or may not have heard yet

    def subject(self):
        word, place = ("".join(self.chance.choices(string.ascii_lowercase[:17], k=9)) for _ in range(2))
        self.sentences[word] = f"Always check the {word} before {place} runs."
        return word

    def known(self):
        return self.chance.choice(sorted(self.sentences.keys() - self.forgotten - self.private()) or [None])

    def private(self):
        return self.sides[0].gone & self.sides[1].gone

    def remember(self, side, subject=None):
        subject = subject or self.subject()
        side.slm("remember", text=self.sentences[subject], pin=self.chance.random() < 0.3)
        side.kept.add(subject)

    def repeat(self, side):
        """Words that either machine has had before, by hand or in a conversation."""
        if subject := self.known():
            self.chance.choice([self.remember, self.say])(side, subject)

    def say(self, side, subject=None):
        conversation = self.chance.choice(side.conversations)
        if side.off & {None, conversation.id}:
            subject = self.subject()
            for each in self.sides:
                each.gone.add(subject)
        else:
            subject = subject or self.subject()
            side.kept.add(subject)
        sentence = self.sentences[subject]
        conversation.exchange(sentence, f"Understood. I will {sentence.lower()}")
        if self.chance.random() < 0.3:
            conversation.fire("SessionEnd")

    def new_conversation(self, side):
        side.conversations.append(side.new())
        side.conversations[-1].fire("SessionStart")

    def fork(self, side):
        fork = side.new()
        fork.fork_from(self.chance.choice(side.conversations))
        fork.fire("SessionStart", source="fork")
        side.conversations.append(fork)

    def switch(self, side):
        conversation = self.chance.choice([None, self.chance.choice(side.conversations)])
        id = conversation and conversation.id
        if conversation:
            conversation.fire("SessionStart", source="resume")
        side.slm("on" if id in side.off else "off", conversation=id)
        side.off ^= {id}

    def forget(self, side):
        """As a user does: by the words, and then whatever the receipt names."""
        subject = self.known()
        for conversation in side.conversations:
            conversation.fire("Stop")
        ids = [line.id for line in side.holding(subject) if line.kind != "summary"] if subject else []
        notes = (
            [line.id for line in side.holding(subject) if line.kind not in ("episode", "summary")]
            if ids
            else []
        )
        if notes:
            receipt = side.slm("forget", ids=notes[:1]).receipt
            while receipt.also_in:
                receipt = side.slm("forget", ids=receipt.also_in).receipt
            self.forgotten.add(subject)
            side.gone.add(subject)

    def backup(self, side):
        side.slm("backup")

    def restore(self, side):
        if listed := side.slm("backup list").backups:
            side.slm("backup restore", name=self.chance.choice(listed).name)

    def lose_store(self, side):
        side.slm("backup")
        side.slm.restart()
        side.slm.engine.store.path.unlink()
        self.restore(side)

    def import_rules(self, side):
        """The file keeps all its rules, under a heading that is new each time."""
        side.rules.append(self.chance.choice([self.known(), None]) or self.subject())
        listed = "".join(f"- {self.sentences[subject]}\n" for subject in side.rules)
        (side.slm.project / "CLAUDE.md").write_text(f"# Rules {len(side.rules)}\n\n{listed}")
        side.slm("import", path="CLAUDE.md")
        side.kept.add(side.rules[-1])

    def import_transcript(self, side):
        conversation = self.chance.choice(side.conversations)
        try:
            side.slm("import", path=str(conversation.path))
        except SlmError:
            assert side.off & {None, conversation.id} or not conversation.path.read_text()

    def import_export(self, side):
        side.exports.append(side.slm("export").render())
        side.slm("import", content=self.chance.choice(side.exports))

    def sync(self, side):
        assert side.slm("sync").problems == []

    def check(self, side):
        slm = side.slm
        slm.settle()
        data = b"".join(of_each(slm.home, lambda path: path.read_bytes() if path.is_file() else b"").values())
        leaked = [subject for subject in side.gone if subject.encode() in data]
        assert {subject: files_with(slm.home, subject) for subject in leaked} == {}
        notes = side.notes()
        assert [subject for subject in side.kept - self.forgotten if subject not in notes] == []
        assert slm("status").automatic.off == (None in side.off)
        assert slm.engine.troubles == {}


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_off_or_forgotten_is_on_disk_and_nothing_else_is_lost(machine, talk, seed):
    chance = random.Random(seed)
    sides = [Side(machine(), talk) for _ in range(2)]
    for side in sides:
        side.slm("config set", key="backups.keep", value="2")
        side.slm("config set", key="sync.episodes", value=str(seed % 2 == 1).lower())
    world = World(chance, sides)
    for _ in range(STEPS):
        side, (action,) = chance.choice(sides), chance.choices(list(WEIGHTS), WEIGHTS.values())
        print(sides.index(side), action)
        getattr(world, action)(side)
        world.check(side)
    for side in [*sides, *sides, *sides]:
        world.sync(side)
        world.check(side)
    for side in sides:
        assert side.slm("audit").ok
        notes = " ".join(
            line.text for line in side.slm("export").memories if line.kind not in ("episode", "summary")
        )
        assert [subject for subject in world.forgotten if subject in notes] == []
