"""The keys that change what is computed: threshold, method, parameters, columns and groups."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from farout.methods import NAMES, find_method
from farout.scoring.method import Param
from farout.table import Role
from farout.views.overview import summarize
from farout_tui.explorer.advice import as_keys
from farout_tui.explorer.screens.base import SessionScreen
from farout_tui.explorer.screens.columns import ColumnChoice, ColumnsScreen
from farout_tui.explorer.screens.dialogs import Choice
from farout_tui.explorer.settings import Settings

NONE = "(none)"


class SettingsActions(SessionScreen):
    @property
    def settings(self) -> Settings:
        return self.session.state.settings

    def choose(self, settings: Settings, failed: Callable[[str], object] | None = None) -> None:
        self._warn_if_unfrozen(settings)
        self.session.choose(settings)
        self.controller.update(failed=failed)

    def _warn_if_unfrozen(self, settings: Settings) -> None:
        if self.settings.spec.is_frozen and not settings.spec.is_frozen:
            self.session.tell("The frozen fences are set aside; these are fitted to this file.")

    def set_threshold(self, threshold: float | None) -> None:
        if threshold is None:
            self.tell("The count changes no further that way.")
        else:
            self._warn_if_unfrozen(settings := self.settings.with_threshold(threshold))
            self.change(settings=settings)

    def action_step(self, steps: int) -> None:
        self.set_threshold(self.session.method.threshold.moved(self.session.threshold, steps))

    def action_jump(self, direction: int) -> None:
        session, scale = self.session, self.session.method.threshold
        if session.fit.is_frozen:
            self.action_step(direction)
            return
        fewer = (direction > 0) == (scale.cut(scale.moved(scale.default, 1)) > scale.cut(scale.default))
        self.controller.run(
            partial(session.cache.next_threshold, session.data, session.threshold, fewer=fewer),
            self.set_threshold,
        )

    def action_threshold(self) -> None:
        scale = self.session.method.threshold
        about = f"{scale.meaning[0].upper()}{scale.meaning[1:]}. The default is {scale.default:g}."
        self.ask(
            "Threshold",
            about,
            lambda typed: partial(self.set_threshold, scale.parse(typed)),
            f"{self.session.threshold:.12g}",
        )

    def action_method(self) -> None:
        listed = [Choice(name, find_method(name).purpose, partial(self._use_method, name)) for name in NAMES]
        self.pick("Method", listed, current=self.settings.method)

    def action_next_method(self) -> None:
        """A method that can't run on this table is passed over."""
        start = NAMES.index(self.settings.method)
        names = [name for name in (*NAMES[start + 1 :], *NAMES[:start]) if not self._lacks_label(name)]

        def attempt(_: str = "") -> None:
            if names:
                self.choose(self.settings.with_method(names.pop(0)), attempt)

        attempt()

    def _lacks_label(self, name: str) -> bool:
        return "label" in find_method(name).uses and not self.settings.label

    def _use_method(self, name: str) -> None:
        if self._lacks_label(name):
            self.pick_label(name)
        elif name != self.settings.method:
            self._try(self.settings.with_method(name))

    def _try(self, settings: Settings) -> None:
        """If a method can't run as it is set, its parameters are offered beside the reason."""
        has_params = find_method(settings.method).params
        self.choose(settings, partial(self._pick_parameter, settings) if has_params else None)

    def pick_label(self, method: str = "squash") -> None:
        def label(name: str) -> None:
            self.choose(replace(self.settings, label=name).with_method(method).with_param("positive", None))

        self.pick(
            "Which column holds the classes?",
            self.column_choices(label, [Role.CATEGORY]),
            current=self.settings.label or "",
        )

    def action_group(self) -> None:
        def group(*names: str) -> None:
            self.choose(replace(self.settings, by=names))

        if "by" not in self.session.method.uses:
            self.tell(f"{self.settings.method} fits one model to all the rows, so it has no groups.")
            return
        listed = [
            Choice(NONE, "judge all rows together", group),
            *self.column_choices(group, [Role.CATEGORY]),
        ]
        self.pick("Judge each row within its group", listed, current=next(iter(self.settings.by), ""))

    def action_parameters(self) -> None:
        self._pick_parameter(self.settings)

    def _pick_parameter(self, settings: Settings, problem: str = "") -> None:
        method, spec = find_method(settings.method), settings.spec
        values = method.settings(spec.params)
        listed = [
            Choice(
                param.name,
                f"{_shown(values[param.name])}: {param.meaning}",
                partial(self._ask_parameter, settings, param),
            )
            for param in method.params
        ]
        if "order" in method.uses:
            listed.append(
                Choice("order", f"{_shown(spec.order)}: the time column", partial(self._pick_order, settings))
            )
        if "label" in method.uses:
            listed.append(
                Choice("label", f"{spec.label}: the column of classes", partial(self.pick_label, method.name))
            )
        for option, says in (("only", "the kinds to look for"), ("skip", "the kinds to pass over")):
            if option in method.uses:
                kinds = " ".join(getattr(spec, option))
                listed.append(
                    Choice(option, f"{_shown(kinds)}: {says}", partial(self._ask_kinds, option, says))
                )
        if listed:
            self.pick(f"Parameters of {method.name}", listed, as_keys(problem))
        else:
            self.tell(f"{method.name} has no parameters but its threshold.")

    def _ask_parameter(self, settings: Settings, param: Param) -> None:
        def accept(typed: str) -> Callable[[], None]:
            return partial(self._try, settings.with_param(param.name, param.parse(typed) if typed else None))

        self.ask(param.name, f"{param.meaning.capitalize()}. Leave it empty for the default.", accept)

    def _ask_kinds(self, option: str, says: str) -> None:
        def accept(typed: str) -> Callable[[], None]:
            settings = replace(self.settings, **{option: tuple(typed.replace(",", " ").split())})  # type: ignore[arg-type]
            self.session.method.resolve(self.session.table, settings.spec)
            return partial(self.choose, settings)

        self.ask(
            option, f"{says.capitalize()}, such as: extreme code. Leave it empty for the default.", accept
        )

    def _pick_order(self, settings: Settings) -> None:
        def order(name: str | None) -> None:
            self.choose(replace(settings, order=name))

        listed = [
            Choice(NONE, "leave it to the method", partial(order, None)),
            *self.column_choices(order, [Role.DATE]),
        ]
        self.pick("Order the series by", listed, current=settings.order or "")

    def action_columns(self) -> None:
        result = self.session.result
        self.controller.run(
            lambda: summarize(result),
            lambda summaries: self.app.push_screen(
                ColumnsScreen(summaries, result, self.settings.is_apart), self._judge_columns
            ),
        )

    def _judge_columns(self, chosen: ColumnChoice | None) -> None:
        if chosen is None:
            return
        if chosen.judged is None or chosen.judged == self.settings.spec.columns:
            self.select_cell(self.session.cursor.row, chosen.shown)
        else:
            among = self.settings.among if self.settings.spec.columns else len(self.session.result.columns)
            self.choose(replace(self.settings, among=among).with_columns(chosen.judged))


def _shown(value: object) -> str:
    return "not set" if value in (None, "", float("inf"), float("-inf")) else str(value)
