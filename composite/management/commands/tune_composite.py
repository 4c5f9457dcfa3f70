"""The `tune_composite` command."""

from pathlib import Path
from typing import Any, override

from django.core.management import CommandParser

from common.files.input_files import InputFile
from composite.core.class_annotations import GradedClass
from composite.core.class_io import MAX_FILE_BYTES, read_classes
from composite.models import Tuning
from composite.services.weights import collect_graded_classes, save_tuning_result, tune_default_weights
from ontology.commands import ResultCommand
from ontology.services.queries import get_current_release


class Command(ResultCommand):
    help = "Fine-tune the hierarchical model, and use the new weights if cross-validation shows an improvement."

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, nargs="?", help="classes with target.gold; default: this site’s classes")

    @override
    def handle(self, *args: Any, file: Path | None, **options: Any) -> None:
        ontology = get_current_release().ontology
        classes: list[tuple[str, GradedClass]]
        if file:
            class_records = read_classes(InputFile.from_file(file, max_bytes=MAX_FILE_BYTES), ontology)
            classes = [(class_record.target_id, class_record) for class_record in class_records]
        else:
            classes = collect_graded_classes(ontology)

        tuning_result = tune_default_weights(ontology, classes, self.report_progress)
        tuning = Tuning()
        save_tuning_result(tuning, tuning_result, [disease_id for disease_id, _ in classes])
        summary = {
            "classes": tuning.classes,
            "f1_before": tuning.f1_before,
            "f1_after": tuning.f1_after,
            "kept": tuning.in_use,
        }
        self.write_results(
            [summary],
            as_json=options["json"],
            header=["Classes", "F1, shipped", "F1, tuned", "Kept"],
            build_rows=lambda record: [list(record.values())],
        )
