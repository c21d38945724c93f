"""The `lsc` command. Each subcommand imports its work when it runs, so that `lsc --help` is instant."""

import argparse
import gc
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from lsc_helpers.runtime.allocator import share_freed_memory
from lsc_helpers.runtime.errors import OUT_OF_MEMORY, LscError

INTERRUPTED = 130


def _report(arguments: argparse.Namespace) -> None:
    from lsc_helpers.pages.report import build_report

    first_page = build_report(
        arguments.study,
        arguments.out,
        standalone=arguments.standalone,
        only=arguments.only,
        overrides_folder=arguments.params,
        settings=arguments.set,
        project=arguments.project,
        replace=arguments.replace,
    )
    print(f"Open {first_page}")


def _screen(arguments: argparse.Namespace) -> None:
    from lsc_helpers.history.files import earlier_run, in_force_text, write_screen
    from lsc_helpers.history.memory import write_memory
    from lsc_helpers.history.ownership import refuse_replacing_inputs
    from lsc_helpers.history.screen import screen
    from lsc_helpers.sources.findings import printable
    from lsc_helpers.sources.load import load_study
    from lsc_helpers.sources.study_file import study_inputs, study_path

    refuse_replacing_inputs(study_inputs(study_path(arguments.study)), arguments.out)
    study = load_study(arguments.study)
    previous = earlier_run(study, arguments.out)
    # A study with no memory yet takes it from the results that are there.
    has_memory = study.memory is not None and study.memory.exists()
    result = screen(study, arguments.budget, arguments.threshold, None if has_memory else previous)
    changes = write_screen(result, arguments.out, previous, arguments.csv)
    try:
        write_memory(result.memory, study)
    except OSError as error:
        print(f"Warning: {study.memory}: {error.strerror}. Other commands may give other ids.", file=sys.stderr)
    years = f"{study.substation_years:,.1f} {'simulated ' if study.simulated else ''}substation-years"
    print(
        f"Shifts: {len(result.shifts):,} in {years}, of which {result.shifts.events.permanent.sum():,} are permanent."
    )
    print(f"Lasting changes that current power restates: {len(result.projects):,}. See projects.csv.")
    peaks = result.peaks
    changed = ((peaks.review != "") & (peaks.status != "unreviewed")).sum()
    since = f" Of those, {changed:,} changed after being signed." if changed else ""
    print(f"Peaks to look at: {(peaks.review != '').sum():,} of {len(peaks):,}. See `review` in peaks.csv.{since}")
    for name in result.generation.query("sign_looks_reversed").substation:
        print(printable(f"The sign of {name} looks the wrong way round. See `negative_import` in the study file."))
    print(in_force_text(result))
    if previous is not None:
        counts = [f"{(changes.change == change).sum()} {change}" for change in ("new", "ended", "changed", "withdrawn")]
        print(f"Since the last run: {', '.join(counts)}.")
    if len(result.unplaced):
        print(f"Decisions that could not be placed: {len(result.unplaced):,}. See unplaced_decisions.csv.")
    print(f"The tables are in {arguments.out}")


def _lab(arguments: argparse.Namespace) -> None:
    from lsc_helpers.workbench.launch import launch_lab

    launch_lab(arguments.study, arguments.jupyter)


def _check(arguments: argparse.Namespace) -> int:
    from lsc_helpers.sources.check import check_study

    text, problems = check_study(arguments.study, arguments.detail)
    print(text)
    return 1 if problems else 0


def _init(arguments: argparse.Namespace) -> None:
    from lsc_helpers.sources.starter import init_folder

    written, kept = init_folder(arguments.folder)
    print(
        f"Wrote {len(written)} files to {arguments.folder}" + (f", and kept {len(kept)} as they were." if kept else ".")
    )
    print("In that folder, describe your network in study.yml and run `lsc check study.yml`.")


def _download_nz(arguments: argparse.Namespace) -> None:
    from lsc_helpers.sources.new_zealand import download_months

    print(f"The study is {download_months(arguments.folder, arguments.url, arguments.first, arguments.last)}")


