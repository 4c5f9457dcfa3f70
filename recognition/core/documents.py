"""Read the documents in a text or JSON file."""

from pathlib import Path
from typing import Any, NamedTuple

from common.errors import FileFormatError
from common.files.input_files import InputFile

JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}


class Document(NamedTuple):
    id: Any
    text: str


def read_documents(path: Path) -> list[Document]:
    """Return a document for each JSON record in `path`, or the whole of a plain text file as one document.

    A record has a "text" and an optional "id". The default id is derived from `path`.
    """
    input_file = InputFile.from_file(path)
    # Line endings are preserved, so that mention offsets are valid in the file.
    text, _ = input_file.decode_text()
    has_json_suffix = any(suffix.lower() in JSON_SUFFIXES for suffix in path.suffixes)
    if not has_json_suffix and not text.lstrip().startswith('{"'):
        return [Document(str(path), text)]
    documents: list[Document] = []
    for line_number, record in input_file.iter_json_records():
        fields = {key.strip().lower(): value for key, value in record.items()}
        if not isinstance(fields.get("text"), str):
            raise FileFormatError(input_file.name, 'expected "text" with a string as its value.', line=line_number)
        default_id = f"{path}:{len(documents) + 1}"
        documents.append(Document(fields.get("id", default_id), fields["text"]))
    if not documents:
        raise FileFormatError(input_file.name, "the file contains no documents.")
    return documents
