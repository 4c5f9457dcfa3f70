"""Reads GA4GH phenopackets of versions 1 and 2, and builds version 2."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from diagnosis.core.patients import FEMALE, MALE, MalformedRecordError, Patient, PatientRecord
from ontology.core.ontology import Ontology

type Message = dict[str, Any]  # A protobuf message in its JSON form.

# The phenopacket of a person with no recorded features lacks `phenotypicFeatures`, but has `metaData`.
PHENOPACKET_FIELDS = ("phenotypicFeatures", "metaData", "subject", "proband", "members", "phenopacket", "family")
INCONCLUSIVE_STATUSES = ("UNSOLVED", "IN_PROGRESS")
PUBLICATION_ID_PATTERN = re.compile(r"(?:PMID|DOI):", re.IGNORECASE)
# Protobuf's JSON form may represent an enumeration value by its number.
SEX_BY_NUMBER = {"1": FEMALE, "2": MALE}


def is_phenopacket(message: Message) -> bool:
    return any(isinstance(_get_field(message, name), dict | list) for name in PHENOPACKET_FIELDS)


def read_phenopacket(message: Message, group: str = "") -> Iterator[PatientRecord]:
    """Yield the patients of a Phenopacket, Family, Cohort or version 1 Interpretation. `group` is the default group."""
    group = _find_publication_id(message) or group
    relatives = _list_messages(message, "proband") + _list_messages(message, "relatives")
    members = [member for name in ("members", "phenopacket", "family") for member in _list_messages(message, name)]
    if relatives and not group:
        group = f"family {message.get('id') or relatives[0].get('id', '')}"
    if relatives or members or "members" in message:
        for member in relatives + members:
            yield from read_phenopacket(member, group)
    else:
        yield _parse_patient(message, group)


def _parse_patient(message: Message, group: str) -> PatientRecord:
    features = _list_messages(message, "phenotypicFeatures")
    subject = _get_message(message, "subject")
    raw_sex = str(subject.get("sex") or "")
    return PatientRecord(
        id=str(message.get("id") or subject.get("id") or ""),
        observed=tuple(_get_feature_id(feature) for feature in features if not _is_excluded(feature)),
        excluded=tuple(_get_feature_id(feature) for feature in features if _is_excluded(feature)),
        sex=SEX_BY_NUMBER.get(raw_sex, raw_sex),
        diagnoses=_parse_diagnoses(message),
        group=group,
    )


def _parse_diagnoses(message: Message) -> dict[str, str]:
    """Return disease names by id. `interpretations` has precedence, since `diseases` may include comorbidities."""
    interpreted_terms = [
        _get_message(_get_message(interpretation, "diagnosis"), "disease")
        for interpretation in _list_messages(message, "interpretations")
        if _get_field(interpretation, "progressStatus") not in INCONCLUSIVE_STATUSES
    ]
    disease_terms = [
        _get_message(disease, "term") for disease in _list_messages(message, "diseases") if not _is_excluded(disease)
    ]
    return _map_labels_by_id(interpreted_terms) or _map_labels_by_id(disease_terms)


def _map_labels_by_id(terms: list[Message]) -> dict[str, str]:
    return {str(term["id"]): str(term.get("label") or "") for term in terms if term.get("id")}


def _find_publication_id(message: Message) -> str:
    references = _list_messages(_get_message(message, "metaData"), "externalReferences")
    reference_ids = (str(reference.get("id")) for reference in references)
    return next(filter(PUBLICATION_ID_PATTERN.match, reference_ids), "")


def _get_feature_id(feature: Message) -> str:
    term = _get_message(feature, "type")
    raw_id = term.get("id") or term.get("label")
    if not raw_id:
        raise MalformedRecordError("a phenotypic feature has no “type” with an id.")
    return str(raw_id)


def _is_excluded(message: Message) -> bool:
    """The field is `negated` in version 1 and `excluded` in version 2."""
    flag_values = {str(message.get(name)).casefold() for name in ("excluded", "negated")}
    if not flag_values <= {"true", "false", "none"}:
        raise MalformedRecordError("“excluded” and “negated” must be true or false.")
    return "true" in flag_values


def _get_field(message: Message, name: str) -> Any:
    """Return the field `name`, which protobuf's JSON form allows in camelCase or snake_case."""
    if name in message:
        return message[name]
    return message.get(re.sub("[A-Z]", r"_\g<0>", name).lower())


def _list_messages(message: Message, name: str) -> list[Message]:
    """Return the nested messages in the field `name`, which may be singular, repeated or absent."""
    field_value = _get_field(message, name) or []
    values = field_value if isinstance(field_value, list) else [field_value]
    if not all(isinstance(value, dict) for value in values):
        raise MalformedRecordError(f"“{name}” must hold objects, in braces.")
    return values


def _get_message(message: Message, name: str) -> Message:
    """Return the first nested message in the field `name`, or an empty message."""
    return next(iter(_list_messages(message, name)), {})


def build_phenopacket(patient: Patient, ontology: Ontology, *, author: str, created_at: datetime) -> Message:
    """Return a phenopacket with the findings of `patient`. It has no disease, since a ranking is not a diagnosis."""

    def build_feature(term_id: str) -> Message:
        return {"type": {"id": term_id, "label": ontology.get_label(term_id)}}

    observed_features = [build_feature(term_id) for term_id in patient.observed]
    excluded_features = [build_feature(term_id) | {"excluded": True} for term_id in patient.excluded]
    return {
        "id": patient.id,
        "subject": {"id": patient.id, "sex": patient.sex or "UNKNOWN_SEX"},
        "phenotypicFeatures": observed_features + excluded_features,
        "metaData": {
            "created": created_at.isoformat(timespec="seconds").replace("+00:00", "Z"),
            "createdBy": author,
            "phenopacketSchemaVersion": "2.0",
            "resources": [
                {
                    "id": "hp",
                    "name": "Human Phenotype Ontology",
                    "url": "http://purl.obolibrary.org/obo/hp.owl",
                    "version": ontology.version,
                    "namespacePrefix": "HP",
                    "iriPrefix": "http://purl.obolibrary.org/obo/HP_",
                }
            ],
        },
    }
