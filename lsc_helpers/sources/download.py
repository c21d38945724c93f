"""Keep a local copy of a file on the web up to date, carrying on from where an earlier attempt broke off."""

import hashlib
import json
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import requests
import tenacity
import urllib3
from tqdm import tqdm

from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.outputs import replacing

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 30
MAX_BYTES = 500_000_000
CHUNK_BYTES = 1 << 16
# Ranges count bytes as sent, so nothing is compressed. Azure honours an open-ended one only from this version on.
_HEADERS = {"Accept-Encoding": "identity", "x-ms-version": "2011-08-18"}
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_FAILURES = (requests.RequestException, urllib3.exceptions.HTTPError)


class Unreachable(LscError):
    """The server gave no usable answer, even when asked again."""


def download(url: str, path: Path, check: Callable[[Path], None]) -> HTTPStatus:
    """Put the whole file at `path`, unless `check` raises an error. Returns OK, NOT_MODIFIED or NOT_FOUND."""
    path.parent.mkdir(parents=True, exist_ok=True)
    retrying = tenacity.Retrying(
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_PAUSE_SECONDS),
        retry=tenacity.retry_if_exception(_may_pass),
        reraise=True,
    )
    try:
        return retrying(_attempt, url, path, check)
    except _FAILURES as error:
        reason = "no connection" if isinstance(error, requests.RequestException) else "the transfer broke off"
        if isinstance(error, requests.HTTPError) and error.response is not None:
            reason = f"HTTP {error.response.status_code}"
        raise Unreachable(
            f"{url}: could not be downloaded ({reason}). What arrived is kept: run the command again to go on."
        ) from None


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in urllib3.Retry.RETRY_AFTER_STATUS_CODES | {408, 500, 502, 504}
    return isinstance(error, _FAILURES)


def _attempt(url: str, path: Path, check: Callable[[Path], None]) -> HTTPStatus:
    """A part is named after the version that it came from, so two versions of a file are never joined."""
    record = path.with_name(f".{path.name}.version")
    held = json.loads(record.read_text(encoding="utf-8")) if path.exists() and record.exists() else None
    earlier = next(path.parent.glob(f".{path.name}.*.partial"), None)
    have = earlier.stat().st_size if earlier else 0
    headers = _HEADERS | ({"Range": f"bytes={have}-"} if have else held or {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        status, length = response.status_code, response.raw.length_remaining
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.NOT_MODIFIED):
            return HTTPStatus(status)
        version = {asked: response.headers[name] for name, asked in _CONDITIONS.items() if name in response.headers}
        part = path.with_name(f".{path.name}.{hashlib.sha256(repr(version).encode()).hexdigest()[:16]}.partial")
        carries_on = (
            version and part == earlier and response.headers.get("Content-Range", "").startswith(f"bytes {have}-")
        )
        if status != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or not earlier:
            response.raise_for_status()
        if earlier and not (carries_on and status == HTTPStatus.PARTIAL_CONTENT):
            earlier.unlink()
            have = 0
            if status != HTTPStatus.OK:
                return _attempt(url, path, check)
        # A mirror may ignore conditions, or name no version, which leaves only the length to go by.
        if version == held and length == path.stat().st_size:
            return HTTPStatus.NOT_MODIFIED
        total = None if length is None else have + length
        progress = tqdm(desc=path.name, initial=have, total=total, unit="B", unit_scale=True, leave=False, disable=None)
        with part.open("ab") as file, progress:
            while chunk := response.raw.read1(CHUNK_BYTES, decode_content=True):
                have += file.write(chunk)
                progress.update(len(chunk))
                if max(have, total or 0) > MAX_BYTES:
                    raise LscError(f"{url}: is larger than {MAX_BYTES:,} bytes. Check the address.")
    try:
        check(part)
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
    with replacing(record) as scratch:
        scratch.write_text(json.dumps(version), encoding="utf-8")
    return HTTPStatus.OK
