"""The content of an annotation, in the form shared by drafts, revisions, HPOA profiles and composites."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from annotations.core.attributes import ATTRIBUTE_ROOTS, find_attribute_name
from ontology.core.catalogue import ProfileEntry
from ontology.core.frequency import Frequency, parse_frequency
from ontology.core.ontology import Ontology

# HPOA has a column for onset, and lists the other attributes together as modifiers.
MODIFIER_NAMES = [name for name in ATTRIBUTE_ROOTS if name != "onset"]


@dataclass(frozen=True)
class FindingData:
    """One term of a disease, with its details. The field names are stored as JSON keys.

    `frequency` is in HPOA's notation, each attribute is a term id, and `references` are keys such as `PMID:123`.
    """

    term: str
    present: bool = True
    frequency: str = ""
    onset: str = ""
    pace: str = ""
    severity: str = ""
    temporal: str = ""
    spatial: str = ""
    laterality: str = ""
    sex: str = ""
    references: tuple[str, ...] = ()
    quote: str = ""

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        fields = dict(values)
        fields["references"] = tuple(values.get("references", ()))
        return cls(**fields)

    @classmethod
    def from_profile(cls, entry: ProfileEntry, ontology: Ontology) -> Self:
        """Convert an HPOA `entry`. Of several modifiers for one attribute, the first is used."""
        details: dict[str, Any] = {"onset": entry.onset, "sex": entry.sex, "references": entry.references}
        for modifier_id in entry.modifiers:
            if modifier_id in ontology and (attribute_name := find_attribute_name(modifier_id, ontology)):
                details.setdefault(attribute_name, modifier_id)
        frequency = entry.frequency.text if entry.frequency else ""
        return cls(entry.term_id, entry.present, frequency, **details)

    @property
    def parsed_frequency(self) -> Frequency | None:
        return parse_frequency(self.frequency)

    @property
    def modifiers(self) -> list[str]:
        """The term ids of the attributes that are set, except onset."""
        return [value_id for name in MODIFIER_NAMES if (value_id := getattr(self, name))]

    @property
    def attributes(self) -> dict[str, str]:
        """The term id of each attribute that is set, by attribute name."""
        return {name: value_id for name in ATTRIBUTE_ROOTS if (value_id := getattr(self, name))}


def merge_findings(findings: Sequence[FindingData]) -> FindingData:
    """Return the first of `findings`, with the references of all, and its empty fields filled from the others."""
    first_finding = findings[0]
    empty_field_names = [name for name, value in vars(first_finding).items() if value == ""]
    filled_fields: dict[str, Any] = {}
    for name in empty_field_names:
        values = (getattr(finding, name) for finding in findings)
        filled_fields[name] = next(filter(None, values), "")
    unique_keys = dict.fromkeys(key for finding in findings for key in finding.references)
    return replace(first_finding, references=tuple(unique_keys), **filled_fields)


@dataclass(frozen=True)
class AnnotationContent:
    """`references` maps each key to the text that was pasted for it. `notes` are findings that have no term."""

    findings: tuple[FindingData, ...] = ()
    references: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(
            findings=tuple(map(FindingData.from_json, values.get("findings", ()))),
            references=dict(values.get("references", {})),
            notes=tuple(values.get("notes", ())),
        )

    @classmethod
    def from_findings(cls, findings: list[FindingData]) -> Self:
        """Return content whose references are the keys that `findings` cite."""
        references = {key: key for finding in findings for key in finding.references}
        return cls(tuple(findings), references)

    def to_json(self) -> dict[str, Any]:
        """Return the stored form. References are `[key, text]` pairs, because PostgreSQL reorders object keys."""
        return {
            "findings": [vars(finding) | {"references": list(finding.references)} for finding in self.findings],
            "references": [[key, text] for key, text in self.references.items()],
            "notes": list(self.notes),
        }

    @property
    def present_terms(self) -> list[str]:
        return [finding.term for finding in self.findings if finding.present]
