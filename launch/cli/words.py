"""Lets an option take several words, as `--topics /level /state` does in ROS 2."""

from typing import Any

from typer.core import TyperCommand

_REMAP = ("--remap", "-m")
_OPTIONS = ("--topics", "--exclude-topics", *_REMAP)


class SeveralWords(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        option = None
        for word in args:
            if word.startswith("-") or word.endswith(".mcap") or (":=" in word and option not in _REMAP):
                option = word if word in _OPTIONS else None
            elif option and words[-1] != option:
                words.append(option)
            words.append(word)
        return super().parse_args(ctx, words)
