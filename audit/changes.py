from collections.abc import Mapping, Sequence
from typing import Any

from django.db import models, transaction
from django.forms.models import model_to_dict

from audit import log


def save(instance: models.Model, *, actor: log.Actor) -> None:
    """Validate and save a catalogue record, and log its old and new values, except those of its `secret_fields`."""
    with transaction.atomic():
        stored = type(instance)._default_manager.select_for_update(no_key=True).filter(pk=instance.pk).first()
        instance.full_clean()
        instance.save()
        log.record_all(_differences(instance, stored), actor=actor)


def save_valid(
    instances: Sequence[Any], *, stored: Mapping[Any, models.Model], fields: Sequence[str], actor: log.Actor
) -> None:
    """Like `save`, for validated records of one model. The caller has locked `stored`. No `post_save` is sent."""
    new, known = [each for each in instances if not each.pk], [each for each in instances if each.pk]
    type(instances[0])._default_manager.bulk_create(
        instances, batch_size=500, update_conflicts=True, unique_fields=["pk"], update_fields=fields
    )
    log.begin_chains([fact for each in new for fact in _differences(each, None)], actor=actor)
    log.record_all([fact for each in known for fact in _differences(each, stored[each.pk])], actor=actor)


def delete(instance: models.Model, *, actor: log.Actor) -> None:
    with transaction.atomic():
        log.record_all([_fact(instance, "deleted", old=model_to_dict(instance))], actor=actor)
        instance.delete()


def _differences(instance: models.Model, stored: models.Model | None) -> list[log.Fact]:
    """One fact, or none if nothing has changed."""
    old: dict[str, Any] = model_to_dict(stored) if stored else {}
    changes = {
        name: "changed" if name in getattr(instance, "secret_fields", ()) else {"old": old.get(name), "new": value}
        for name, value in model_to_dict(instance).items()
        if old.get(name) != value
    }
    return [_fact(instance, "changed" if stored else "added", changes=changes)] if changes else []


def _fact(instance: models.Model, verb: str, **details: Any) -> log.Fact:
    summary = f"{verb.capitalize()} the {instance._meta.verbose_name} {instance}."
    return log.Fact(instance, f"{instance._meta.model_name}.{verb}", summary, details)
