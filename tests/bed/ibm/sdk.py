"""The routes and models of IBM's SDK."""

import functools
import json
import re
from pathlib import Path

from jsonschema import Draft202012Validator

from ..stand_in import Refusal

SDK = json.loads(Path(__file__).with_name("sdk.json").read_text())


def route(method, path):
    """Its name, its definition, and the values of its path's variables."""
    for name, it in SDK["routes"].items():
        match = re.fullmatch(re.sub(r"{\w+}", "([^/]+)", it["path"]), path)
        if match and it["method"] == method:
            return name, it, match.groups()
    raise AssertionError("there is no such route")


@functools.cache
def validator(schema_text):
    return Draft202012Validator(json.loads(schema_text) | {"$defs": SDK["$defs"]})


def faults(value, schema):
    return [
        f"{it.json_path}: {it.message}" for it in validator(json.dumps(schema)).iter_errors(value)
    ]


def part_for(model, resource):
    """The fields that a model has, such as the shorter one of a list's entries."""
    return {key: it for key, it in resource.items() if key in SDK["$defs"][model]["properties"]}


def require(condition, description, code=400):
    if not condition:
        raise Refusal(code, {"description": description, "error": "request refused"})
