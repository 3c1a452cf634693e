"""A run on a good table, made into a spec that judges other tables."""

from collections.abc import Sequence
from dataclasses import replace

from farout.baseline.profiling import moves_on, profile_of
from farout.errors import InputError
from farout.spec import Fence, Spec
from farout.table import Table
from farout.wording import listing


def frozen(table: Table, spec: Spec, fences: Sequence[Fence], measured: Sequence[str]) -> Spec:
    """What is frozen already stays as it is: fences alone only gain a profile."""
    if spec.is_frozen:
        return spec if spec.profile else replace(spec, profile=profile_of(table, spec))
    fenced = {fence.column for fence in fences}.intersection(measured)
    if unjudged := [name for name in measured if name in spec.columns and name not in fenced]:
        raise InputError(f"{listing(unjudged)} could not be judged, so there are no fences to freeze.")
    if not spec.columns:
        fenced = {name for name in fenced if not moves_on(table, name)}
    spec = replace(spec, fences=tuple(fence for fence in fences if fence.column in fenced))
    profile = profile_of(table, spec)
    if spec.method != Spec().method:  # whoever names a method means its fences as they are
        return replace(spec, profile=profile)
    following = (replace(fence, follows=profile.columns[fence.column].wanders) for fence in spec.fences)
    return replace(spec, fences=tuple(following), profile=profile)
