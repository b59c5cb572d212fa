"""Paints a picture as pixels."""

from collections.abc import Iterable, Sequence

from PIL import Image, ImageDraw, ImageFont

from geofriends.msgs.game import Point
from geofriends.sim import rules
from geofriends.sim.picture import COLORS, Disc, Line, Polygon, Shape, Text


def rasterize(shapes: Iterable[Shape], scale: float = 1.0, smooth: int = 2) -> Image.Image:
    """An RGB image, `scale` pixels to one of the game's. `smooth` is the supersampling."""
    zoom = scale * smooth
    size = round(rules.ARENA_WIDTH * scale) * smooth, round(rules.ARENA_HEIGHT * scale) * smooth
    image = Image.new("RGB", size)
    pen = ImageDraw.Draw(image, "RGBA")
    thin = max(1, round(zoom))

    def zoomed(points: Sequence[Point]) -> list[Point]:
        return [(x * zoom, y * zoom) for x, y in points]

    for shape in shapes:
        match shape:
            case Polygon(points, fill, outline):
                pen.polygon(zoomed(points), fill)
                if outline:
                    pen.line(zoomed([*points, points[0]]), outline, thin)
            case Line(points, color, width):
                pen.line(zoomed(points), color, max(1, round(width * zoom)))
            case Disc((x, y), radius, fill, outline):
                pen.ellipse(zoomed([(x - radius, y - radius), (x + radius, y + radius)]), fill, outline, thin)
            case Text(at, text, color, text_size):
                font = ImageFont.load_default(text_size * zoom)
                halo = COLORS["black"] if color == "#ffffff" else "#ffffff"
                line = " ".join(text.split())
                pen.text(zoomed([at])[0], line, color, font, "lm", stroke_width=2 * thin, stroke_fill=halo)
    return image.reduce(smooth)
