"""Small files that ask for a great deal of memory."""

import io
import zipfile

from common.files.tables import write_workbook

NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def build_workbook(rows, shared=""):
    """`rows` is the XML of the sheet's rows, and `shared` the one shared string."""
    parts = {
        "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{NAMESPACE}"><sheetData>{rows}</sheetData></worksheet>',
        "xl/sharedStrings.xml": f'<sst xmlns="{NAMESPACE}"><si><t>{shared}</t></si></sst>',
    }
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(write_workbook([["a"]]))) as plain,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, part in ({name: plain.read(name) for name in plain.namelist()} | parts).items():
            archive.writestr(name, part)
    return buffer.getvalue()


def build_sparse_workbook(column, row):
    return build_workbook(
        f'<row r="1"><c r="A1"><v>1</v></c></row><row r="{row}"><c r="{column}{row}"><v>2</v></c></row>'
    )


def build_repeated_string_workbook(length, cells):
    return build_workbook('<row><c t="s"><v>0</v></c></row>' * cells, "x" * length)
