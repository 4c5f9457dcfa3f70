"""Find the cases in one shard: each first mention of a rare disease, with the patient's preceding phenotypes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import NamedTuple

from mining.core.extraction import MentionExtractor
from mining.core.notes.options import NoteMiningOptions
from mining.core.notes.sections import SectionFilter
from mining.core.notes.tables import Note

MAX_CACHED_TEXTS = 200_000

# A patient id and a day ordinal.
type PatientDay = tuple[str, int]


class Case(NamedTuple):
    """A patient on the day of a first mention. A disease that is first mentioned on another day is another case."""

    patient_id: str
    disease_ids: list[str]
    term_ids: list[str]


def find_cases(
    read_notes: Callable[[int], Iterable[Note]], extractor: MentionExtractor, options: NoteMiningOptions
) -> tuple[list[Case], Counter[str]]:
    """Return the cases, sorted by patient and day, and the counts of notes and patients.

    `read_notes` receives the pass index, and returns the same notes each time, in any order. Pass 0 finds only
    diseases. Pass 1 finds phenotypes in the few notes that lie in the window of a case.
    """
    section_filter = SectionFilter(options.sections, include_untitled=options.untitled)
    counts = Counter[str]()
    diagnoses = _find_first_mentions(_iter_section_texts(read_notes(0), section_filter, counts), extractor)

    term_ids_by_case: defaultdict[PatientDay, set[str]] = defaultdict(set)
    name_terms_by_case: defaultdict[PatientDay, set[str]] = defaultdict(set)
    window_texts = _iter_window_texts(read_notes(1), diagnoses, section_filter, options)
    for case_keys, result in extractor.extract_mentions(window_texts):
        for case_key, (mention, named_disease_ids) in product(case_keys, result.findings):
            if not mention.affirmed:
                continue
            if named_disease_ids.isdisjoint(diagnoses[case_key]):
                term_ids_by_case[case_key].add(mention.id)
            else:
                name_terms_by_case[case_key].add(mention.id)

    cases = []
    for case_key, disease_ids in sorted(diagnoses.items()):
        patient_id, _ = case_key
        # A term that names the diagnosis would leak the label.
        name_terms = name_terms_by_case[case_key].union(*map(extractor.find_name_terms, disease_ids))
        cases.append(Case(patient_id, disease_ids, sorted(term_ids_by_case[case_key] - name_terms)))
    return cases, counts


def _find_first_mentions(
    keyed_texts: Iterable[tuple[PatientDay, str]], extractor: MentionExtractor
) -> dict[PatientDay, list[str]]:
    """Return the sorted ids of the rare diseases that are first affirmed for each patient on each day."""
    first_days: dict[tuple[str, str], int] = {}
    for (patient_id, day), mentions in extractor.extract_diseases(keyed_texts):
        for mention in mentions:
            if mention.affirmed:
                key = (patient_id, mention.id)
                first_days[key] = min(first_days.get(key, day), day)
    diagnoses: dict[PatientDay, list[str]] = {}
    for (patient_id, disease_id), day in sorted(first_days.items()):
        diagnoses.setdefault((patient_id, day), []).append(disease_id)
    return diagnoses


def _iter_window_texts(
    notes: Iterable[Note], case_keys: Iterable[PatientDay], section_filter: SectionFilter, options: NoteMiningOptions
) -> Iterator[tuple[list[PatientDay], str]]:
    """Yield the `case_keys` whose windows contain each note, if there are any, with the note's section text."""
    windows_by_patient: defaultdict[str, dict[int, range]] = defaultdict(dict)
    for patient_id, day in case_keys:
        windows_by_patient[patient_id][day] = options.compute_window(day)
    for note in notes:
        if note.patient_id not in windows_by_patient or not note.text or note.day is None:
            continue
        windows = windows_by_patient[note.patient_id]
        if matching_keys := [(note.patient_id, day) for day, window in windows.items() if note.day in window]:
            yield matching_keys, section_filter.extract_text(note.text, note.section_title).text


def _iter_section_texts(
    notes: Iterable[Note], section_filter: SectionFilter, counts: Counter[str]
) -> Iterator[tuple[PatientDay, str]]:
    """Yield the section text of each note that could contain a first mention, and update `counts`.

    The keys of `counts` are stored in `Shard.counts`.
    """
    patient_ids = set[str]()
    patient_ids_with_text = set[str]()
    earliest_day_by_hash: dict[int, int] = {}
    for note in notes:
        counts["notes"] += 1
        patient_ids.add(note.patient_id)
        if not note.text:
            counts["empty"] += 1
            continue
        if note.day is None:
            counts["undated"] += 1
            continue
        text, has_requested_section = section_filter.extract_text(note.text, note.section_title)
        if not text:
            counts["unwanted"] += 1
            continue
        counts["titled" if has_requested_section else "untitled"] += 1
        patient_ids_with_text.add(note.patient_id)
        # A problem list is copied between visits, and a later copy cannot contain a first mention.
        text_hash = hash((note.patient_id, text))
        if note.day < earliest_day_by_hash.get(text_hash, note.day + 1):
            if len(earliest_day_by_hash) == MAX_CACHED_TEXTS:
                earliest_day_by_hash.clear()
            earliest_day_by_hash[text_hash] = note.day
            yield (note.patient_id, note.day), text
    counts.update(patients=len(patient_ids), patients_with_text=len(patient_ids_with_text))
