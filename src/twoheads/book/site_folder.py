"""The site's folder, in which a build replaces only what an earlier one wrote."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from twoheads.artifact.outputs import check_folder, would_be_lost, write_atomically
from twoheads.book.cache import contents
from twoheads.errors import InputError

LIST = ".twoheads-files"  # a line for each file that a build wrote: its checksum and its name


def _listed(site: Path) -> set[tuple[str, str]]:
    lines = (site / LIST).read_text("utf-8").splitlines() if (site / LIST).exists() else []
    return {line.partition(" ")[::2] for line in lines}


def _save(site: Path, listed: set[tuple[str, str]]) -> None:
    write_atomically(site / LIST, "".join(f"{check} {name}\n" for check, name in sorted(listed)))


def check(site: Path, coming: Iterable[str] = ()) -> None:
    """Refuse another site, an edited page, and a user's file where one of ours is coming."""
    check_folder(site)
    listed = _listed(site)
    if not listed and any(site.rglob("*.html")):
        raise InputError(
            f"{site} holds a site that this version of twoheads did not build. "
            "Move or delete it, or write elsewhere."
        )
    names = sorted({*coming, *(name for _, name in listed)})
    for name, checksum in contents(site, (site / name for name in names)).items():
        if (checksum, name) not in listed:
            raise would_be_lost(site / name)


def replace(site: Path, built: Path) -> None:
    """Move the files of ``built`` into the site. A user's own, such as a CNAME, stay."""
    fresh = contents(built, built.rglob("*"))
    check(site, fresh)
    old, new = _listed(site), {(checksum, name) for name, checksum in fresh.items()}
    _save(site, old | new)  # so that a kill leaves no page that seems edited
    for name in fresh:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(built / name, site / name)
    for name in {name for _, name in old} - fresh.keys():
        (site / name).unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs((site / name).parent)
    _save(site, new)
