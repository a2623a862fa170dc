from django import forms
from django.contrib.auth.decorators import permission_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from audit.pages import explaining, page_of, submitted
from sentinel_site.notifications import notices
from sentinel_site.notifications.models import Channel, Notice

ACKNOWLEDGE = "notifications.acknowledge_notice"


class CommentForm(forms.Form):
    comment = forms.CharField(max_length=2000)


def alarms(request: HttpRequest) -> HttpResponse:
    settled = Q(acknowledged_at__isnull=False) | Q(over_at__isnull=False)
    listed = Notice.objects.visible_to(request.user).alias(settled=settled).order_by("settled", "simulated", "-id")
    context = {"page": page_of(request, listed.prefetch_related("messages__channel"))}
    return render(request, "alarms.html", context | {"has_channels": Channel.objects.filter(active=True).exists()})


def ringing_count(request: HttpRequest) -> HttpResponse:
    return render(request, "_ringing.html", {"count": Notice.objects.visible_to(request.user).ringing().count()})


@require_POST
@permission_required(ACKNOWLEDGE, raise_exception=True)
def acknowledge(request: HttpRequest, pk: int) -> HttpResponse:
    notice = get_object_or_404(Notice.objects.visible_to(request.user), pk=pk)
    with explaining(request):
        notices.acknowledge(notice, actor=request.user, **submitted(CommentForm, request))
    return redirect("alarms")
