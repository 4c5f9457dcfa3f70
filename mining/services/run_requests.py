"""Start a run from the validated data of a form or an API request."""

from collections.abc import Mapping
from typing import Any

from accounts.models import User
from mining.core.literature.files import list_literature_files
from mining.core.notes.options import NoteMiningOptions
from mining.core.notes.sections import parse_sections
from mining.core.notes.tables import list_note_files
from mining.models import Run
from mining.services.inputs import resolve_server_files
from mining.services.literature import build_literature_options, start_literature_run
from mining.services.notes import build_notes_options, start_notes_run


def request_notes_run(request_data: Mapping[str, Any], actor: User) -> Run:
    mining_options = NoteMiningOptions(
        sections=parse_sections(request_data["sections"]),
        untitled=request_data["untitled"],
        months=request_data["months"],
        same_day=request_data["same_day"],
        min_patients=request_data["min_patients"],
    )
    options = build_notes_options(
        mining_options, dates=request_data.get("dates", ""), rare=request_data["rare"], common=request_data["common"]
    )
    uploads = request_data["files"]
    paths = resolve_server_files(request_data.get("path", ""), uploads, list_note_files)
    return start_notes_run(name=request_data["name"], owner=actor, options=options, paths=paths, uploads=uploads)


def request_literature_run(request_data: Mapping[str, Any], actor: User) -> Run:
    options = build_literature_options(
        min_articles=request_data["min_articles"],
        umls_licence=request_data["umls_licence"],
        rare=request_data["rare"],
        common=request_data["common"],
    )
    uploads = request_data["files"]
    paths = resolve_server_files(request_data.get("path", ""), uploads, list_literature_files)
    return start_literature_run(name=request_data["name"], owner=actor, options=options, paths=paths, uploads=uploads)
