"""Unicode and Western text is read right, other text by its given encoding, and all comes back as it was."""

from pathlib import Path

import pytest

from farout.analyzing import analyze
from farout.clean.output import clean
from farout.io.text import encodings_for
from farout.spec import Spec

WORDS = [
    ("cp1251", "Москва Казань Омск"),
    ("cp1251", "Київ Львів Одеса"),
    ("cp1250", "Łódź Kraków Gdańsk Poznań"),
    ("cp1252", "Genève Guimarães Perù Bodø"),
    ("gbk", "北京 上海 广州 深圳"),
    ("shift_jis", "東京 大阪 名古屋 ポンプ"),
    ("euc_kr", "서울 부산 대구 인천"),
    ("cp1252", "Zürich Köln Paris"),
    ("cp1252", "Coruña Málaga León"),
    ("cp1252", "Malmö Århus Tromsø"),
    ("cp1252", "£5 £7 £12"),
    ("cp1252", "12°C 13°C µg/m³"),
    ("cp1252", "£5 café €7"),
    ("cp1252", "price_£ over£20k Cost£"),
    ("cp1252", "Température°C £ net"),
    ("cp1252", "°Brix µmol ½cup Acme™ volume_m³"),
    ("cp1252", "Jalapeño Café £5 Crème"),
    ("gbk", "朱冬梅 刘娜 邓伟"),
    ("cp1250", "Łukasz Michał Paweł Wrocław"),
    ("utf-8", "£5 °C"),
    ("utf-16", "北京 Köln"),
    ("utf-16-le", "Москва Köln"),
]


def given(encoding):
    return {} if encoding.startswith(("utf", "cp1252")) else {"encoding": encoding}


def table_of(words, sep=",", plain_rows=0):
    rows = [f"{word}{sep}{10 + row % 7}\n" for row, word in enumerate(["plain"] * plain_rows + words * 3)]
    return "".join([f"name{sep}v\n", *rows, *[f"plain{sep}11\n"] * plain_rows, f"{words[-1]}{sep}900\n"])


@pytest.mark.parametrize("sep", ",|")  # in Shift-JIS, ポ ends with the byte of a |
@pytest.mark.parametrize(("encoding", "words"), WORDS)
def test_read_and_written_back(read, tmp_path, encoding, words, sep):
    text = table_of(words.split(), sep)
    table = read(text.encode(encoding), **given(encoding))
    assert list(table.labels("name").names) == words.split()
    clean(analyze(table, Spec("iqr")), "out.csv", "blank")
    assert (tmp_path / "out.csv").read_bytes() == text.replace("900", "").encode(encoding)


@pytest.mark.parametrize(("encoding", "words"), [WORDS[3], WORDS[7], ("utf-8", "東京 Köln")])
@pytest.mark.parametrize("is_at_end", [False, True])
def test_letters_that_first_occur_far_down(read, encoding, words, is_at_end):
    plain = "plain,1\n" * 300_000
    text = "name,v\n" + plain + "".join(f"{word},2\n" for word in words.split())
    table = read((text if is_at_end else text + plain).encode(encoding))
    assert list(table.labels("name").names) == ["plain", *words.split()]
    assert not any("\ufffd" in row[0] for row in table.source.sample)


@pytest.mark.parametrize("stray", [b"caf\xe9", b"\xff", b"K\xc3", b"5\xa3"])
@pytest.mark.parametrize("words", ["Zürich Köln", "北京 上海"])
def test_a_stray_byte_in_utf8_spoils_only_its_cell(read, tmp_path, words, stray):
    content = table_of(words.split()).encode() + stray + b",12\n"
    table = read(content, encoding="utf-8")
    assert list(table.labels("name").names) == [*words.split(), stray.decode(errors="replace")]
    clean(analyze(table, Spec("iqr")), "out.csv", "blank")
    assert (tmp_path / "out.csv").read_bytes() == content.replace(b"900", b"")


@pytest.mark.parametrize("action", ["flag", "blank"])
def test_a_character_with_two_codes_keeps_its_own(read, tmp_path, action):
    taka = b"\xfb\xfc"  # Python writes this character as EE E0
    rows = [taka + "橋,%d\n".encode("cp932") % value for value in (10, 11, 12, 11, 900)]
    table = read(b"name,v,note\n" + b"".join(rows), encoding="cp932")
    clean(analyze(table, Spec("iqr")), "out.csv", action)
    assert (tmp_path / "out.csv").read_bytes().count(taka) == 5


@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "Köln"), ("cp1250", "Kočka"), ("cp932", "ｵｵｻｶ")])
def test_the_note_shows_what_was_assumed(read, encoding, word):
    shown = word.encode(encoding).decode("cp1252")
    assert read(table_of([word]).encode(encoding)).notes == [
        f"Assumed the encoding cp1252, which gives the word {shown!r} (--encoding overrules)"
    ]


@pytest.mark.parametrize(("encoding", "words"), [*WORDS[:8], ("utf-8", "Москва Омск")])
def test_the_words_of_a_recipe_show_the_encoding(read, encoding, words):
    table = read(table_of(words.split()).encode(encoding), encoding=encodings_for(words))
    assert list(table.labels("name").names) == words.split()


@pytest.mark.parametrize("encoding", ["cp1250", "cp1251", "gbk"])
def test_a_recipe_from_when_more_code_pages_were_guessed(farout, encoding):
    """0.2.0 wrote these recipes, with no encoding in them. Each keeps the 900, and not the 700."""
    table = Path(__file__).parents[1] / "fixtures" / "code-pages" / f"{encoding}.csv"
    recipe = table.with_suffix(".toml")
    run = farout("clean", str(table), "--recipe", str(recipe), "--action", "drop", "-o", "out.csv")
    assert run.status == 0, run.err
    assert Path("out.csv").read_bytes().splitlines() == table.read_bytes().splitlines()[:-1]
