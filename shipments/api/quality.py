"""Logger files, signatures and lots."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from audit import changes
from audit.api import NameField, paged, validated
from shipments.api.catalog import AuditedSerializer, CreatableViewSet
from shipments.loggers import importing
from shipments.models import LoggerFile, Lot, Meaning, Product, Shipment, Signature, StabilityBudget
from shipments.quality import downloads, signing


class LoggerFileSerializer(serializers.ModelSerializer):
    class Meta:
        model = LoggerFile
        exclude = ["shipment", "content", "attempts", "due_at"]


class UploadSerializer(serializers.Serializer):
    file = serializers.FileField()


class AnswersSerializer(serializers.ModelSerializer):
    class Meta:
        model = LoggerFile
        fields = LoggerFile.ANSWERS


class SignatureSerializer(serializers.ModelSerializer):
    class Meta:
        model = Signature
        fields = ["meaning", "reason", "signer_name", "signed_at", "digest"]


class SigningSerializer(serializers.Serializer):
    meaning = serializers.ChoiceField(Meaning.choices)
    reason = serializers.CharField(max_length=2000)
    password = serializers.CharField(trim_whitespace=False)
    digest = serializers.CharField()


class DigestSerializer(serializers.Serializer):
    digest = serializers.CharField()


class OfShipmentViewSet(viewsets.GenericViewSet):
    lookup_value_regex = r"\d{1,18}"
    needs: str | None = None

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().filter(shipment__code=self.kwargs.get("code"))

    @property
    def shipment(self) -> Shipment:
        return get_object_or_404(Shipment, code=self.kwargs["code"])

    def list(self, request: Request, **_: Any) -> Response:
        return paged(self, self.get_queryset())


class LoggerFileViewSet(OfShipmentViewSet):
    """Upload a file, answer what its `preview` asks, confirm it, and watch its `status`."""

    queryset = LoggerFile.objects.defer("content")
    serializer_class = LoggerFileSerializer
    parser_classes = [*viewsets.GenericViewSet.parser_classes, MultiPartParser]

    @extend_schema(request={"multipart/form-data": UploadSerializer})
    def create(self, request: Request, **_: Any) -> Response:
        sent = validated(UploadSerializer, request)["file"]
        file = importing.upload(self.shipment, name=sent.name, content=sent.read(), actor=request.user)
        return Response(self.get_serializer(file).data, status.HTTP_201_CREATED)

    def retrieve(self, request: Request, **_: Any) -> Response:
        return Response(self.get_serializer(self.get_object()).data)

    @extend_schema(request=AnswersSerializer)
    @action(detail=True, methods=["post"])
    def answer(self, request: Request, **_: Any) -> Response:
        return Response(
            self.get_serializer(importing.answer(self.get_object(), **validated(AnswersSerializer, request))).data
        )

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def confirm(self, request: Request, **_: Any) -> Response:
        return Response(self.get_serializer(importing.confirm(self.get_object(), actor=request.user)).data)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True)
    def original(self, request: Request, **_: Any) -> HttpResponse:
        file = self.get_object()
        return downloads.attachment(file.name, bytes(file.content))


class SignatureViewSet(OfShipmentViewSet):
    """Release or reject held cargo. Get the `digest` first, review the data, then sign with it."""

    queryset = Signature.objects.all()
    serializer_class = SignatureSerializer

    @extend_schema(request=SigningSerializer)
    def create(self, request: Request, **_: Any) -> Response:
        signature = signing.sign(self.shipment, request=request._request, **validated(SigningSerializer, request))
        return Response(self.get_serializer(signature).data, status.HTTP_201_CREATED)

    @extend_schema(responses=DigestSerializer)
    @action(detail=False)
    def digest(self, request: Request, **_: Any) -> Response:
        return Response({"digest": signing.digest_of(self.shipment)})


class BudgetSerializer(serializers.ModelSerializer):
    class Meta:
        model = StabilityBudget
        fields = ["from_c", "to_c", "hours"]


class LotSerializer(AuditedSerializer):
    product = NameField("slug", queryset=Product.objects.all())
    budgets = BudgetSerializer(many=True, max_length=20)  # type: ignore[call-arg]

    class Meta:
        model = Lot
        fields = ["code", "product", "budgets"]

    @transaction.atomic
    def create(self, validated_data: dict[str, Any]) -> Any:
        budgets = validated_data.pop("budgets")
        lot = super().create(validated_data)
        for budget in budgets:
            changes.save(StabilityBudget(lot=lot, **budget), actor=self.context["request"].user)
        return lot


class LotViewSet(CreatableViewSet):
    """Lots, with the hours that the manufacturer allows in each temperature band."""

    queryset = Lot.objects.select_related("product").prefetch_related("budgets")
    serializer_class = LotSerializer
    lookup_field = "code"
