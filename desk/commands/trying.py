"""Commands that work on files, with no daemon and no mailbox."""

import typer

from desk import terminal, views
from desk.commands import Json
from desk.commands.parsing import MailFiles, each_mail, place
from worker.setup.settings_file import load_settings

app = typer.Typer()


@app.command("try")
def try_files(files: MailFiles, as_json: Json = False) -> None:
    """Show what would happen to mail files. Nothing is stored, filed or sent."""
    from desk.offline import offline_services
    from worker.dry_run import dry_run

    with offline_services(load_settings()) as services:
        for file, number, raw in each_mail(files):
            case = dry_run(services, raw)
            if as_json:
                terminal.print_json({"file": str(file), "number": number, "dry_run": True, **views.details(case)})
            else:
                terminal.say(f"\nDry run of {place(file, number)}. Nothing is stored, filed or sent.")
                terminal.print_case(case, audit=False)
