"""Our reading of arguments beside Ansible's, on the options of crates/module/examples/echo.rs."""

import json

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.parameters import env_fallback

from ..binaries import Run

REJECTED = "rejected"
PART = {"name": {"required": True, "aliases": ["title"]}, "count": {"type": "int"}}
VALIDATOR = ArgumentSpecValidator(
    {
        "text": {"aliases": ["words"], "fallback": (env_fallback, ["ECHO_TEXT", "ECHO_WORDS"])},
        "flag": {"type": "bool"},
        "count": {"type": "int"},
        "ratio": {"type": "float"},
        "path": {"type": "path"},
        "texts": {"type": "list", "elements": "str"},
        "counts": {"type": "list", "elements": "int"},
        "table": {"type": "dict"},
        "labels": {"type": "dict"},
        "state": {"choices": ["present", "absent"], "default": "present"},
        "part": {"type": "dict", "options": PART},
        "parts": {"type": "list", "elements": "dict", "options": PART},
        **{name: {} for name in ("left", "right", "user", "group")},
    },
    mutually_exclusive=[["left", "right"]],
    required_together=[["user", "group"]],
    required_by={"user": ["left"]},
    required_if=[["state", "absent", ["right"]]],
)

SCALARS = [
    *[None, 0, 1, 2, -5, 2**40, 0.0, 1.0, 5.0, 5.5, -1.25],
    *["yes", "No", " TRUE ", "on", "off", "y", "n", "t", "F", "maybe", "1", "0", "2", "1.0"],
    *[
        "5",
        " 5 ",
        "+5",
        "-5",
        "007",
        "1_0",
        "_1",
        "1__0",
        "5.0",
        "5.5",
        ".5",
        "1e3",
        "1e-1",
        "0x10",
    ],
    *["a,b", "a, b", "1,2", "1, 2,", "a=b", "é", "two words", "a\r\n"],
]
DICTS = [
    *[{}, {"a": 1, "b": [None]}, '{"a": 1, "b": {"c": true}}', "{'a': 'b', 'c': True, 'd': None}"],
    *["a=b c=d", "a=b,c=d", "a=b, c=d", "a='b c' d=\"e,f\"", r"a=b\ c", "a=b=c", "a=", "a=b c"],
    *["{broken", "{}", [1], True],
]
SINGLES = [
    *[(name, value) for name in ("text", "flag", "count", "ratio") for value in SCALARS],
    *[(name, value) for name in ("texts", "counts", "table") for value in SCALARS],
    *[(name, value) for name in ("text", "flag", "texts") for value in (True, False)],
    *[(name, value) for name in ("flag", "count", "ratio") for value in ([1], {"a": 1})],
    *[(name, value) for name in ("texts", "counts") for value in ([], [1, "2"], ["a"], {"a": 1})],
    *[("table", value) for value in DICTS],
    *[("path", value) for value in ("~", "~/a", "a/~", "$HOME/a", "${HOME}b", "$UNSET/a", 5)],
    *[("state", value) for value in ("present", "gone", 1)],
    *[("part", value) for value in ({"name": 5}, {"title": "a"}, "name=a count=2", {}, {"x": 1})],
    *[("parts", value) for value in ([{"name": "a", "count": "1"}], ["name=a"], [{}], [5])],
    ("unknown", 1),
]
TOGETHER = [
    {"words": "alias"},
    {"text": "name", "words": "alias"},
    {"left": "a", "right": "b"},
    {"user": "a", "left": "b"},
    {"user": "a", "group": "b"},
    {"user": "a", "group": "b", "left": "c"},
    {"state": "absent"},
    {"state": "absent", "right": "a"},
]

# Where we differ on purpose: the arguments, and what we make of them. docs/modules.md has the list.
DIFFERENCES = [
    # An empty string is an option that was not given, as older Ansibles send `{{ none }}`.
    ({"text": ""}, {}),
    ({"count": ""}, {}),
    ({"state": None}, {}),
    ({"left": "a", "right": None}, {"left": "a"}),
    # A choice in another case, or with spaces around it, has one possible meaning.
    ({"state": " Absent", "right": "a"}, {"state": "absent", "right": "a"}),
    # A list or a dictionary where text belongs is a mistake, and so is a boolean for a number.
    ({"text": ["a"]}, REJECTED),
    ({"text": {"a": 1}}, REJECTED),
    ({"count": True}, REJECTED),
    ({"ratio": True}, REJECTED),
    # A list that a template or an ad-hoc command has made into text is still that list.
    ({"texts": "['a', 'b']"}, {"texts": ["a", "b"]}),
    # Labels and parameters must be strings, and drivers expect `true`.
    ({"labels": {"a": True, "b": 1, "c": None}}, {"labels": {"a": "true", "b": "1"}}),
    # What older Ansibles leave of an `omit` inside a list.
    ({"texts": ["a", "__omit_place_holder__1f"]}, {"texts": ["a"]}),
    # A static binary cannot ask the system's user database.
    ({"path": "~root/a"}, {"path": "~root/a"}),
]


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    variables = {"HOME": "/home/someone"}
    monkeypatch.setenv("HOME", variables["HOME"])
    for name in ("UNSET", "ECHO_TEXT", "ECHO_WORDS"):
        monkeypatch.delenv(name, raising=False)
    return variables


def given(arguments):
    """Without what is not set, and without the aliases that Ansible leaves in."""
    options = {name: value for name, value in arguments.items() if name not in ("words", "title")}
    if options.get("part"):
        options["part"] = given(options["part"])
    if options.get("parts"):
        options["parts"] = [given(part) for part in options["parts"]]
    return {name: value for name, value in options.items() if value is not None}


def theirs(args):
    result = VALIDATOR.validate(args)
    return REJECTED if result.error_messages else given(result.validated_parameters)


def ours(args, environment):
    result = Run("examples/echo", args, environment).result()
    return REJECTED if result.get("failed") else given(result["arguments"])


def exactly(value):
    """In Python 1, 1.0 and True are equal."""
    return json.dumps(value, sort_keys=True)


def test_arguments_are_read_as_ansible_reads_them(environment):
    cases = [{name: value} for name, value in SINGLES] + TOGETHER
    readings = [(args, ours(args, environment), theirs(args)) for args in cases]
    assert [row for row in readings if exactly(row[1]) != exactly(row[2])] == []
    rejected = [row[1] for row in readings].count(REJECTED)
    assert 100 < rejected < len(readings) - 100


@pytest.mark.parametrize("args", [{}, {"text": "given"}])
@pytest.mark.parametrize("names", [["ECHO_WORDS"], ["ECHO_WORDS", "ECHO_TEXT"]])
def test_variables_are_fallen_back_on_as_in_ansible(monkeypatch, args, names):
    for name in names:
        monkeypatch.setenv(name, name.lower())
    assert ours(args, {name: name.lower() for name in names}) == theirs(args)


@pytest.mark.parametrize(("args", "expected"), DIFFERENCES, ids=str)
def test_each_listed_difference_is_one(environment, args, expected):
    expected = expected if expected == REJECTED else {"state": "present"} | expected
    assert ours(args, environment) == expected
    assert theirs(args) != expected
