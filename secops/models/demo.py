from django.db import models


class ConsoleRecord(models.Model):
    """A host, user or address in the mock SOC console. Sentinel reaches it over HTTP, like any other target."""

    kind = models.CharField(max_length=10)
    name = models.CharField(max_length=100)
    facts = models.JSONField()
    logs = models.JSONField()
    contained_by = models.CharField(max_length=100, blank=True)
    writes = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["kind", "name"]
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["kind", "name"], name="console_names_are_unique")]

    def __str__(self) -> str:
        return self.name
