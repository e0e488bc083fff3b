"""Planning for real definitions, and for awkward ones."""

import json
import re

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shared_apis import SHARED_APIS
from tool_simulation import generate


def tool(name, description, required=(), /, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": description, "parameters": parameters}


def assert_valid_calls(run):
    for tape in run.tapes():
        for call in tape.calls:
            assert call.name in tape.task.offered
            schema = run.tools[call.name].parameters
            jsonschema.Draft202012Validator(schema).validate(call.arguments)


@pytest.mark.parametrize("api", SHARED_APIS)
def test_a_real_api_is_covered_with_valid_calls(shared, tmp_path, api):
    run = generate(shared / api, tmp_path)
    assert run.summary["kept"] == 200
    assert len({call.name for tape in run.tapes() for call in tape.calls}) >= 0.9 * len(run.tools)
    assert_valid_calls(run)


def test_one_tool_without_arguments_still_fills_a_run(tmp_path):
    summary = generate([tool("get_time", "Get the current time.")], tmp_path).summary
    assert summary["kept"] == 200
    assert {"chain", "confirm", "incomplete"} <= set(summary["impossible_kinds"])


def test_tools_that_a_request_cannot_tell_apart_are_never_offered_or_refused_together(tmp_path):
    city = {"type": "string", "description": "The city."}
    api = [
        tool("get_weather", "Get the weather in a city.", ["city"], city=city),
        tool("get_weather_v2", "Get the weather in a city.", ["city"], city=city),
        tool("book_taxi", "Book a taxi to a city.", ["city"], city=city),
    ]
    run = generate(api, tmp_path, n=300)
    assert run.summary["coverage"]["tools"] == 1
    for tape in run.tapes():
        forecasts = {"get_weather", "get_weather_v2"} & set(tape.task.offered)
        assert len(forecasts) < 2
        if tape.task.kind == "no_tool" and forecasts:
            assert "weather" not in tape.task.turns[0].say.lower()


def test_nobody_recites_an_opaque_id_that_a_name_can_find(tmp_path):
    uuid = {"type": "string", "format": "uuid"}
    record = {"type": "object", "properties": {"project_id": uuid, "name": {"type": "string"}}}
    api = [
        tool("search_projects", "Search projects by name.", ["name"], name={"type": "string"})
        | {"response": {"type": "array", "items": record}},
        tool("get_project", "Get a project.", ["project_id"], project_id=uuid)
        | {"response": record},
        tool("delete_project", "Delete a project.", ["project_id"], project_id=uuid),
    ]
    run = generate(api, tmp_path, n=100)
    ids = [(c.arguments.get("project_id"), tape) for tape in run.tapes() for c in tape.calls]
    assert sum(bool(id) for id, _ in ids) > 30
    assert not any(id and id in turn.say for id, tape in ids for turn in tape.task.turns)


def test_arguments_that_depend_on_each_other_come_together(tmp_path):
    texts = {name: {"type": "string"} for name in ("city", "country", "street")}
    api = [tool("check_address", "Check an address.", **texts)]
    api[0]["parameters"]["dependentRequired"] = {"street": ["city", "country"], "city": ["country"]}
    run = generate(api, tmp_path, n=30, mix={"single": 1})
    assert sum("street" in call.arguments for tape in run.tapes() for call in tape.calls) > 5
    assert_valid_calls(run)


def requests_and_calls(run):
    """Of each turn that ends in calls: all that the user has said, and the last call and result."""
    for tape in run.tapes():
        results = [message.result for message in tape.messages if message.result]
        said = " ".join(turn.say for turn in tape.task.turns)
        if results and not results[-1].error:
            yield said, tape.calls[-1], results[-1].value


def test_a_tool_that_picks_its_job_by_an_argument_answers_for_that_job(tmp_path):
    number, text = {"type": "integer"}, {"type": "string"}
    reads = {"enum": ["get", "get_comments"]}
    writes = {"enum": ["run_report", "cancel_report", "retry_report"]}
    api = [
        tool("create_invoice", "Create an invoice.", ["title"], title=text),
        tool("invoice_read", "", ["method", "invoice_id"], method=reads, invoice_id=number),
        tool(
            "reports_trigger",
            "Run reports.",
            ["method"],
            method=writes,
            job_id=number | {"description": "Required for all methods except 'run_report'."},
        ),
    ]
    run = generate(api, tmp_path, n=150)
    jobs = set()
    for _, call, result in requests_and_calls(run):
        jobs.add(job := call.arguments.get("method"))
        if call.name == "invoice_read":
            assert ("comments" in result) == (job == "get_comments") != ("title" in result)
        elif call.name == "reports_trigger":
            assert ("job_id" in call.arguments) == (job != "run_report")
    assert jobs >= {*reads["enum"], *writes["enum"]}
    for tape in run.tapes():
        if any(call.arguments.get("method") == "cancel_report" for call in tape.calls):
            assert "confirm" in [turn.closing for turn in tape.task.turns]


def test_a_city_keeps_its_region_only_if_the_user_said_it(tmp_path):
    api = [tool("get_weather", "Get the weather.", ["city"], city={"type": "string"})]
    run = generate(api, tmp_path, n=60, mix={"single": 1})
    cities = [(said, call.arguments["city"]) for said, call, _ in requests_and_calls(run)]
    assert all(city.lower() in said.lower() for said, city in cities)
    assert 10 < sum("," in city for _, city in cities) < 50


def test_two_records_of_one_kind_are_said_with_their_direction(tmp_path):
    text, amount = {"type": "string"}, {"type": "number"}
    ends = {"from_wallet_id": text, "to_wallet_id": text, "amount": amount}
    api = [
        tool("create_wallet", "Create a wallet.", ["name"], name=text),
        tool("get_wallet", "Get a wallet.", ["wallet_id"], wallet_id=text),
        tool("transfer_funds", "Transfer funds between wallets.", list(ends), **ends),
    ]
    played = requests_and_calls(generate(api, tmp_path, n=60, mix={"single": 1}))
    transfers = [(said, call) for said, call, _ in played if call.name == "transfer_funds"]
    assert len(transfers) > 10
    for said, call in transfers:
        for end in ("from", "to"):
            wallet = call.arguments[f"{end}_wallet_id"]
            assert re.search(rf"\b{end} (the )?(wallet (with (the )?ID )?)?{wallet}", said), said


def test_answers_about_one_number_never_clash(tmp_path):
    reply = {"type": "object", "properties": {"canLift": {"type": "boolean"}}}
    api = [tool("check_lift", "Check a load.", ["weight"], weight={"type": "number"})]
    api[0]["response"] = reply
    played = requests_and_calls(generate(api, tmp_path, n=60, mix={"single": 1}))
    answers = sorted((call.arguments["weight"], result["canLift"]) for _, call, result in played)
    verdicts = [verdict for _, verdict in answers]
    assert verdicts == sorted(verdicts, reverse=True) and len(set(verdicts)) == 2


def test_a_list_that_is_one_page_of_many_is_reported_with_its_total(tmp_path):
    api = [
        tool("create_crate", "Create a crate.", ["name"], name={"type": "string"}),
        tool("list_crates", "List the crates."),
    ]
    run = generate(api, tmp_path, n=20, mix={"single": 1})
    answers = [t.task.turns[0].answer for t in run.tapes() if t.calls[0].name == "list_crates"]
    assert answers and all(answer.startswith("I found 200 crates, ") for answer in answers)


def test_an_amount_is_said_in_its_own_currency(tmp_path):
    amount, currency = {"type": "number"}, {"enum": ["EUR", "GBP"]}
    needs = {"amount": amount, "currency": currency, "recipient": {"type": "string"}}
    run = generate([tool("send_money", "", list(needs), **needs)], tmp_path, mix={"single": 1})
    said = " ".join(turn.say + turn.answer for tape in run.tapes() for turn in tape.task.turns)
    assert " EUR" in said and not re.search(r"\$|dollar|bucks|USD|of money", said)


def test_a_nested_value_is_pasted_as_json(tmp_path):
    numbers = {"type": "array", "items": {"type": "integer"}}
    limits = {"type": "object", "additionalProperties": numbers}
    api = [tool("set_limits", "Set the limits.", ["limits"], limits=limits)]
    run = generate(api, tmp_path, n=20, mix={"single": 1})
    pasted = [(said.split("`")[1], call) for said, call, _ in requests_and_calls(run)]
    assert len(pasted) == 20
    assert all(json.loads(text) == call.arguments["limits"] for text, call in pasted)


def test_nobody_makes_up_a_body_for_a_reset(shared, tmp_path):
    api = shared / "specs/meilisearch.openapi.json"
    run = generate(api, tmp_path, n=30, only=["*synonyms", "create_index"], mix={"confirm": 1})
    assert {json.dumps(call.arguments["body"]) for _, call, _ in requests_and_calls(run)} == {"{}"}


def test_files_suit_the_tools_that_deal_with_them(shared, tmp_path):
    run = generate(shared / "specs/filesystem.mcp-tools.json", tmp_path, n=300)
    played = list(requests_and_calls(run))
    assert {"read_media_file", "list_directory_with_sizes"} <= {call.name for _, call, _ in played}
    for _, call, result in played:
        assert call.arguments.get("path", "").endswith(".png") == (call.name == "read_media_file")
        if call.name == "read_media_file":
            assert [(one["type"], one["mimeType"]) for one in result["content"]] == [
                ("image", "image/png")
            ]
        if call.name == "list_directory_with_sizes":
            assert "size: " in result["content"] or result["content"].startswith("No ")


@pytest.mark.parametrize("seed", range(4))
def test_signing_in_is_planned_whether_or_not_the_world_starts_signed_in(shared, tmp_path, seed):
    run = generate(shared / "bfcl/apis/ticket_api.json", tmp_path, n=60, seed=seed)
    assert run.summary["coverage"]["uncovered"] == []


SCHEMAS = st.sampled_from(
    [
        {},
        {"type": "string"},
        {"type": "string", "format": "date"},
        {"type": "string", "enum": ["red", "dontcare"], "default": "dontcare"},
        {"type": ["integer", "null"], "minimum": 3, "maximum": 3},
        {"type": "number", "multipleOf": 0.5},
        {"type": "boolean", "default": True},
        {"const": "fixed"},
        {"type": "array", "items": {"type": "string"}},
        {"type": "object", "properties": {"depth": {"type": "integer"}}},
        {"anyOf": [{"type": "string"}, {"type": "integer"}]},
    ]
)
TOOLS = st.builds(
    lambda verb, thing, properties, needed: tool(
        f"{verb}_{thing}", "", list(properties)[:needed], **properties
    ),
    st.sampled_from(["get", "list", "create", "update", "delete", "polish"]),
    st.sampled_from(["bin", "crate"]),
    st.dictionaries(st.sampled_from(["bin_id", "id", "title", "from", "max-age"]), SCHEMAS),
    st.integers(0, 3),
)


@settings(max_examples=25)
@given(api=st.lists(TOOLS, min_size=1, max_size=5, unique_by=lambda each: each["name"]))
def test_any_definition_gives_valid_tapes(tmp_path_factory, api):
    run = generate(api, tmp_path_factory.mktemp("run"), n=25)
    assert run.summary["kept"] == 25
    assert_valid_calls(run)


def test_a_search_between_two_records_finds_what_joins_them(tmp_path):
    code = {"type": "string", "format": "uuid", "description": "The ID of the port."}
    port = {"type": "object", "properties": {"id": code, "name": {"type": "string"}}}
    text, day = {"type": "string"}, {"type": "string", "format": "date"}
    fields = {"origin": text, "destination": text, "leaves_at": text | {"format": "date-time"}}
    ferry = {"type": "object", "properties": {"id": code} | fields}

    def listing(name, record, **queries):
        reply = {"application/json": {"schema": {"type": "array", "items": record}}}
        parameters = [
            {"name": query, "in": "query", "required": True, "schema": schema}
            for query, schema in queries.items()
        ]
        responses = {"200": {"description": "", "content": reply}}
        return {"get": {"operationId": name, "parameters": parameters, "responses": responses}}

    paths = {
        "/ports": listing("listPorts", port),
        "/ferries": listing("listFerries", ferry, origin=code, destination=code, date=day),
    }
    run = generate({"openapi": "3.1.0", "paths": paths}, tmp_path, n=20, mix={"single": 1})
    found = [(call, rows) for _, call, rows in requests_and_calls(run) if call.arguments]
    assert len(found) > 5
    for call, rows in found:
        ends = {(row["origin"], row["destination"], row["leaves_at"][:10]) for row in rows}
        assert ends == {tuple(call.arguments.values())}


def test_choices_that_differ_only_by_a_sign_stay_apart(tmp_path):
    name, group = {"type": "string"}, {"type": "string", "enum": ["A+", "A-", "B+", "B-"]}
    api = [
        tool("create_donor", "Add a donor.", ["name", "group"], name=name, group=group),
        tool("update_donor", "Change one.", ["donor_id", "group"], donor_id=name, group=group),
        tool("get_donor", "Read one.", ["donor_id"], donor_id=name),
    ]
    played = requests_and_calls(generate(api, tmp_path, n=60, mix={"single": 1}))
    pairs = {
        (call.arguments["group"], result["group"])
        for _, call, result in played
        if "group" in call.arguments
    }
    assert pairs == {(each, each) for each in group["enum"]}


def test_a_refused_value_is_replaced_and_not_remembered(tmp_path):
    seats = {"type": "integer", "maximum": 8}
    api = [tool("book_table", "Book a table.", ["seats"], seats=seats)]
    run = generate(api, tmp_path, n=60, mix={"invalid_value": 1})
    replies = [tape.task.turns[1].say for tape in run.tapes()]
    assert replies and not any(re.search("forgot|should have said", said) for said in replies)
