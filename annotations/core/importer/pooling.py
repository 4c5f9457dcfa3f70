"""Pooling of the imported rows of one term into one finding."""

from dataclasses import replace

from annotations.core.attributes import ATTRIBUTE_LABELS
from annotations.core.content import FindingData, merge_findings
from ontology.core.frequency import pool_frequencies
from ontology.core.ontology import Ontology

MAX_REPORTED_LINES = 10


def pool_findings(findings: list[FindingData]) -> FindingData:
    """Return the `findings` of one term pooled as HPO pools them.

    Counts are summed, and the term is present if any finding says so: 0/3 in one paper does not exclude it.
    """
    is_present = any(finding.present for finding in findings)
    agreeing_findings = [finding for finding in findings if finding.present == is_present]
    # Equal counts with the same references and sex describe the same patients, so they are counted once.
    frequencies = {
        (finding.frequency, finding.references, finding.sex): finding.parsed_frequency for finding in findings
    }
    pooled_frequency = pool_frequencies([frequency for frequency in frequencies.values() if frequency])
    frequency_text = ""
    if pooled_frequency and bool(pooled_frequency.value) == is_present:
        frequency_text = pooled_frequency.text
    sexes = {finding.sex for finding in agreeing_findings}
    return replace(
        merge_findings(agreeing_findings),
        frequency=frequency_text,
        sex=sexes.pop() if len(sexes) == 1 else "",
        references=merge_findings(findings).references,
    )


def describe_pooling(
    pooled_finding: FindingData, findings: list[FindingData], line_numbers: list[int], ontology: Ontology
) -> str:
    """Return the message that tells the author how the `findings` on `line_numbers` became `pooled_finding`."""
    line_list = ", ".join(map(str, line_numbers[:MAX_REPORTED_LINES]))
    label = ontology.get_label(pooled_finding.term)
    outcome = f"pooled as {pooled_finding.parsed_frequency}" if pooled_finding.frequency else "pooled"
    sentences = [f"Lines {line_list} are all {label}, and were {outcome}."]
    agreeing_findings = [finding for finding in findings if finding.present == pooled_finding.present]
    if len(agreeing_findings) < len(findings):
        sentences.append("Some say absent; it was read as present.")
    for attribute_name, attribute_label in ATTRIBUTE_LABELS.items():
        value_ids = {getattr(finding, attribute_name) for finding in agreeing_findings} - {""}
        if len(value_ids) > 1:
            sentences.append(f"They differ in {attribute_label.lower()}; the first was kept.")
    return " ".join(sentences)
