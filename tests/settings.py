"""The product's own settings, in a throwaway data folder and deaf to the developer's environment."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("SENTINEL_", "DATABASE_URL", "REDIS_URL", "GROQ_", "ANTHROPIC_", "LANGSMITH_", "LANGCHAIN_")):
        del os.environ[name]
os.environ["SENTINEL_HOME"] = tempfile.mkdtemp(prefix="sentinel-test-")
atexit.register(shutil.rmtree, os.environ["SENTINEL_HOME"], ignore_errors=True)

from sentinel_site.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
