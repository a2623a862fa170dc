"""What can be downloaded about a shipment, for pages and the API alike."""

from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from audit import exports, log
from shipments.models import Reading, Shipment

KINDS = ["csv", "json"]
READING_FIELDS = ["at", "temp_c", "ambient_c", "lat", "lng"]


def of_shipment(shipment: Shipment, name: str) -> HttpResponseBase:
    what, _, kind = name.partition(".")
    if name == "report.pdf":
        from shipments.quality import report  # noqa: PLC0415 - the PDF library is slow to import

        return attachment(f"{shipment}.pdf", report.render(shipment), "application/pdf")
    if what == "audit" and kind in KINDS:
        return exports.download(
            f"{shipment}-audit", kind, exports.ENTRY_FIELDS, exports.entry_rows(log.trail(shipment))
        )
    if what == "readings" and kind in KINDS:
        rows = Reading.objects.of(shipment).values_list("device__serial", *READING_FIELDS).iterator(10_000)
        return exports.download(f"{shipment}-readings", kind, ["device", *READING_FIELDS], rows)
    raise Http404


def attachment(name: str, content: bytes, content_type: str = "application/octet-stream") -> HttpResponse:
    disposition = content_disposition_header(True, " ".join(name.split()))
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})
