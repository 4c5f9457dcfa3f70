from typing import Any

from django.conf import settings
from django.core.management import CommandError

from ontology.commands import DataCommand
from phenotate.demo.seed import make_demo
from phenotate.server.processes import exit_with_parent


class Command(DataCommand):
    help = "Fill the demo’s data directory with simulated work. `serve --demo` does this on its first start."

    def execute(self, *arguments: Any, **options: Any) -> Any:
        if not settings.DEMO:
            raise CommandError("Simulated work is kept apart from real data: add --demo.")
        exit_with_parent()
        return super().execute(*arguments, **options)

    def handle(self, *args: Any, **options: Any) -> None:
        make_demo(self.report_progress)
