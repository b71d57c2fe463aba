"""A figure beside its target, and the Markdown table of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import median

Unit = Callable[[float], str]


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.3g} ms"


def size(value: float) -> str:
    return f"{value / 1e6:,.1f} MB" if value >= 1e6 else f"{value / 1e3:.1f} kB"


def nanoseconds(value: float) -> str:
    return f"{value:.1f} ns"


def factor(value: float) -> str:
    return f"{value:.2f}x"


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
                  with_range(ratios, factor),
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


def slowdown(title: str, ours_s: list[float], alone_s: list[float], at_most: float) -> Figure:
    """The share by which a workload takes longer under Sonde."""
    return bounded(title, (slow / fast - 1 for slow, fast in zip(ours_s, alone_s, strict=True)),
                   at_most=at_most, sonde=seconds(median(ours_s)), peer=f"alone {seconds(median(alone_s))}")


def limited(title: str, unit: Unit, values: Iterable[float], at_most: float | None, sonde: str = "",
            peer: str = "") -> Figure:
    """Any other figure with an upper bound, or with none. Its median over the rounds decides."""
    results = list(values)
    return Figure(title, sonde, peer, with_range(results, unit),
                  f"at most {unit(at_most)}" if at_most else "",
                  median(results) <= at_most if at_most else None)


def with_range(values: list[float], unit: Unit) -> str:
    low, high = unit(min(values)), unit(max(values))
    return unit(median(values)) + ("" if low == high else f" ({low} to {high})")


HEADER = "| Figure | Sonde | Beside it | Result | Target | Met |\n|---|---|---|---|---|---|"


def table_row(figure: Figure) -> str:
    met = {True: "yes", False: "**no**", None: ""}[figure.met]
    return f"| {' | '.join([figure.title, figure.sonde, figure.peer, figure.result, figure.target, met])} |"
