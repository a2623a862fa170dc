from typing import Any

from django.db import models, transaction
from django.forms.models import model_to_dict

from audit import log


def save(instance: models.Model, *, actor: log.Actor) -> None:
    """Validate and save a catalogue record, and log its old and new values, except those of its `secret_fields`."""
    model = type(instance)
    with transaction.atomic():
        stored = model._default_manager.select_for_update(no_key=True).filter(pk=instance.pk).first()
        instance.full_clean()
        instance.save()
        old: dict[str, Any] = model_to_dict(stored) if stored else {}
        changes = {
            name: "changed" if name in getattr(model, "secret_fields", ()) else {"old": old.get(name), "new": value}
            for name, value in model_to_dict(instance).items()
            if old.get(name) != value
        }
        if changes:
            _log(instance, "changed" if stored else "added", actor, changes=changes)


def delete(instance: models.Model, *, actor: log.Actor) -> None:
    with transaction.atomic():
        _log(instance, "deleted", actor, old=model_to_dict(instance))
        instance.delete()


def _log(instance: models.Model, verb: str, actor: log.Actor, **details: Any) -> None:
    summary = f"{verb.capitalize()} the {instance._meta.verbose_name} {instance}."
    log.record(instance, f"{instance._meta.model_name}.{verb}", summary, actor=actor, **details)
