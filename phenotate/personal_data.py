"""Exports or erases everything that the apps store about one user."""

from importlib import import_module
from types import ModuleType
from typing import Any

from django.apps import apps
from django.db import transaction
from django.utils.module_loading import module_has_submodule

from accounts.models import User

HANDLER_MODULE_NAME = "services.personal_data"


def load_personal_data_modules() -> dict[str, ModuleType]:
    """Return each app's `services.personal_data` module by app label, in the order of INSTALLED_APPS.

    That order is from the top layer down, so an app erases its rows before the rows that they refer to are deleted.
    """
    return {
        app_config.label: import_module(f"{app_config.name}.{HANDLER_MODULE_NAME}")
        for app_config in apps.get_app_configs()
        if module_has_submodule(app_config.module, HANDLER_MODULE_NAME)
    }


def export_all_personal_data(user: User) -> dict[str, Any]:
    """Return what each app stores about `user`, by app label."""
    modules = load_personal_data_modules()
    return {label: module.export_personal_data(user) for label, module in reversed(modules.items())}


@transaction.atomic
def delete_account(user: User) -> None:
    for module in load_personal_data_modules().values():
        module.erase_personal_data(user)
