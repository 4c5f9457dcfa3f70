"""Responses that send a file."""

import io
from collections.abc import Iterable, Sequence

from django.http import FileResponse

from common.errors import NotFoundError
from common.files.tables import Cell, write_csv, write_workbook


def build_file_response(data: bytes, filename: str) -> FileResponse:
    return FileResponse(io.BytesIO(data), as_attachment=True, filename="".join(filter(str.isprintable, filename)))


def build_table_response(rows: Iterable[Sequence[Cell]], stem: str, suffix: str) -> FileResponse:
    if suffix not in ("csv", "xlsx"):
        raise NotFoundError("A table is offered as csv or xlsx.")
    return build_file_response(write_workbook(rows) if suffix == "xlsx" else write_csv(rows), f"{stem}.{suffix}")
