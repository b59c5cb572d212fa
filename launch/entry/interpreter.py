"""A Python with libraries, for a machine that may be of another kind than this one."""

import asyncio
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import distributions
from pathlib import Path

import rattler
import uv

from geofriends.launch.entry.protocol import PLATFORMS, Platform
from geofriends.msgs.errors import UserError
from geofriends.msgs.files import contents

NAME = f"python{sys.version_info.major}.{sys.version_info.minor}"  # as here, so that pickles load
_GLIBC = "2.35"  # of Ubuntu 22.04
_MACHINES = {platform: machine for machine, platform in PLATFORMS.items()}
_UNUSED = r"test|idlelib|tkinter|turtledemo|ensurepip|lib2to3|pydoc_data|config-.*|_tkinter\..*|__pycache__"
_MAX_REQUIREMENTS_BYTES = 1 << 20
_GEOFRIENDS = r"(?i)^geofriends(?![\w.-])|^-e .*[=/]geofriends/?(\[.*\])?$"


def fetch_python(folder: Path, platform: Platform) -> Iterator[tuple[Path, Path]]:
    """conda-forge's build. Gives each file that is needed, after its place in the tree."""
    try:
        asyncio.run(_install(folder, platform))
    except Exception as error:  # each of rattler's steps has a class of its own
        raise UserError(f"cannot fetch {NAME} for {platform}: {' '.join(str(error).split())}") from None
    files = [folder / "bin" / NAME]
    for file in sorted((folder / "lib" / NAME).rglob("*")):
        if file.is_file() and not any(re.fullmatch(_UNUSED, part) for part in file.relative_to(folder).parts):
            files.append(file)
    # A shared library is needed if a program that is needed names it.
    spare = {file.name.encode(): file for file in (folder / "lib").glob("lib*.so.*")}
    for file in files:
        if (data := file.read_bytes()).startswith(b"\x7fELF"):
            named = set(re.findall(rb"\0(lib[\w+.-]+\.so\.[\d.]+)(?=\0)", data))
            files += [spare.pop(name) for name in sorted(named & spare.keys())]
        yield file.relative_to(folder), file


async def _install(folder: Path, platform: Platform) -> None:
    glibc = rattler.GenericVirtualPackage(
        rattler.PackageName("__glibc"), rattler.Version(_GLIBC), rattler.BuildString("0")
    )
    wanted = [f"python {NAME.removeprefix('python')}.*"]
    records = await rattler.solve(
        ["conda-forge"], wanted, platforms=[platform, "noarch"], virtual_packages=[glibc]
    )
    await rattler.install(
        records,
        folder,
        platform=rattler.Subdir(platform),
        execute_link_scripts=False,
        show_progress=False,
        alternative_target_prefix="/python",  # it finds its real folder when it starts
    )


def resolve(names: Iterable[str], requirements: Path | None, platform: Platform, pins: Path) -> list[str]:
    """Writes `pins`, with the versions that are installed here wherever they will do, and lists them."""
    lines = list(names)
    if requirements:
        with contents(requirements, str(requirements), _MAX_REQUIREMENTS_BYTES) as data:
            # PowerShell's `pip freeze >` writes UTF-16, and lists geofriends, which is in the zip anyway.
            text = data.decode("utf-16" if data[:2] == b"\xff\xfe" else "utf-8-sig")
        lines += [line for line in text.splitlines() if not re.search(_GEOFRIENDS, line.strip())]
    pins.write_text("".join(f"{each.name}=={each.version}\n" for each in distributions()))
    emit = "--no-header", "--no-annotate", "--emit-index-url", "--emit-find-links"
    _uv_pip(["compile", "-", "-o", str(pins), *emit], platform, requirements, "\n".join(lines))
    lines = pins.read_text().splitlines()
    if editable := next((line for line in lines if line.startswith("-e ")), None):
        raise UserError(f"`{editable}` is only on this machine; make a wheel with `pip wheel`, and list that")
    return [line for line in lines if line[:1].isalnum()]


def fetch_libraries(
    folder: Path, pins: Path, requirements: Path | None, platform: Platform
) -> Iterator[tuple[Path, Path]]:
    """Gives each file that is needed, after its place in site-packages."""
    _uv_pip(["install", "--no-deps", "-r", str(pins), "--target", str(folder)], platform, requirements)
    for file in sorted(folder.rglob("*")):
        *folders, name = parts = file.relative_to(folder).parts
        is_test = "tests" in folders and (name.startswith("test_") or "data" in folders)
        names_this_machine = parts[0] == "bin" or name in ("direct_url.json", "uv_cache.json")
        if file.is_file() and not (is_test or names_this_machine or file.suffix in (".pyi", ".a")):
            yield Path(*parts), file


def _uv_pip(words: list[str], platform: Platform, requirements: Path | None, text: str = "") -> None:
    """Unlike pip, uv takes a requirement's conditions to be about the other machine."""
    target = f"{_MACHINES[platform]}-manylinux_{_GLIBC.replace('.', '_')}"
    options = "--python", sys.executable, "--python-platform", target, "--only-binary", ":all:", "--quiet"
    done = subprocess.run(
        [uv.find_uv_bin(), "pip", *words, *options, "--color", "never"],
        cwd=requirements and requirements.parent,
        input=text,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        said = " ".join(done.stderr.partition("hint:")[0].split()).removeprefix("error: ")
        causes = re.findall(r"ecause (.*?)(?: and only the|, we can conclude| we can conclude)", said)
        raise UserError(f"the libraries cannot be had for {platform}: {'; '.join(causes[-2:]) or said}")
