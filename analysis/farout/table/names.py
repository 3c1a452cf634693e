"""What a column's name suggests. This is the one vocabulary of names, and it matches whole words only.

A name is only a hint: its callers also look at the values, and let those decide where they can.
"""

import re
import unicodedata
from enum import Flag, auto
from functools import lru_cache


class Hint(Flag):
    IDENTIFIER = auto()
    CODE = auto()
    DOTTED_CODE = auto()  # such as 250.00 or 1.10
    ROW_NUMBER = auto()
    PERSON = auto()
    SECRET = auto()

    DATE = auto()
    MOMENT = auto()  # what a count of seconds since 1970 would be called
    TIME_OF_DAY = auto()
    DURATION = auto()
    TIME_STEP = auto()  # a plain number by which a series advances
    PLANNED = auto()  # a date that the real one may come before

    YEAR = auto()
    QUARTER = auto()
    MONTH = auto()
    DAY = auto()
    HOUR = auto()
    MINUTE = auto()
    OTHER_PERIOD = auto()
    CALENDAR = YEAR | QUARTER | MONTH | DAY | HOUR | MINUTE | OTHER_PERIOD

    RUNNING_TOTAL = auto()
    LATITUDE = auto()
    LONGITUDE = auto()
    TEMPERATURE = auto()
    MASS = auto()
    LENGTH = auto()
    TRAVEL = auto()
    TIME_SPAN = auto()
    BYTES = auto()


def _pairs(firsts: str, seconds: str) -> str:
    """Each first word with each second. Spaces separate entries, and underscores the words of an entry."""
    return " " + " ".join(f"{first}_{second}" for first in firsts.split() for second in seconds.split()) + " "


_NUMBERED = """account acct batch card case client customer employee flight invoice item lot member order
    part participant patient product receipt record ref reference room row sample serial station store
    student subject tail ticket tracking transaction user address block house route street tract"""
_IDENTIFIED = f"""{_NUMBERED} building child city class company country county device district doc event
    fam family firm game geo group hh hospital house household job location match movie node object org
    parcel person plant player plot post project region resp school sensor session site state subj teacher
    team tract trial unit vendor village worker"""
_PEOPLE = """first last full sur given family middle fore nick maiden user customer client patient employee
    contact student member owner author person"""
_PERIODS = "year quarter month week day"

