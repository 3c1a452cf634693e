"""A run on a good table, made into a spec that judges other tables."""

from collections.abc import Sequence
from dataclasses import replace

from farout.errors import InputError
from farout.gate.deliveries import deliveries_in, delivery_profile, is_stamp
from farout.gate.profiling import moves_on
from farout.spec import Fence, Spec
from farout.table import Table
from farout.wording import listing


def frozen(table: Table, spec: Spec, fences: Sequence[Fence], measured: Sequence[str]) -> Spec:
    """What is frozen already stays as it is: fences alone only gain a profile."""
    if spec.profile:
        return spec
    deliveries = deliveries_in(table)
    if spec.fences:
        return replace(spec, profile=delivery_profile(table, deliveries, spec))
    fenced = {fence.column for fence in fences}.intersection(measured)
    if unjudged := [name for name in measured if name in spec.columns and name not in fenced]:
        raise InputError(f"{listing(unjudged)} could not be judged, so there are no fences to freeze.")
    if not spec.columns:
        fenced = {name for name in fenced if not moves_on(table, name) and not is_stamp(deliveries, name)}
    spec = replace(spec, fences=tuple(fence for fence in fences if fence.column in fenced))
    profile = delivery_profile(table, deliveries, spec)
    if spec.method != Spec().method:  # whoever names a method means its fences as they are
        return replace(spec, profile=profile)
    following = (replace(fence, follows=profile.columns[fence.column].wanders) for fence in spec.fences)
    return replace(spec, fences=tuple(following), profile=profile)
