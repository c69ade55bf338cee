"""Credentials and folders leave a text, and all else stays."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redstart.algorithms.redaction import bare_address, layer_name, shareable, without_credentials, without_secrets_of


@pytest.mark.parametrize(
    ("source", "masked"),
    [
        ("dbname='b' password='S \\' S' table=\"t\" (geom)", "dbname='b' password='***' table=\"t\" (geom)"),
        ("PG:host=h password=S;S port=1", "PG:host=h password=*** port=1"),
        ("PG:host=h password = S", "PG:host=h password = ***"),
        ("PG:password=XXXX S' port=1: No such file", "PG:password=*** port=1: No such file"),
        ("postgresql://me:S@S@h:5432/b", "postgresql://***@h:5432/b"),
        ("MSSQL:server=h;PWD=S S;database=b", "MSSQL:server=h;PWD=***;database=b"),
        ("MSSQL:Pwd={S;S}}S};database=b", "MSSQL:Pwd=***;database=b"),
        ("MySQL:b,user=me,password=S,port=1", "MySQL:b,user=me,password=***,port=1"),
        ("OCI:me/S@base:t", "OCI:***@base:t"),
        ("/vsicurl/https://me:S/S@h/a.tif", "/vsicurl/https://***@h/a.tif"),
        ("(https://h/a.tif?sv=S&anything=S&S).", "(https://h/a.tif?sv=***&anything=***&***)."),
        ("url='https://h/wfs?service=WFS&authkey=S' x=1", "url='https://h/wfs?service=WFS&authkey=***' x=1"),
        ("/vsicurl?cookie=S&url=https%3A%2F%2Fh%3Fk%3DS", "/vsicurl?cookie=***&url=***"),
        ("type=xyz&url=https%3A%2F%2Fh%3Fk%3DS&zmax=9", "type=xyz&url=***&zmax=9"),
        ("/vsis3/b/a.tif|credential:AWS_SECRET_ACCESS_KEY=S", "/vsis3/b/a.tif|credential:AWS_SECRET_ACCESS_KEY=***"),
        ("http-header:Authorization=Bearer S x=1", "http-header:Authorization=*** x=1"),
        ("proxy socks5h://me:S@h:1080 failed", "proxy socks5h://***@h:1080 failed"),
        ("No answer from tcp://S:8786.", "No answer from tcp://***."),
    ],
)
def test_credentials_are_masked(source, masked):
    assert without_credentials(source) == masked == without_credentials(masked)


@given(st.text(st.characters(min_codepoint=32, max_codepoint=400), max_size=12))
def test_no_part_of_any_password_is_left(middle):
    password = f"QQ{middle}QQ"
    quoted = password.replace("\\", "\\\\").replace("'", "\\'")
    for source in (f"user='me' password='{quoted}' sql=", f"https://me:{quote(password, safe='')}@h/a.tif"):
        assert "QQ" not in without_credentials(source)


@pytest.mark.parametrize(
    "source",
    [
        "file:///data/a.csv?type=csv&xField=x&crs=EPSG:4326",
        "file:///C:/Users/me@work/a.csv?type=csv",
        "vrt:///data/me@work/a.tif?bands=2",
        "https://host:8080/me@work/a.tif",
        "/data/secret/a.gpkg|layername=token|subset=\"token\" = 'a'",
        "dbname='b' authcfg=abc1234",
    ],
)
def test_a_source_without_credentials_is_unchanged(source):
    assert without_credentials(source) == source


@pytest.mark.parametrize(
    "folder",
    [
        "/home/Jo Ann/Run 2, (old)/",
        "C:\\Users\\Jo Ann\\",
        "C:/Users/Jo/",
        "D:\\",
        "\\\\nas\\Jo\\",
        "//nas/Jo/",
        "~/Jo/",
    ],
)
@pytest.mark.parametrize("text", ["{0}a.tif", "In {0}a.tif and {0}b.tif.", "“{0}a.tif” ({0}b.tif)", 'NETCDF:"{0}a":v'])
def test_paths_are_cut_to_names(folder, text):
    assert shareable(text.format(folder)) == text.format("")


def test_paths_within_addresses_are_cut():
    assert shareable("file:///home/Jo/a.csv, GPKG:/home/Jo/a.gpkg:t") == "a.csv, GPKG:a.gpkg:t"
    assert shareable("/vsizip//home/Jo/a.zip/b.tif") == "b.tif"


@pytest.mark.parametrize(
    "text", ["mm/day and km/h", "bio2 / bio7 / 100", "Aus/Aus.html", "https://doi.org/10.1/a", "1/2/2020", "A: b/c/d"]
)
def test_other_slashes_stay(text):
    assert shareable(text) == text


def test_names_are_not_taken_from_secrets():
    address = "/vsicurl/https://me:pw@h/heat.tif?sig=a/SS.S"
    assert bare_address(address) == "/vsicurl/https://h/heat.tif"
    assert [layer_name(name, address) for name in ("SS", "heat.tif?sig=a", "Warmth")] == ["heat", "heat", "Warmth"]
    assert layer_name(source := "PG:dbname=b password=S table=dem", source) == "dem"


def test_a_piece_of_a_password_is_masked_where_a_library_quotes_it():
    message = 'missing "=" after "horse" in birds'
    assert without_secrets_of("PG:dbname=birds password='red horse'", message) == 'missing "=" after "***" in birds'
