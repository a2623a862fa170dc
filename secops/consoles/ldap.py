"""OpenLDAP with the ppolicy overlay. Each credential is the password of its DN in the options."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ldap3
from ldap3.core.exceptions import LDAPException, LDAPOperationResult, LDAPSocketOpenError
from ldap3.core.results import RESULT_SUCCESS
from ldap3.utils.conv import escape_filter_chars
from pydantic import Field

from agents.actions import TargetError
from audit.refusals import Refused
from secops.consoles import http
from secops.consoles.base import Access, Adapter, Hint, Observation, Options, Reader, Remediator, Remedy
from secops.entities import Entity
from secops.models import Alert

LOCK = "pwdAccountLockedTime"
FOR_GOOD = "000001010000Z"
SHOWN = ["cn", "mail", "title", "memberOf", "pwdChangedTime", "pwdFailureTime", "modifiersName", LOCK]
MANY_FAILURES = 5


class DirectoryOptions(Options):
    base_dn: str
    reader_dn: str
    writer_dn: str = ""
    user_attribute: str = Field(default="uid", pattern=r"^[A-Za-z][A-Za-z0-9-]*$")
    start_tls: bool = True


@contextmanager
def _bound(access: Access, dn: str) -> Iterator[ldap3.Connection]:
    tls = ldap3.Tls(validate=ssl.CERT_REQUIRED)
    server = ldap3.Server(access.url, tls=tls, get_info=ldap3.NONE, connect_timeout=http.SECONDS)
    link = ldap3.Connection(
        server, dn, access.secret, raise_exceptions=True, auto_referrals=False, receive_timeout=http.SECONDS
    )
    try:
        link.open()
        if access.options.start_tls and not server.ssl:
            link.start_tls()
        link.bind()
        yield link
    except LDAPOperationResult as error:
        raise Refused(f"The directory answered {error.description}.") from None
    except LDAPSocketOpenError:
        raise Refused("Could not connect to the directory.") from None
    except LDAPException as error:
        raise TargetError(f"No complete answer from the directory ({type(error).__name__}).") from None
    finally:
        link.strategy.close()


def _require_success(link: ldap3.Connection) -> None:
    """Even with raise_exceptions, ldap3 is silent about a referral and about a search cut short by size or time."""
    if link.result["result"] != RESULT_SUCCESS:
        raise Refused(f"The directory answered {link.result['description']}.")


def _find(link: ldap3.Connection, options: DirectoryOptions, user: str) -> dict[str, Any] | None:
    wanted = f"({options.user_attribute}={escape_filter_chars(user)})"
    link.search(options.base_dn, wanted, attributes=[*SHOWN, options.user_attribute])
    _require_success(link)
    entries = [each for each in link.response or [] if each["type"] == "searchResEntry"]
    if len(entries) > 1:
        raise Refused(f"{len(entries)} entries match {user}.")
    if not entries:
        return None
    found = {
        name: [value.decode(errors="replace") for value in values]
        for name, values in entries[0]["raw_attributes"].items()
    }
    # The server matches loosely, and an entry can have several names. The approved name must be its only one,
    # or a protected account could be reached under another spelling.
    names = next((values for name, values in found.items() if name.lower() == options.user_attribute.lower()), [])
    if [name.casefold() for name in names] != [user.casefold()]:
        raise Refused(f"The entry that matches {user} is named {', '.join(names)}.")
    return {"dn": entries[0]["dn"], **{name: values for name, values in found.items() if values}}


class Accounts(Reader):
    kinds = ("user",)
    tells = "A directory account: its groups, recent failed logins, and whether it is locked."

    def look_up(self, entity: Entity, alert: Alert) -> Observation:
        with _bound(self.access, self.access.options.reader_dn) as link:
            account = _find(link, self.access.options, entity.value)
        if account is None:
            return Observation(f"The directory has no account {entity.value}.")
        failures, hints = len(account.get("pwdFailureTime", [])), []
        if failures >= MANY_FAILURES:
            hints.append(Hint(entity, "threat", f"{entity.value} has {failures} recent failed logins."))
        if LOCK in account:
            hints.append(Hint(entity, "contained", "It is already locked."))
        state = "locked" if LOCK in account else "not locked"
        return Observation(f"{account['dn']} is {state}, with {failures} recent failed logins.", account, hints=hints)


class Lock(Remediator):
    """A lock has no room for a tag, so it counts as Sentinel's while Sentinel was the last to change the entry."""

    def send(self, tag: str) -> None:
        with self._account() as (link, account):
            if LOCK in account:
                raise Refused(f"{self.target} was already locked, and was left so.")
            link.modify(account["dn"], {LOCK: [(ldap3.MODIFY_ADD, [FOR_GOOD])]})  # Fails if a lock came meanwhile.
            _require_success(link)

    def is_in_place(self, tag: str) -> bool:
        with self._account() as (_, account):
            return self._is_ours(account)

    def undo(self, tag: str) -> None:
        with self._account() as (link, account):
            if self._is_ours(account):
                link.modify(account["dn"], {LOCK: [(ldap3.MODIFY_DELETE, [FOR_GOOD])]})
                _require_success(link)
            elif LOCK in account:
                raise Refused("Someone else has changed the account since, so the lock may be theirs. It was left.")

    def _is_ours(self, account: dict[str, Any]) -> bool:
        if account.get(LOCK) != [FOR_GOOD]:
            return False
        if "modifiersName" not in account:
            raise Refused("The writer may not read modifiersName, so it cannot tell whose lock this is.")
        return _plain(account["modifiersName"][0]) == _plain(self.access.options.writer_dn)

    @contextmanager
    def _account(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        with _bound(self.access, self.access.options.writer_dn) as link:
            account = _find(link, self.access.options, self.target)
            if account is None:
                raise Refused(f"The directory has no account {self.target}.")
            yield link, account


def _plain(dn: str) -> str:
    return dn.replace(" ", "").casefold()


LDAP = Adapter(
    "OpenLDAP",
    Accounts,
    (Remedy("lock_account", "user", "The account can no longer log in. Sessions that are open stay open.", Lock),),
    options=DirectoryOptions,
    schemes=("ldap", "ldaps"),
)
