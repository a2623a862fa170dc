"""The pages of quality staff: the queue of held cargo, the signature, and logger files."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from audit.pages import explaining, page_of, showing_errors, submitted
from shipments import assignments, forms, panels
from shipments.loggers import importing
from shipments.models import Condition, Excursion, LoggerFile, Shipment
from shipments.quality import downloads, signing
from shipments.views.access import can_view, needs

can_sign = needs("shipments.add_signature")
can_import = needs("shipments.add_loggerfile")
can_close = needs("shipments.close_excursion")


@can_view
def queue(request: HttpRequest) -> HttpResponse:
    held = Shipment.objects.with_state().filter(condition=Condition.ON_HOLD).order_by("simulated", "id")
    return render(request, "shipments/quality/queue.html", {"page": page_of(request, held)})


@sensitive_post_parameters("password")
@can_sign
def sign(request: HttpRequest, code: str) -> HttpResponse:
    shipment, form = get_object_or_404(Shipment, code=code), forms.SignatureForm(request.POST or None)
    if form.is_valid():
        with showing_errors(form):
            signing.sign(shipment, request=request, **form.cleaned_data)
            return redirect(shipment)
    # Not a live page, and the digest is taken first: what is signed for is never newer than what is shown.
    context = {"shipment": shipment, "form": form, "digest": signing.digest_of(shipment)}
    return render(request, "shipments/quality/sign.html", context | {"panels": panels.of_shipment(shipment.pk)})


@require_POST
@can_close
def close_excursion(request: HttpRequest, code: str) -> HttpResponse:
    with explaining(request):
        reason = submitted(forms.ReasonForm, request)["reason"]
        still_open = Excursion.objects.filter(assignment__shipment__code=code, ended_at=None)
        for excursion in [each for each in still_open if each.assignment.is_silent]:
            assignments.close_excursion(excursion, reason=reason, actor=request.user)
    return redirect("shipment", code)


@can_view
def download(request: HttpRequest, code: str, name: str) -> HttpResponseBase:
    return downloads.of_shipment(get_object_or_404(Shipment, code=code), name)


@require_POST
@can_import
def upload(request: HttpRequest, code: str) -> HttpResponse:
    shipment = get_object_or_404(Shipment, code=code)
    with explaining(request):
        sent = submitted(forms.UploadForm, request)["file"]
        return redirect(importing.upload(shipment, name=sent.name, content=sent.read(), actor=request.user))
    return redirect(shipment)


@can_view
def logger_file(request: HttpRequest, code: str, pk: int) -> HttpResponse:
    file = get_object_or_404(LoggerFile.objects.defer("content"), pk=pk, shipment__code=code)
    return render(request, "shipments/quality/file.html", {"file": file, "form": forms.AnswersForm(instance=file)})


@require_POST
@can_import
def answer(request: HttpRequest, code: str, pk: int) -> HttpResponse:
    file = get_object_or_404(LoggerFile, pk=pk, shipment__code=code)
    with explaining(request):
        answers = submitted(forms.AnswersForm, request)
        was_previewed = all(getattr(file, name) == value for name, value in answers.items())
        importing.answer(file, **answers)
        if "confirm" in request.POST and was_previewed:
            return redirect(importing.confirm(file, actor=request.user).shipment)
        if "confirm" in request.POST:
            messages.warning(request, "Your answers changed, so look at the preview again before you confirm.")
    return redirect(file)


@can_view
def original(request: HttpRequest, code: str, pk: int) -> HttpResponse:
    file = get_object_or_404(LoggerFile, pk=pk, shipment__code=code)
    return downloads.attachment(file.name, bytes(file.content))
