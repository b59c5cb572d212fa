"""Writes a figure as PNG, SVG or GIF."""

import math
from collections.abc import Collection
from pathlib import Path

from PIL import Image

from geofriends.launch.draw.figure import Figure
from geofriends.launch.draw.run import Run
from geofriends.msgs.errors import UserError
from geofriends.msgs.files import replacing
from geofriends.sim import rules
from geofriends.sim.render.lettering import TEXT_SIZE
from geofriends.sim.render.raster import rasterize
from geofriends.sim.render.svg import to_svg

_GIF_STEP = 4  # frames of the game in one of the animation
_GIF_MOST = 500  # a longer run is sped up
_GIF_HOLD_MS = 1200
_GIF_SCALE = 0.625
_GIF_TEXT_SIZE = 30  # about that of 20-point type on a slide that the animation fills


def save(
    run: Run,
    path: Path,
    layers: Collection[str],
    frame: int | None = None,
    text_size: float | None = None,
    scale: float | None = None,
    grid: bool = False,
) -> None:
    with replacing(path) as draft:
        match suffix := path.suffix.lower():
            case ".svg" | ".png":
                figure = Figure(run, layers, text_size or TEXT_SIZE, grid)
                still = figure.summary() if frame is None else figure.moment(frame)
                if suffix == ".svg":
                    draft.write_text(to_svg(still, scale or 1), encoding="utf-8")
                else:
                    rasterize(still, scale or 1).save(draft)
            case ".gif" if scale and scale > 1:
                raise UserError("an animation's scale is at most 1, as all its frames are held in memory")
            case ".gif" if frame is not None:
                raise UserError("--frame draws a still picture, whose name must end in .png or .svg")
            case ".gif" if len(run.states) > 1:
                _save_gif(Figure(run, layers, text_size or _GIF_TEXT_SIZE, grid), draft, scale or _GIF_SCALE)
            case ".gif":
                raise UserError("only a log can be animated; record one with `gf launch --record`")
            case _:
                raise UserError(f"{path}: the name must end in .png, .svg or .gif")


def _save_gif(figure: Figure, path: Path, scale: float) -> None:
    states = figure.run.states
    step = max(_GIF_STEP, math.ceil(len(states) / _GIF_MOST))
    states = [*states[:-1:step], states[-1]]
    # One palette for every frame: nothing flickers, and only what moves is stored.
    samples = [rasterize(each, scale) for each in figure.moments(states[:: -math.ceil(len(states) / 4)])]
    width, height = samples[0].size
    sheet = Image.new("RGB", (width, height * len(samples)))
    for row, sample in enumerate(samples):
        sheet.paste(sample, (0, row * height))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (
        rasterize(each, scale).quantize(palette=palette, dither=Image.Dither.NONE)
        for each in figure.moments(states)
    )
    frame_ms = _GIF_STEP * 1000 // rules.FRAMES_PER_SECOND
    first.save(
        path, save_all=True, append_images=rest, loop=0, duration=[frame_ms] * len(rest) + [_GIF_HOLD_MS]
    )
