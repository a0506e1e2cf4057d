import pytest

from evallint.model.figure import read_typed


@pytest.mark.parametrize(
    ("text", "true", "rounds", "truncates"),
    [
        ("0.4", 0.44, True, False),
        ("0.400000", 0.44, False, False),
        ("0.482758", 28 / 58, False, True),
        ("-0.0827", -0.082759, False, True),
        ("0.0827", -0.082759, False, False),
        ("0.082", 0.0827, False, False),
        ("0.12", 0.125, True, False),
        ("0.13", 0.125, True, False),
        ("0.299", 0.3, False, False),
        ("5.07e-6", 5.0712e-6, True, True),
        ("1.00e-30", 1e-20, False, False),
        ("0.08402777777777781", 121 / 1440, True, False),
    ],
)
def test_a_figure_is_judged_at_its_digits(text, true, rounds, truncates):
    assert (read_typed(text).rounds(true), read_typed(text).truncates(true)) == (rounds, truncates)


@pytest.mark.parametrize(
    ("text", "true", "shown"),
    [
        ("0.0778", 0.084028, "0.0840"),
        ("0.5", 0.00123, "0.0012"),
        ("0.19", 5.07e-7, "5.1e-7"),
        ("0.10", 0, "0.00"),
    ],
)
def test_the_right_figure_is_shown_alike(text, true, shown):
    assert read_typed(text).like(true) == shown


@pytest.mark.parametrize("text", ["", "nan", ".inf", "0,5", "1e999", "0x10"])
def test_other_text_is_no_figure(text):
    assert read_typed(text) is None
