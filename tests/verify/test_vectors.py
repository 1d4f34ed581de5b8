import csv
import hashlib
import json
from collections import Counter
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest

from exactdice import verify
from exactdice.reference import binomial

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.mark.parametrize("form", ["json", "csv"])
def test_version_1_keeps_its_bytes(cli, tmp_path, form):
    cli("vectors", "--dice", "1..2", "--sides", "2..3", "--output", tmp_path / f"v.{form}")
    assert (tmp_path / f"v.{form}").read_bytes() == (FIXTURES / f"vectors-1.{form}").read_bytes()


@pytest.mark.parametrize("name", ["v.xlsx", "v.tsv"])
def test_a_name_that_promises_another_format_is_refused(cli, tmp_path, name):
    assert cli("vectors", "--dice", 1, "--output", tmp_path / name).status == 2
    assert not list(tmp_path.iterdir())


def test_the_default_vectors_are_right_and_fixed(cli):
    text = cli("vectors").out
    found = json.loads(text)["vectors"]
    for vector in found:
        assert vector["count"] == str(
            binomial(vector["dice"], vector["sides"], int(vector["target"]))
        )
    assert max(int(vector["count"]) for vector in found) > 2**64
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "7b91314dfb1c9c3e"


VERSION_2 = ["--expression", "2d3k1", "--expression=-d2", "--expression", "{d2,d2!}k1"]


@pytest.mark.parametrize("form", ["json", "csv"])
def test_version_2_keeps_its_bytes(cli, tmp_path, form):
    file = tmp_path / f"v.{form}"
    cli("vectors", *VERSION_2, "--dialect", "roll20", "--target=-1..3", "--output", file)
    assert file.read_bytes() == (FIXTURES / f"vectors-2.{form}").read_bytes()


def test_both_forms_of_version_2_hold_the_same():
    found = json.loads((FIXTURES / "vectors-2.json").read_text())["vectors"]
    rows = csv.DictReader((FIXTURES / "vectors-2.csv").read_text().splitlines())
    assert list(rows) == [
        {k: v or "" for k, v in each.items()} | {"version": "2"} for each in found
    ]


def test_vectors_of_any_roll():
    kept = Counter(sum(sorted(dice)[1:]) for dice in product(range(1, 7), repeat=4))
    found = verify.vectors(expression="4d6dl1")
    assert {(v.target, v.count, v.total) for v in found} == {(*each, 1296) for each in kept.items()}
    endless = verify.vectors(expression="d6!")
    assert all(v.probability == Fraction(1, 6 ** (v.target // 6 + 1)) for v in endless)
    assert 0 < 1 - sum(v.probability for v in endless) <= Fraction(1, 10**12)
    assert {(v.count, v.total) for v in endless} == {(None, None)}
