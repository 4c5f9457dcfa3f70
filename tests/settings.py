"""The product's settings, in a data directory that lasts for one test run.

With PHENOTATE_TEST_DATABASE=postgresql the whole suite runs on a PostgreSQL server of its own.
"""

import atexit
import os
import shutil
import tempfile
from contextlib import ExitStack

from tests.support.servers import PostgresServer

for name in ("DATABASE_URL", "REDIS_URL", "SMTP_URL", "PHENOTATE_URL", "PHENOTATE_DEMO", "PHENOTATE_DEBUG"):
    os.environ.pop(name, None)
os.environ["PHENOTATE_HOME"] = tempfile.mkdtemp(prefix="phenotate-test-")
atexit.register(shutil.rmtree, os.environ["PHENOTATE_HOME"], ignore_errors=True)
if os.environ.get("PHENOTATE_TEST_DATABASE") == "postgresql":
    servers = ExitStack()
    atexit.register(servers.close)
    os.environ["DATABASE_URL"] = servers.enter_context(PostgresServer(fsync=False)).url
# No test reaches an outside host. One that needs these services starts its own.
for name in ("NCBI_URL", "CROSSREF_URL", "HPO_DOWNLOADS", "MONDO_DOWNLOAD"):
    os.environ[f"PHENOTATE_{name}"] = ""
# Playwright keeps an event loop in the thread that also queries the database.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
# Each test process has one core. Threads inside BLAS and TensorFlow would only contend for it.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
    os.environ.setdefault(name, "1")

from phenotate.settings import *  # noqa: E402, F403
from phenotate.settings import DATABASES, STORAGES  # noqa: E402

# The tests' database is the one that a child process with this environment opens.
DATABASES["default"] |= {"TEST": {"NAME": str(DATABASES["default"]["NAME"])}, "CONN_MAX_AGE": 0}
# The live server reads static files from the checkout, even after a child `serve` has collected them.
STORAGES["staticfiles"] = {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
STATIC_ROOT = None
# Otherwise each test client begins by listing every static file.
WHITENOISE_AUTOREFRESH = True
