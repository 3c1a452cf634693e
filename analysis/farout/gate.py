"""Whether a result lets a pipeline go on."""

from farout.errors import InputError
from farout.result import Result
from farout.wording import count


def require_judged(result: Result) -> None:
    """A run that judged nothing must not pass for one that found nothing."""
    if not result.judged and not result.flagged_rows:
        raise InputError(f"Nothing in {result.table.name} could be judged. {'. '.join(result.data_notes)}.")


def failures(result: Result, most: int) -> list[str]:
    """Why the table does not pass, if at most so many rows may be flagged."""
    if result.flagged_rows > most:
        return [f"{count(result.flagged_rows, 'row')} flagged, and --fail-above is {most}."]
    return []
