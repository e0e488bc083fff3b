import json

import pytest

from tool_simulation import load_tools


@pytest.fixture
def write(tmp_path):
    """Saves text, or data as JSON."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return path

    return save


@pytest.fixture
def api(write):
    """Loads an OpenAPI definition whose one operation, `op`, is PUT /bins/{code}."""

    def load(operation, schemas=None, version="3.0.3"):
        code = {"name": "code", "in": "path", "schema": {"type": "integer"}}
        item = {"parameters": [code], "put": {"operationId": "op", **operation}}
        definition = {"paths": {"/bins/{code}": item}, "components": {"schemas": schemas or {}}}
        return load_tools(write("api.json", {"openapi": version, **definition}))

    return load
