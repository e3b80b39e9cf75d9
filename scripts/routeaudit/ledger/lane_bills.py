"""The record that a free lane has billed. It bars the lane in every study of the ledger."""

from routeaudit.config.lanes import Lane
from routeaudit.config.registry import Offer
from routeaudit.files import Json
from routeaudit.ledger.kinds import LANE_BILL
from routeaudit.ledger.store import Ledger
from routeaudit.words import dollars

BILLED_REMEDY = (
    "Take it out of `collect.lanes`. If it is free again, give it a new `version` in the overlay."
)


def record_bill(ledger: Ledger, offer: Offer, lane: Lane, call: str, billed: float) -> None:
    body = {"call": call, "billed": billed, "entitlement": lane.entitlement}
    ledger.put(LANE_BILL, _identity(offer), body)


def bill_of(ledger: Ledger, offer: Offer) -> str | None:
    if not (record := ledger.get(LANE_BILL, _identity(offer))):
        return None
    return f"it billed {dollars(record.body['billed'])} for a reply on {record.created[:10]}"


def _identity(offer: Offer) -> Json:
    return {"lane": offer.name, "version": offer.model.version}
