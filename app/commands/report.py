"""`gibbsarm report`."""

from pathlib import Path

import click

from gibbsarm.commands.output import Exit, Output, json_option
from gibbsarm.controller.files import write_atomically
from gibbsarm.report.page import report_page
from gibbsarm.storage.folder import RunFolder
from gibbsarm.storage.records import records_as_csv


@click.command()
@click.argument("run", type=Path)
@click.option("--csv", is_flag=True, help="Also write the records, as RUN/records.csv.")
@json_option
@click.pass_obj
def report(output: Output, /, run: Path, csv: bool) -> int:
    """Write RUN/report.html, a page about the run."""
    folder = RunFolder(run)
    paths = {"report": run / "report.html"}
    write_atomically(paths["report"], [report_page(folder).encode(errors="replace")])
    if csv:
        paths["csv"] = run / "records.csv"
        write_atomically(paths["csv"], records_as_csv(folder))
    for key, path in paths.items():
        output.result[key] = str(path)
        output.say(f"Wrote {path}")
    return Exit.DONE
