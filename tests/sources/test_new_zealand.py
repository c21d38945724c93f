"""The download, against a server on the loopback address."""

import calendar
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lsc_helpers.cli import main
from lsc_helpers.sources import download
from lsc_helpers.sources.load import load_study


def month_file(month, kwh=500):
    header = "POC,NWK_CODE,GENERATION_TYPE,TRADER,UNIT_MEASURE,TRADING_DATE," + ",".join(
        f"TP{n + 1}" for n in range(50)
    )
    days = range(1, calendar.monthrange(2024, month)[1] + 1)
    readings = {day: ",".join(str(kwh + period * day) for period in range(48)) for day in days}
    return "\n".join(
        [header, *(f"ABC0331,NET,GN,T,kWh,{day:02}/{month:02}/2024,{readings[day]},," for day in days)]
    ).encode()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        month, wanted = self.path[1:7], self.headers["Range"]
        self.server.requests.append((month, wanted))
        body = self.server.months.get(month, 404)
        if isinstance(body, int):
            return self.send_error(body)
        version = hashlib.sha256(body).hexdigest()
        if self.server.honours_ranges and self.headers["If-None-Match"] == version:
            self.server.unchanged.append(month)
            self.send_response(304)
            return self.end_headers()
        first = int(wanted[6:-1]) if wanted and self.server.honours_ranges else 0
        self.send_response(206 if first else 200)
        self.send_header("ETag", version)
        self.send_header("Content-Length", str(len(body) - first))
        if first:
            self.send_header("Content-Range", f"bytes {first}-{len(body) - 1}/{len(body)}")
        self.end_headers()
        self.server.breaks -= 1
        self.wfile.write(body[first : first + 1000] if self.server.breaks >= 0 else body[first:])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.months = {"202401": month_file(1), "202403": month_file(3)}
        server.requests, server.unchanged, server.breaks, server.honours_ranges = [], [], 0, True
        command = ["download-nz", str(tmp_path), "--url", f"http://127.0.0.1:{server.server_port}"]
        server.fetch = lambda last="2024-01": main([*command, "--first", "2024-01", "--last", last])
        server.january = tmp_path / "months" / "202401_Grid_export.csv"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_months_become_a_credited_study_with_a_gap_for_the_missing_one(server, tmp_path, capsys):
    assert server.fetch("2024-03") == 0
    assert "2024-02: not published" in capsys.readouterr().err
    study = load_study(tmp_path / "study.yml")
    assert "Electricity Authority" in study.credit
    assert (study.power.ABC0331.count(), study.power.ABC0331.isna().sum()) == (62 * 48, 29 * 48)
    assert study.power.ABC0331["2023-12-31 11:00Z"] == 1


@pytest.mark.parametrize("honours_conditions", [True, False])
def test_only_revised_months_are_fetched_again(server, capsys, honours_conditions):
    server.fetch("2024-03")
    server.months["202401"], server.honours_ranges = month_file(1, 700), honours_conditions
    capsys.readouterr()
    assert server.fetch("2024-03") == 0
    assert server.january.read_bytes() == month_file(1, 700)
    assert "2024-03: already here\n" in capsys.readouterr().err
    assert server.unchanged == ["202403"] * honours_conditions


@pytest.mark.parametrize(("answer", "code"), [(503, 0), (404, 0), (b"<html>Sign in", 1)])
def test_month_outlives_a_bad_answer(server, answer, code):
    server.fetch()
    server.months["202401"] = answer
    assert server.fetch() == code
    assert server.january.read_bytes() == month_file(1)


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_broken_transfer_carries_on(server, honours_ranges):
    server.breaks, server.honours_ranges = 1, honours_ranges
    assert server.fetch() == 0
    assert server.requests == [("202401", None), ("202401", "bytes=1000-")]
    assert server.january.read_bytes() == month_file(1)
    assert sorted(file.suffix for file in server.january.parent.iterdir()) == [".csv", ".version"]


@pytest.mark.parametrize("kwh", [500, 700])
def test_next_run_resumes_unless_the_file_was_revised(server, capsys, kwh):
    server.breaks = download.ATTEMPTS
    assert server.fetch() == 1
    assert "the transfer broke off" in capsys.readouterr().err
    assert not server.january.exists()
    server.months["202401"] = month_file(1, kwh)
    assert server.fetch() == 0
    assert server.requests[download.ATTEMPTS] == ("202401", "bytes=4000-")
    assert server.january.read_bytes() == month_file(1, kwh)


@pytest.mark.parametrize(
    ("answer", "message"), [(503, "HTTP 503"), (404, "none of these months"), (b"<html>Sign in", "is not a table")]
)
def test_no_month_is_made_of_a_bad_answer(server, tmp_path, capsys, answer, message):
    server.months["202401"] = answer
    assert server.fetch() == 1
    assert message in capsys.readouterr().err
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == []
