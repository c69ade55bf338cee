"""Text without what must not be passed on: credentials anywhere, and local paths in reports."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from urllib.parse import unquote

MASK = "***"

_MASKED_NAME = (
    r"(?:pass(?:word|wd|phrase)|pwd|token|secret|(?:api|access|account|secret)[_-]?key(?:_id)?|signature"
    r"|(?:credential:|http-header:|header\.)[\w-]+)\s*=\s*"
)
_MASKED_VALUE = "|".join(
    (
        r"'(?:\\.|[^'\\])*'?",
        r'"(?:\\.|[^"\\])*"?',
        r"\{(?:\}\}|[^}])*\}?",
        # GDAL's own messages hide a quoted password only up to its first space.
        r"X+ [^=\n]*'",
        # ODBC allows spaces, and ends a value with a semicolon.
        r"[^;=\n]*(?=;\w+=)",
        r"(?:(?:Bearer|Basic) )?(?:(?![;,&|][\w:.-]+=)\S)+",
    )
)
_SETTING = re.compile(f"({_MASKED_NAME})(?=('?))(?:{_MASKED_VALUE})", re.IGNORECASE)
# A password may hold a bare @ or /. A port followed by a path is none.
_LOGIN = re.compile(r"(?<=://)(?:[^\s/?]*|[^\s/:?]+:(?!\d+/|[/\\])[^\s@]*)@")
_DATABASE_LOGIN = re.compile(r"\b((?:OCI|ODBC|geor(?:aster)?):)[^\s/,]+[/,][^\s@,]+", re.IGNORECASE)
_QUERY = re.compile(r"""((?:\b(?:https?|ftps?)://[^\s?]*|/vsi\w+/?)\?)([^\s"“”|]*[^\s"'“”|).,:])""", re.IGNORECASE)
_ENCODED_URL = re.compile(r"\b(?:https?|ftps?)%3A[^\s&]*", re.IGNORECASE)
_CLUSTER = re.compile(r"\b((?:tcp|tls|ucx|wss?)://)[^\s\"'”>)]*[\w/]")
# Any other part of a query may be a key, whatever it is called.
_PLAIN_QUERY_KEYS = {"bands", "crs", "f", "format", "layers", "request", "service", "srsname", "typename", "version"}

# From the root of a disk or share to the last folder. A folder's name may hold spaces, but ends with none.
_FOLDERS = re.compile(
    r"""(?:\b(?:file|vrt):/{2,}(?:[A-Za-z]:)?|(?<![^\s"'“(\[=,;|])(?:[\\/]{1,2}|~[\\/])|(?<=\w:)/|\b[A-Za-z]:[\\/]+)"""
    r"""(?![\s/])(?:[^\\/\n"“”]*[^\\/\s"“”'(=:~][\\/]+)+|\b[A-Za-z]:[\\/](?=\w)"""
)


def without_credentials(text: str) -> str:
    """Return the text with passwords, tokens and the addresses of clusters masked."""
    if "=" not in text and ":" not in text:
        return text
    text = _LOGIN.sub(f"{MASK}@", _ENCODED_URL.sub(MASK, text))
    text = _QUERY.sub(lambda url: url[1] + "&".join(map(_query_item, url[2].split("&"))), text)
    text = _SETTING.sub(lambda setting: f"{setting[1]}{setting[2]}{MASK}{setting[2]}", text)
    for pattern in (_DATABASE_LOGIN, _CLUSTER):
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def without_secrets_of(address: str, text: str) -> str:
    """Return the text without any word of the address's credentials, of which libraries quote single pieces."""
    if without_credentials(address) == address:
        return text
    words = re.compile(r"[^\W_]{3,}")
    public = words.findall(f"{bare_address(address)} {without_credentials(address)}")
    secret = set(words.findall(f"{address} {unquote(address)}")).difference(public)
    return words.sub(lambda word: MASK if word[0] in secret else word[0], without_credentials(text))


def shareable(text: str) -> str:
    """Return the text without credentials, and with each absolute path cut to its file's name."""
    text = without_credentials(text)
    return _FOLDERS.sub("", text) if "/" in text or "\\" in text else text


def bare_address(address: str) -> str:
    """Return a data source's address in a form that names may be taken from: no login and no query."""
    if option := re.search(r"/vsi\w+/?\?(?:.*&)?url=([^&]*)", address):
        address = unquote(option[1])
    if re.search(r"(?i)\b(?:https?|ftps?)://", address):
        address = _LOGIN.sub("", address).partition("?")[0]
    return without_credentials(address)


def layer_name(name: str, address: str) -> str:
    """Return a layer's name, or its file's or table's if the name was cut from a secret part of its address."""
    masked = without_credentials(address)
    if masked != address and name not in masked and name in f"{address} {unquote(address)}":
        return table_in(masked) or PurePosixPath(bare_address(address)).stem
    return without_credentials(name)


def table_in(address: str) -> str:
    """Return the table that a database's address names, or nothing."""
    table = re.search(r"""(?:\stable|\|layername)=(?:"[^"]*"\.)?["']?([^\s"'|]+)""", address)
    return table[1] if table else ""


def _query_item(item: str) -> str:
    key, equals, _ = item.partition("=")
    return item if key.lower() in _PLAIN_QUERY_KEYS else f"{key}={MASK}" if equals else MASK
