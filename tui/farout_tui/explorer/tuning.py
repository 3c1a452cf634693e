"""Changes to what is computed: threshold, method, parameters, columns and groups."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from farout.errors import InputError
from farout.methods import NAMES, find_method
from farout.methods.base import LabelMethod, Param, SeriesMethod
from farout.reading.columns import Role
from farout.spec import Spec, overrule
from farout.views.study import judges_columns_apart
from farout.views.tuning import next_threshold
from farout_tui.explorer.dialogs import Choice, Dialog
from farout_tui.explorer.session import Session

NONE = "(none)"


def change(session: Session, **options: Any) -> None:
    frozen, session.spec = session.spec.fences, overrule(session.spec, **options)
    if frozen and not session.spec.fences:
        session.message = "The frozen fences are set aside; these are fitted to this file."
    if "threshold" not in options or len(options) > 1:
        session.cursor.row, session.view = None, replace(session.view, zoom=0)


def step(session: Session, steps: int) -> None:
    change(session, threshold=session.method.threshold.moved(session.threshold, steps))


def jump(session: Session, direction: int) -> None:
    if not session.closeup:
        step(session, direction)
    elif (
        found := next_threshold(
            session.method.threshold, session.threshold, session.closeup.ladder, direction
        )
    ) is None:
        session.message = "The count changes no further that way."
    else:
        change(session, threshold=found)


def ask_threshold(session: Session) -> None:
    scale = session.method.threshold

    def accept(typed: str) -> None:
        change(session, threshold=scale.parse(typed.replace(",", ".")))

    about = f"{scale.meaning[0].upper()}{scale.meaning[1:]}. The default is {scale.default:g}."
    session.dialog = Dialog("Threshold", [about], accept=accept, default=f"{session.threshold:.12g}")


def use_method(session: Session, name: str) -> None:
    spec, method = session.spec, find_method(name)
    if isinstance(method, LabelMethod) and not spec.label:
        pick_label(session)
        return
    if name == spec.method:
        return
    session.remembered[spec.method] = spec
    last, shown = (
        session.remembered.get(name, Spec()),
        session.closeup.column if session.closeup else session.view.column,
    )
    columns = spec.columns
    if not judges_columns_apart(name):
        columns = last.columns or (columns if len(columns) > 1 else ())
        if session.on_overview:
            session.on_overview, session.overview_spec, shown = False, spec, ""
    elif not session.on_overview and not judges_columns_apart(spec.method):
        is_number = shown and session.table.role(shown) is not Role.CATEGORY
        columns, session.on_overview = ((shown,), False) if is_number else ((), True)
    session.view = replace(session.view, column=shown)
    change(session, method=name, columns=columns, threshold=last.threshold, params=last.params)
    if isinstance(method, LabelMethod):
        session.spec = replace(session.spec, by=())


def next_method(session: Session, step: int) -> None:
    use_method(session, NAMES[(NAMES.index(session.spec.method) + step) % len(NAMES)])


def pick_method(session: Session) -> None:
    choices = [Choice(name, find_method(name).purpose, partial(use_method, session, name)) for name in NAMES]
    session.dialog = Dialog("Method", choices=choices, default=session.spec.method)


def column_choices(session: Session, pick: Callable[[str], object], first: Iterable[Role]) -> list[Choice]:
    """Every column, those of the likeliest roles first."""
    roles, order = {name: session.table.role(name) for name in session.table.names}, [*first, *Role]
    names = sorted(roles, key=lambda name: order.index(roles[name]))
    return [Choice(name, roles[name].value, partial(pick, name)) for name in names]


def show_column(session: Session, name: str) -> None:
    if overview := session.overview:
        session.overview_spec = session.spec
        if name in overview.result.columns:
            session.spec = replace(session.spec, params=overview.result.only(name).spec.params)
    examined = session.closeup.result.columns if session.closeup else session.spec.columns
    if name not in examined:
        change(session, columns=(name,) if judges_columns_apart(session.spec.method) else (*examined, name))
    session.on_overview, session.view = False, replace(session.view, column=name, bulk=None, zoom=0)


def pick_column(session: Session) -> None:
    choices = column_choices(session, partial(show_column, session), [Role.MEASUREMENT])
    session.dialog = Dialog(
        "Column", choices=choices, default=session.closeup.column if session.closeup else ""
    )


def to_overview(session: Session) -> None:
    spec = session.spec
    session.remembered[spec.method] = spec
    if not judges_columns_apart(spec.method):
        spec = overrule(session.overview_spec, by=spec.by, label=spec.label)
    session.spec = replace(spec, columns=(), params={k: v for k, v in spec.params.items() if k != "among"})
    session.on_overview = True


def pick_group(session: Session) -> None:
    def group(*names: str) -> None:
        change(session, by=names)

    choices = [
        Choice(NONE, "judge all rows together", group),
        *column_choices(session, group, [Role.CATEGORY]),
    ]
    session.dialog = Dialog(
        "Judge each row within its group", choices=choices, default=next(iter(session.spec.by), "")
    )


def pick_label(session: Session) -> None:
    def label(name: str) -> None:
        session.spec = replace(
            session.spec, label=name, params={} if session.spec.label else session.spec.params
        )
        use_method(session, "squash")

    choices = column_choices(session, label, [Role.CATEGORY])
    session.dialog = Dialog(
        "The label: a column of two classes", choices=choices, default=session.spec.label or ""
    )


def pick_parameter(session: Session) -> None:
    method, spec = session.method, session.spec
    settings = method.settings(spec.params)
    choices = [
        Choice(
            param.name,
            f"{_shown(settings[param.name])}: {param.meaning}",
            partial(_ask_parameter, session, param),
        )
        for param in method.params
    ]
    if isinstance(method, SeriesMethod):
        choices.append(
            Choice("order", f"{spec.order or 'file order'}: the time column", partial(_pick_order, session))
        )
    if isinstance(method, LabelMethod):
        choices.append(Choice("label", f"{spec.label}: the two-class column", partial(pick_label, session)))
    if not session.on_overview:
        choices.append(
            Choice("columns", "add or remove one of those examined", partial(_pick_examined, session))
        )
    if not choices:
        session.message = f"{method.name} has no parameters but its threshold."
        return
    session.dialog = Dialog(f"Parameters of {method.name}", choices=choices)


def _shown(value: object) -> str:
    return "not set" if value in (None, "", float("inf"), float("-inf")) else str(value)


def _ask_parameter(session: Session, param: Param) -> None:
    def accept(typed: str) -> None:
        if typed:
            change(session, params={param.name: param.parse(typed)})
        else:
            others = {name: value for name, value in session.spec.params.items() if name != param.name}
            session.spec = replace(session.spec, params=others, fences=())

    session.dialog = Dialog(
        param.name, [f"{param.meaning.capitalize()}. Leave it empty for the default."], accept=accept
    )


def _pick_order(session: Session) -> None:
    def order(name: str | None) -> None:
        session.spec = replace(session.spec, order=name)

    choices = [Choice(NONE, "file order", partial(order, None)), *column_choices(session, order, [Role.DATE])]
    session.dialog = Dialog("Order the series by", choices=choices, default=session.spec.order or "")


def _pick_examined(session: Session) -> None:
    examined = tuple(session.closeup.result.columns) if session.closeup else session.spec.columns

    def toggle(name: str) -> None:
        if examined == (name,):
            raise InputError("That is the only column left.")
        change(
            session,
            columns=tuple(c for c in examined if c != name) if name in examined else (*examined, name),
        )

    choices = column_choices(session, toggle, [Role.MEASUREMENT])
    session.dialog = Dialog(
        "Add or remove a column",
        choices=[replace(c, about="examined") if c.name in examined else c for c in choices],
    )
