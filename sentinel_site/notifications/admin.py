from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from audit.admin import AuditedAdmin, ReadOnly
from sentinel_site.notifications import delivery
from sentinel_site.notifications.models import EACH_MEMBER, EACH_PHONE, Channel, Message, Route


class ChannelForm(forms.ModelForm):
    url = forms.CharField(
        label="Apprise URL",
        required=False,
        max_length=2000,
        widget=forms.PasswordInput({"size": 80, "autocomplete": "new-password"}),
        help_text=f"{EACH_MEMBER} and {EACH_PHONE} stand for each recipient's address. Empty keeps what is stored.",
    )

    def clean_url(self) -> str:
        return str(self.cleaned_data["url"] or self.instance.url)


@admin.register(Channel)
class ChannelAdmin(AuditedAdmin):
    form = ChannelForm
    list_display = ["name", "role", "active"]
    list_select_related = ["role"]
    actions = ["send_test"]

    @admin.action(description="Send a test message", permissions=["change"])
    def send_test(self, request: HttpRequest, channels: QuerySet[Channel]) -> None:
        for channel in channels:
            url = channel.url_for(getattr(request.user, "email", ""))
            if delivery.send(url, title="A test from Sentinel", body=f"{request.user} is testing {channel}."):
                messages.success(request, f"{channel} accepted the message.")
            else:
                messages.error(request, f"{channel} did not accept the message.")


@admin.register(Route)
class RouteAdmin(AuditedAdmin):
    list_display = ["event", "role", "after_minutes"]
    list_filter = ["event", "role"]


@admin.register(Message)
class MessageAdmin(ReadOnly, admin.ModelAdmin):
    list_display = ["notice", "channel", "recipient", "status", "attempts", "sent_at"]
    list_filter = ["status", "channel"]
    ordering = ["-id"]
