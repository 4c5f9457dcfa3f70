"""Settings come from the environment. docs/administrators.md lists the variables."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.utils.csp import CSP

from phenotate import environment

PACKAGE = Path(__file__).resolve().parent
# The wheel carries templates and static files inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

DEMO = environment.IS_DEMO
DATA_DIR = environment.ensure_data_directory()
DEBUG = environment.is_debug_enabled()
SECRET_KEY = environment.ensure_secret_key(DATA_DIR)

SITE_URL = environment.read_site_url()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(SITE_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
BEHIND_TLS_PROXY = SITE_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS_PROXY
SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz)$"]
if BEHIND_TLS_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
# HSTS covers this host alone. On an apex domain, `includeSubDomains` would bind every other site under it for a year.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Cookies ignore the port, so a demo and a real site on one machine would sign each other out.
SESSION_COOKIE_NAME = "phenotate-demo" if DEMO else "phenotate"
CSRF_FAILURE_VIEW = "common.web.errors.handle_csrf_failure"
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

INSTALLED_APPS = [
    "django.contrib.auth",
    "phenotate",
    "screening",
    "mining",
    "diagnosis",
    "composite",
    "courses",
    "annotations",
    "recognition",
    "ontology",
    "jobs",
    "accounts",
    "common",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "bootstrap",
    "django_htmx",
    "lucide",
    "rest_framework",
    "drf_spectacular",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "common.web.logs.RequestLogMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "common.web.middleware.RequestLimitMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "common.web.errors.DomainErrorMiddleware",
]
ROOT_URLCONF = "phenotate.urls"
WSGI_APPLICATION = "phenotate.wsgi.application"

TEMPLATE_LOADERS = ["django.template.loaders.filesystem.Loader", "django.template.loaders.app_directories.Loader"]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "OPTIONS": {
            "loaders": TEMPLATE_LOADERS if DEBUG else [("django.template.loaders.cached.Loader", TEMPLATE_LOADERS)],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "phenotate.context_processors.get_site_context",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "common.templatetags.interface",
            ],
        },
    }
]
FORM_RENDERER = "common.web.forms.FormRenderer"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
STATIC_URL = "/static/"
# `serve` collects the static files here, with a content hash in each name.
STATIC_ROOT = DATA_DIR / "static"
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "phenotate.static_files.HashedStaticFilesStorage"},
}
WHITENOISE_USE_FINDERS = True
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "phenotate.sqlite3",
        "CONN_MAX_AGE": None,
        # Without IMMEDIATE, a transaction that reads and then writes fails at once when another is writing.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL",
        },
    }
}
if environment.read_service_url("DATABASE_URL", "postgres", "postgresql"):
    DATABASES["default"] = dj_database_url.config(conn_max_age=600, conn_health_checks=True)
    # Without these, PostgreSQL spends far longer planning a page's joins than running them.
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("options", "-c join_collapse_limit=5 -c jit=off")
REDIS_URL = environment.read_service_url("REDIS_URL", "redis", "rediss")

# Takes a user, and returns the ids of the diseases whose terms that user may not see.
WITHHOLDING_RULE = "courses.services.withheld_diseases.list_coursework_disease_ids"

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["accounts.services.authentication.ThrottledBackend"]
PASSWORD_HASHERS = ["accounts.services.hashers.LowLatencyArgon2Hasher"]
AUTH_PASSWORD_VALIDATORS: list[dict[str, Any]] = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 24 * 3600
LOGIN_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "site:home"

MAILERS = environment.read_mailers()
# Mail is optional. Without it, an administrator issues password reset links.
SILENCED_SYSTEM_CHECKS += ["mail.W001"]
DEFAULT_FROM_EMAIL = os.environ.get(
    "PHENOTATE_MAIL_FROM", f"phenotate@{ALLOWED_HOSTS[-1] if SITE_URL else 'localhost'}"
)

LANGUAGE_CODE = "en-gb"
USE_I18N = False
TIME_ZONE = "UTC"

# Directories on the server from which pages may read large files.
IMPORT_PATH = environment.read_unless_demo("PHENOTATE_IMPORT_FOLDERS")
IMPORT_FOLDERS = [Path(directory).resolve() for directory in IMPORT_PATH.split(os.pathsep) if directory]
# Where official releases are downloaded from. A site behind a firewall can name a mirror.
HPO_DOWNLOADS = os.environ.get(
    "PHENOTATE_HPO_DOWNLOADS", "https://github.com/obophenotype/human-phenotype-ontology/releases/latest/download"
)
MONDO_DOWNLOAD = os.environ.get("PHENOTATE_MONDO_DOWNLOAD", "https://purl.obolibrary.org/obo/mondo.obo")
# Where references are looked up. An empty address turns that look-up off.
NCBI_URL = os.environ.get("PHENOTATE_NCBI_URL", "" if DEMO else "https://eutils.ncbi.nlm.nih.gov/entrez/eutils")
CROSSREF_URL = os.environ.get("PHENOTATE_CROSSREF_URL", "" if DEMO else "https://api.crossref.org")
NCBI_API_KEY = os.environ.get("NCBI_API_KEY", "")
CONTACT_EMAIL = os.environ.get("PHENOTATE_CONTACT", "")

MAX_REQUEST_BYTES = 512 * 2**20
MAX_NON_EXPERT_UPLOAD_BYTES = 32 * 2**20
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "accounts.services.authentication.ApiTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "common.web.parsers.BoundedJSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "common.web.pagination.DefaultPagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "common.web.errors.handle_api_exception",
    # The schema describes the API. Answering OPTIONS as well would need every view to be a generic one.
    "DEFAULT_METADATA_CLASS": None,
    # An error may quote a lone surrogate, which only an escape can carry.
    "UNICODE_JSON": False,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Phenotate API",
    "DESCRIPTION": "Annotate diseases with HPO terms, grade a class, build composites and rank diseases.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    # Choices stay inline: several apps have a `state` or `method` with other values.
    "POSTPROCESSING_HOOKS": [],
}

# A hosted site logs JSON Lines, requests included. A site on loopback logs only warnings and errors.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "class": "pythonjsonlogger.json.JsonFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s %(message)s",
        },
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json" if SITE_URL else "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "phenotate": {"level": "INFO" if SITE_URL else "WARNING"},
    },
}
