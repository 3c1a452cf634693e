"""Changes to what is in view, which leave the result as it is."""

from dataclasses import replace
from functools import partial

from farout.errors import InputError
from farout.report import phrases
from farout.report.summary import Summary
from farout.scoring.method import Param
from farout.table.columns import Role
from farout.views.dimensions import Along
from farout.views.tuning import opinions
from farout.wording import listing
from farout_tui.explorer import tuning
from farout_tui.explorer.dialogs import Choice, Dialog
from farout_tui.explorer.session import Session
from farout_tui.text import columns, section_lines

MOST_ZOOM = 20


def move(session: Session, lines: int) -> None:
    if session.detail:
        session.cursor.move(session.detail.ranking, session.cut, lines)
    elif session.overview:
        session.chosen = max(min(session.chosen + lines, len(session.overview.summaries)), 0)


def page(session: Session, pages: int) -> None:
    move(session, pages * max(session.layout.list_height - 1, 1))


def scroll_sideways(session: Session, columns: int) -> None:
    session.cursor.left = max(min(session.cursor.left + columns, len(session.table.names) - 2), 0)


def select(session: Session, row: int) -> None:
    if session.detail:
        session.cursor.select(session.detail.ranking, session.cut, row)


def next_finding(session: Session, step: int) -> None:
    if not session.detail:
        enter(session)
    elif not session.cursor.next_finding(session.detail.ranking, session.cut, step):
        session.message = "Nothing is flagged. [ and ] go to the next threshold that changes that."


def ask_row(session: Session) -> None:
    def accept(typed: str) -> None:
        row = int(Param("The row", "counted from 1", int, least=1).parse(typed.replace(",", "")))
        if not session.detail:
            raise InputError("There are no rows to show yet.")
        if row > session.table.rows:
            raise InputError(f"The last row is {session.table.rows:,}.")
        select(session, row - 1)

    session.dialog = Dialog("Go to row", accept=accept)


def toggle_order(session: Session) -> None:
    session.cursor.by_score = not session.cursor.by_score


def toggle_flagged_only(session: Session) -> None:
    session.cursor.flagged_only = not session.cursor.flagged_only


def toggle_view(session: Session, option: str) -> None:
    session.view = replace(session.view, zoom=0, **{option: not getattr(session.view, option)})  # type: ignore[arg-type]


def toggle_bulk(session: Session) -> None:
    chart, view = session.chart.value, session.view
    pinned = any((chart.plot.y or chart.plot.x).pins) if chart and view.bulk is None else view.bulk
    session.view = replace(view, bulk=not pinned, zoom=0)


def zoom(session: Session, steps: int) -> None:
    level = max(min(session.view.zoom + steps, MOST_ZOOM), 0)
    selected(session)  # the chart is centred on it
    session.view = replace(session.view, zoom=level)


def pick_x(session: Session) -> None:
    def use(x: Along | str) -> None:
        session.view = replace(session.view, x=x, histogram=False, zoom=0)

    if plane := session.result and session.result.plane():
        if predictors := plane.columns:
            session.dialog = Dialog(
                "Along the x axis", choices=[Choice(p, "", partial(use, p)) for p in predictors]
            )
        else:
            session.message = "Unless there are two predictors, the axes are the models' scores."
        return
    choices = [Choice("row", "the order in the file", partial(use, Along.ROW))]
    if session.spec.by:
        choices.append(Choice("group", "a strip for each group", partial(use, Along.GROUP)))
    choices += tuning.column_choices(session, use, [Role.DATE, Role.MEASUREMENT])
    session.dialog = Dialog("Along the x axis", choices=choices)


def selected(session: Session) -> int | None:
    if not session.detail:
        return None
    session.cursor.place(session.detail.ranking, session.cut)
    return session.cursor.row


def enter(session: Session) -> None:
    if not (overview := session.overview):
        show_row(session)
    elif session.chosen < len(overview.summaries):
        tuning.show_column(session, overview.summaries[session.chosen].name)
    else:
        tuning.use_method(session, "joint")


def back(session: Session) -> None:
    if session.progress:
        session.cancel()
    elif not session.on_overview:
        tuning.to_overview(session)


def show_row(session: Session) -> None:
    row, result, detail = selected(session), session.result, session.detail
    if row is None or not result or not detail:
        return
    reasons = [f"{why.column}: {why.reason}" for why in result.findings_in([row])[row]] or ["Not flagged."]
    cells = columns(list(zip(session.table.names, session.table.cells([row])[0], strict=True)))
    title = f"Row {row + 1}, score {phrases.score(result.scores[row])}"
    session.dialog = dialog = Dialog(title, [*reasons, "Asking the other methods…", "", *cells])

    def tell(found: dict[str, bool]) -> None:
        sides = {
            "Also flagged by" if detail.ranking.is_flagged(row, result.cut) else "Flagged by": True,
            "Not by": False,
        }
        dialog.text[len(reasons) : len(reasons) + 1] = [
            f"{side}: {listing([name for name in found if found[name] is flags], 20) or 'none'}."
            for side, flags in sides.items()
        ]

    session.beside(dialog, lambda: dict(opinions(result, detail.column, row)), tell)


def show_notes(session: Session) -> None:
    if not (result := session.result):
        return

    def gather() -> list[str]:
        summary = Summary(result)
        lines = [line for part in summary.models(whole=True) for line in (*section_lines(part), "")]
        return [*lines, summary.paragraph(), "", *result.notes, *summary.left_out]

    session.dialog = dialog = Dialog("About this result")
    session.beside(dialog, gather, dialog.text.extend)
