import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
from support.arms import EXAMPLES

from gibbsarm.storage.records import load_records
from gibbsarm.storage.spreadsheet import records_as_csv


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def after(self, text):
        return self.texts[self.texts.index(text) + 1]


def test_the_report_stands_alone_and_agrees_with_the_run(gibbsarm):
    urdf = (EXAMPLES / "desk3.urdf").read_text().replace('"desk3"', '"&lt;script&gt;ärm"')
    Path("arm.urdf").write_text(urdf)
    gibbsarm("learn", "--arm", "arm.urdf", "--steps", 400, "--out", "run")
    page = Page(gibbsarm("report", "run").json["report"])
    assert "<script>ärm: run" in page.texts
    assert not any(own.keys() & {"src", "href"} for _, own in page.tags)
    assert [tag for tag, _ in page.tags].count("script") == 1
    assert "All of this practice was simulated." in page.texts
    assert page.after("controller.tiles") == "1,024"

    reached = gibbsarm("eval", "run", "--goals", 400).json["success_rate"] * 400
    assert sum(own.get("class") == "reached" for _, own in page.tags) == 2 * round(reached) > 0
    capped = np.count_nonzero(load_records("run")["events"] & 16)
    assert page.after("The guard capped speed or acceleration") == str(capped)
    assert page.after("400") == "finished"
    films = re.findall(r"<svg.*?</svg>", Path("run/report.html").read_text())[:2]
    before, after = (set(re.findall(r'class="arm" points="(.*?)"', film)) for film in films)
    assert len(after - before) > 20
    assert not re.search(r"\bnan\b|\binf\b", Path("run/report.html").read_text())


def test_the_csv_holds_every_record_exactly(gibbsarm):
    gibbsarm("learn", "--steps", 30, "--out", "run")
    gibbsarm("learn", "--resume", "run", "--steps", 20)
    table = np.genfromtxt(gibbsarm("report", "run", "--csv").json["csv"], delimiter=",", names=True)
    records = load_records("run")
    assert table["tick"].tolist() == list(range(50))
    assert table["joints_rad_2"].tolist() == records["joints_rad"][:, 1].tolist()
    assert table["tip_m_z"].tolist() == records["tip_m"][:, 2].tolist()


def test_pieces_make_no_difference_to_the_csv_the_report_or_a_replay(gibbsarm, monkeypatch):
    def written(name):
        paths = gibbsarm("report", name, "--csv").json
        return [Path(paths[kind]).read_bytes() for kind in ("csv", "report")]

    names = "format-1-port", "format-2-push", "format-2-env"
    for name in names:
        shutil.copytree(Path(__file__).parents[1] / "stored" / name, name)
    whole = [*map(written, names)]
    monkeypatch.setattr("gibbsarm.storage.records.ROWS_AT_ONCE", 7)
    assert [*map(written, names)] == whole
    assert gibbsarm("replay", names[0]).json["identical"]


def test_the_csv_keeps_what_is_not_finite():
    rows = np.array([(1, [np.inf, 1e-7]), (2, [np.nan, -np.inf])], [("tick", "i8"), ("a", "f8", 2)])
    assert b"".join(records_as_csv([rows])) == b"tick,a_1,a_2\n1,inf,1e-7\n2,nan,-inf\n"
