"""The `pixels` observation: a small image with a channel for each character and one for the diamonds."""

import math
from collections.abc import Sequence

import numpy as np

from geofriends.msgs.game import CHARACTERS, Level
from geofriends.sim import rules
from geofriends.sim.levels.ledges import Array, Run
from geofriends.sim.render.scenes import Scenes, diamonds_of

_PIXEL = 16  # px
SHAPE = rules.ARENA_HEIGHT // _PIXEL, rules.ARENA_WIDTH // _PIXEL, 3
_DIM, _BRIGHT = 110, 255  # what blocks a character, and the character itself


class Pixels:
    def __init__(self, levels: Sequence[Level], run: Run) -> None:
        self._diamonds, self._run = diamonds_of(levels), run
        self._backgrounds = np.zeros((len(levels), *SHAPE), np.uint8)
        for image, level in zip(self._backgrounds, levels, strict=True):
            for channel, who in enumerate(CHARACTERS):
                boxes = [*rules.border(rules.LEFT), *level.obstacles_for(who)]
                edges = np.array([(box.x, box.right, box.y, box.bottom) for box in boxes]) / _PIXEL
                left, right, top, bottom = edges.T
                across, down = _covered(left, right, SHAPE[1]), _covered(top, bottom, SHAPE[0])
                image[..., channel] = (down.T @ across).clip(0, _PIXEL**2) * _DIM // _PIXEL**2

    def observe(self, scenes: Scenes) -> Array:
        images: Array = self._backgrounds[scenes.level]
        self._run(paint_all, self._diamonds, *scenes[:3], images)
        return images


def _covered(low: Array, high: Array, pixels: int) -> Array:
    """How many px of each pixel each stretch covers, rounded up. Whole numbers add up alike in any order."""
    starts = np.arange(pixels)
    shares = np.minimum(high[:, None], starts + 1) - np.maximum(low[:, None], starts)
    return np.asarray(np.ceil(shares.clip(0) * _PIXEL), int)


def paint_all(diamonds: Array, levels: Array, bodies: Array, is_left: Array, images: Array) -> None:
    for game in range(len(levels)):
        image, disc, box = images[game], bodies[game, 0], bodies[game, 1]
        if disc[4]:
            paint(image, 0, disc[0], disc[1], 0.0, 0.0, disc[4])
        if box[4]:  # upright, since agents sense no angle
            paint(image, 1, box[0], box[1], rules.RECTANGLE_AREA / box[4] / 2, box[4] / 2, 0.0)
        for i in range(is_left.shape[1]):
            if is_left[game, i]:
                x, y = diamonds[levels[game], i, 0], diamonds[levels[game], i, 1]
                paint(image, 2, x, y, 0.0, 0.0, rules.DIAMOND_SIDE / 2)


def paint(image: Array, channel: int, x: float, y: float, across: float, down: float, radius: float) -> None:
    """A box of these half sizes, grown by `radius`. Its soft edge shows a move of less than a pixel."""
    x, y, across, down, radius = (
        float(x),
        float(y),
        float(across),
        float(down),
        float(radius),
    )  # numpy's are slow
    top, bottom = int((y - down - radius) / _PIXEL - 0.5), int((y + down + radius) / _PIXEL + 1.5)
    left, right = int((x - across - radius) / _PIXEL - 0.5), int((x + across + radius) / _PIXEL + 1.5)
    for row in range(max(top, 0), min(bottom, image.shape[0])):
        for column in range(max(left, 0), min(right, image.shape[1])):
            dx, dy = abs((column + 0.5) * _PIXEL - x) - across, abs((row + 0.5) * _PIXEL - y) - down
            outside = math.sqrt(dx * dx + dy * dy) if dx > 0 and dy > 0 else max(dx, dy)
            value = int(_BRIGHT * min(0.5 + (radius - outside) / _PIXEL, 1.0))
            if value > image[row, column, channel]:
                image[row, column, channel] = value
