"""What the views of both halves share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import HttpRequest
from django.template.loader import render_to_string
from django_filters import FilterSet

from audit import log
from audit.filters import ChainFilter
from audit.refusals import Refused
from audit.verify import verify

Panels = dict[str, Any]
"""The parts of a page that update live, by name. Every viewer gets the same, so they hold nothing personal."""

PAGE_ROWS = 50


def render_panels(folder: str, names: list[str], context: dict[str, Any]) -> Panels:
    return {name: render_to_string(f"{folder}/_{name}.html", context) for name in names}


def page_of(request: HttpRequest, rows: QuerySet) -> Page:
    return Paginator(rows, PAGE_ROWS).get_page(request.GET.get("page"))


def listing(request: HttpRequest, filters: type[FilterSet], rows: QuerySet) -> dict[str, Any]:
    """A list's context. Its whole state is in the URL."""
    search = filters(request.GET, rows)
    return {"search": search.form, "page": page_of(request, search.qs)}


def chain_context(request: HttpRequest, about: Model) -> dict[str, Any]:
    trail = log.trail(about)
    context = listing(request, ChainFilter, trail)
    return context | {"verification": verify(trail.iterator())}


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


@contextmanager
def showing_errors(form: BaseForm) -> Iterator[None]:
    """Turns a refusal into an error on the form, which keeps what was typed."""
    try:
        yield
    except (Refused, PermissionDenied) as refusal:
        form.add_error(None, str(refusal))
    except ValidationError as error:
        for name, problems in error.update_error_dict({}).items():
            form.add_error(name if name in form.fields else None, ValidationError(problems))


def site_url(request: HttpRequest) -> str:
    """What a link that leaves the site begins with."""
    return str(settings.ENV.public_url or request.build_absolute_uri("/").rstrip("/"))
