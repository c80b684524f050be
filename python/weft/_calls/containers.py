"""Reads and copies dicts, lists and tuples as they are stored, whatever a subclass overrides."""

import functools
from collections import OrderedDict, defaultdict, namedtuple
from typing import Any

CONTAINERS = dict, list, tuple
_IN_ANY_NAMED_TUPLE = {*vars(namedtuple("Empty", ())), "__annotations__", "__orig_bases__"}


def is_container(value: object) -> bool:
    """Unlike `isinstance`, it is false of a proxy."""
    return issubclass(type(value), CONTAINERS)


def plain(container: Any) -> Any:
    """Its items, in a dict, a list or a tuple that is of no subclass."""
    kind = type(container)
    if kind in CONTAINERS:
        return container
    if issubclass(kind, OrderedDict):
        return {key: dict.__getitem__(container, key) for key in OrderedDict.__iter__(container)}
    if issubclass(kind, dict):
        return dict(dict.items(container))
    return list.copy(container) if issubclass(kind, list) else tuple(tuple.__iter__(container))


def with_items(container: Any, items: Any) -> Any:
    """One of its type with these items and no attributes. No constructor in Python is run."""
    kind = type(container)
    base: Any = next(x for x in (OrderedDict, *CONTAINERS) if issubclass(kind, x))
    try:
        made = base.__new__(kind, items)
    except TypeError:  # A native class, such as torch.Size, has to make its own objects.
        return kind(items)
    if base is list:
        list.extend(made, items)
    elif base is not tuple:
        for key, item in items.items():
            base.__setitem__(made, key, item)
    if issubclass(kind, defaultdict):
        factory = vars(defaultdict)["default_factory"]
        factory.__set__(made, factory.__get__(container))
    return made


def is_only_items(container: Any) -> bool:
    """Whether its subclass only names or orders the items, so that nothing else can be read."""
    kind: Any = type(container)
    if kind is OrderedDict:
        return not container.__dict__
    return kind.__base__ is tuple and _is_bare_named_tuple(kind, len(kind.__dict__))


@functools.lru_cache(256)
def _is_bare_named_tuple(kind: type, _attribute_count: int) -> bool:
    """The count makes it look again at a class that has gained an attribute."""
    fields = vars(kind).get("_fields", ())
    return bool(fields) and _IN_ANY_NAMED_TUPLE.issuperset(vars(kind).keys() - set(fields))
