"""How a command line's words are given to options."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

from geofriends.launch.graph.description import given_twice

_REMAP = ("--remap", "-m")
_OPTIONS = ("--topics", "--exclude-topics", *_REMAP)


class SeveralWords(TyperCommand):
    """Lets an option take several words, as `--topics /level /state` does in ROS 2."""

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


class OnceEach(TyperGroup):
    """Refuses a second value for an option that takes one, on every command beneath this group."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        found = super().resolve_command(ctx, args)
        command: Any = found[1]
        words = list(found[2])
        while isinstance(command, TyperGroup) and words:
            command = command.get_command(ctx, words.pop(0))
        if command:
            trial = command.context_class(command, ctx, resilient_parsing=True, **command.context_settings)
            _, _, given = command.make_parser(trial).parse_args(words)
            for option in given:
                if given.count(option) > 1 and not (option.multiple or option.is_flag):
                    raise given_twice(option.opts[0], option.opts[0])
        return found
