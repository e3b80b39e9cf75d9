"""Bubblewrap: this machine's programs, read-only, around a working tree that lives in memory."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from routeaudit.errors import InputError
from routeaudit.files import HOME, PACKAGE, read_text

# No --die-with-parent, which fires when the starting thread ends. The shell ends with its input.
ISOLATION = "--unshare-all --as-pid-1 --new-session --clearenv --cap-drop ALL --hostname sandbox"
SYSTEM = "/usr /bin /sbin /lib /lib64 /etc/alternatives /etc/ld.so.cache"


@contextmanager
def launcher(environment: Path | None, repository: Path | None) -> Iterator[list[str]]:
    pythons = _pythons(environment)
    # Not the whole of a prefix, which may hold a user's settings and other environments.
    parts = [prefix / part for prefix in pythons for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    shown = [*map(Path, SYSTEM.split()), *parts]
    # These hold specs, answers, later commits and perhaps keys, and may lie under /usr.
    private = [folder.resolve() for folder in (Path.cwd(), HOME, PACKAGE, repository) if folder]
    path = ":".join([*(str(prefix / "bin") for prefix in pythons), "/usr/bin", "/bin"])

    command = ["bwrap", *ISOLATION.split(), "--proc", "/proc", "--dev", "/dev"]
    command += ["--tmpfs", "/tmp", "--tmpfs", "/testbed"]
    # Outer folders first, so that an environment inside the study's folder still shows.
    hidden = [folder for folder in private if any(map(folder.is_relative_to, shown))]
    for folder in sorted({*shown, *hidden}):
        show = ["--ro-bind-try", str(folder), str(folder)]
        command += show if folder in shown else ["--tmpfs", str(folder)]
    # People export their keys in these.
    for script in pythons[0].glob("bin/[aA]ctivate*"):
        command += ["--ro-bind", "/dev/null", str(script.resolve())]
    for name, value in {"PATH": path, "HOME": "/tmp", "LANG": "C.UTF-8"}.items():
        command += ["--setenv", name, value]
    yield [*command, "--remount-ro", "/"]


def installed(environment: Path | None) -> list[str]:
    """The Python and the packages that the tests would run on."""
    pythons = _pythons(environment)
    packages = pythons[0].glob("lib/*/site-packages/*.dist-info")
    return [str((pythons[0] / "bin" / "python3").resolve()), *sorted(p.name for p in packages)]


def _pythons(environment: Path | None) -> list[Path]:
    """The prefix whose programs come first, then the one that it was made from."""
    if environment is None:
        return [Path(sys.base_prefix)]
    if not (environment / "bin" / "python3").exists():
        raise InputError(environment, "this is no Python environment", "Name a venv's folder.")
    prefixes = [environment.resolve()]
    if (settings := environment / "pyvenv.cfg").exists():
        for line in read_text(settings).splitlines():
            key, _, value = line.partition("=")
            if key.strip() == "home":
                prefixes.append(Path(value.strip()).parent)
        prefixes.append((environment / "bin" / "python3").resolve().parents[1])
    return prefixes
