import django_filters as filters
from django.db.models import Q

from audit.filters import Searchable, Sort
from shipments.models import Assignment, Device, Product, Shipment, Warehouse


class ShipmentFilter(Searchable):
    searched = ["code", "origin_name", "destination_name"]

    product = filters.ModelChoiceFilter(queryset=Product.objects.all(), to_field_name="slug")
    sort = Sort(
        code="code",
        condition="condition",
        journey="journey",
        time_left="time_left",
        origin="origin_name",
        departure="departed_at",
    )

    class Meta:
        model = Shipment
        fields = ["q", "journey", "condition", "product", "simulated"]

    def matching(self, words: str) -> Q:
        carriers = Assignment.objects.filter(device__serial=words).values("shipment")
        return super().matching(words) | Q(pk__in=carriers) | Q(lot__code=words)


class WarehouseFilter(Searchable):
    searched = ["code", "name"]

    sort = Sort(code="code", name="name", free="free_units")

    class Meta:
        model = Warehouse
        fields = ["q", "active"]


class DeviceFilter(Searchable):
    searched = ["serial"]

    class Meta:
        model = Device
        fields = ["q", "simulated"]
