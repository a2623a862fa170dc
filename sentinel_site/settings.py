import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
import dj_email_url

from sentinel_site import config
from sentinel_site.launcher.home import Home

ENV = config.load()
HOME = Home.open(ENV.home)

# The wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_package = Path(__file__).parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

DEBUG = ENV.debug
SECRET_KEY = ENV.secret_key or HOME.secret_key()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *ENV.allowed_hosts.replace(",", " ").split()]
DATA_UPLOAD_MAX_MEMORY_SIZE = ENV.max_body_bytes
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = ENV.https
SESSION_COOKIE_AGE = 12 * 3600
if ENV.https:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_REDIRECT_EXEMPT = [r"^health/$", r"^metrics$", r"^demo-console/"]  # Asked from inside, past the proxy.
CORS_ALLOWED_ORIGINS = ENV.cors_origins.replace(",", " ").split()
CORS_URLS_REGEX = r"^/api/"
_tile_hosts = [urlsplit(ENV.tile_url).netloc.replace("{s}", "*")] if ENV.tile_url else []
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: ["'self'"] for name in ("default-src", "form-action")},
        **{name: ["'none'"] for name in ("base-uri", "frame-ancestors", "object-src")},
        "img-src": ["'self'", "data:", *_tile_hosts],
    }
}

INSTALLED_APPS = [
    "sentinel_site",
    "sentinel_site.accounts",
    "sentinel_site.live",
    "sentinel_site.notifications",
    "shipments",
    "secops",
    "agents",
    "audit",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "corsheaders",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "pgtrigger",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "sentinel_site.accounts.middleware.own_time_zone",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "sentinel_site.urls"
ASGI_APPLICATION = "sentinel_site.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True  # Served from the package, so there is nothing to collect.

TIME_ZONE = ENV.time_zone.key
USE_I18N = False
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": {"()": f"sentinel_site.logs.{ENV.log_format.capitalize()}Formatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "chosen"}},
    "root": {"handlers": ["console"], "level": ENV.log_level},
    # Requests and their URLs are never logged: some trackers can send their key nowhere else.
    "loggers": {
        "django": {"level": "ERROR", "handlers": []},
        "channels_redis": {"level": "CRITICAL"},  # It writes a traceback every second that the broker is down.
        **{
            name: {"level": "WARNING"}
            for name in ("anthropic", "groq", "httpcore", "httpx", "httpx2", "uvicorn", "websockets")
        },
    },
}

# Storage

_database = (
    dj_database_url.parse(ENV.database_url)
    if ENV.database_url
    else {"NAME": "postgres", "USER": "sentinel", "HOST": str(HOME.sockets), "PORT": 5432}
)
DATABASES = {
    "default": {
        **_database,
        "ENGINE": "django.db.backends.postgresql",
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "connect_timeout": 5,
            "prepare_threshold": 5,  # Only for the ingest path's statements: Django's cursors never prepare.
            "pool": {"min_size": 1, "max_size": 20, "timeout": 5, "max_idle": 60},
            **dict(_database.get("OPTIONS", {})),
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = ENV.redis_url or f"unix://{HOME.valkey_socket}"
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "sentinel",
        "OPTIONS": {"socket_timeout": 2, "socket_connect_timeout": 2},
    }
}
# The default channels-redis layer drops idle sockets and caps their number.
CHANNEL_LAYERS = {
    "default": {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [REDIS_URL]}}
}

# Background work

CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://")
if REDIS_URL.startswith("rediss://"):
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}  # Celery checks no certificate by default.
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# A message is only a nudge and the sweep repeats it, so a sender never waits for a broker that is down.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 10}
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "housekeeping"
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
# A thread-pool worker that has filled its prefetch window idles for a second before it fetches again.
CELERY_WORKER_PREFETCH_MULTIPLIER = 64
_long_ago = datetime.fromtimestamp(0, UTC)  # So that every task is due at the start.
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": seconds, "options": {"expires": max(seconds, 2)}, "last_run_at": _long_ago}
    for task, seconds in {
        "sentinel_site.tasks.note_beat": 2,
        "sentinel_site.notifications.tasks.notify": 2,
        "shipments.tasks.import_files": 1,
        "agents.tasks.sweep": 2,
        "secops.tasks.sweep": 2,
        "shipments.tasks.sweep": 2,
        "shipments.tasks.recount": 1,
        "sentinel_site.tasks.prune": 600,
        "shipments.tasks.patrol": 10,
        "shipments.tasks.warn": 10,
        "shipments.tasks.recheck_lots": 300,
        "shipments.tasks.tick_simulator": ENV.sim_tick_seconds,
    }.items()
}

# People

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "overview"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_CALLABLE = "sentinel_site.accounts.views.locked_out"
DEFAULT_FROM_EMAIL = ENV.mail_from
if ENV.mail_url:
    vars().update(dj_email_url.parse(ENV.mail_url), EMAIL_TIMEOUT=10)

# API

FILTERS_EMPTY_CHOICE_LABEL = "Any"
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["sentinel_site.accounts.tokens.RevocableJWTAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["sentinel_site.api.permissions.HasModelPermission"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["sentinel_site.api.parsers.ShallowJSONParser"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
    "PAGE_SIZE": 100,
    "DEFAULT_METADATA_CLASS": None,  # The schema says all that OPTIONS would.
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "sentinel_site.api.errors.in_one_shape",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SIMPLE_JWT = {"ACCESS_TOKEN_LIFETIME": timedelta(minutes=15), "CHECK_REVOKE_TOKEN": True}
SPECTACULAR_SETTINGS = {
    "TITLE": "Sentinel",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [
        "shipments.telemetry.openapi.describe_route",
        "secops.intake.endpoint.describe_route",
        "sentinel_site.api.errors.describe",
    ],
}
