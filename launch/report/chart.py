"""Draws a results table's seconds, at the width of a page's text."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from geofriends.launch.bench.rows import grouped
from geofriends.launch.report.stats import Estimate
from geofriends.launch.report.table import Line
from geofriends.msgs.errors import UserError
from geofriends.msgs.files import replacing
from geofriends.msgs.game import GAMES
from geofriends.msgs.plain import printable

# With no date in it, a file is the same whenever it is drawn.
_METADATA: dict[str, dict[str, Any]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
# Okabe and Ito's colours, which colour-blind readers can tell apart. The hatching is for print in grey.
_COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "----", "oo", "++++")
_MOST_BARS, _MOST_TOTALS, _MOST_TICKS = 120, 40, 20
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "hatch.linewidth": 0.4,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.hashsalt": "geofriends",
}


class NoMatplotlib(UserError):
    pass


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _METADATA:
        raise UserError(f"{path}: a chart is a .png, a .svg or a .pdf")


def save_chart(lines: Sequence[Line], path: Path) -> None:
    """A panel for each world: bars by level, or each player's total where those would be too many."""
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ModuleNotFoundError:
        raise NoMatplotlib("for a chart, `pip install 'geofriends[plot]'` and run this again") from None

    lines = [line for line in lines if line.seconds]
    worlds = grouped(lines, lambda line: line.world).values()
    players = list(dict.fromkeys(line.player for line in lines))
    totals = [min(_MOST_TOTALS, sum(line.level is None for line in own)) for own in worlds]
    heights = [0.9 + 0.2 * n if _is_crowded(own) else 2.6 for own, n in zip(worlds, totals, strict=True)]
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(6.3, sum(heights)), layout="constrained")
        panels = figure.subplots(len(worlds), squeeze=False, height_ratios=heights)[:, 0]
        for axes, own in zip(panels, worlds, strict=True):
            games = {line.game for line in own}
            where = f", in {GAMES[own[0].game]}" if own[0].game and len(games) == 1 else ""
            axes.set_title(printable(own[0].world) + where)
            names = {line.player: _name(line, len(games) > 1) for line in own}
            if _is_crowded(own):
                _draw_totals(axes, own, names)
            else:
                _draw_levels(axes, own, names, players if len(players) <= len(_COLORS) else list(names))
        with replacing(path) as draft:
            suffix = path.suffix.lower()
            figure.savefig(draft, format=suffix[1:], dpi=300, metadata=_METADATA[suffix])


def _is_crowded(lines: Sequence[Line]) -> bool:
    players = len({line.player for line in lines})
    return players > len(_COLORS) or (players > 1 and len(lines) - players > _MOST_BARS)


def _name(line: Line, with_game: bool) -> str:
    name = printable(f"{line.player} ({line.game or 'published'})" if with_game else line.player)
    return name if len(name) <= 50 else f"{name[:20]}…{name[-29:]}"


def _draw_levels(axes: Any, lines: Sequence[Line], names: dict[str, str], styled: Sequence[str]) -> None:
    levels = list(dict.fromkeys(line.level for line in lines if line.level is not None))
    width, handles = 0.8 / len(names), []
    for i, player in enumerate(names):
        own = {e.level: e.seconds for e in lines if e.player == player and e.level is not None and e.seconds}
        bars = axes.bar(
            [levels.index(level) - 0.4 + (i + 0.5) * width for level in own],
            [seconds.mean for seconds in own.values()],
            width,
            yerr=_whiskers(list(own.values())),
            color=_COLORS[styled.index(player)],
            hatch=_HATCHES[styled.index(player)],
            edgecolor="black",
            linewidth=0.4,
            error_kw={"linewidth": 0.8},
        )
        handles.append(bars)
    step = math.ceil(len(levels) / _MOST_TICKS)
    axes.set_xticks(range(0, len(levels), step), map(str, levels[::step]))
    axes.set(xlabel="level", ylabel="mean seconds, 95% interval\n(a failure counts at the limit)")
    axes.set_ylim(bottom=0)
    axes.grid(axis="y")
    columns = max(1, min(4, 75 // (6 + max(map(len, names.values())))))
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 3.5}
    axes.legend(handles, list(names.values()), ncols=columns, frameon=False, **place)
    axes.figure.set_figheight(axes.figure.get_figheight() + 0.18 * math.ceil(len(names) / columns))


def _draw_totals(axes: Any, lines: Sequence[Line], names: dict[str, str]) -> None:
    levels = max(line.levels for line in lines)
    totals = {e.player: e.seconds for e in lines if e.level is None and e.seconds and e.levels == levels}
    best = sorted(totals, key=lambda player: totals[player].mean)[:_MOST_TOTALS]
    shown = {player: total for player, total in totals.items() if player in best}
    means, places = [total.mean for total in shown.values()], range(len(shown))
    axes.errorbar(
        means, places, xerr=_whiskers(list(shown.values())), fmt="o", markersize=4, color=_COLORS[0]
    )
    axes.set_yticks(places, [names[player] for player in shown])
    axes.set(
        xlabel="total seconds, 95% interval\n(a failure counts at the limit)", ylim=(len(shown) - 0.5, -0.5)
    )
    axes.grid(axis="x")
    if len(shown) < len(names):
        axes.set_title(
            f"{axes.get_title()}\nthe fastest {len(shown)} with all levels, of {len(names)} players"
        )


def _whiskers(estimates: Sequence[Estimate]) -> list[list[float]]:
    ends = [(each.mean, *(each.interval or (each.mean, each.mean))) for each in estimates]
    return [[mean - low for mean, low, _ in ends], [high - mean for mean, _, high in ends]]
