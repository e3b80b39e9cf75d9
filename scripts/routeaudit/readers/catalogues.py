"""Scanning providers' catalogues, with no key. One that fails doesn't stop the others."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit
from urllib.request import Request, urlopen

from routeaudit.config.lanes import Catalogue
from routeaudit.readers.catalogue_formats import READERS, entries
from routeaudit.tables.listings import Listing

TIMEOUT_SECONDS, MAX_BYTES, MAX_PAGES = 30, 2**26, 50
_MISSHAPEN = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


@dataclass
class Scan:
    listings: list[Listing] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    unreadable: int = 0
    """Entries left out of catalogues that were otherwise read."""


def scan(catalogues: Mapping[Catalogue, str]) -> Scan:
    result = Scan()
    for catalogue, address in catalogues.items():
        try:
            found = [entry for page in _pages(address) for entry in entries(catalogue, page)]
        except (OSError, HTTPException) as error:
            result.failures[catalogue] = f"can't be fetched ({str(error)!r:.100})"
            continue
        except _MISSHAPEN:
            result.failures[catalogue] = "is cut short, or not in the expected format"
            continue
        read = [_listings(catalogue, entry) for entry in found]
        if not any(read):
            result.failures[catalogue] = "lists no model that can be read"
            continue
        result.unreadable += read.count(None)
        # models.dev copies the other three, and a copy may be older.
        result.listings += [
            listing
            for listings in read
            for listing in listings or []
            if listing.provider == catalogue or listing.provider not in catalogues
        ]
    return result


def _listings(catalogue: Catalogue, entry: Any) -> list[Listing] | None:
    try:
        return [Listing(catalogue=catalogue, **fields) for fields in READERS[catalogue](entry)]
    except _MISSHAPEN:
        return None


def _pages(address: str) -> Iterator[Any]:
    if not address.startswith(("http://", "https://")):
        yield json.loads(Path(address).expanduser().read_bytes())
        return
    for _ in range(MAX_PAGES):
        request = Request(address, headers={"User-Agent": "routeaudit"})
        with urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
            page = json.loads(reply.read(MAX_BYTES))
        yield page
        if not (following := (page.get("links") or {}).get("next")):
            return
        previous, address = address, urljoin(address, following)
        if urlsplit(address)[:2] != urlsplit(previous)[:2]:
            raise OSError("its next page is on another host")
    raise OSError(f"it has over {MAX_PAGES} pages")
