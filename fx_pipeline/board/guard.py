"""Who may reach the board, under which names, and from which pages."""

from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.settings import Settings

_HEADERS = {
    b"content-security-policy": b"default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
    b"base-uri 'none'; frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Access:
    hosts: frozenset[str]
    proxies: tuple[IPv4Network | IPv6Network, ...]
    user_header: str | None

    @classmethod
    def of(cls, settings: Settings, address: str) -> "Access":
        """Raises UserError unless listening on the address is safe under these settings."""
        try:
            own = ip_address(address)
            proxies = tuple(map(ip_network, _items(settings.review_proxy)))
        except ValueError as error:
            raise UserError(f"--host and review_proxy take IP addresses: {error}") from None
        if any(each.prefixlen == 0 for each in proxies):
            raise UserError("review_proxy must name the proxy, not every address")
        names = _items(settings.review_hosts)
        if bool(proxies) != bool(settings.review_user_header) or (
            not proxies and (names or not own.is_loopback)
        ):
            raise UserError(
                "beyond loopback the board needs an authenticating proxy: set both review_proxy, its "
                "address, and review_user_header, the header in which it names the user"
            )
        own_name = f"[{own}]" if own.version == 6 else str(own)
        hosts = frozenset([*_LOOPBACK_NAMES, own_name, *map(_without_port, names)])
        return cls(hosts, proxies, settings.review_user_header)

    def objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        if self.user_header:
            peer = ip_address(scope["client"][0])
            if not any((getattr(peer, "ipv4_mapped", None) or peer) in each for each in self.proxies):
                return "The board answers only its proxy."
            if not self.user(scope):
                return "The proxy did not name one user."
        if _without_port(headers.get("host", "")) not in self.hosts:
            return "The board does not answer to this host name. See the setting review_hosts."
        if scope["method"] not in ("GET", "HEAD") and not _is_from_own_page(headers):
            return "The board takes forms only from its own pages."
        return None

    def user(self, scope: Scope) -> str | None:
        """A proxy that adds its header to the browser's own would send two, and neither can be trusted."""
        given = Headers(scope=scope).getlist(self.user_header) if self.user_header else []
        return given[0].encode("latin-1").decode(errors="replace").strip() if len(given) == 1 else None


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS.items()]
            await send(message)

        objection = self._access.objection(scope)
        answer = PlainTextResponse(objection, 403) if objection else self._app
        await answer(scope, receive, with_headers)


def _is_from_own_page(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site only to loopback and over HTTPS, but Origin with every post."""
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    return headers.get("origin", "").partition("://")[2].lower() == headers["host"].lower()


def _without_port(host: str) -> str:
    name, colon, port = host.lower().rpartition(":")
    return name if colon and port.isdigit() else host.lower()


def _items(text: str | None) -> list[str]:
    return (text or "").replace(",", " ").split()
