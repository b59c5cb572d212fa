"""Paints a picture as SVG.

ImageMagick reads neither a list of fonts nor an opacity, and takes the last value that it sees. So these are
given twice: in `style`, which other programs prefer, and after that as attributes that it can read.
"""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from geofriends.msgs.game import Point
from geofriends.sim import rules
from geofriends.sim.render.shapes import Disc, Line, Picture, Polygon, Text

_FONT = {
    "style": "font-family:DejaVu Sans,Noto Sans,Helvetica,Arial,sans-serif",
    "font-family": "DejaVu Sans",
}


def to_svg(picture: Picture, scale: float = 1.0) -> str:
    size = {"viewBox": f"0 0 {rules.ARENA_WIDTH} {picture.height}"}
    size |= {"width": f"{rules.ARENA_WIDTH * scale:g}", "height": f"{picture.height * scale:g}"}
    usual = _FONT | {"stroke": "none", "stroke-linejoin": "round"}
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg"} | size | usual)
    for shape in picture.shapes:
        match shape:
            case Polygon(points, fill, outline):
                SubElement(root, "polygon", _points(points) | _paint(fill=fill, stroke=outline))
            case Line(points, color, width):
                stroke = _paint(stroke=color) | {"stroke-width": f"{width:g}", "fill": "none"}
                SubElement(root, "polyline", _points(points) | stroke)
            case Disc((x, y), radius, fill, outline):
                disc = {"cx": f"{x:.1f}", "cy": f"{y:.1f}", "r": f"{radius:.1f}"}
                SubElement(root, "circle", disc | _paint(fill=fill, stroke=outline))
            case Text((x, _), text, color, text_size, centered):
                place = {"x": f"{x:.1f}", "y": f"{shape.baseline:.1f}", "font-size": f"{text_size:g}"}
                place |= {"text-anchor": "middle"} if centered else {}
                SubElement(root, "text", place | _paint(fill=color)).text = text
    return tostring(root, encoding="unicode")


def _points(points: Sequence[Point]) -> dict[str, str]:
    return {"points": " ".join(f"{x:.1f},{y:.1f}" for x, y in points)}


def _paint(**colors: str | None) -> dict[str, str]:
    """Opacity stands apart, since the tools that put SVG in a paper do not read #rrggbbaa."""
    style, attributes = [], {}
    for role, color in colors.items():
        if color and color[7:]:
            red, green, blue, alpha = bytes.fromhex(color[1:])
            style.append(f"{role}:{color[:7]};{role}-opacity:{alpha / 255:.2f}")
            attributes[role] = f"rgba({red},{green},{blue},{alpha / 255:.2f})"
        elif color:
            attributes[role] = color
    return ({"style": ";".join(style)} if style else {}) | attributes
