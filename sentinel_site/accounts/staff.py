"""Inviting people, and changing what they may do. The page, the API and the admin all log it the same way."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.core.mail import send_mail
from django.db import transaction
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from redis import RedisError

from audit import log
from audit.refusals import Refused
from sentinel_site.accounts.models import User

SECONDS_BETWEEN_RESET_MAILS = 120


class LinkTokens(PasswordResetTokenGenerator):
    """A link also stops working when the account is disabled, or a newer one is issued."""

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        issued = log.trail(user).filter(action="user.link_issued").count()
        return f"{super()._make_hash_value(user, timestamp)} {user.is_active} {issued}"


link_tokens = LinkTokens()


def save(user: User, *, roles: Iterable[Group], actor: Any) -> User:
    """A new account has no password until its owner follows a link."""
    is_new, roles = user.pk is None, list(roles)
    with transaction.atomic():
        if is_new:
            user.set_unusable_password()
            if User.objects.filter(username__iexact=user.username).exists():
                raise ValidationError({"username": "That name is taken, apart from its letter case."})
        # The admin shows each person only what their roles allow.
        user.is_staff = user.is_staff or bool(roles)
        user.full_clean()
        user.save()
        user.groups.set(roles)
        refuse_lockout(user, actor=actor)
        log_saved(user, is_new=is_new, actor=actor)
    return user


def refuse_lockout(saved: User, *, actor: Any) -> None:
    if saved == actor and not User.objects.get(pk=saved.pk).has_perm("accounts.change_user"):
        raise Refused("That would lock you out. Ask another administrator to do it.")


def log_saved(user: User, *, is_new: bool, actor: log.Actor) -> None:
    log.record(
        user,
        "user.added" if is_new else "user.changed",
        f"Saved the account {user}.",
        actor=actor,
        email=user.email,
        roles=sorted(user.groups.values_list("name", flat=True)),
        permissions=sorted(user.user_permissions.values_list("codename", flat=True)),
        active=user.is_active,
        superuser=user.is_superuser,
    )


def log_new_password(user: Any, *, actor: log.Actor) -> None:
    log.record(user, "user.password_changed", f"Set a new password for {user}.", actor=actor)


def password_link(user: User, site: str) -> str:
    """Works once, for three days."""
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return site + reverse("password_reset_confirm", args=[uid, link_tokens.make_token(user)])


def issue_link(user: User, *, site: str, actor: log.Actor) -> tuple[str, bool]:
    """The link, and whether it was also mailed."""
    log.record(user, "user.link_issued", f"Issued a link with which {user} can set a password.", actor=actor)
    link = password_link(user, site)
    return link, _mail(user, link)


def mail_reset_links(email: str, site: str) -> None:
    for user in User.objects.filter(email__iexact=email, is_active=True):
        with suppress(RedisError):
            if cache.add(f"reset-mailed:{user.pk}", True, SECONDS_BETWEEN_RESET_MAILS):
                _mail(user, password_link(user, site))


def _mail(user: User, link: str) -> bool:
    if not (settings.ENV.mail_url and user.email):
        return False
    body = render_to_string("accounts/link.txt", {"person": user, "link": link})
    return bool(send_mail("Set your Sentinel password", body, None, [user.email], fail_silently=True))
