"""S3-compatible storage through s3fs, set up to cache no listing and to fail in plain words."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, cast

from s3fs import S3FileSystem
from upath import UPath

from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.locations import Replaced

_NO_KEYS = "no credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_NO_ANSWER = "the server does not answer; check AWS_ENDPOINT_URL"
_CAUSES = {
    "NoCredentialsError": _NO_KEYS,
    "PartialCredentialsError": _NO_KEYS,
    "EndpointConnectionError": _NO_ANSWER,
    "ConnectTimeoutError": _NO_ANSWER,
    "NoSuchBucket": "there is no such bucket",
}
_DENIED = "access was denied; check the AWS_* variables and the bucket's policy"
_FAILED = "a request failed; check the AWS_* variables and the server"


def _plainly(request: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    """An outage must not pass for an absent table or a damaged file, as an OSError would.

    Only the error's code is passed on, because its text can quote the endpoint or a key.
    """

    async def attempt(*arguments: Any, **options: Any) -> Any:
        try:
            return await request(*arguments, **options)
        except (UserError, FileExistsError):
            raise
        except Exception as error:
            answer = getattr(error.__cause__, "response", None) or getattr(error, "response", None) or {}
            code = answer.get("Error", {}).get("Code") or type(error).__name__
            if isinstance(error, FileNotFoundError) and code != "NoSuchBucket":
                raise
            if code == "PreconditionFailed" and "IfNoneMatch" in options:
                raise FileExistsError from None
            if code in ("PreconditionFailed", "ConditionalRequestConflict"):
                raise Replaced(
                    f"{options.get('Key')} was written by another run at the same moment"
                ) from None
            if code == "InvalidRange":
                raise EmptyObject from None
            cause = _CAUSES.get(code, _DENIED if isinstance(error, PermissionError) else _FAILED)
            raise UserError(f"S3 storage: {cause} ({code})") from None

    return attempt


class EmptyObject(UserError):
    """S3 refuses any range of an object that has no bytes."""


class _Buckets(S3FileSystem):  # type: ignore[misc]
    # Every request passes through the first, except listings; the last also reads a body.
    _call_s3 = _plainly(S3FileSystem._call_s3)
    _lsdir = _plainly(S3FileSystem._lsdir)
    _read = _plainly(S3FileSystem._cat_file)

    async def _cat_file(self, *arguments: Any, **options: Any) -> bytes:
        try:
            return cast(bytes, await self._read(*arguments, **options))
        except EmptyObject:
            return b""


def bucket_path(url: str) -> Path:
    path = UPath(url.rstrip("/"))
    # Other machines write too, so no listing is remembered. Paths made from this one share the client.
    path._fs_cached = _Buckets(
        use_listings_cache=False, max_concurrency=1, config_kwargs={"max_pool_connections": 32}
    )
    return cast(Path, path)
