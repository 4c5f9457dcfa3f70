"""Configures the diagnosis app to build its disease matrices when a release is activated."""

from typing import Any

from django.apps import AppConfig


class DiagnosisConfig(AppConfig):
    name = "diagnosis"

    def ready(self) -> None:
        from ontology.services import derived_files  # noqa: PLC0415 - imports models

        def enqueue_matrix_build(**signal_arguments: Any) -> None:
            derived_files.enqueue_derived_file_job("diagnosis.build_matrices", title="Prepare diagnosis")

        derived_files.release_activated.connect(enqueue_matrix_build, weak=False, dispatch_uid=self.name)
