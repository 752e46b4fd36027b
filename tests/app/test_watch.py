import threading
from http.client import HTTPConnection
from pathlib import Path

import pytest

from gibbsarm.storage.run import Run
from gibbsarm.views import live


@pytest.fixture
def ask(gibbsarm, monkeypatch):
    monkeypatch.setattr(live, "SECONDS_APART", {})
    with live.server_for(Run("<run>"), "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def request(path, method="GET", **headers):
            (connection := HTTPConnection(*server.server_address)).request(
                method, path, headers=headers
            )
            with connection.getresponse() as response:
                return response.status, response.read().decode()

        yield request
        server.shutdown()


def test_the_page_waits_for_its_run_and_then_follows_it(ask, gibbsarm):
    assert "&lt;run&gt;" in ask("/")[1]
    assert "Waiting" in ask("/panels")[1]
    gibbsarm("learn", "--steps", 30, "--out", "<run>")
    first, files = ask("/scene")[1], {p: p.stat().st_mtime_ns for p in Path("<run>").rglob("*")}
    assert ("tick 30: not practising" in first, first.count('class="arm"') > 10) == (True, True)
    assert all(words in ask("/panels")[1] for words in ("simulated", "Learning", "Compute"))
    assert files == {p: p.stat().st_mtime_ns for p in Path("<run>").rglob("*")}
    gibbsarm("learn", "--resume", "<run>")
    assert "tick 60: practising" in ask("/scene")[1]


def test_it_only_shows_and_only_to_this_machine(ask):
    assert ask("/", "POST")[0] == 501
    assert ask("/settings.toml")[0] == 404
    assert ask("/", Host="elsewhere.example")[0] == 403
    assert ask("/", Host="localhost:1")[0] == 200


def test_what_is_no_run_cannot_be_watched(gibbsarm):
    assert gibbsarm("watch", "nothing").code == 2


def test_watching_changes_nothing_that_is_learned(gibbsarm):
    runs = (gibbsarm("learn", "--steps", 10, *flags).json for flags in ([], ["--watch"]))
    assert len({run["weights_sha256"] for run in runs}) == 1
