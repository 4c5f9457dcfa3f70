"""Parses a patient from a JSON record that is not a phenopacket, such as a JSON Lines row or a PhenoTips export."""

from functools import lru_cache
from typing import Any

from common.files.tables import normalise_heading
from diagnosis.core.patient_fields import (
    FIELD_ALIASES,
    RawFinding,
    parse_diagnoses,
    parse_presence,
    partition_findings,
    split_findings,
)
from diagnosis.core.patients import MalformedRecordError, PatientRecord

# For each presence key of a finding object, whether a true value marks the finding as present.
PRESENCE_KEYS = {"observed": True, "present": True, "status": True, "excluded": False, "negated": False}


def parse_json_record(record: dict[str, Any]) -> PatientRecord:
    key_by_field = _map_fields_to_keys(tuple(record))
    if "observed" not in key_by_field:
        raise MalformedRecordError("this is neither a phenopacket nor a record with an “observed” list of HPO ids.")

    def list_values(field: str) -> list[Any]:
        field_value = record[key_by_field[field]] if field in key_by_field else None
        values = field_value if isinstance(field_value, list) else [field_value]
        return [value for value in values if value is not None]

    def format_value(value: Any, field: str) -> str:
        if isinstance(value, dict):
            value = value.get("id", value)
        if isinstance(value, dict | list):
            raise MalformedRecordError(f"“{key_by_field[field]}” must be text or a list of ids.")
        return "" if value is None else str(value)

    def join_values(field: str) -> str:
        return ";".join(format_value(value, field) for value in list_values(field))

    findings: list[RawFinding] = []
    for value in list_values("observed"):
        is_present = _parse_finding_presence(value)
        if is_present is not None:
            findings += split_findings(format_value(value, "observed"), is_present)
    for value in list_values("excluded"):
        findings += split_findings(format_value(value, "excluded"), is_present=False)
    observed_ids, excluded_ids = partition_findings(findings)
    diagnoses = parse_diagnoses(join_values("disease id"), join_values("disease name"))
    return PatientRecord(
        join_values("patient"), observed_ids, excluded_ids, join_values("sex"), diagnoses, join_values("group")
    )


@lru_cache(maxsize=64)
def _map_fields_to_keys(keys: tuple[str, ...]) -> dict[str, str]:
    """Return, for each field of `FIELD_ALIASES` that a record has, which of its `keys` holds that field."""
    key_by_normalised_key = {normalise_heading(key): key for key in keys}
    key_by_field: dict[str, str] = {}
    for field, aliases in FIELD_ALIASES.items():
        for alias in map(normalise_heading, (field, *aliases)):
            if alias in key_by_normalised_key:
                key_by_field.setdefault(field, key_by_normalised_key[alias])
    return key_by_field


def _parse_finding_presence(finding: Any) -> bool | None:
    """Return the presence that an object such as {"id": …, "observed": "no"} states. The default is True."""
    if not isinstance(finding, dict):
        return True
    for key, is_true_present in PRESENCE_KEYS.items():
        if finding.get(key) is not None:
            try:
                return parse_presence(str(finding[key]).strip(), is_true_present)
            except ValueError:
                raise MalformedRecordError(f"“{key}” of a finding must be true or false.") from None
    return True
