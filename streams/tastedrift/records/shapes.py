"""The declared shape of an output, for formats that have no unions of records."""

from typing import Any, NamedTuple, get_args

from msgspec import inspect


class Member(NamedTuple):
    type: inspect.Type
    nullable: bool
    is_time: bool = False


def kinds_of(declared: Any) -> tuple[Any, ...]:
    return get_args(declared) or (declared,)


def shape_of(declared: Any) -> Member:
    return member(*map(inspect.type_info, kinds_of(declared)))


def member(*types: inspect.Type) -> Member:
    """One type that holds all of these. Records are merged, and literals become their kind."""
    options: list[inspect.Type] = []
    pending, is_time = list(types), False
    while pending:
        one = pending.pop(0)
        if isinstance(one, inspect.Metadata):
            is_time |= (one.extra_json_schema or {}).get("format") == "date-time"
            pending.insert(0, one.type)
        elif isinstance(one, inspect.UnionType):
            pending[:0] = one.types
        elif isinstance(one, inspect.LiteralType):
            pending[:0] = [inspect.type_info(type(value)) for value in one.values]
        else:
            options.append(one)
    real = [one for one in options if not isinstance(one, inspect.NoneType)]
    return Member(_merged(real), len(real) < len(options), is_time)


def members(record: inspect.TypedDictType) -> dict[str, Member]:
    """A field that may be missing is nullable."""
    found = {field.name: (member(field.type), field.required) for field in record.fields}
    return {
        name: one._replace(nullable=one.nullable or not required)
        for name, (one, required) in found.items()
    }


def _merged(types: list[Any]) -> inspect.Type:
    first = types[0]
    if isinstance(first, inspect.TypedDictType):
        named: dict[str, list[inspect.Field]] = {}
        for record in types:
            fields_of = {field.name: field for field in record.fields}
            for name in record.cls.__annotations__:  # in the order of their declaration
                named.setdefault(name, []).append(fields_of[name])
        fields = tuple(
            inspect.Field(
                name,
                name,
                inspect.UnionType(tuple(field.type for field in same)),
                required=sum(field.required for field in same) == len(types),
            )
            for name, same in named.items()
        )
        return inspect.TypedDictType(first.cls, fields)
    if isinstance(first, inspect.ListType):
        return inspect.ListType(inspect.UnionType(tuple(one.item_type for one in types)))
    kinds = {type(one) for one in types}
    if len(kinds) == 1:
        return first  # type: ignore[no-any-return]
    return (
        inspect.FloatType() if kinds == {inspect.IntType, inspect.FloatType} else inspect.StrType()
    )
