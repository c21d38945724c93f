"""The real SDK against a server on this machine. No test reads a real key or names another address."""

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import get_args

import anthropic
import numpy as np
import pandas as pd
import pytest

from lsc_helpers.experiments.labelling.brief import BRIEF
from lsc_helpers.experiments.labelling.cards import Label, make_card
from lsc_helpers.experiments.labelling.language_model import read_cards, second_reading_sample
from lsc_helpers.experiments.labelling.service import MOST_OUTPUT_TOKENS
from lsc_helpers.pages.cells import run_cells
from lsc_helpers.runtime.errors import LscError

TRANSFER = {
    **{"onset": -2, "onset_uncertainty": 1, "end": 11, "end_uncertainty": 2, "donor": "A"},
    "receivers": [{"series": "N1", "share": 0.9}],
    **{"moved_mw_p10": 1, "moved_mw_p50": 2, "moved_mw_p90": 3},
}


def answer(card, **changes):
    return {"card": card, "visibility": "conserved", "confidence": "high", "transfer": TRANSFER | changes}


def message(text, stop_reason="end_turn"):
    body = {"id": "msg_1", "type": "message", "role": "assistant", "model": "test", "stop_reason": stop_reason}
    content = [{"type": "thinking", "thinking": "", "signature": ""}, {"type": "text", "text": text}]
    return 200, body | {"content": content, "usage": {"input_tokens": 900, "output_tokens": 100}}


def good(cards):
    return message(json.dumps({"labels": [answer(card) for card in reversed(cards)]}))


def error(status, kind):
    return lambda cards: (status, {"type": "error", "error": {"type": kind, "message": kind}})


def truncated(cards):
    return message(good(cards)[1]["content"][1]["text"][:90], "max_tokens")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        cards = re.findall(r"^## Card (\w+)$", request["messages"][-1]["content"], re.MULTILINE)
        self.server.requests.append(request | {"cards": cards, "path": self.path, "headers": str(self.headers)})
        status, body = (self.server.script.pop(0) if self.server.script else self.server.usual)(cards)
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(body, str) else "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if re.match(r"(?i)anthropic_|otel_|.*_proxy$", name)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("LSC_TEST_KEY", "dummy-key")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.script, server.usual = [], [], good
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def design(server, tmp_path, gate_params):
    def make(**changes):
        local = {"address": f"http://127.0.0.1:{server.server_port}", "key_variable": "LSC_TEST_KEY"}
        counts = {"injected": 0, "placebo": 0, "jittered": 0, "large": 0, "alarm": 0}
        overrides = {
            "language_model": local | {"replies_folder": tmp_path / "replies"} | changes,
            "cards": {"development": counts, "training": counts, "unfamiliar": counts}
            | {"test": counts | {"injected": 8, "placebo": 8}},
            "hindsight": {"folds": 2, "rounds": 2},
        }
        return gate_params(overrides)

    return make


@pytest.fixture
def read(design, plain_study):
    study = plain_study.subset(rows=slice(3000))
    cards = [make_card(study, "C1", *study.times[[row, row + 10]], (1, 0)) for row in range(500, 2500, 50)]
    quantiles = study.power.to_numpy()[:, :, None] + np.array([-1, 0, 1])

    def run(count, labeller=1, **changes):
        return read_cards(study, quantiles, cards[:count], design(**{"run": True} | changes).language_model, labeller)

    return run


def sizes(server):
    return [len(request["cards"]) for request in server.requests]


def test_good_replies_become_labels_ten_cards_a_request(read, server, plain_study):
    reading = read(12)
    assert sizes(server) == [10, 2]
    assert reading.labels[1] == Label("conserved", "high", 548, 561, (1, 2), 1, {2: 0.9}, (1, 2, 3))
    assert (reading.failed, reading.tokens) == (0, pytest.approx(2000))
    request = server.requests[0]
    assert (request["path"], request["system"]) == ("/v1/messages", BRIEF)
    assert request["output_config"]["format"]["schema"]["required"] == ["labels"]
    assert "dummy-key" in request["headers"]
    assert not any(name in json.dumps(server.requests) for name in plain_study.ids)


