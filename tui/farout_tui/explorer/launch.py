"""From the command line to a running explorer."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from farout.errors import InputError
from farout.samples import SAMPLES
from farout.spec import Spec, overrule
from farout_tui import terminal
from farout_tui.cli.options import Options

if TYPE_CHECKING:
    from farout_tui.explorer.app import Explorer


def launch(files: list[str] | None, options: Options, ascii_only: bool) -> None:
    if not files:
        _require_terminal("FILE")
        from farout_tui.explorer.app import SamplePicker

        if (name := SamplePicker(ascii_only).run()) is None:
            return
        files = [f"sample:{name}"]
    app = explorer(files, options, ascii_only)
    _require_terminal(files[0] + (" …" if files[1:] else ""))
    try:
        app.run()
    finally:
        app.controller.close()
        with suppress(InputError):
            app.session.back_up()
    if app.controller.fatal_problem:
        raise InputError(app.controller.fatal_problem)
    if app.return_code:
        sys.exit(app.return_code)
    session = app.session
    is_ours = options.save_recipe in session.saved_paths
    is_current = session.saved == session.state.spec and Path(session.recipe_path) == options.save_recipe
    if options.save_recipe and not is_current:
        with terminal.progress():
            session.save(options.save_recipe, freeze=options.freeze, force=options.force or is_ours)
    if session.has_quit:
        session.backup.clear()  # only now, so that a failure to save loses nothing
    if session.saved:  # on the plain terminal, where it is easy to copy
        from farout_tui.explorer.commands.saving import repeating

        terminal.tell([f"To repeat this: {repeating(session)}"])


def explorer(given: str | list[str], options: Options, ascii_only: bool = False) -> "Explorer":
    """The app for a file. What is wrong with the command line is refused here, before the screen is taken."""
    from farout.io.opening import read_given
    from farout.methods import find_method

    files = [given] if isinstance(given, str) else given
    options.check_recipe_path(files)
    spec = options.spec()
    if spec == Spec():  # each sample opens with the options that suit it
        spec = {f"sample:{name}": sample.spec for name, sample in SAMPLES.items()}.get(files[0], spec)
    with terminal.progress():
        table = read_given(files, spec.reading)
    needs_label = "label" in find_method(spec.method).uses and not spec.label
    spec = overrule(spec, method=Spec().method) if needs_label else spec

    from farout.views.cache import starting_spec
    from farout_tui.explorer.session import Session

    with terminal.progress():
        session = Session(files, table, starting_spec(table, spec))
    session.recipe_path, session.freeze = str(options.save_recipe or options.recipe or ""), options.freeze
    session.saves_on_quit = bool(options.save_recipe)
    session.cache.start(session.request)

    from farout_tui.explorer.app import Explorer  # Textual loads while the analysis runs

    return Explorer(session, ascii_only, needs_label=needs_label)


def _require_terminal(file: str) -> None:
    try:
        if sys.stdout.isatty() and sys.stderr.isatty():
            terminal.take_keyboard()
            return
    except OSError:
        pass
    raise InputError(
        f"The explorer needs a terminal. For a report, run `farout analyze {file}`; over SSH, add -t."
    )
