"""Refusing to open a second budget for a study that was only renamed, or run from elsewhere.

A budget belongs to a study's name and a ledger's path. By default, the first follows the study
file's name and the second the working folder, so both can change unmeant.
"""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from routeaudit.config.base import read_yaml
from routeaudit.config.spending import Spending
from routeaudit.config.study import Study, folder_name
from routeaudit.errors import InputError
from routeaudit.files import digest
from routeaudit.ledger.journal import Journal
from routeaudit.ledger.store import Ledger
from routeaudit.words import dollars


class Opened(BaseModel):
    """A note in the user's own folder, since the next run may start where no ledger is."""

    study: str
    file: Path
    ledger: Path


def refuse_a_second_budget(study: Study, file: Path) -> None:
    if not any(provider.base_url for provider in study.known_models.providers.values()):
        return  # The dollars are pretend.
    notes, file = user_state_path("routeaudit") / "budgets", file.resolve()
    for stage in (stages := study.paying_stages):
        ledger = Ledger(stage.ledger)
        if not ledger.journal(study.study).exists():
            known = _read(notes)
            _refuse_another_folder(study.study, file, stage, known, [s.ledger for s in stages])
            _refuse_another_name(file, ledger, known)
        note = Opened(study=study.study, file=file, ledger=ledger.root.resolve())
        with suppress(OSError):  # A home folder may be read-only.
            notes.mkdir(parents=True, exist_ok=True)
            name = digest([note.study, str(note.ledger)])
            (notes / name).write_text(note.model_dump_json(), encoding="utf-8")


def _read(notes: Path) -> list[Opened]:
    known = []
    for path in sorted(notes.glob("*")):
        with suppress(OSError, ValidationError):
            known.append(Opened.model_validate_json(path.read_bytes()))
    return known


def _refuse_another_folder(
    name: str, file: Path, stage: Spending, known: list[Opened], own: list[Path]
) -> None:
    if stage.ledger.expanduser().is_absolute():
        return
    has_name = "study" in read_yaml(file)[0]
    for note in known:
        was_renamed = not has_name and note.file.parent == file.parent
        is_this = note.file == file or not note.file.exists()
        if is_this and (note.study == name or (was_renamed and note.file != file)):
            _refuse_if_spent(file, note.study, note.ledger, own)
    for folder in file.parents[:2]:
        _refuse_if_spent(file, name, (folder / stage.ledger).resolve(), own)


def _refuse_if_spent(file: Path, name: str, root: Path, own: list[Path]) -> None:
    journal = Ledger(root).journal(name)
    if journal.exists() and root not in {path.expanduser().resolve() for path in own}:
        problem = (
            f"the study '{name}' has spent {dollars(Journal(journal).spent)} from {root}, and from "
            "this folder it would open another ledger and buy everything again"
        )
        remedy = f"Set `ledger: {root}` to go on, or another full path to start afresh."
        raise InputError(file, problem, remedy)


def _refuse_another_name(file: Path, ledger: Ledger, known: list[Opened]) -> None:
    if "study" in read_yaml(file)[0] or not (ledger.root / "tapes").exists():
        return
    notes = [note for note in known if note.ledger == ledger.root.resolve()]
    files = [note.file for note in notes]
    names = {*map(_name_in, [*files, *file.parent.glob("*.y*ml")])}
    for journal in [*ledger.journals(), *(ledger.journal(note.study) for note in notes)]:
        if journal.stem not in names:
            problem = (
                f"the study '{journal.stem}' has spent from this ledger and its file is gone, so "
                "this may be that study under a new name"
            )
            remedy = (
                f"Add `study: {journal.stem}` to go on with its budget, or "
                f"`study: {folder_name(file.stem)}` to open a new one."
            )
            raise InputError(file, problem, remedy)


def _name_in(file: Path) -> str | None:
    with suppress(InputError):
        return str(read_yaml(file)[0].get("study") or folder_name(file.stem))
    return None
