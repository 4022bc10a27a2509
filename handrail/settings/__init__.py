"""Django's settings. Operators change them through the variables in docs/running.md."""

from pathlib import Path

from handrail import environment
from handrail.settings.accounts import *  # noqa: F403
from handrail.settings.accounts import ACCOUNT_APPS
from handrail.settings.background import *  # noqa: F403
from handrail.settings.logs import *  # noqa: F403
from handrail.settings.mail import *  # noqa: F403
from handrail.settings.security import *  # noqa: F403
from handrail.settings.slack import *  # noqa: F403

DATA_FOLDER = environment.data_folder()
PUBLIC_URL = environment.public_url()
RATE_LIMIT = environment.whole_number("HANDRAIL_RATE_LIMIT", 0)
OPEN_CARD_LIMIT = environment.whole_number("HANDRAIL_OPEN_CARD_LIMIT", 25_000)
DEBUG = environment.text("HANDRAIL_DEBUG") == "1"
SECRET_KEY = environment.secret_key(DATA_FOLDER)
OLD_SECRET_KEYS = environment.old_secret_keys(DATA_FOLDER)
KEYRING = environment.keyring(DATA_FOLDER)
DATABASES = {"default": environment.database(DATA_FOLDER)}

# A wheel has the templates and styles inside the package; a checkout has them beside it.
_package = Path(__file__).resolve().parents[1]
_assets = _package if (_package / "templates").is_dir() else _package.parent

INSTALLED_APPS = [
    "handoffs",
    "decisions",
    "handrail",
    "handrail.administration",
    "handrail.connect",
    "handrail.connected_apps",
    "handrail.notifications",
    "handrail.reports",
    "handrail.search",
    "handrail.slack",
    "handrail.traces",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    *ACCOUNT_APPS,
    "django_htmx",
    "ninja",
    "template_partials",
]
# These two apps keep the labels and migration packages of the interfaces that use them, as released.
MIGRATION_MODULES = {"mcp": "handrail.mcp.migrations", "otlp": "handrail.otlp.migrations"}
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "handrail.server.middleware.ContentSecurityPolicyMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "handrail.web.errors.responses.FailureMiddleware",
    "handrail.server.middleware.skip_browser_middleware",
    "handrail.web.resubmission.SubmitOnceMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "handrail.urls"
TEMPLATES = [
    {
        "BACKEND": "handrail.web.garbage.Templates",
        "NAME": "django",  # by which django-template-partials finds it
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "handrail.templatetags.artifacts",
                "handrail.templatetags.form_ids",
                "handrail.templatetags.handrail",
                "handrail.templatetags.projects",
                "handrail.templatetags.rendering",
                "template_partials.templatetags.partials",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "handrail.pages.navigation.navigation",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
