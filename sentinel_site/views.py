from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from sentinel_site.live import topics
from shipments.views import first_steps

# Each card of "needs you now", with the permission of those whose job it is. Theirs come first.
JOBS = {
    "urgent": "shipments.change_shipment",
    "requests": "shipments.change_shipment",
    "approvals": "secops.approve_action",
    "held": "shipments.add_signature",
    "unanswered": "notifications.acknowledge_notice",
    "worst": "secops.investigate_alert",
}


def overview(request: HttpRequest) -> HttpResponse:
    user = request.user
    if not (its_own := topics.home_panels(user)):
        return render(request, "no_role.html")
    panels = {name: html for topic in [topics.alarms(user), *its_own] for name, html in topic.render().items()}
    cards = [panels[name] for name in sorted(JOBS, key=lambda name: not user.has_perm(JOBS[name])) if name in panels]
    steps = first_steps.progress() if user.has_perm("shipments.add_shipment") else None
    return render(request, "overview.html", {"panels": panels, "cards": cards, "steps": steps})
