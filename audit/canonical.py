import json
from datetime import UTC, datetime
from typing import Any

import msgspec


def canonical_json(value: Any) -> str:
    """The one spelling of a value that hashes and digests are taken over."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), default=_plain)


def storable(text: str) -> str:
    """Outside text without the characters that PostgreSQL refuses: NUL and lone surrogates."""
    return text.encode(errors="replace").decode().replace("\0", "\N{REPLACEMENT CHARACTER}")


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds")
    return msgspec.to_builtins(value, enc_hook=str)
