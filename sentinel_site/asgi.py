import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sentinel_site.settings")
django.setup()

from sentinel_site.routing import application  # noqa: E402

__all__ = ["application"]
