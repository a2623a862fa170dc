from django import forms
from django.contrib.auth.decorators import permission_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_filters import BooleanFilter
from django_htmx.http import HttpResponseClientRefresh

from audit.filters import Searchable, YesNoAny
from audit.pages import Panels, explaining, listing, render_panels, submitted
from sentinel_site.notifications import notices
from sentinel_site.notifications.models import Channel, Event, Notice, NoticeQuerySet

ACKNOWLEDGE = "notifications.acknowledge_notice"
UNANSWERED_SHOWN = 4


class CommentForm(forms.Form):
    comment = forms.CharField(max_length=2000)


class NoticeFilter(Searchable):
    searched = ["title", "body"]

    ringing = BooleanFilter(method="if_ringing", label="Unanswered", widget=YesNoAny)

    class Meta:
        model = Notice
        fields = ["q", "event"]

    def if_ringing(self, notices: NoticeQuerySet, name: str, ringing: bool) -> NoticeQuerySet:
        return notices.ringing() if ringing else notices.exclude(acknowledged_at=None, over_at=None)


def alarms(request: HttpRequest) -> HttpResponse:
    settled = Q(acknowledged_at__isnull=False) | Q(over_at__isnull=False)
    listed = Notice.objects.visible_to(request.user).alias(settled=settled).order_by("settled", "simulated", "-id")
    context = listing(request, NoticeFilter, listed.prefetch_related("messages__channel"))
    return render(request, "alarms.html", context | {"has_channels": Channel.objects.filter(active=True).exists()})


def panels(events: list[Event]) -> Panels:
    ringing = Notice.objects.filter(event__in=events).ringing()
    context = {"notices": ringing.floods_last("-id")[:UNANSWERED_SHOWN], "count": ringing.count()}
    return render_panels("notifications", ["ringing", "unanswered"], context)


@require_POST
@permission_required(ACKNOWLEDGE, raise_exception=True)
def acknowledge(request: HttpRequest, pk: int) -> HttpResponse:
    notice = get_object_or_404(Notice.objects.visible_to(request.user), pk=pk)
    in_place = "HX-Request" in request.headers
    with explaining(request):
        notices.acknowledge(notice, actor=request.user, **submitted(CommentForm, request))
        if in_place:
            return HttpResponse(status=204)
    # The page is loaded again, to show the refusal if there was one.
    return HttpResponseClientRefresh() if in_place else redirect("alarms")
