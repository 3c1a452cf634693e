"""The keys that change what is computed: threshold, method, parameters, columns and groups."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from farout.methods import NAMES, find_method
from farout.scoring.method import Param
from farout.table import Role
from farout.views.column_summaries import summarize
from farout_tui.explorer.advice import with_keys
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.screens.column_picker import ColumnChoice, ColumnPicker
from farout_tui.explorer.screens.dialogs import Choice, ask, column_choices, pick
from farout_tui.explorer.state import Settings

NONE = "(none)"
USUAL_METHODS = ("scan", "zscore", "iqr", "mad", "auto", "joint", "squash")


def _refit(controller: Controller, settings: Settings, failed: Callable[[str], object] | None = None) -> None:
    _warn_if_unfrozen(controller, settings)
    controller.session.change(settings=settings, cursor=None)  # another fit starts from its first problem
    controller.update(failed=failed)


def _warn_if_unfrozen(controller: Controller, settings: Settings) -> None:
    if controller.session.settings.spec.is_frozen and not settings.spec.is_frozen:
        controller.session.tell("The frozen fences are set aside; these are fitted to this file.")


def _set_threshold(controller: Controller, threshold: float | None) -> None:
    if threshold is None:
        controller.tell("The count changes no further that way.")
    else:
        _warn_if_unfrozen(controller, settings := controller.session.settings.with_threshold(threshold))
        controller.change(settings=settings)


def step_threshold(controller: Controller, steps: int) -> None:
    _set_threshold(controller, controller.session.method.threshold.moved(controller.session.threshold, steps))


def jump_threshold(controller: Controller, direction: int) -> None:
    session, scale = controller.session, controller.session.method.threshold
    if session.fit.is_frozen:
        step_threshold(controller, direction)
        return
    fewer = (direction > 0) == (scale.as_score(scale.moved(scale.default, 1)) > scale.as_score(scale.default))
    controller.run(
        partial(session.cache.next_threshold, session.data, session.threshold, fewer=fewer),
        partial(_set_threshold, controller),
    )


def ask_threshold(controller: Controller) -> None:
    scale = controller.session.method.threshold
    about = f"{scale.meaning[0].upper()}{scale.meaning[1:]}. The default is {scale.default:g}."
    now = f"{controller.session.threshold:.12g}"
    ask(
        controller.app,
        "Threshold",
        about,
        lambda typed: partial(_set_threshold, controller, scale.parse(typed)),
        now,
    )


def pick_method(controller: Controller) -> None:
    choices = [
        Choice(name, find_method(name).purpose, partial(_use_method, controller, name))
        for name in dict.fromkeys([*USUAL_METHODS, *NAMES])
    ]
    pick(controller.app, "Method", choices, current=controller.session.settings.method)


def _lacks_label(settings: Settings, name: str) -> bool:
    return "label" in find_method(name).uses and not settings.label


def _use_method(controller: Controller, name: str) -> None:
    settings = controller.session.settings
    if _lacks_label(settings, name):
        pick_label(controller, name)
    elif name != settings.method:
        _try(controller, settings.with_method(name))


def _try(controller: Controller, settings: Settings) -> None:
    """If a method can't run as it is set, its parameters are offered beside the reason."""
    has_params = find_method(settings.method).params
    _refit(controller, settings, partial(pick_parameter, controller, settings) if has_params else None)


def pick_label(controller: Controller, method: str = "squash") -> None:
    settings = controller.session.settings

    def label(name: str) -> None:
        _refit(controller, replace(settings, label=name).with_method(method).with_param("positive", None))

    choices = column_choices(controller.session.table, label, [Role.CATEGORY])
    pick(controller.app, "Which column holds the classes?", choices, current=settings.label or "")


def pick_group(controller: Controller) -> None:
    settings = controller.session.settings

    def group(*names: str) -> None:
        _refit(controller, replace(settings, by=names))

    if "by" not in controller.session.method.uses:
        controller.tell(f"{settings.method} fits one model to all the rows, so it has no groups.")
        return
    choices = [
        Choice(NONE, "judge all rows together", group),
        *column_choices(controller.session.table, group, [Role.CATEGORY]),
    ]
    pick(controller.app, "Judge each row within its group", choices, current=next(iter(settings.by), ""))


def pick_parameter(controller: Controller, settings: Settings | None = None, problem: str = "") -> None:
    settings = settings or controller.session.settings
    method, spec, choices = find_method(settings.method), settings.spec, []

    def offer(name: str, value: object, meaning: str, command: Callable[..., None], *given: object) -> None:
        shown = "not set" if value in (None, "", float("inf"), float("-inf")) else value
        choices.append(Choice(name, f"{shown}: {meaning}", partial(command, controller, *given)))

    values = method.settings(spec.params)
    for param in method.params:
        offer(param.name, values[param.name], param.meaning, _ask_parameter, settings, param)
    if "order" in method.uses:
        offer("order", spec.order, "the time column", _pick_order, settings)
    if "label" in method.uses:
        offer("label", spec.label, "the column of classes", pick_label, method.name)
    for option, meaning in (("only", "the kinds to look for"), ("skip", "the kinds to pass over")):
        if option in method.uses:
            offer(option, " ".join(getattr(spec, option)), meaning, _ask_kinds, option, meaning)
    if choices:
        pick(controller.app, f"Parameters of {method.name}", choices, with_keys(problem))
    else:
        controller.tell(f"{method.name} has no parameters but its threshold.")


def _ask_parameter(controller: Controller, settings: Settings, param: Param) -> None:
    def accept(typed: str) -> Callable[[], None]:
        return partial(
            _try, controller, settings.with_param(param.name, param.parse(typed) if typed else None)
        )

    ask(controller.app, param.name, f"{param.meaning.capitalize()}. Leave it empty for the default.", accept)


def _ask_kinds(controller: Controller, option: str, says: str) -> None:
    def accept(typed: str) -> Callable[[], None]:
        settings = replace(controller.session.settings, **{option: tuple(typed.replace(",", " ").split())})  # type: ignore[arg-type]
        controller.session.method.resolve(controller.session.table, settings.spec)
        return partial(_refit, controller, settings)

    about = f"{says.capitalize()}, such as: extreme code. Leave it empty for the default."
    ask(controller.app, option, about, accept)


def _pick_order(controller: Controller, settings: Settings) -> None:
    def order(name: str | None) -> None:
        _refit(controller, replace(settings, order=name))

    choices = [
        Choice(NONE, "leave it to the method", partial(order, None)),
        *column_choices(controller.session.table, order, [Role.DATE]),
    ]
    pick(controller.app, "Order the series by", choices, current=settings.order or "")


def pick_columns(controller: Controller) -> None:
    result = controller.session.result
    controller.run(
        lambda: summarize(result),
        lambda summaries: controller.app.push_screen(
            ColumnPicker(summaries, result, controller.session.settings.is_apart),
            partial(_judge_columns, controller),
        ),
    )


def _judge_columns(controller: Controller, chosen: ColumnChoice | None) -> None:
    if chosen is None:
        return
    session, settings = controller.session, controller.session.settings
    if chosen.judged is None or chosen.judged == settings.spec.columns:
        controller.select_cell(session.cursor.row, chosen.shown)
    else:
        among = settings.among if settings.spec.columns else len(session.result.columns)
        _refit(controller, replace(settings, among=among).with_columns(chosen.judged))
