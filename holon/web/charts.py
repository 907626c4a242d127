"""Where things stand in the pictures of the last days. Positions and sizes are percentages."""

from collections import Counter
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple, get_args

from holon.core.lanes import Mark, Span, SpanKind
from holon.core.spend import Gauge
from holon.views.activity import Day, Lane, Limit

THINNEST = 0.3  # so that a turn of a second can be seen in a week
COLOURS = 5  # for so many agents; the rest share one
MOST_SPENDERS = 20


class Axis(NamedTuple):
    since: datetime
    until: datetime

    def place(self, instant: datetime) -> float:
        return round(min(max((instant - self.since) / (self.until - self.since), 0), 1) * 100, 2)

    def ticks(self, zone: tzinfo) -> list[tuple[float, str]]:
        is_day = self.until - self.since <= timedelta(days=1)
        midnight = self.since.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
        instants = (midnight + timedelta(hours=4 if is_day else 24) * step for step in range(13))
        return [(self.place(at), f"{at:%H:%M}" if is_day else f"{at:%a}") for at in instants if 4 < self.place(at) < 96]


class Bar(NamedTuple):
    span: Span
    left: float
    width: float


class DrawnLane(NamedTuple):
    lane: Lane
    bars: list[Bar]  # in the order of drawing, so that work lies on top
    marks: list[tuple[float, Mark]]
    totals: dict[str, timedelta]  # by kind of span
    counts: Counter[str]  # by kind of mark


def drawn(lane: Lane, axis: Axis) -> DrawnLane:
    """What would overlap is drawn as one, so a lane's size has a bound however busy the agent was."""
    bars, totals = [], {kind: _time_in(lane, kind) for kind in get_args(SpanKind)}
    totals["wait"] = _time_in(lane, "wait", "you") - totals["you"]  # a wait for the operator is often both
    for kind in get_args(SpanKind):
        spans = [span for span in lane.spans if span.kind == kind]
        for span in _joined(spans, (axis.until - axis.since) * THINNEST / 100):
            left = min(axis.place(span.start), 100 - THINNEST)
            bars.append(Bar(span, left, round(max(axis.place(span.end) - left, THINNEST), 2)))
    apart = {(mark.kind, round(axis.place(mark.at))): mark for mark in lane.marks}
    marks = [(axis.place(mark.at), mark) for _, mark in sorted(apart.items())]
    return DrawnLane(lane, bars, marks, totals, Counter(mark.kind for mark in lane.marks))


def _time_in(lane: Lane, *kinds: SpanKind) -> timedelta:
    spans = _joined([span for span in lane.spans if span.kind in kinds], timedelta())
    return sum((span.end - span.start for span in spans), timedelta())


def _joined(spans: list[Span], gap: timedelta) -> list[Span]:
    joined: list[Span] = []
    for span in spans:
        if joined and span.start - joined[-1].end < gap:
            joined[-1] = Span(kind=span.kind, start=joined[-1].start, end=max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return joined


class Slice(NamedTuple):
    colour: int
    top: float
    height: float


class Column(NamedTuple):
    day: date
    amount: float
    top: float
    slices: list[Slice]


class Spender(NamedTuple):
    agent: str
    colour: int
    today: float
    week: float


class Spending(NamedTuple):
    in_money: bool  # or else in tokens, if no model has a price
    columns: list[Column]
    spenders: list[Spender]  # the largest
    others: int
    limit: float  # the home's, for a day
    limit_top: float | None  # None if it is so far above that the bars would vanish
    today: Gauge | None


def spending(days: list[Day]) -> Spending:
    in_money = any(one.cost for day in days for one in day.agents)
    amounts = [{one.id: one.cost if in_money else one.tokens for one in day.agents} for day in days]
    week: dict[str, float] = {}
    for of_day in amounts:
        week |= {name: week.get(name, 0) + amount for name, amount in of_day.items()}
    ranked = sorted(week, key=week.__getitem__, reverse=True)
    colours = {name: min(rank, COLOURS) for rank, name in enumerate(ranked)}
    limit = next(one.limit for one in days[-1].limits if one.key.startswith("cost" if in_money else "tokens"))
    peak = max(sum(of_day.values()) for of_day in amounts)
    shows_limit = limit <= 4 * peak
    scale = (max(peak, limit) if shows_limit else peak) * 1.15 or 1
    return Spending(
        in_money,
        [_column(day, of_day, colours, scale) for day, of_day in zip(days, amounts, strict=True)],
        [Spender(name, colours[name], amounts[-1].get(name, 0), week[name]) for name in ranked[:MOST_SPENDERS]],
        len(ranked[MOST_SPENDERS:]),
        limit,
        round(100 - limit / scale * 100, 2) if shows_limit else None,
        nearest(days[-1].limits, in_money),
    )


def _column(day: Day, amounts: dict[str, float], colours: dict[str, int], scale: float) -> Column:
    slices, top = [], 100.0
    for colour in range(COLOURS + 1):
        if height := sum(amount for name, amount in amounts.items() if colours[name] == colour) / scale * 100:
            top -= height
            slices.append(Slice(colour, round(top, 2), round(height, 2)))
    return Column(date.fromisoformat(day.id), sum(amounts.values()), round(top, 2), slices)


def nearest(limits: list[Limit], in_money: bool) -> Gauge | None:
    """The limit that will be reached first. While nothing is used, it is the one in the picture's unit."""
    gauges = [Gauge(one.key, one.used, one.limit) for one in limits if one.limit]
    return max(
        gauges, key=lambda gauge: (gauge.used / gauge.limit, gauge.key.startswith("cost") == in_money), default=None
    )
