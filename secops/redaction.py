"""Takes secrets out of what is read from other systems, before a model or the database sees it."""

import html
import math
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, quote_plus

from audit.canonical import storable

MARK = "[redacted]"
DEEPEST = 40
_NAME = r"(?:passw(?:or)?d|passphrase|[_-]pass|pwd|secret|token|(?:api|access|secret|private)[_-]?key|session[_-]?id)"
_QUOTE = r"(?:&quot;|&#x27;|[\"'])"
_SECRET_KEY = re.compile(rf"(?i)(?:{_NAME}|authorization|cookie)$")
TOKEN = re.compile(r"(?P<keep>)\b(?:stl_|sk-ant-|gsk_|ghp_|glsa_|xox[bp]-|eyJ)[\w.-]{20,}")
_SECRETS = [
    re.compile(r"(?i)(?P<keep>\b(?:authorization|cookie): ?)(?:(?!&quot;|&#x27;)[^\"'<\r\n])+"),
    re.compile(r"(?i)(?P<keep>\b(?:bearer|basic) )(?=[a-z]{0,40}[\d=._-])[\w.~+/=-]{12,}"),
    re.compile(rf"(?i)(?P<keep>(?:{_NAME}{_QUOTE}? ?[=:] ?|--password ){_QUOTE})(?:(?!{_QUOTE})[^<\r\n]){{1,500}}"),
    re.compile(rf"(?i)(?P<keep>{_NAME}{_QUOTE}? ?[=:] ?|--(?:password|token) )[^\s\"'&<>,;]+"),
    re.compile(r"(?P<keep>\s(?:-u|--user) [^\s:]{1,100}:)[^\s\"'<]+"),
    re.compile(r"(?P<keep>://[^/\s:@]{1,100}:)[^/\s@]{1,200}(?=@)"),
    TOKEN,
    re.compile(r"(?P<keep>-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^-<]+"),
]


def redact(text: str, known: Sequence[str] = ()) -> str:
    for secret in filter(None, known):
        for spelling in (html.escape(secret), quote(secret, safe=""), quote_plus(secret), secret):
            text = text.replace(spelling, MARK)
    for pattern in _SECRETS:
        text = pattern.sub(rf"\g<keep>{MARK}", text)
    return storable(text)


def clean(value: Any, known: Sequence[str] = (), depth: int = 0) -> Any:
    """Outside JSON, redacted and fit for a jsonb column or a checkpoint."""
    if depth > DEEPEST:
        return "[nested too deeply]"
    if isinstance(value, dict):
        # CrowdSec and Kubernetes list their fields as pairs of a name and a value.
        name = value.get("key", value.get("name"))
        is_secret_pair = isinstance(name, str) and _SECRET_KEY.search(name)
        return {
            _clean_key(key, known): MARK
            if _SECRET_KEY.search(key) or (is_secret_pair and key == "value")
            else clean(each, known, depth + 1)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [clean(each, known, depth + 1) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return redact(value, known) if isinstance(value, str) else value


def _clean_key(key: str, known: Sequence[str]) -> str:
    # Keys are most of an alert's strings, and nearly all are short names that no pattern can match.
    return key if len(key) < 20 and key.isidentifier() and not known else redact(key, known)
