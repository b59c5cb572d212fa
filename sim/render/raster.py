"""Paints a picture as pixels."""

from collections.abc import Sequence

from PIL import Image, ImageDraw

from geofriends.msgs.game import Point
from geofriends.sim import rules
from geofriends.sim.render.lettering import font
from geofriends.sim.render.shapes import Disc, Line, Picture, Polygon, Text


def rasterize(picture: Picture, scale: float = 1.0, smooth: int = 2) -> Image.Image:
    """An RGB image, `scale` pixels to one of the game's. `smooth` is the supersampling."""
    zoom = scale * smooth
    size = round(rules.ARENA_WIDTH * scale) * smooth, round(picture.height * scale) * smooth
    image = Image.new("RGB", size)
    pen = ImageDraw.Draw(image, "RGBA")
    thin = max(1, round(zoom))

    def zoomed(points: Sequence[Point]) -> list[Point]:
        return [(x * zoom, y * zoom) for x, y in points]

    for shape in picture.shapes:
        match shape:
            case Polygon(points, fill, outline):
                pen.polygon(zoomed(points), fill)
                if outline:
                    pen.line(zoomed([*points, points[0]]), outline, thin)
            case Line(points, color, width):
                pen.line(zoomed(points), color, max(1, round(width * zoom)))
            case Disc((x, y), radius, fill, outline):
                pen.ellipse(zoomed([(x - radius, y - radius), (x + radius, y + radius)]), fill, outline, thin)
            case Text((x, _), text, color, text_size, centered):
                (at,) = zoomed([(x, shape.baseline)])
                pen.text(at, text, color, font(max(1.0, text_size * zoom)), "ms" if centered else "ls")
    return image.reduce(smooth)
