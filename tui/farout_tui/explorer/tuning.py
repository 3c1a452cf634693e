"""Changes to what is computed: threshold, method, parameters, columns and groups."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from farout.errors import InputError
from farout.methods import NAMES, find_method
from farout.scoring.method import Param
from farout.table.columns import Role
from farout.views.tuning import next_threshold
from farout_tui.explorer.choices import Choices
from farout_tui.explorer.dialogs import Choice, Dialog
from farout_tui.explorer.session import Session

NONE = "(none)"


def choose(session: Session, choices: Choices, *, start_at_top: bool = True) -> None:
    if session.choices.spec.fences and not choices.spec.fences:
        session.message = "The frozen fences are set aside; these are fitted to this file."
    session.choices = choices
    if start_at_top:
        session.cursor.row, session.view = None, replace(session.view, zoom=0, bulk=None)


def set_threshold(session: Session, threshold: float) -> None:
    choose(session, session.choices.with_threshold(threshold), start_at_top=False)


def step(session: Session, steps: int) -> None:
    set_threshold(session, session.method.threshold.moved(session.threshold, steps))


def jump(session: Session, direction: int) -> None:
    if not session.detail:
        step(session, direction)
        return
    found = next_threshold(session.method.threshold, session.threshold, session.detail.ranking, direction)
    if found is None:
        session.message = "The count changes no further that way."
    else:
        set_threshold(session, found)


def ask_threshold(session: Session) -> None:
    scale = session.method.threshold

    def accept(typed: str) -> None:
        set_threshold(session, scale.parse(typed))

    about = f"{scale.meaning[0].upper()}{scale.meaning[1:]}. The default is {scale.default:g}."
    session.dialog = Dialog("Threshold", [about], accept=accept, default=f"{session.threshold:.12g}")


def use_method(session: Session, name: str) -> None:
    if _lacks_label(session, name):
        pick_label(session)
    elif name != session.choices.method:
        choose(session, session.choices.with_method(name))


def _lacks_label(session: Session, name: str) -> bool:
    return "label" in find_method(name).uses and not session.choices.label


def next_method(session: Session, step: int) -> None:
    names = [name for name in NAMES if not _lacks_label(session, name)]
    use_method(session, names[(names.index(session.choices.method) + step) % len(names)])


def pick_method(session: Session) -> None:
    choices = [Choice(name, find_method(name).purpose, partial(use_method, session, name)) for name in NAMES]
    session.dialog = Dialog("Method", choices=choices, default=session.spec.method)


def column_choices(session: Session, pick: Callable[[str], object], first: Iterable[Role]) -> list[Choice]:
    """Every column, those of the likeliest roles first."""
    roles, order = {name: session.table.likely_role(name) for name in session.table.names}, [*first, *Role]
    names = sorted(roles, key=lambda name: order.index(roles[name]))
    return [Choice(name, roles[name].value, partial(pick, name)) for name in names]


def _examined(session: Session) -> tuple[str, ...]:
    return tuple(session.detail.result.columns) if session.detail else session.spec.columns


def show_column(session: Session, name: str) -> None:
    choices = session.choices
    if session.overview:
        choices = replace(choices, among=len(session.overview.summaries))
    if name not in _examined(session):
        if not choices.is_apart:
            raise InputError(f"{choices.method} isn't examining {name}. To add it, go back and press p.")
        choose(session, choices.with_columns((name,)))
    session.view = replace(session.view, column=name, bulk=None, zoom=0)


def pick_column(session: Session) -> None:
    choices = column_choices(session, partial(show_column, session), [Role.MEASUREMENT])
    session.dialog = Dialog(
        "Column", choices=choices, default=session.detail.column if session.detail else ""
    )


def to_overview(session: Session) -> None:
    choose(session, session.choices.with_method(session.choices.column_method).with_columns(()))
    session.view = replace(session.view, column="")


def pick_group(session: Session) -> None:
    def group(*names: str) -> None:
        choose(session, replace(session.choices, by=names))

    if "by" not in session.method.uses:
        session.message = f"{session.method.name} fits one model to all the rows, so it has no groups."
        return
    choices = [
        Choice(NONE, "judge all rows together", group),
        *column_choices(session, group, [Role.CATEGORY]),
    ]
    session.dialog = Dialog(
        "Judge each row within its group", choices=choices, default=next(iter(session.spec.by), "")
    )


def pick_label(session: Session) -> None:
    def label(name: str) -> None:
        choose(
            session, replace(session.choices, label=name).with_method("squash").with_param("positive", None)
        )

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
    if "order" in method.uses:
        choices.append(
            Choice("order", f"{spec.order or 'file order'}: the time column", partial(_pick_order, session))
        )
    if "label" in method.uses:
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
        choose(session, session.choices.with_param(param.name, param.parse(typed) if typed else None))

    session.dialog = Dialog(
        param.name, [f"{param.meaning.capitalize()}. Leave it empty for the default."], accept=accept
    )


def _pick_order(session: Session) -> None:
    def order(name: str | None) -> None:
        choose(session, replace(session.choices, order=name))

    choices = [Choice(NONE, "file order", partial(order, None)), *column_choices(session, order, [Role.DATE])]
    session.dialog = Dialog("Order the series by", choices=choices, default=session.spec.order or "")


def _pick_examined(session: Session) -> None:
    examined = _examined(session)

    def toggle(name: str) -> None:
        if examined == (name,):
            raise InputError("That is the only column left.")
        columns = tuple(c for c in examined if c != name) if name in examined else (*examined, name)
        choose(session, session.choices.with_columns(columns))

    choices = column_choices(session, toggle, [Role.MEASUREMENT])
    session.dialog = Dialog(
        "Add or remove a column",
        choices=[replace(c, about="examined") if c.name in examined else c for c in choices],
    )