# These say what a column is only as the last words of its name: `zip` does in `home_zip`, not in `zip_size`.
_ENDINGS = {
    Hint.IDENTIFIER: "id uid uuid guid key sku isbn ean upc ssn imei barcode identifier"
    + " rowname rownames nr nummer"
    + _pairs(_NUMBERED, "no nr num nbr number")
    + _pairs(_IDENTIFIED, "id")
    + _pairs("kunden artikel auftrags rechnungs bestell personal konto", "nummer nr")
    + "index_level cid eid fid gid hid oid pid sid tid",
    Hint.CODE: "code cd codigo tract zip postal plz cep fips phone telephone fax"
    + _pairs("code zip postal phone telephone fax", "no number"),
    Hint.DOTTED_CODE: "icd icd_cm icd_code icd_cm_code diagnosis_code diag_code dx_code version",
    Hint.PERSON: "vorname nachname apellido apellidos prenom cognome" + _pairs(_PEOPLE, "name"),
    Hint.MOMENT: "at created updated time ts epoch" + _pairs("time ts epoch at", "s ms us ns utc"),
    Hint.TIME_OF_DAY: "at in out clock of_day timestamp local utc gmt uhrzeit sunrise sunset created"
    + " start started begin end ended arr arrival dep departure open opened close closed"
    + _pairs("start begin end arr arrival dep departure open close created local utc clock in out", "time"),
    Hint.YEAR: "year yr ano anno annee jahr jaar rok",
    Hint.QUARTER: "quarter qtr trimestre quartal",
    Hint.MONTH: "month mes mese mois monat maand",
    Hint.DAY: "day mday dia giorno jour dag",
    Hint.HOUR: "hour hora heure stunde",
    Hint.MINUTE: "minute",
    Hint.OTHER_PERIOD: "week wk weekday dow doy wday yday weekend holiday"
    + " semana semaine woche"
    + _pairs("is", "weekend holiday")
    + _pairs(_PERIODS, "no num number name")
    + _pairs(_pairs(_PERIODS, "of of_the"), _PERIODS),
}
# These count wherever they stand in a name.
_ANYWHERE = {
    Hint.SECRET: "password passwd pwd pw pass passphrase passcode pin secret token credential credentials cvv"
    + " passwort kennwort contrasena senha mot_de_passe"
    + _pairs("api access private secret", "key token"),
    Hint.DATE: "date datetime datum timestamp fecha",
    Hint.DURATION: "duration dur dauer duree elapsed length lap split pace wait waiting hours spent taken"
    + _pairs("up down run cpu wall net gun chip total moving travel talk hold cycle response", "time"),
    Hint.PLANNED: "due sched schedule scheduled expected plan planned promise promised estimate estimated"
    + " target deadline eta",
    Hint.RUNNING_TOTAL: "total totals totale cum cumul cumulative cumulated accumulated cum_sum running"
    + " odometer mileage meter_reading counter to_date ytd",
    Hint.LATITUDE: "lat latitude",
    Hint.LONGITUDE: "lon long lng longitude",
    Hint.TEMPERATURE: "temp temperature temperatur temperatura celsius fahrenheit dew dew_point deg degrees",
    Hint.MASS: "weight mass kg lb lbs gewicht peso poids",
    Hint.LENGTH: "height length depth width level rain rain_fall precip precipitation snow snow_fall altitude"
    + " elevation",
    Hint.TRAVEL: "speed wind wind_speed dist distance km kmh mile miles mph",
    Hint.TIME_SPAN: "time duration sec secs seconds min mins minutes",
    Hint.BYTES: "byte bytes size mem memory disk kb mb gb",
}
# These count only as the whole name.
_WHOLE = {
    Hint.IDENTIFIER: "account customer employee flight invoice participant patient serial subject ticket",
    Hint.ROW_NUMBER: "index idx row no nr obs unnamed s_no sr_no",
    Hint.OTHER_PERIOD: "period season" + _pairs("fiscal reporting time", "period"),
    Hint.TIME_STEP: "time t period day week step tick epoch second seconds"
    + _pairs("time t elapsed", "s ms sec min"),
}
# After one of these, a name's last words say what it is measured by or over: `visits_per_day` is no day.
_RELATING = {"of", "per", "a", "by", "last", "this", "each"}


def _by_phrase(vocabulary: dict[Hint, str]) -> dict[str, Hint]:
    """An entry's words are joined, so that it matches `firstname` as well as `first_name`."""
    found: dict[str, Hint] = {}
    for hint, entries in vocabulary.items():
        for phrase in entries.replace("_", "").split():
            found[phrase] = found[phrase] | hint if phrase in found else hint
    return found


_AT_END, _AT_ANY_PLACE, _AS_WHOLE = map(_by_phrase, (_ENDINGS, _ANYWHERE, _WHOLE))
_NONE = Hint(0)
_LONGEST_ENTRY = 4  # words


@lru_cache(maxsize=1 << 12)
def hints(name: str) -> Hint:
    own = words(name)
    found = _AS_WHOLE.get("".join(own), _NONE) if name.strip() else Hint.ROW_NUMBER
    if own[:1] == ("id",):  # as in id_cliente
        found |= Hint.IDENTIFIER
    for start in range(len(own)):
        for stop in range(start + 1, min(start + _LONGEST_ENTRY, len(own)) + 1):
            phrase = "".join(own[start:stop])
            found |= _AT_ANY_PLACE.get(phrase, _NONE)
            if stop == len(own) and not _RELATING.intersection(own[1:start]):
                found |= _AT_END.get(phrase, _NONE)
    return found


def suggests(name: str, hint: Hint) -> bool:
    """Whether the name gives any of these hints."""
    return bool(hints(name) & hint)


def words(name: str) -> tuple[str, ...]:
    """In lower case and without accents. A capital starts a word, and digits are no part of one."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no ").replace("°", " deg "))
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced.casefold()))
    plain = re.sub(r"(?<!\ben)(?<!\bde)(?<!\buni)(?<!byte)code\b", " code", plain)  # as in `statecode`
    return tuple(re.findall(r"[^\W\d_]+", plain))