def completion(finish_reason):
    def reply(cards):
        choice = {"finish_reason": finish_reason, "message": {"content": good(cards)[1]["content"][1]["text"]}}
        return 200, {"choices": [choice], "usage": {"total_tokens": 700}}

    return reply


def test_a_local_chat_server_is_given_the_schema_and_no_proxy_is_used(read, server, monkeypatch):
    monkeypatch.delenv("NO_PROXY")
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{server.server_port}")
    server.usual, server.script = completion("stop"), [completion("length")]
    reading = read(2, api="chat", key_variable=None)
    assert (sizes(server), reading.failed, reading.tokens) == ([2, 1, 1], 0, 2100)
    assert reading.labels[1] == Label("conserved", "high", 548, 561, (1, 2), 1, {2: 0.9}, (1, 2, 3))
    request = server.requests[0]
    schema = request["response_format"]["json_schema"]["schema"]
    assert (request["path"], request["messages"][0]["content"]) == ("/v1/chat/completions", BRIEF)
    assert schema["$defs"]["Answer"]["properties"]["card"]["enum"] == request["cards"]


@pytest.mark.parametrize(
    ("reply", "said"), [(error(404, "no such model"), "404.*no such model"), (good, "does not answer as Chat")]
)
def test_a_chat_servers_failure_is_named(read, server, reply, said):
    server.usual = reply
    with pytest.raises(LscError, match=said):
        read(1, api="chat")


def test_headers_that_the_environment_holds_for_another_service_are_not_sent(read, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway: dummy-secret")
    read(1)
    assert "dummy-secret" not in server.requests[0]["headers"]
    assert os.environ["ANTHROPIC_CUSTOM_HEADERS"] == "X-Gateway: dummy-secret"


def test_the_default_model_is_a_sonnet_that_the_sdk_knows(read, server):
    read(1, max_tokens=MOST_OUTPUT_TOKENS)
    model = server.requests[0]["model"]
    assert "sonnet" in model
    assert model in get_args(get_args(anthropic.types.Model)[0])


def test_nothing_is_paid_for_twice_but_a_second_labeller_reads_afresh(read, server, monkeypatch):
    first = read(7)
    assert read(12).labels[:7] == first.labels
    read(3, labeller=2)
    read(3, model="another")
    assert sizes(server) == [7, 5, 3, 3]
    monkeypatch.delenv("LSC_TEST_KEY")
    assert read(7) == first


def test_a_rate_limit_is_waited_out(read, server):
    server.script = [error(429, "rate_limit_error"), error(529, "overloaded_error")]
    reading = read(4)
    assert (reading.failed, reading.tokens, sizes(server)) == (0, 1000, [4, 4, 4])


def test_an_interrupted_run_goes_on_where_it_stopped(read, server):
    server.script = [good, *[error(429, "rate_limit_error")] * 2]
    with pytest.raises(LscError, match=r"rate_limit_error.*kept in"):
        read(13, retries=1)
    assert read(13).failed == 0
    assert sizes(server) == [10, 3, 3, 3]


@pytest.mark.parametrize(
    "bad", [truncated, *(lambda cards, text=text: message(text) for text in ("Here you are!", "[]", '{"labels": 3}'))]
)
def test_after_a_truncated_or_malformed_reply_each_card_is_tried_once_alone(read, server, bad):
    server.script = [bad, good, bad]
    reading = read(3)
    assert [label.visibility for label in reading.labels] == ["conserved", "unassessable", "conserved"]
    assert (reading.failed, reading.tokens) == (1, pytest.approx(4000))
    read(3)
    assert sizes(server) == [3, 1, 1, 1]


@pytest.mark.parametrize(
    "change",
    [{"donor": "Z"}, {"donor": "N1"}, {"end": -2}, {"end": 9999}, {"moved_mw_p50": 4}, {"onset": "soon"}, {"note": ""}],
)
def test_only_the_card_with_an_impossible_answer_is_sent_again(read, server, change):
    server.script = [lambda cards: message(json.dumps({"labels": [answer(cards[0]), answer(cards[1], **change)]}))]
    assert read(2).failed == 0
    assert server.requests[1]["cards"] == server.requests[0]["cards"][1:]


def test_a_refusal_is_recorded_and_not_asked_again(read, server):
    server.script = [lambda cards: message("", "refusal")]
    assert read(3).failed == read(3).failed == 3
    assert sizes(server) == [3]


def test_a_run_that_only_fails_stops_early_and_resumes_with_more_room(read, server):
    server.usual = truncated
    with pytest.raises(LscError, match=r"no usable label for 10 cards.*max_tokens"):
        read(30, max_tokens=100)
    assert sizes(server) == [10] + [1] * 10
    server.usual = good
    assert read(30).failed == 0


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (error(401, "authentication_error"), "authentication_error"),
        (lambda cards: (200, "<html>"), "does not answer as the Messages API"),
        (lambda cards: (200, {"hello": 1}), "does not answer as the Messages API"),
    ],
)
def test_a_wrong_key_or_service_is_a_plain_error(read, server, reply, words):
    server.usual = reply
    with pytest.raises(LscError, match=words):
        read(1)


