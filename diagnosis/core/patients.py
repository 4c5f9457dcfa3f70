"""A patient as read from a file, and as resolved against the ontology for ranking."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from common.errors import DomainError
from common.files.tables import normalise_heading
from ontology.core.ontology import Ontology

MAX_FINDINGS = 500
MAX_TEXT_LENGTH = 250
FEMALE = "FEMALE"
MALE = "MALE"
SEX_BY_ALIAS = {
    **dict.fromkeys(("f", "female", "woman", "girl"), FEMALE),
    **dict.fromkeys(("m", "male", "man", "boy"), MALE),
}


class TooManyFindingsError(DomainError):
    code = "TooManyFindings"


class MalformedRecordError(ValueError):
    """A JSON record lacks a required field, or has a field of the wrong type."""


@dataclass(frozen=True)
class PatientRecord:
    """A patient with raw term ids, which may be unknown or retired."""

    id: str
    observed: tuple[str, ...]
    excluded: tuple[str, ...] = ()
    sex: str = ""
    # Disease names by id. A name may be empty, and a disease with no id has its name as the key.
    diagnoses: Mapping[str, str] = field(default_factory=dict)
    # The publication or family. Patients of one group are not independent evidence.
    group: str = ""

    @property
    def has_too_many_findings(self) -> bool:
        return max(len(set(self.observed)), len(set(self.excluded))) > MAX_FINDINGS


@dataclass(frozen=True)
class Patient:
    """A patient with current phenotype ids. `ignored` and `replaced` have a notice for each other raw id."""

    id: str
    observed: tuple[str, ...]
    excluded: tuple[str, ...] = ()
    sex: str = ""
    ignored: Mapping[str, str] = field(default_factory=dict)
    replaced: Mapping[str, str] = field(default_factory=dict)

    @property
    def notices(self) -> list[str]:
        return [*self.ignored.values(), *self.replaced.values()]


def sanitise_text(text: str) -> str:
    """Truncate `text` to `MAX_TEXT_LENGTH` and remove its unprintable characters.

    JSON can contain null characters and lone surrogates, which a database or a page cannot.
    """
    text = text[:MAX_TEXT_LENGTH].strip()
    if text.isprintable():
        return text
    return "".join(filter(str.isprintable, " ".join(text.split())))


def parse_sex(text: str) -> str:
    """Return `FEMALE`, `MALE`, or "" if `text` is neither."""
    return SEX_BY_ALIAS.get(normalise_heading(text), "")


def resolve_patient(record: PatientRecord, ontology: Ontology) -> Patient:
    """Resolve the ids of `record` to current phenotypes. An excluded term that an observed term implies is ignored."""
    if record.has_too_many_findings:
        raise TooManyFindingsError(f"A patient can have at most {MAX_FINDINGS} observed or excluded findings.")
    observed = ontology.resolve_phenotypes(record.observed)
    excluded = ontology.resolve_phenotypes(record.excluded)
    implied_ids = ontology.compute_closure_ids(observed.ids) if excluded.ids else set()
    contradiction_notices = {
        term_id: f"{ontology.get_label(term_id)} ({term_id}) cannot be excluded, as an observed finding implies it."
        for term_id in excluded.ids
        if term_id in implied_ids
    }
    return Patient(
        id=record.id,
        observed=observed.ids,
        excluded=tuple(term_id for term_id in excluded.ids if term_id not in contradiction_notices),
        sex=parse_sex(record.sex),
        ignored=observed.ignored | excluded.ignored | contradiction_notices,
        replaced=observed.replaced | excluded.replaced,
    )
