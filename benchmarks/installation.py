"""Importing this module sets Django up on a scratch installation with the bundled release. It is removed at exit.

It uses the tests' settings, so PHENOTATE_TEST_DATABASE=postgresql gives it a PostgreSQL server of its own.
"""

import os

import django
from django.conf import settings

from common.files.progress import ignore_progress

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()
settings.ALLOWED_HOSTS.append("testserver")

from ontology.services.bootstrap import prepare_data_directory  # noqa: E402 - imports models

prepare_data_directory(ignore_progress)
