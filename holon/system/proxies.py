"""The way out to a URL: through the proxy that the environment names, except to loopback."""

import os

import urllib3

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def pool_for(url: str, ca_file: str | None = None) -> urllib3.PoolManager:
    ca_certs = ca_file and os.path.expanduser(ca_file)
    target = urllib3.util.parse_url(url)
    if target.host not in _LOOPBACK and any(name.lower().endswith("_proxy") for name in os.environ):
        from urllib.parse import unquote
        from urllib.request import getproxies, proxy_bypass

        if (proxy := getproxies().get(target.scheme or "")) and not proxy_bypass(target.netloc or ""):
            address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
            headers = urllib3.make_headers(proxy_basic_auth=unquote(address.auth)) if address.auth else None
            return urllib3.ProxyManager(address._replace(auth=None).url, proxy_headers=headers, ca_certs=ca_certs)
    return urllib3.PoolManager(ca_certs=ca_certs)
