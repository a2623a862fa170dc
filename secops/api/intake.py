from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import AuthenticationFailed, ParseError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from audit.api import AnyAccept
from secops.api.serializers import IntakeReceiptSerializer
from secops.intake import episodes
from secops.intake.formats import grafana
from secops.models import AlertSource


class IntakeView(APIView):
    """Take a sender's own payload, whatever its Content-Type, with its source's key."""

    authentication_classes = permission_classes = ()
    content_negotiation_class = AnyAccept

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"

    @extend_schema(request=OpenApiTypes.ANY, responses=IntakeReceiptSerializer, auth=[{"machineKey": []}])  # type: ignore[list-item]
    def post(self, request: Request) -> Response:
        receipt = episodes.receive(self._sender(request), request.body)
        if receipt.problems and not receipt.created + receipt.repeated:
            raise ParseError(" ".join(receipt.problems))
        return Response(IntakeReceiptSerializer(receipt).data)

    def _sender(self, request: Request) -> AlertSource:
        source = AlertSource.presenting(request.headers.get("Authorization", ""))
        if source is None:
            raise AuthenticationFailed("Send an alert source's key as `Authorization: Bearer KEY`.")
        if source.secret and not grafana.is_signed(request.body, request.headers, source.secret):
            raise AuthenticationFailed(f"{grafana.SIGNATURE_HEADER} is missing or wrong.")
        return source
