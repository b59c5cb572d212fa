"""Between a plug-in's values, numpy's among them, and the built-in types that a message carries."""

from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def plain(value: object) -> Any:
    return msgspec.to_builtins(value, builtin_types=(bytes,), enc_hook=_from_numpy)


def typed(value: object, kind: type[T]) -> T:
    return msgspec.convert(value, kind, dec_hook=_to_numpy)


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} cannot be sent")
    return value.tolist()


def _to_numpy(kind: Any, value: Any) -> Any:
    if kind.__module__ != "numpy":
        raise NotImplementedError
    import numpy as np

    return np.array(value) if kind.__name__ == "ndarray" else kind(value)


def printable(text: str) -> str:
    """Without the control characters by which a file's text could drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
