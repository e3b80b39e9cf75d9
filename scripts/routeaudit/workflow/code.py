"""Fingerprints of the code behind a rule. Snakemake can't see what a job imports."""

from functools import cache

import grimp

from routeaudit.files import PACKAGE, digest, file_digest
from routeaudit.readers import formats


def code_digest(*modules: str) -> str:
    """Changes when one of these modules does, or any module of ours that they import."""
    used = set(modules).union(*map(_imports().find_upstream_modules, modules))
    if formats.__name__ in used:  # It loads each reader by name.
        readers = {f"routeaudit.readers.{known.module}" for known in formats.FORMATS.values()}
        readers &= _imports().modules
        used = used.union(readers, *map(_imports().find_upstream_modules, readers))
    return digest({module: _module_digest(module) for module in used})


@cache
def _imports() -> grimp.ImportGraph:
    return grimp.build_graph("routeaudit", cache_dir=None)


@cache
def _module_digest(module: str) -> str:
    """A module's data files share its name, as `page.html.jinja` does with `page.py`."""
    path = PACKAGE.parent.joinpath(*module.split("."))
    files = [path / "__init__.py"] if path.is_dir() else path.parent.glob(f"{path.name}.*")
    return digest(sorted(map(file_digest, files)))