def _engines(arguments: argparse.Namespace) -> None:
    from lsc_helpers.experiments.engines.scan import scan_engines
    from lsc_helpers.sources.load import load_study

    study = load_study(arguments.study)
    arguments.out.mkdir(parents=True, exist_ok=True)
    scan = scan_engines(study)
    scan.write(arguments.out)
    print(f"{scan.summary()}\nWrote {arguments.out / 'engines.csv'} and {arguments.out / 'engine_months.csv'}")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lsc", description="Find load moved between substations in half-hourly power readings."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, run: Callable[[argparse.Namespace], int | None], summary: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run=run)
        return subparser

    report = command("report", _report, "Run the notebooks and write them up as web pages.")
    report.add_argument("study", nargs="?", type=Path, metavar="STUDY", help="study file (default: the simulated demo)")
    report.add_argument("--out", required=True, type=Path, metavar="DIR", help="folder for the pages")
    report.add_argument("--standalone", action="store_true", help="write pages that can each be emailed alone")
    report.add_argument("--replace", action="store_true", help="go ahead although DIR holds another study's pages")
    report.add_argument(
        "--only", action="append", default=[], metavar="NOTEBOOK", help="build this page alone, such as 02; repeatable"
    )
    report.add_argument(
        "--set", action="append", default=[], metavar="NOTEBOOK.NAME=VALUE", help="change one parameter; repeatable"
    )
    report.add_argument(
        "--params", type=Path, metavar="DIR", help="folder of NOTEBOOK.yml files that change parameters"
    )
    report.add_argument(
        "--project",
        type=Path,
        metavar="DIR",
        help="folder with notebooks/ and params/ (default: the current one if it has them, else the built-in copy)",
    )

    screen = command("screen", _screen, "Find the load shifts and write their tables, without notebooks.")
    screen.add_argument("study", nargs="?", type=Path, metavar="STUDY", help="study file (default: the simulated demo)")
    screen.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="folder for the tables; reuse it monthly"
    )
    screen.add_argument("--budget", type=float, metavar="N", help="raise N alarms per substation-year")
    screen.add_argument("--threshold", type=float, metavar="SCORE", help="raise every candidate above this score")
    screen.add_argument("--csv", action="store_true", help="also write normal and current power as CSV, in local time")

    lab = command("lab", _lab, "Open the workbench in JupyterLab.")
    lab.add_argument("study", nargs="?", type=Path, metavar="STUDY", help="study file (default: the simulated demo)")
    lab.add_argument("--jupyter", nargs=argparse.REMAINDER, default=[], help="the rest are JupyterLab's own options")

    check = command("check", _check, "Show what was read from each file of a study, and what is wrong with it.")
    check.add_argument("study", nargs="?", type=Path, metavar="STUDY", help="study file (default: the simulated demo)")
    check.add_argument("--detail", action="store_true", help="list every file, finding and substation")

    init = command("init", _init, "Make a folder with your own notebooks, params and a commented study file.")
    init.add_argument("folder", type=Path, metavar="DIR", help="files that are there already are kept")

    download = command("download-nz", _download_nz, "Download New Zealand's public readings as a study.")
    download.add_argument("folder", type=Path, metavar="DIR", help="folder for the months and their study file")
    download.add_argument("--first", metavar="YYYY-MM", help="first month (default: 2024-01)")
    download.add_argument("--last", metavar="YYYY-MM", help="last month (default: the last whole one)")
    download.add_argument("--url", help="address of a mirror (default: LSC_NZ_URL, or else the publisher's)")

    engines = command("engines", _engines, "Look for a generator hidden behind each substation's meter.")
    engines.add_argument(
        "study", nargs="?", type=Path, metavar="STUDY", help="study file (default: the simulated demo)"
    )
    engines.add_argument("--out", required=True, type=Path, metavar="DIR", help="folder for the tables")

    for heavy in (report, screen, engines):
        heavy.add_argument(
            "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, which is sent the readings"
        )

    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser()
    arguments = parser.parse_args((sys.argv[1:] if argv is None else argv) or ["--help"])
    if getattr(arguments, "scheduler", None):
        # In the environment, so that the notebooks' kernels use it too.
        os.environ["LSC_SCHEDULER"] = arguments.scheduler
    try:
        return arguments.run(arguments) or 0
    except LscError as error:
        print(f"lsc: {error}", file=sys.stderr)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"lsc: {place}{error.strerror or error}", file=sys.stderr)
    except MemoryError:
        print(f"lsc: {OUT_OF_MEMORY}", file=sys.stderr)
    except KeyboardInterrupt:
        print("\nlsc: stopped. Earlier outputs are whole, and the next run carries on.", file=sys.stderr)
        return INTERRUPTED
    return 1


def run() -> int:
    """`main` as a whole process. Searching the libraries' objects for garbage would take a tenth of a short run."""
    import lsc_helpers.runtime.quick_start  # noqa: F401

    gc.set_threshold(100_000)
    share_freed_memory()
    if "lab" not in sys.argv[1:2]:
        # The parallel map has no use for these threads, and they spin on a core while they wait.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A pipe on Windows cannot carry every letter of a name.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = main()
    gc.freeze()
    return status
