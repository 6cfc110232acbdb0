"""Loop headers over every integer type, up to the ends of its range.

Each is worked out in unbounded integers, so that it runs at most MOST_TRIPS times and no step
overflows. Its start, limit and step differ from launch to launch.
"""

import random
from dataclasses import dataclass

LAUNCHES = 3  # as in shared.h
MOST_TRIPS = 23
COUNTERS = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64, 64)]


def range_of(kind: str) -> tuple[int, int]:
    count = 1 << int(kind.strip("uint_"))
    return (0, count - 1) if kind.startswith("u") else (-count // 2, count // 2 - 1)


def literal(kind: str, number: int) -> str:
    return f"(({kind}){number % 2**64}UL)"


@dataclass
class Header:
    kind: str
    limit_kind: str
    relation: str
    is_downward: bool
    has_unit_step: bool
    firsts: list[int]  # these have one number for each launch
    limits: list[int]
    steps: list[int]


def one_launch(chooser: random.Random, header: Header, is_endless: bool) -> tuple[int, int, int]:
    """The first value, the limit and the step. A downward loop is an upward one, mirrored."""
    least, most = range_of(header.kind)
    pick, room = chooser.choice, most - least
    trips = MOST_TRIPS if is_endless else pick([0, 1, 2, *range(MOST_TRIPS + 1)])
    widest = min(room // (trips + 1), most)
    step = 1 if header.has_unit_step else min(pick([1, 2, 3, 7, 5000, widest // 3, widest]), widest)
    step = max(step, 1)
    latest = most - trips * step
    origin = least + most if header.is_downward else 0  # what mirrors to 0
    near = [least, latest, latest, origin, origin + 1, origin - trips * step, origin - 5]
    near += [2**31 - 9, 2**32 - 9, 2**60 - 9, 2**61 - 9, 2**63 - 9, chooser.randint(least, latest)]
    first = min(max(pick(near), least), latest)
    end, is_inclusive = first + trips * step, "=" in header.relation
    if is_endless:
        limit = most - pick([0, 0, 1]) * (end < most)
    elif header.relation == "!=":
        limit = end
    elif trips:
        limit = end - is_inclusive - pick([0, step - 1, chooser.randrange(step)])
    else:
        first = pick([max(first, least + 1), most])
        limit = pick([first - is_inclusive, least])
    if header.is_downward:
        return least + most - first, least + most - limit, step
    return first, limit, step


def random_header(chooser: random.Random, is_endless: bool) -> Header:
    """An endless one has the end of its type for a limit, and must be left by a break."""
    pick = chooser.choice
    kind, is_downward, has_unit_step = pick(COUNTERS), pick([False, False, True]), pick([0, 1]) == 1
    relation = ">" if is_downward else "<"
    relation = pick([relation, f"{relation}=", "!=" if has_unit_step else relation])
    header = Header(kind, kind, relation, is_downward, has_unit_step, [], [], [])
    launches = [one_launch(chooser, header, is_endless) for _ in range(LAUNCHES)]
    if pick([False, False, True]):
        launches = launches[:1] * LAUNCHES
    header.firsts, header.limits, header.steps = (list(c) for c in zip(*launches, strict=True))

    # Another type serves for the limit if the comparison then changes no value.
    other = pick(COUNTERS)
    least, most = range_of(other)
    is_positive = min(header.firsts + header.limits) >= 0 and not is_downward
    keeps_values = is_positive or other.startswith("u") == kind.startswith("u")
    if keeps_values and all(least <= limit <= most for limit in header.limits):
        header.limit_kind = other
    return header
