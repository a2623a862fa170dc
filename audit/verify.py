from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from audit.models import Entry


@dataclass
class Verification:
    entries: int = 0
    chains: int = 0
    fault: str | None = None


def verify(entries: Iterable[Entry], exported: Mapping[tuple[str, int], str] | None = None) -> Verification:
    """Check entries, ordered by subject and sequence, up to the first bad one. `exported` holds earlier hashes."""
    unmatched = dict(exported or {})
    result, before = Verification(), None
    for entry in entries:
        if before is None or before.subject != entry.subject:
            result.chains += 1
            before = Entry(sequence=0, hash="")
        problem = _problem(entry, before)
        if unmatched.pop((entry.subject, entry.sequence), entry.hash) != entry.hash:
            problem = problem or "differs from the export: its chain was rewritten"
        if problem:
            result.fault = f"Entry {entry} (id {entry.pk}) {problem}."
            break
        result.entries += 1
        before = entry
    if unmatched and not result.fault:
        subject, sequence = min(unmatched)
        result.fault = f"Entry {subject} #{sequence} is in the export but not in the database."
    return result


def _problem(entry: Entry, before: Entry) -> str | None:
    if entry.sequence != before.sequence + 1:
        return f"follows a gap: #{before.sequence + 1} is missing"
    if entry.previous_hash != before.hash:
        return "does not follow from the entry before it"
    if entry.hash != entry.compute_hash():
        return "was changed after it was written"
    return None
