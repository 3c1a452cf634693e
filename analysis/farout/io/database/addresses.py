"""A database's address, taken apart so that its passwords can be kept out of everything that is shown."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

_HOST = r"(?:\[[^\]@]*\]|[\w.%-]*)(?::\d+)?"
# People paste passwords with @, / or ? in them, which `urlsplit` would take for the host or the path and so
# show. Here one ends only where a host and the rest can follow.
_ADDRESS = (
    r"(?is)(?P<scheme>[a-z][\w+:.-]+://)(?:(?P<user>[^:/?]*?)(?::(?P<password>.*?))?@)??"
    rf"(?P<place>{_HOST}(?:,{_HOST})*(?:/[^@?]*)?)(?:\?(?P<settings>[\w%]+=.*)?)?"
)
_SECRET = r"(?i)\w*password|pwd|\w+_secret|scram_\w+"
# Likewise, a password among the settings ends only at another setting that libpq knows.
_KNOWN = (
    r"(host(addr)?|port|dbname|user|pass(word|file)|options|service|\w*application_name|channel_binding"
    r"|(ssl|gss|krb|keepalives|require|connect_|client_|tcp_|target_|load_|oauth_|scram_|m(in|ax)_)\w*)="
)


def _settings(text: str) -> list[tuple[str, str]]:
    pairs: list[tuple[str, str]] = []
    for part in filter(None, text.split("&")):
        if pairs and re.fullmatch(_SECRET, pairs[-1][0]) and not re.match(_KNOWN, part):
            pairs[-1] = pairs[-1][0], f"{pairs[-1][1]}&{part}"
        else:
            key, _, value = part.partition("=")
            pairs.append((unquote(key), value))
    return pairs


def _escaped(text: str) -> str:
    return quote(unquote(text, errors="surrogateescape"), safe="", errors="surrogateescape")


def for_driver(address: str, **defaults: str) -> str | None:
    """With the user and passwords escaped, so that the driver can't take a part of one for a host, and quote
    it in an error. None if it is no address."""
    if not (found := re.fullmatch(_ADDRESS, address)):
        return None
    settings = defaults | {key: found[key] for key in ("user", "password") if found[key]}
    settings |= _settings(found["settings"] or "")
    query = "&".join(f"{key}={_escaped(value)}" for key, value in settings.items())
    return f"postgresql://{found['place']}?{query}"


def without_password(word: str) -> str:
    """An address that still connects, given PGPASSWORD or ~/.pgpass. Any other word stays as it is."""
    if not (found := re.fullmatch(_ADDRESS, word)):
        return re.sub(r"(?s)(://).*(?:@|password=).*|(\bpassword ?=).*", r"\1\2…", word)
    kept = [pair for pair in _settings(found["settings"] or "") if not re.fullmatch(_SECRET, pair[0])]
    user, query = f"{found['user']}@" if found["user"] else "", "&".join(map("=".join, kept))
    return f"{found['scheme']}{user}{found['place']}?{query}".removesuffix("?")


def hide_passwords(message: str, words: Iterable[str]) -> str:
    """A message that may quote any of a command's words, even as a path or with escapes."""
    for word in words:
        for given in (word, word.partition("=")[2]) if word.startswith("-") else (word,):
            if (shown := without_password(given)) != given:
                as_path = re.sub("/+", "/", given).rstrip("/")
                for form in (given, repr(given)[1:-1], as_path, as_path.rpartition("/")[0]):
                    message = message.replace(form, shown) if re.search("@|password", form) else message
    return message
