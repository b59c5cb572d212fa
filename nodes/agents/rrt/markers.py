"""Pictures of the tree and of the path."""

from itertools import pairwise

from geofriends.msgs.agent import Marker
from geofriends.msgs.game import Point
from geofriends.msgs.path import ABBREVIATIONS, PathPoint, PointType

from .domain import Domain, Step
from .tree import Tree

_MOST_SEGMENTS = 2500
_TREE, _PATH = "#5c7cfa70", "#d6336c"
_COLORS: dict[PointType, str] = {
    "turning_point": "#1971c2",
    "fall": "#e8590c",
    "morph": "#0b7285",
    "diamond_above": "#7b2cbf",
    "gap": "#a0522d",
    "jump": "#c2255c",
    "double_jump": "#862e2e",
}


def tree_marker(tree: Tree, domain: Domain) -> Marker:
    """Branches that differ only in their diamonds are drawn once."""
    segments: dict[tuple[Point, Point], None] = {}
    for x in tree.nodes:
        if len(segments) >= _MOST_SEGMENTS:
            break
        if x.parent:
            segments |= dict.fromkeys(pairwise([domain.center(x.parent.place), *_line(x.step, domain)]))
    return Marker("tree", "segments", _rounded([end for pair in segments for end in pair]), _TREE, 1.5)


def path_markers(steps: list[Step], points: list[PathPoint], domain: Domain) -> list[Marker]:
    line = _line(steps[0], domain)[1:] + [at for step in steps[1:] for at in _line(step, domain)]
    markers = [Marker("path", "path", _rounded(line), _PATH)]
    for kind, color in _COLORS.items():
        if numbered := [(number, point) for number, point in enumerate(points, 1) if point.type == kind]:
            labels = [f"{number} {ABBREVIATIONS[kind]}" for number, _ in numbered]
            markers.append(Marker("path", "dots", [(p.x, p.y) for _, p in numbered], color, 7, labels))
    return markers


def _line(step: Step, domain: Domain) -> list[Point]:
    return [domain.center(step.start), *step.trail, domain.center(step.to)]


def _rounded(points: list[Point]) -> list[Point]:
    return [(round(x), round(y)) for x, y in points]
