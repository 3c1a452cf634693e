"""A database's address, taken apart so that its passwords can be kept out of everything that is shown."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import quote, unquote

from farout.errors import InputError

_HOST = r"(?:\[[^\]@]*\]|[\w.%-]*)(?::\d+)?"
# People paste passwords with @, / or ? in them, which `urlsplit` would take for the host or the path, and so
# show. Here a password ends only where a host and the rest of an address can follow.
_ADDRESS = (
    r"(?is)(?P<scheme>[a-z][\w+:.-]+://)(?:(?P<user>[^:/?]*?)(?::(?P<password>.*?))?@)??"
    rf"(?P<place>{_HOST}(?:,{_HOST})*(?:/[^@?]*)?)(?:\?(?P<settings>[\w%]+=.*)?)?"
)
_SECRET = r"(?i:\w*(?:passw(?:or)?d|pwd|secret|token|(?:api|access|account)_?key)|pass|scram_\w+)"
# Other connection strings are hidden from where a secret may start, since its end can't be known.
_SECRET_ONWARDS = (
    rf"""(?s)((?:\b|%3[Bb]){_SECRET}(?:\s*=|%3[Dd]|["']?\s*:)).*"""  # host=h password=p, Host=h;Pwd=p
    r"|(://).*@.*"  # a malformed address
    r"|(^[^:/\\]+:(?!//|\\)).*@.*"  # user:password@host
    r"|(^\w+/)[^/]*@[\w.-]+:\d.*"  # Oracle's user/password@host:1521
)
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
    """An address still connects without it, given PGPASSWORD or ~/.pgpass. Other words stay as they are."""
    if os.path.lexists(word):
        return word
    if found := re.fullmatch(_ADDRESS, word):
        kept = [pair for pair in _settings(found["settings"] or "") if not re.fullmatch(_SECRET, pair[0])]
        user, query = f"{found['user']}@" if found["user"] else "", "&".join(map("=".join, kept))
        rest = _cut_at_secret(f"/{found['place']}?{query}".removesuffix("?"))
        return f"{found['scheme']}{user}{rest[1:]}"
    return _cut_at_secret(word)


def _cut_at_secret(text: str) -> str:
    return re.sub(_SECRET_ONWARDS, r"\1\2\3\4…", text)


def hide_passwords(message: str, words: Iterable[str]) -> str:
    """Mask the words in a message that may quote any of them: whole, in part, as a path or with escapes."""
    for word in words:
        value = word.partition("=")[2]  # of --option=VALUE or NAME=VALUE
        for given in (value,) if word.startswith("-") else (word, value):
            if (shown := without_password(given)) != given:
                path = re.sub("/+", "/", given).rstrip("/")
                for form in (given, repr(given)[1:-1], path, path.rpartition("/")[0]):
                    if form.casefold() not in re.sub("/+", "/", shown).casefold():
                        message = re.sub(re.escape(form), shown.replace("\\", r"\\"), message, flags=re.I)
    return message


@contextmanager
def hiding_passwords(*arguments: object) -> Iterator[None]:
    """Keep the passwords among a Python caller's arguments out of an error, and out of its causes."""
    try:
        yield
    except InputError as error:
        lists = (given if isinstance(given, list | tuple) else [given] for given in arguments)
        words = [str(word) for given in lists for word in given if isinstance(word, str | os.PathLike)]
        if (message := hide_passwords(str(error), words)) == str(error):
            raise
        error.args, error.__context__ = (message,), None
        raise error from None
