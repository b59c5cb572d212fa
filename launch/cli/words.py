"""Lets an option take several words, as `--topics /level /state` does in ROS 2."""

from typing import Any

from typer.core import TyperCommand

_OPTIONS = ("--topics", "--exclude-topics", "--remap", "-m")


class SeveralWords(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        option = None
        for word in args:
            if word.startswith("-") or word.endswith(".mcap"):
                option = word if word in _OPTIONS else None
            elif option and words[-1] != option:
                words.append(option)
            words.append(word)
        return super().parse_args(ctx, words)
