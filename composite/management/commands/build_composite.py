"""The `build_composite` command."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, override

from django.core.management import CommandError, CommandParser

from common.commands import ResultRecord
from common.files.input_files import InputFile
from composite.core.class_io import MAX_FILE_BYTES, ClassRecord, read_classes
from composite.core.estimates import Estimate
from composite.core.evaluation import evaluate_estimate
from composite.core.methods import InsufficientDataError, Method, build_composite
from composite.core.network import Weights
from composite.services.weights import load_weights_by_name, select_weights
from ontology.commands import ResultCommand
from ontology.core.ontology import Ontology
from ontology.services.queries import get_release_by_version


class Command(ResultCommand):
    help = "Build the composite annotation of each class in a JSON Lines file."

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="one class a line: known, target and students")
        parser.add_argument("--method", choices=[method.value for method in Method], default=Method.HIERARCHICAL.value)
        parser.add_argument("--weights", help="“shipped”, or a run’s weights checksum; default: the weights in use")
        parser.add_argument("--release", help="a loaded HPO version; default: the current release")

    @override
    def handle(
        self, *args: Any, file: Path, method: str, weights: str | None, release: str | None, **options: Any
    ) -> None:
        ontology = get_release_by_version(release).ontology
        requested_weights = load_weights_by_name(weights) if weights else None
        class_records = read_classes(InputFile.from_file(file, max_bytes=MAX_FILE_BYTES), ontology)
        self.error_count = 0
        self.write_results(
            (self.build_result(ontology, record, Method(method), requested_weights) for record in class_records),
            as_json=options["json"],
            header=["Class", "Term", "Label", "Probability"],
            build_rows=_iter_table_rows,
        )
        if self.error_count == len(class_records):
            raise CommandError(f"{file}: no class could be built.")

    def build_result(
        self, ontology: Ontology, class_record: ClassRecord, method: Method, weights: Weights | None
    ) -> ResultRecord:
        """Return the output line for `class_record`. If it cannot be built, the line has `error` and no terms."""
        result: ResultRecord = {
            "id": class_record.id,
            "terms": [],
            "ignored": list(class_record.ignored_ids),
            "left_out": class_record.excluded_student_ids,
        }
        notices = _list_input_notices(class_record)
        weights = weights or select_weights(class_record.target_id)
        try:
            composite = build_composite(ontology, class_record.annotations, method, weights)
        except InsufficientDataError as error:
            self.error_count += 1
            result["error"] = str(error)
            notices.insert(0, str(error))
        else:
            notices += composite.notices
            result["terms"] = _serialize_terms(composite.estimate)
            result["threshold"] = composite.estimate.threshold
            if class_record.target_standard:
                result["scores"] = asdict(evaluate_estimate(composite.estimate, class_record.target_standard))
        if notices:
            self.write_notice(f"Class {class_record.id}: {' '.join(notices)}")
        return result


def _list_input_notices(class_record: ClassRecord) -> list[str]:
    notices = list(class_record.ignored_ids.values())
    if student_ids := class_record.excluded_student_ids:
        notices.append(f"Left out for lack of a known or a target phenotype: {', '.join(student_ids)}.")
    return notices


def _serialize_terms(estimate: Estimate) -> list[ResultRecord]:
    """Return every candidate, by descending probability."""
    hierarchy = estimate.hierarchy
    included_ids = set(estimate.included_term_ids)
    most_specific_ids = set(estimate.most_specific_term_ids)
    terms: list[ResultRecord] = [
        {
            "id": term_id,
            "label": hierarchy.ontology.get_label(term_id),
            "probability": probability,
            "included": term_id in included_ids,
            "most_specific": term_id in most_specific_ids,
        }
        for term_id, probability in zip(hierarchy.term_ids, estimate.probabilities.tolist(), strict=True)
    ]
    return sorted(terms, key=lambda term: -term["probability"])


def _iter_table_rows(result: ResultRecord) -> Iterator[list[Any]]:
    for term in result["terms"]:
        if term["most_specific"]:
            yield [result["id"], term["id"], term["label"], term["probability"]]
