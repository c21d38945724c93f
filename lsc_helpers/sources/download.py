"""Fetch a file over HTTP, carrying on from where an earlier attempt broke off."""

import hashlib
import time
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from tqdm import tqdm

from lsc_helpers.runtime.errors import LscError

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 30
MAX_BYTES = 500_000_000
CHUNK_BYTES = 1 << 16
# Azure Blob Storage honours an open-ended range only from this version on. Other servers ignore the header.
AZURE_VERSION = {"x-ms-version": "2011-08-18"}
_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def download(url: str, path: Path) -> bool:
    """Put the whole file at `path`, or nothing. False if the server has no such file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    reason: object = "it kept changing"
    for attempt in range(ATTEMPTS):
        time.sleep(FIRST_PAUSE_SECONDS * (2**attempt // 2))
        try:
            if _attempt(url, path):
                return True
        except HTTPError as error:
            error.close()
            if error.code == HTTPStatus.NOT_FOUND:
                return False
            reason = f"HTTP {error.code}"
            if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                _discard_parts(path)
            elif error.code < HTTPStatus.INTERNAL_SERVER_ERROR and error.code not in _WORTH_RETRYING:
                break
        except (OSError, HTTPException) as error:
            reason = "the transfer broke off" if isinstance(error, IncompleteRead) else getattr(error, "reason", error)
    raise LscError(f"{url}: could not be downloaded ({reason}). What arrived is kept: run the command again to go on.")


def _parts(path: Path) -> list[Path]:
    return list(path.parent.glob(f".{path.name}.*.part"))


def _discard_parts(path: Path) -> None:
    for part in _parts(path):
        part.unlink(missing_ok=True)


def _attempt(url: str, path: Path) -> bool:
    """A part is named after the version that it came from, so two versions of a file are never joined."""
    earlier = next(iter(_parts(path)), None)
    have = earlier.stat().st_size if earlier else 0
    request = Request(url, headers=AZURE_VERSION | ({"Range": f"bytes={have}-"} if have else {}))
    with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
        version = response.headers["ETag"] or response.headers["Last-Modified"] or str(time.time_ns())
        part = path.with_name(f".{path.name}.{hashlib.sha256(version.encode()).hexdigest()[:16]}.part")
        is_partial = response.status == HTTPStatus.PARTIAL_CONTENT
        carries_on = part == earlier and response.headers.get("Content-Range", "").startswith(f"bytes {have}-")
        if not (is_partial and carries_on):
            _discard_parts(path)
            have = 0
            if is_partial:
                return False
        total = None if response.length is None else have + response.length
        progress = tqdm(desc=path.name, initial=have, total=total, unit="B", unit_scale=True, leave=False, disable=None)
        with part.open("ab") as file, progress:
            while chunk := response.read(CHUNK_BYTES):
                have += file.write(chunk)
                progress.update(len(chunk))
                if max(have, total or 0) > MAX_BYTES:
                    raise LscError(f"{url}: is larger than {MAX_BYTES:,} bytes. Check the address.")
    if total is not None and have < total:
        raise IncompleteRead(b"", total - have)
    part.replace(path)
    return True
