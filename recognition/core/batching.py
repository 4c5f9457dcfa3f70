"""Split long texts into overlapping chunks, and group chunks into batches."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from recognition.core.abbreviations import AbbreviationDefinitions
from recognition.core.tokens import TEXT_SEPARATOR

# The approximate number of characters in a batch, at which the arrays fit in the processor's cache.
BATCH_LENGTH = 64_000
# The characters of context on each side of a chunk. No cue or header has a longer scope.
CHUNK_MARGIN = 2_500


class TextChunk(NamedTuple):
    text_index: int
    text: str
    offset: int  # The offset of `text` in the complete text.
    reported_range: range  # The chunk reports the mentions that start in this range of the complete text.
    definitions: AbbreviationDefinitions  # Shared by all the chunks of one text.


def iter_chunk_batches(texts: Iterable[str]) -> Iterator[list[TextChunk]]:
    """Yield batches of chunks in the order of `texts`. Every text, even an empty one, has at least one chunk."""
    batch: list[TextChunk] = []
    batch_length = 0
    for text_index, text in enumerate(texts):
        definitions: AbbreviationDefinitions = {}
        for start in range(0, max(len(text), 1), BATCH_LENGTH):
            offset = max(start - CHUNK_MARGIN, 0)
            end = start + BATCH_LENGTH
            chunk_text = text[offset : end + CHUNK_MARGIN]
            batch.append(TextChunk(text_index, chunk_text, offset, range(start, end), definitions))
            batch_length += len(chunk_text) + len(TEXT_SEPARATOR)
            if batch_length >= BATCH_LENGTH:
                yield batch
                batch = []
                batch_length = 0
    if batch:
        yield batch
