"""The app's configuration, which schedules a recogniser build for each activated release."""

from typing import Any, override

from django.apps import AppConfig


class RecognitionConfig(AppConfig):
    name = "recognition"

    @override
    def ready(self) -> None:
        from ontology.services import derived_files  # noqa: PLC0415 - imports models

        def enqueue_build(**signal_arguments: Any) -> None:
            derived_files.enqueue_derived_file_job("recognition.build_recogniser", title="Prepare term recognition")

        derived_files.release_activated.connect(enqueue_build, weak=False, dispatch_uid=self.name)
