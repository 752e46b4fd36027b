"""`gibbsarm report`."""

from pathlib import Path

import click

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.controller import BadInputError
from gibbsarm.controller.files import write_atomically
from gibbsarm.skills import stored_skill
from gibbsarm.skills.comparison import about_run, compare, where
from gibbsarm.storage.records import History
from gibbsarm.storage.run import Run
from gibbsarm.storage.spreadsheet import records_as_csv
from gibbsarm.views.report import page


@click.command()
@click.argument("runs", type=Run, nargs=-1, required=True, metavar="RUN...")
@click.option("--csv", is_flag=True, help="Also write the records, as RUN/records.csv.")
@click.option("--out", type=Path, metavar="FILE.html", help="Where to write the page.")
@with_console
def report(console: Console, /, runs: list[Run], csv: bool, out: Path | None) -> int:
    if out and out.suffix != ".html":
        raise BadInputError(f"--out must end in .html, unlike {out}")
    if len(runs) > 1:
        if csv:
            raise BadInputError("--csv takes one run at a time")
        sections, flaws = compare(runs)
        paths, text = (
            {"report": out or Path("comparison.html")},
            page("Runs compared", sections, flaws),
        )
    else:
        run, history, skill = runs[0], History.of(runs[0]), stored_skill(runs[0])
        title, flaws = f"{skill.subject}: {run.path.resolve().name}", history.flaws
        paths, text = (
            {"report": out or run.report_path},
            page(
                title,
                [where(history), *skill.report(history.rows), about_run(skill, history)],
                flaws,
            ),
        )
        if csv:
            write_atomically(paths.setdefault("csv", run.csv_path), records_as_csv(history.rows))
    write_atomically(paths["report"], [text.encode(errors="replace")])
    console.result |= {"flaws": flaws} | {key: str(path) for key, path in paths.items()}
    for flaw in flaws:
        console.warn(f"Note: {flaw}")
    console.say(f"Wrote {' and '.join(map(str, paths.values()))}")
    return Exit.DONE
