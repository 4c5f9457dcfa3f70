"""Extract the requested sections of a note."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from common.errors import DomainError

DEFAULT_SECTIONS = ("problems", "diagnoses", "assessment")
ALL_SECTIONS = "all"
ASSESSMENT_AND_PLAN = "assessment and plan"
UNKNOWN_SECTION = "other"
MAX_HEADING_LENGTH = 60
MAX_HEADING_WORDS = 6
HEADING_CACHE_SIZE = 20_000
WORD_PATTERN = re.compile(r"[^\W\d_]+")
# Matches up to the last boundary between phrases.
PHRASE_PREFIX_PATTERN = re.compile(r".*(?:[.;] |\s\s|\t)")
LIST_ITEM_PATTERN = re.compile(r"\s*(?:[-•*]\s|#?\d)")
ESCAPED_LINE_BREAK_PATTERN = re.compile(r"(?:\\r)?\\n|<br ?/?>", re.IGNORECASE)


class SectionText(NamedTuple):
    text: str
    has_requested_section: bool


def normalise_section_heading(heading: str) -> str:
    """Return `heading` without case, numbering, markup, or a plural suffix such as that of "Diagnosis(es)"."""
    return " ".join(WORD_PATTERN.findall(re.sub(r"\(e?s\)", "", heading.casefold())))


@cache
def load_section_types() -> dict[str, str]:
    """Return the section type of each normalised heading in headings.txt."""
    _, *lines = Path(__file__).with_name("headings.txt").read_text(encoding="utf-8").splitlines()
    type_by_heading = {}
    for line in lines:
        section_type, synonyms = line.split(": ")
        for heading in (section_type, *synonyms.split(", ")):
            type_by_heading[normalise_section_heading(heading)] = section_type
    return type_by_heading


def parse_sections(raw_value: str) -> tuple[str, ...]:
    """Return the distinct section names in `raw_value`, which commas, semicolons or line breaks separate."""
    names = (name.strip() for name in re.split(r"[,;\n]", raw_value))
    sections = tuple(dict.fromkeys(filter(None, names)))
    if not sections:
        raise DomainError(f"Name at least one section, or write “{ALL_SECTIONS}” to read whole notes.")
    for name in sections:
        if not normalise_section_heading(name) or len(name) > MAX_HEADING_LENGTH:
            raise DomainError(
                f"“{name[:80]}” cannot be a heading, which has letters and at most {MAX_HEADING_LENGTH} characters."
            )
    return sections


class SectionFilter:
    """Each of `section_names` selects every heading of its section type. An unknown name is a type by itself."""

    def __init__(self, section_names: Iterable[str], *, include_untitled: bool = True) -> None:
        headings = [normalise_section_heading(name) for name in section_names]
        self._includes_all = ALL_SECTIONS in headings
        self._includes_untitled = include_untitled
        self._type_by_heading = {heading: heading for heading in headings} | load_section_types()
        self._requested_types = {self._type_by_heading[heading] for heading in headings}
        if self._requested_types & {"assessment", "plan"}:
            self._requested_types.add(ASSESSMENT_AND_PLAN)
        self._get_cached_section_type = lru_cache(HEADING_CACHE_SIZE)(self._get_section_type)
        self._find_cached_trailing_heading = lru_cache(HEADING_CACHE_SIZE)(self._find_trailing_heading)

    def extract_text(self, note: str, section_title: str | None = None) -> SectionText:
        """Return the requested sections of `note` with their headings.

        If it has none, return its text before the first heading, or nothing without `include_untitled`.
        `section_title` is the heading of the whole of `note`, for a table with one section in each row.
        """
        note = _normalise_line_breaks(note)
        if section_title:
            is_requested = self._includes_all or self._get_cached_section_type(section_title) in self._requested_types
            return SectionText(f"{section_title}:\n{note}" if is_requested else "", is_requested)
        if self._includes_all:
            return SectionText(note, True)
        headings = [*self._iter_headings(note), (len(note), "")]
        sections = [
            note[start:end].strip()
            for (start, section_type), (end, _) in pairwise(headings)
            if section_type in self._requested_types
        ]
        if sections:
            return SectionText("\n\n".join(sections), True)
        first_heading_start, _ = headings[0]
        return SectionText(note[:first_heading_start].strip() if self._includes_untitled else "", False)

    def _iter_headings(self, note: str) -> Iterator[tuple[int, str]]:
        """Yield the offset and section type of each heading: a whole line, or the words before a colon."""
        line_start = 0
        # These describe the previous heading.
        previous_type = ""
        was_uppercase = False
        was_list_item = False
        for line in note.split("\n"):
            if ":" in line:
                colon_offset = line_start - 1
                for segment in line.split(":")[:-1]:
                    colon_offset += len(segment) + 1
                    heading, section_type = self._find_cached_trailing_heading(segment[-MAX_HEADING_LENGTH:])
                    # "CHF:" in an assessment is a problem. It is a heading only if formatted like the previous one.
                    if not section_type and was_uppercase and _is_uppercase_heading_line(line, note, line_start):
                        heading = segment
                        section_type = UNKNOWN_SECTION
                    if section_type and not _is_subsection(section_type, previous_type):
                        previous_type = section_type
                        was_uppercase = heading.isupper()
                        was_list_item = bool(LIST_ITEM_PATTERN.match(line))
                        yield colon_offset - len(heading), section_type
            # A wrapped sentence may leave a word such as "history." alone on a line.
            elif 1 < len(line) <= MAX_HEADING_LENGTH and (line[-1] not in ".," or line.isupper()):
                section_type = self._get_cached_section_type(line)
                if section_type and not _is_subsection(section_type, previous_type):
                    is_list_item = bool(LIST_ITEM_PATTERN.match(line))
                    # "3. Allergies" is an item of a problem list, unless the headings themselves are numbered.
                    if not is_list_item or not previous_type or was_list_item:
                        previous_type = section_type
                        was_uppercase = line.isupper()
                        was_list_item = is_list_item
                        yield line_start, section_type
            line_start += len(line) + 1

    def _get_section_type(self, heading: str) -> str:
        """Return the section type of `heading`, or an empty string if it is unknown."""
        return self._type_by_heading.get(normalise_section_heading(heading), "")

    def _find_trailing_heading(self, text: str) -> tuple[str, str]:
        """Return the heading at the end of `text` and its section type, or two empty strings.

        A heading need not start its line, because exports often join the lines of a note.
        """
        prefix = PHRASE_PREFIX_PATTERN.match(text)
        phrase = text[prefix.end() :] if prefix else text
        if section_type := self._get_section_type(phrase):
            return phrase, section_type
        words = phrase.split(" ")
        for start_index in range(max(len(words) - MAX_HEADING_WORDS, 1), len(words)):
            heading = " ".join(words[start_index:])
            section_type = self._get_section_type(heading) if heading[:1].isupper() else ""
            # "Mother's Diagnosis:" is one label, and so is "REFERRING DIAGNOSIS:".
            previous_word = words[start_index - 1]
            is_label_suffix = previous_word.isupper() if heading.isupper() else previous_word[:1].isupper()
            if section_type and not (is_label_suffix and section_type in self._requested_types):
                return heading, section_type
        return "", ""


def _normalise_line_breaks(note: str) -> str:
    """Return `note` with line feeds. Escaped and HTML line breaks count only if it has no real ones."""
    if "\r" in note:
        note = note.replace("\r\n", "\n").replace("\r", "\n")
    return note if "\n" in note else ESCAPED_LINE_BREAK_PATTERN.sub("\n", note)


def _is_subsection(section_type: str, previous_type: str) -> bool:
    """Return whether a heading is the plan of one problem inside an "assessment and plan" section."""
    return section_type == "plan" and previous_type == ASSESSMENT_AND_PLAN


def _is_uppercase_heading_line(line: str, note: str, line_start: int) -> bool:
    """Return whether `line` is several upper-case words and a colon, and follows an empty line of `note`."""
    return line.isupper() and line.find(":") == len(line) - 1 and " " in line and note.endswith("\n\n", 0, line_start)
