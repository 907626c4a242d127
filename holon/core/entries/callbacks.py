"""Entries about callbacks."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from holon.core.checks import Setter
from holon.core.entries.base import Base

DeliveryMode = Literal["wake_only", "enqueue_message"]
Signature = Literal["github", "gitlab", "standard", "slack"]
CallbackEnding = Literal["cancelled", "revoked", "expired"]


class CallbackCreated(Base, kw_only=True):
    id: str
    digest: str  # of its token
    mode: DeliveryMode
    summary: str
    source: str = ""
    condition: str = ""
    work_item: str = ""
    expires_at: datetime | None = None
    signature: Signature | None = None
    secret_env: str = ""
    events: list[str] = []  # patterns; none stands for every event
    check: str = ""
    check_set_by: Setter = "operator"
    workspace: str = ""  # in which the agent's check runs, if the callback belongs to no item


class HeldDelivery(Struct, omit_defaults=True):
    file: str  # that holds its body
    event: str = ""
    content_type: str = ""


class CallbackReceived(Base, kw_only=True):
    id: str
    delivery: str = ""
    filtered: bool = False  # by its event
    held: HeldDelivery | None = None  # for the callback's check


class CallbackRefused(Base, kw_only=True):
    """A call had the right token, but its signature did not hold."""

    id: str
    cause: str


class CallbackChecked(Base, kw_only=True):
    """What came of the callback's oldest held delivery."""

    id: str
    outcome: Literal["passed", "filtered", "failed"]
    detail: str = ""
    again: bool = False  # the operator has been told that the check fails


class CallbackEnded(Base, kw_only=True):
    id: str
    digest: str
    status: CallbackEnding
