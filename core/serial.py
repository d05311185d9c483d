"""Records as plain JSON values: the stored format, and that of exports."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, get_args, get_origin

from cattrs import Converter

from langgraph_souvenir.core.records import Metadata, Record, Scalar


def to_json(record: Record) -> dict[str, Any]:
    """Write a record. Fields at their default are left out, so a new field needs no migration."""
    return _converter.unstructure(record)  # type: ignore[no-any-return]


def from_json(data: Mapping[str, Any]) -> Record:
    """Read a record. Raise ValueError, LookupError or TypeError if the data is not one."""
    return _converter.structure(data, Record)


def _is_tuple(cls: Any) -> bool:
    return get_origin(cls) is tuple


def _tuple_reader(cls: Any) -> Any:
    item = get_args(cls)[0]
    read = _converter.get_structure_hook(item)
    return lambda items, _: tuple([read(each, item) for each in items])


_converter = Converter(
    omit_if_default=True, detailed_validation=False, unstruct_collection_overrides={tuple: list}
)
_converter.register_unstructure_hook(datetime, datetime.isoformat)
_converter.register_structure_hook(datetime, lambda text, _: datetime.fromisoformat(text))
_converter.register_structure_hook_func(lambda cls: cls == Mapping[str, Scalar], lambda v, _: Metadata(v))
# cattrs would look up the item's type for each value of these, which doubles the time to read a record.
_converter.register_structure_hook(str | None, lambda text, _: text)
_converter.register_structure_hook_factory(_is_tuple, _tuple_reader)
