"""How far a project's memories have faded, and how far they will."""

import heapq
from collections import Counter
from collections.abc import Iterable

from pydantic import BaseModel

from slm_mcp.lifecycle.ageing import Ageing
from slm_mcp.maths.retention import TIERS, TierName, tier
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, entry_fields
from slm_mcp.operations.registry import Reply, operation
from slm_mcp.store import memories, usage
from slm_mcp.store.database import Connection
from slm_mcp.store.usage import DAY, Wear
from slm_mcp.text.tables import table

_BINS = 20  # the edges of the tiers are multiples of 1/20
_FORECAST_DAYS = range(0, 721, 30)
_FORECAST_SAMPLE = 1000
_FAINTEST = 5
_CONVERSATION = ("episode", "summary")


class Filled(BaseModel):
    name: TierName
    above: float
    bits: int
    memories: int


class Outlook(BaseModel):
    days: int
    shares: list[float]  # in the order of the tiers


class Fading(Entry):
    retention: float


class Retention(Reply):
    total: int
    tiers: list[Filled]
    histogram: list[int]  # equal bins of retention, from 0 to 1
    forecast: list[Outlook]
    faintest: list[Fading]

    def render(self) -> str:
        rows = [
            (
                own.name,
                own.memories,
                f"above {own.above:.0%}" if own.bits else "less",
                f"{own.bits}-bit" if own.bits else "none",
            )
            for own in self.tiers
        ]
        faintest = [f"{note.line(30)} ({note.retention:.0%})" for note in self.faintest]
        listed = table(("tier", "memories", "retention", "vectors"), rows)
        return "\n".join([listed, *(["", "Faintest notes:", *faintest] if faintest else [])])


def _alike(worn: Iterable[Wear]) -> Counter[Wear]:
    """Turns that age alike, as a day's mostly do, are counted together. A note's text matters, so each stands alone."""
    return Counter(
        wear._replace(num=0, last=usage.day_of(wear.last) * DAY) if wear.kind in _CONVERSATION else wear
        for wear in worn
    )


def _tally[Key](counted: Iterable[tuple[Key, int]]) -> Counter[Key]:
    total: Counter[Key] = Counter()
    for key, count in counted:
        total[key] += count
    return total


def _forecast(db: Connection, worn: list[Wear], now: float) -> list[Outlook]:
    sample = worn[:: len(worn) // _FORECAST_SAMPLE + 1]
    # Whether an uncompressed note reads as a rule is slow to find out, and need be asked only once.
    farthest = Ageing(db, now, now + _FORECAST_DAYS[-1] * DAY)
    sample = [wear._replace(pinned=farthest.retention(wear) == 1, bits=0) for wear in sample]
    alike, outlooks = _alike(sample), []
    for days in _FORECAST_DAYS if sample else ():
        ageing = Ageing(db, now, now + days * DAY)
        counts = _tally((tier(ageing.retention(wear)), count) for wear, count in alike.items())
        outlooks.append(Outlook(days=days, shares=[round(counts[own] / len(sample), 4) for own in TIERS]))
    return outlooks


@operation("retention", example="slm retention", bulk=True)
def retention(call: Call) -> Retention:
    """Show how many of this project's and global memories are in each tier, and which notes are faintest.

    The JSON reply adds a forecast, made from an even sample, of the tiers if nothing were used again.
    """
    scope, now = call.project.visible, call.engine.clock()
    with call.engine.store.read() as db:
        nums = (num for (num,) in memories.columns(db, "num", scope, None))
        worn = [wear for wear in usage.wear_of(db, nums) if wear.is_active]
        ageing = Ageing(db, now, now)
        kept = [(wear, ageing.retention(wear), count) for wear, count in _alike(worn).items()]
        notes = (
            (share, wear.num)
            for wear, share, _ in kept
            if wear.kind not in _CONVERSATION and share <= TIERS[0].above
        )
        faintest = heapq.nsmallest(_FAINTEST, notes)
        records = memories.by_nums(db, [num for _, num in faintest])
        forecast = _forecast(db, worn, now)
    counts = _tally((tier(share), count) for _, share, count in kept)
    bins = _tally((min(int(share * _BINS), _BINS - 1), count) for _, share, count in kept)
    return Retention(
        total=len(worn),
        tiers=[Filled(**own._asdict(), memories=counts[own]) for own in TIERS],
        histogram=[bins[place] for place in range(_BINS)],
        forecast=forecast,
        faintest=[
            Fading(**fields, retention=round(share, 3))
            for fields, (share, _) in zip(entry_fields(call, records), faintest, strict=True)
        ],
    )
