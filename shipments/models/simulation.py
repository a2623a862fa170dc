from django.db import models

from shipments.models.shipment import Route, Shipment


class Speed(models.TextChoices):
    SLOW = "slow", "Slow: a third of the usual"
    NORMAL = "normal"
    FAST = "fast", "Fast: four times the usual"


class SimulatedTruck(models.Model):
    """The simulator's private state. Nothing outside the simulator reads it."""

    shipment = models.OneToOneField(Shipment, models.PROTECT, related_name="+")
    scenario = models.CharField(max_length=30)
    seed = models.PositiveIntegerField()
    speed = models.CharField(max_length=10, choices=Speed, default=Speed.NORMAL)
    running = models.BooleanField(default=True)
    finished = models.BooleanField(default=False)
    minute = models.PositiveIntegerField(default=0)
    temp_c = models.FloatField()
    route = models.ForeignKey(Route, models.PROTECT, related_name="+")
    km = models.FloatField(default=0, help_text="How far along `route`.")
    docked_minutes = models.PositiveIntegerField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.scenario} on {self.shipment}"
