from django.db import models


class Severity(models.IntegerChoices):
    INFO = 1
    LOW = 2
    MEDIUM = 3
    HIGH = 4
    CRITICAL = 5


_WORDS = {
    Severity.INFO: "info informational debug none",
    Severity.LOW: "low minor notice",
    Severity.HIGH: "high major error page",
    Severity.CRITICAL: "critical crit alert emergency fatal",
}


def from_word(word: object) -> Severity:
    """A missing or unknown severity is medium."""
    return next(
        (level for level, words in _WORDS.items() if str(word or "?").lower() in words.split()), Severity.MEDIUM
    )
