"""A figure beside its target, and the Markdown table of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import median

Unit = Callable[[float], str]


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.3g} ms"


def size(value: float) -> str:
    return f"{value / 1e6:,.1f} MB" if value >= 1e6 else f"{value / 1e3:.1f} kB"


def percent(value: float) -> str:
    return f"{value:.2%}"


@dataclass(frozen=True)
class Figure:
    """`met` is None for a figure that has no target."""

    title: str
    sonde: str = ""
    peer: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None


def ratio(title: str, unit: Unit, ours: Iterable[float], theirs: Iterable[float],
          target: float | None = None, peer: str = "perf") -> Figure:
    """How many times less Sonde needs: the median over the rounds, and their range."""
    pairs = list(zip(ours, theirs, strict=True))
    ratios = [their / our for our, their in pairs]
    result = median(ratios)
    return Figure(title, unit(median(our for our, _ in pairs)),
                  f"{peer} {unit(median(their for _, their in pairs))}",
                  with_range(ratios, lambda value: f"{value:.2f}x"),
                  f"at least {target:g}x" if target else "", result >= target if target else None)


def bounded(title: str, values: Iterable[float], *, at_least: float | None = None,
            at_most: float | None = None, sonde: str = "", peer: str = "") -> Figure:
    """A share with one bound. Its median over the rounds decides."""
    shares = list(values)
    if at_least is not None:
        target, met = f"at least {at_least * 100:g}%", median(shares) >= at_least
    else:
        assert at_most is not None
        target, met = f"at most {at_most * 100:g}%", median(shares) <= at_most
    return Figure(title, sonde, peer, with_range(shares, percent), target, met)


def with_range(values: list[float], unit: Unit) -> str:
    low, high = unit(min(values)), unit(max(values))
    return unit(median(values)) + ("" if low == high else f" ({low} to {high})")


HEADER = "| Figure | Sonde | Beside it | Result | Target | Met |\n|---|---|---|---|---|---|"


def table_row(figure: Figure) -> str:
    met = {True: "yes", False: "**no**", None: ""}[figure.met]
    return f"| {' | '.join([figure.title, figure.sonde, figure.peer, figure.result, figure.target, met])} |"