def test_nothing_is_sent_without_a_key_or_a_place_to_keep_replies(read, server, tmp_path):
    with pytest.raises(LscError, match="LSC_UNSET_KEY"):
        read(1, key_variable="LSC_UNSET_KEY")
    (tmp_path / "file").touch()
    with pytest.raises(LscError, match="cannot be kept"):
        read(1, replies_folder=tmp_path / "file" / "replies")
    assert not server.requests


def test_a_key_alone_does_not_start_it(design, read, server, plain_study):
    page = run_cells("03", "labels", params=design(), whole_study=plain_study)
    assert list(page["answers"]) == ["naive", "rules"]
    with pytest.raises(LscError, match="run: true"):
        read(1, run=False)
    assert not server.requests


def test_it_sits_the_gate_with_a_second_labeller(design, server, plain_study):
    def by_id(cards):
        seen = [answer(card, receivers=[]) for card in cards if card < "8"]
        unseen = [answer(card) | {"visibility": "not_visible", "transfer": None} for card in cards if card >= "8"]
        return message(json.dumps({"labels": seen + unseen}))

    server.usual = by_id
    page = run_cells("03", "labels", params=design(run=True), whole_study=plain_study)
    visible = page["answers"]["language-model"].visible.sum()
    assert len(page["rereadings"]["language-model"]) == visible + round((16 - visible) / 4)
    assert page["values"]["language-model"]["kappa"] == 1


def test_the_second_labeller_reads_the_visible_the_unsure_and_a_quarter_of_the_rest():
    first = pd.DataFrame({"visible": [True] + [False] * 41, "confidence": ["high", "low"] + ["high"] * 40})
    sample = second_reading_sample(first, 0)
    assert (list(sample[:2]), len(set(sample))) == ([0, 1], 12)


def test_a_local_server_needs_no_key_and_may_fence_its_json(read, server):
    server.usual = lambda cards: message(f"Here it is:\n```json\n{good(cards)[1]['content'][1]['text']}\n```")
    assert read(3, key_variable=None).failed == 0
    assert "dummy-key" not in server.requests[0]["headers"]


def test_cards_that_will_not_be_sent_again_need_no_budget(read, server):
    server.script = [lambda cards: message("", "refusal")]
    read(1)
    read(1, token_budget=1)
    assert len(server.requests) == 1


def test_a_run_over_its_token_budget_sends_nothing(read, server):
    with pytest.raises(LscError, match="token_budget"):
        read(3, token_budget=1000)
    assert server.requests == []
