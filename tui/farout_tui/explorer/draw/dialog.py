"""A dialog's box."""

from farout.wording import printable
from farout_tui.explorer.dialogs import Dialog
from farout_tui.text import Line, fit, plain, width_of, wrap

WIDEST = 92


def dialog_box(dialog: Dialog, width: int, height: int) -> list[Line]:
    """A framed box of at most this size."""
    inner, room = max(min(width, WIDEST) - 8, 1), max(height - 2, 1)
    body: list[Line] = [[(line, "")] for text in dialog.text for line in wrap(text, inner)]
    problem: list[Line] = [[(line, "flagged")] for line in wrap(dialog.problem, inner) if line]
    if dialog.choices:
        body = [
            _typed(dialog, "type to filter", inner),
            *_choices(dialog, inner, room - 1 - len(problem)),
            *problem,
        ]
        hint = "Enter picks, Esc goes back"
    elif dialog.accept:
        body = [*body, *([[]] if body else []), _typed(dialog, dialog.default, inner), *problem][-room:]
        hint = "Enter accepts, Esc goes back"
    else:
        dialog.place = min(dialog.place, max(len(body) - room, 0))
        hint = "▼ more, Esc closes" if dialog.place + room < len(body) else "Esc closes"
        body = body[dialog.place : dialog.place + room]
    title, hint = (f" {fit(text, max(inner - 2, 0)).rstrip()} " for text in (dialog.title, hint))
    top = [("╭─", "accent"), (title, "title"), ("─" * (inner + 1 - width_of(title)) + "╮", "accent")]
    bottom = [("╰" + "─" * (inner + 1 - len(hint)), "accent"), (hint, "faint"), ("─╯", "accent")]
    framed = [
        [("│ ", "accent"), *line, (" " * (inner - width_of(plain(line))), ""), (" │", "accent")]
        for line in body
    ]
    return [top, *framed, bottom]


def _typed(dialog: Dialog, placeholder: str, width: int) -> Line:
    typed, room = printable(dialog.typed)[-width:], max(width - 3, 0)
    while width_of(typed) > room:
        typed = typed[1:]
    return [
        ("> ", "accent"),
        (typed, ""),
        (" ", "chosen"),
        ("" if typed else fit(placeholder, room), "faint"),
    ]


def _choices(dialog: Dialog, width: int, room: int) -> list[Line]:
    matches, room = dialog.matches(), max(min(room, len(dialog.choices)), 1)
    names = min(max(width_of(printable(choice.name)) for choice in dialog.choices), width // 2)
    first = max(min(dialog.place - room // 2, len(matches) - room), 0)
    lines: list[Line] = [] if matches else [[(fit("  Nothing matches.", width), "faint")]]
    for place, choice in enumerate(matches[first : first + room], first):
        chosen = place == dialog.place
        name, about = (
            f"{'▸' if chosen else ' '} {fit(choice.name, names)}",
            fit(f"  {choice.about}", max(width - names - 2, 0)),
        )
        lines.append([(name, "chosen" if chosen else ""), (about, "chosen" if chosen else "faint")])
    return lines + [[]] * (room - len(lines))
