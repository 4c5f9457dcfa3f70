"""Download official releases. The URLs come from settings, never from a user."""

import io

import requests
from requests.adapters import HTTPAdapter, Retry

from common.errors import DomainError
from common.files.input_files import DEFAULT_MAX_BYTES, MEGABYTE, InputFile

RETRY_POLICY = Retry(total=2, backoff_factor=0.5, status_forcelist=[429, 500, 502, 503, 504])
TIMEOUT_SECONDS = 60


class DownloadError(DomainError):
    code = "DownloadFailed"


def download_file(url: str) -> InputFile:
    """Return the decompressed file at `url`. Raise `DownloadError` if the request fails or the body is too large."""
    try:
        body = _read_response_body(url)
    except requests.RequestException as error:
        cause = _describe_request_error(error)
        raise DownloadError(f"Could not fetch {url}: {cause}. The release in use is unchanged.") from error
    return InputFile.from_file(body, name=url.rpartition("/")[2])


def _read_response_body(url: str) -> io.BytesIO:
    body = io.BytesIO()
    with requests.Session() as session:
        adapter = HTTPAdapter(max_retries=RETRY_POLICY)
        session.mount("https://", adapter)
        session.mount("http://", adapter)
        response = session.get(url, timeout=TIMEOUT_SECONDS, stream=True)
        response.raise_for_status()
        for chunk in response.iter_content(MEGABYTE):
            body.write(chunk)
            if body.tell() > DEFAULT_MAX_BYTES:
                raise DownloadError(f"{url} is larger than the limit of {DEFAULT_MAX_BYTES // MEGABYTE} MB.")
    body.seek(0)
    return body


def _describe_request_error(error: requests.RequestException) -> str:
    # This is also the exception for a body that is shorter than its Content-Length.
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was truncated"
    if error.response is None:
        return "the server cannot be reached"
    return f"status {error.response.status_code}"
