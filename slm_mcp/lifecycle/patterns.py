"""Patterns: what the sightings add up to, and the soft prompts made from them."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from slm_mcp.lifecycle.sightings import objection
from slm_mcp.store import habits, memories
from slm_mcp.store.database import Store
from slm_mcp.store.habits import CORRECTION, Sighting
from slm_mcp.store.memories import Record
from slm_mcp.store.schema import Unreadable
from slm_mcp.text.budget import printable

BRIEFED = ("rule", "convention", "preference", "correction", "decision")
"""Kinds of note that the briefing quotes anyway."""

_FULL_EVIDENCE = 10
_CONFIDENT = 0.7
_WINDOW = 20
_REMARK_WEIGHT = 3  # the user's word counts for more than the assistant's habit
_CITED = 3


class Pattern(NamedTuple):
    topic: str
    choice: str  # for a correction, the user's latest wording of it
    direction: Literal["prefer", "avoid"]
    confidence: float
    evidence: list[Sighting]  # those for it, newest first
    occasions: int  # those for it and against it
    is_noted: bool = False  # a note says as much

    @property
    def id(self) -> str:
        name = self.evidence[0].choice
        return f"p{memories.fingerprint(f'{self.topic} {name} {self.direction}') % 16**7:07x}"

    @property
    def is_established(self) -> bool:
        return self.confidence >= _CONFIDENT

    @property
    def cited(self) -> list[str]:
        return [seen.memory for seen in self.evidence if seen.memory]

    @property
    def prompt(self) -> str:
        count, cited = len(self.evidence), ", ".join(self.cited[:_CITED])
        if self.topic == CORRECTION:
            quoted = printable(" ".join(self.choice.split()))
            return f"The user has had to say this {count} times: “{quoted}” ({cited})"
        name = f"`{self.choice}`" if self.topic.endswith("command") else self.choice
        advice = f"{self.topic}: {'use' if self.direction == 'prefer' else 'never use'} {name}"
        basis = (
            f"{count} of the last {self.occasions} times" if len(self.cited) < count else "the user said so"
        )
        return f"{advice[0].upper()}{advice[1:]} ({basis}{'; ' + cited if cited else ''})."


def confidence(weight: float, rate: float) -> float:
    """min(n / 10, 1) × |2 rate − 1|."""
    return round(min(weight / _FULL_EVIDENCE, 1) * abs(2 * rate - 1), 3)


def found_in(store: Store, learning: Store, projects: Sequence[int]) -> list[Pattern]:
    """The projects' patterns, prohibitions first. Evidence from a memory counts only while that is active."""
    with learning.read() as db:
        sightings, dismissed = habits.of_projects(db, projects), habits.dismissed(db, projects)
    with store.read() as db:
        cited = {
            record.id: record for record in memories.by_ids(db, filter(None, (s.memory for s in sightings)))
        }
    topics: dict[str, list[Sighting]] = {}
    for seen in sightings:
        if seen.memory is None or (seen.memory in cited and cited[seen.memory].status == "active"):
            topics.setdefault(seen.topic, []).append(seen)
    found = list(_corrections(topics.pop(CORRECTION, []), cited))
    found += [pattern for sightings in topics.values() for pattern in _choices(sightings, cited)]
    banned = {pattern.choice for pattern in found if pattern.direction == "avoid" and pattern.is_established}
    banned |= _overruled(found, topics)
    kept = [p for p in found if p.id not in dismissed and (p.cited or not _is_banned(p, banned))]
    return sorted(kept, key=lambda p: (not p.is_established, p.direction != "avoid", -p.confidence, p.topic))


def for_briefing(store: Store, learning: Store, projects: Sequence[int]) -> list[Pattern]:
    """Those that are sure enough, and that no note in the briefing states already."""
    try:
        found = found_in(store, learning, projects)
    except Unreadable:  # `status` reports a damaged learning.db; the rest of the briefing must still go out
        return []
    return [pattern for pattern in found if pattern.is_established and not pattern.is_noted]


def _corrections(sightings: list[Sighting], cited: dict[str, Record]) -> Iterator[Pattern]:
    groups: dict[str, list[Sighting]] = {}
    for seen in sightings:
        if objection(cited[seen.occasion].text):  # `forget` may have cut the words out
            groups.setdefault(seen.choice, []).append(seen)
    for group in groups.values():
        if (count := len(group)) > 1:
            text = cited[group[0].occasion].text
            yield Pattern(CORRECTION, text, "avoid", confidence(count * _REMARK_WEIGHT, 1), group, count)


def _choices(sightings: list[Sighting], cited: dict[str, Record]) -> Iterator[Pattern]:
    """One topic's patterns. A stated rule needs no repeats, and yields only to what the user says later."""
    said = [seen for seen in sightings if seen.memory]
    stated = []
    for place, seen in enumerate(said):
        if seen.way == "rule" and not _is_taken_back(seen, said[:place]):
            is_noted = cited[seen.occasion].kind in BRIEFED
            direction: Literal["prefer", "avoid"] = "prefer" if seen.favoured else "avoid"
            stated.append(Pattern(seen.topic, seen.choice, direction, 1.0, [seen], 1, is_noted))
    yield from stated
    if any(pattern.direction == "prefer" for pattern in stated):
        return
    settled = {pattern.choice for pattern in stated}
    habit = _habit([seen for seen in sightings if seen.favoured and seen.choice not in settled][:_WINDOW])
    for name in dict.fromkeys(seen.choice for seen in said if seen.choice not in settled):
        about = [seen for seen in said if seen.choice == name][:_WINDOW]
        against = [seen for seen in about if not seen.favoured]
        if not about[0].favoured and 2 * len(against) > len(about):
            sure = confidence(len(about) * _REMARK_WEIGHT, len(against) / len(about))
            yield Pattern(about[0].topic, name, "avoid", sure, against, len(about))
            if habit and habit.choice == name:
                habit = None
    if habit:
        yield habit


def _is_taken_back(rule: Sighting, later: list[Sighting]) -> bool:
    """By a later rule on the same choice, or one for a rival."""
    return any(
        other.way == "rule" and (other.choice == rule.choice or (other.favoured and rule.favoured))
        for other in later
    )


def _habit(latest: list[Sighting]) -> Pattern | None:
    """The surest reading of any latest run, so that a new habit takes over as soon as it is one."""
    best: Pattern | None = None
    weights: dict[str, int] = {}
    for count, seen in enumerate(latest, 1):
        weights[seen.choice] = weights.get(seen.choice, 0) + (_REMARK_WEIGHT if seen.memory else 1)
        name, total = max(weights, key=weights.__getitem__), sum(weights.values())
        sure = confidence(total, weights[name] / total)
        if count > 1 and 2 * weights[name] > total and sure >= (best.confidence if best else 0):
            evidence = [other for other in latest[:count] if other.choice == name]
            best = Pattern(seen.topic, name, "prefer", sure, evidence, count)
    return best


def _overruled(found: list[Pattern], topics: dict[str, list[Sighting]]) -> set[str]:
    """The rivals of what the user has asked for."""
    asked = [p for p in found if p.cited and p.direction == "prefer" and p.is_established]
    return {seen.choice for p in asked for seen in topics[p.topic] if seen.choice != p.choice}


def _is_banned(pattern: Pattern, banned: set[str]) -> bool:
    """`npm test` is no habit to pass on once the user has ruled npm out."""
    return bool(banned.intersection(pattern.choice.split()))
