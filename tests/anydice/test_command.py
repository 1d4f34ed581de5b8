import csv
import json

import pytest

from exactdice import NotationError, anydice, dice, verify

PROGRAM = """
output [highest 1 of 2d2] named "=best, <b>$x$"
output [explode d2]
output {}
"""


@pytest.fixture
def program(tmp_path):
    (file := tmp_path / "program.txt").write_text(PROGRAM, "utf-16")
    return file


def test_bars_and_a_note_on_the_cut(cli, program):
    status, out, err = cli("anydice", program)
    assert (status, "75.00%" in out, "output 3: nothing" in out) == (0, True, True)
    assert err.startswith("note: in 'output 2': explosions stop after 2 more rolls")
    assert cli("anydice", program, "--no-explode-limit").err == ""


def test_every_format(cli, program, tmp_path):
    results = json.loads(cli("anydice", program, "--format", "json").out)["results"]
    assert [(len(each["rows"]), len(each["notes"])) for each in results] == [(2, 0), (4, 1), (0, 0)]
    assert results[0]["label"] == "=best, <b>$x$"
    assert results[0]["rows"][1] == {"value": "2", "count": "3", "probability": "3/4"}
    cli("anydice", program, "--cumulative", "at-least", "--output", tmp_path / "out.csv")
    titles, _, second, *_ = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert (titles[1], second[:4]) == ("'=best, <b>$x$", ["2", "0.75", "0.5", "0"])
    assert "&lt;b>&#36;x" in cli("anydice", program, "--format", "markdown").out
    assert "\\$x\\$" in cli("anydice", program, "--format", "latex").out
    for command in ["anydice", program], ["plot", program, "--anydice"]:
        assert cli(*command, "--output", tmp_path / "out.svg").status == 0
        assert "=best, &lt;b&gt;$x$" in (tmp_path / "out.svg").read_text()


@pytest.mark.parametrize(
    "text, status, message",
    [
        (
            "X: 1\noutput Y",
            2,
            "line 2, column 8: the variable Y is not set\n  output Y\n         ^",
        ),
        ("output 1\noutput (10^9)d6", 3, "line 2: too expensive"),
        ('output legacy "4d6h3"', 3, "line 1: the legacy notation"),
    ],
)
def test_a_failure_leaves_no_file(cli, program, tmp_path, text, status, message):
    program.write_text(text)
    result = cli("anydice", program, "--output", tmp_path / "out.json")
    assert (result.status, message in result.err) == (status, True), result.err
    assert list(tmp_path.iterdir()) == [program]


def test_an_export_is_checked_against_the_program(cli, program, tmp_path):
    text = '"best",1.75,0.43,1,2\n#,%\n1,25\n2,75\n\n'
    text += '"output 2",2.6,1.9,1,6\n#,%\n1,50\n3,25\n5,12.5\n6,12.5\n'
    (export := tmp_path / "export.csv").write_text(text)
    assert cli("verify", "table", program, export, "--anydice").out.startswith("PASS: 2 outputs")
    unlimited = verify.table(anydice.run(PROGRAM, explode_limit=False), export)
    assert (unlimited.diagnosis, unlimited.smallest.expression) == ("depth-cut", "output 2")
    export.write_text(text.partition("\n\n")[0])
    assert "the file has 1 table" in cli("verify", "table", program, export, "--anydice").err


@pytest.mark.parametrize(
    "typed, ours",
    [("output 3d6", "3d6"), ("[highest 3 of 4d6]", "4d6kh3"), ("output [explode d6]", "d6!!")],
)
def test_anydice_typed_as_an_expression_is_translated(cli, typed, ours):
    result = cli(typed)
    assert result.status == 2
    assert result.err.endswith(f"exactdice anydice FILE; here it is {ours}\n")
    with pytest.raises(NotationError, match="exactdice anydice"):
        dice(typed)


def test_a_call_that_reads_as_a_label_gets_a_note():
    assert "is read as a label" in dice("[explode d6] + 2").notes[0]
    assert dice("2d6[count these] + 2").notes == ()
