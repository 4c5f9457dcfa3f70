"""Maps the name that a `Job` row stores to the function that does its work."""

from collections.abc import Callable
from importlib import import_module

from django.apps import apps
from django.utils.module_loading import module_has_submodule

from common.errors import DomainError

type JobHandler = Callable[..., None]

handlers_by_name: dict[str, JobHandler] = {}


def register_job[Handler: JobHandler](name: str) -> Callable[[Handler], Handler]:
    """Register the decorated function for jobs named `name`. It takes a `JobAttempt` and the job's arguments.

    `name` is "APP_LABEL.ACTION", and the function is in that app's `tasks` module. The name and the function's
    parameter names are stored in `Job` rows, so changing either needs a migration.
    """

    def register_handler(handler: Handler) -> Handler:
        if handlers_by_name.setdefault(name, handler) is not handler:
            raise ValueError(f"The job name {name!r} is already registered.")
        return handler

    return register_handler


def get_job_handler(name: str) -> JobHandler:
    """Return the function registered for `name`. Only that app's `tasks` module is imported, as some are slow."""
    app_config = apps.app_configs.get(name.partition(".")[0])
    if app_config and module_has_submodule(app_config.module, "tasks"):
        import_module(f"{app_config.name}.tasks")
    if name not in handlers_by_name:
        raise DomainError(f"This version of Phenotate has no job named “{name}”.")
    return handlers_by_name[name]
