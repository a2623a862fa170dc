"""What the views of both halves share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import HttpRequest

from audit import log
from audit.refusals import Refused
from audit.verify import verify


def page_of(request: HttpRequest, rows: QuerySet) -> Page:
    return Paginator(rows, 100).get_page(request.GET.get("page"))


def chain_context(request: HttpRequest, about: Model) -> dict[str, Any]:
    trail = log.trail(about)
    return {"page": page_of(request, trail), "verification": verify(trail.iterator())}


def submitted(form_class: type[BaseForm], request: HttpRequest) -> dict[str, Any]:
    """The values of a small form that has no page of its own to show errors on."""
    form = form_class(request.POST, request.FILES)
    if not form.is_valid():
        raise ValidationError([f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()])
    return form.cleaned_data


@contextmanager
def explaining(request: HttpRequest) -> Iterator[None]:
    """Turns a refusal into a message on the next page."""
    try:
        yield
    except (Refused, PermissionDenied) as refusal:
        messages.error(request, str(refusal))
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
