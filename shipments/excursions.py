"""Keeps the stored excursions equal to what the readings show."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from django.db.models import Q

from audit import log
from shipments.clock import instant, spoken
from shipments.models import Excursion, Shipment
from shipments.rules.exposure import Episode
from shipments.telemetry.tracks import Track


def record(counted: Mapping[Shipment, Sequence[Track]]) -> None:
    """A recount finds all of a track's episodes. New readings find only those that they touch."""
    tracks = [track for its_tracks in counted.values() for track in its_tracks]
    found = {track.id: _episodes_by_start(track) for track in tracks}
    recounted = {track.id for track in tracks if track.recounted}
    starts = {started_at for episodes in found.values() for started_at in episodes}
    stored: dict[int, dict[datetime, Excursion]] = defaultdict(dict)
    for each in Excursion.objects.filter(Q(assignment__in=recounted) | Q(assignment__in=found, started_at__in=starts)):
        if each.assignment_id in recounted or each.started_at in found[each.assignment_id]:
            stored[each.assignment_id][each.started_at] = each
    for shipment, its_tracks in counted.items():
        for track in its_tracks:
            _reconcile(shipment, track, found[track.id], stored[track.id])


def _episodes_by_start(track: Track) -> dict[datetime, Episode]:
    return {instant(each.started_at): each for each in track.findings.episodes} if track.findings else {}


def _reconcile(
    shipment: Shipment, track: Track, episodes: dict[datetime, Episode], stored: dict[datetime, Excursion]
) -> None:
    for started_at in stored.keys() - episodes.keys():
        _log(
            shipment,
            stored[started_at],
            "revised",
            f"Recounted: no excursion starts at {spoken(started_at)}.",
        )
        stored[started_at].delete()
    for started_at, episode in episodes.items():
        excursion = stored.get(started_at) or Excursion(assignment_id=track.id, started_at=started_at)
        ended_at = None if episode.ended_at is None else instant(episode.ended_at)
        if (excursion.kind, excursion.ended_at, excursion.peak_c) == (episode.kind, ended_at, episode.peak_c):
            continue
        is_new, was_ended_at = excursion.pk is None, excursion.ended_at
        excursion.kind, excursion.ended_at, excursion.peak_c = episode.kind, ended_at, episode.peak_c
        excursion.save()
        if is_new:
            _log(shipment, excursion, "opened", f"Left its band at {spoken(started_at)}. {excursion}.")
        if ended_at and ended_at != was_ended_at:
            _log(shipment, excursion, "closed", f"The excursion ended at {spoken(ended_at)}. {excursion}.")


def _log(shipment: Shipment, excursion: Excursion, verb: str, summary: str) -> None:
    facts = {name: getattr(excursion, name) for name in ("assignment_id", "kind", "started_at", "ended_at", "peak_c")}
    log.record(shipment, f"excursion.{verb}", summary, **facts)
