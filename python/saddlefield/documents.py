"""From paths, dicts and arrays to the library's documents."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from .errors import InputError

Array: TypeAlias = NDArray[np.float64]
PathLike: TypeAlias = str | os.PathLike[str]
Experiment: TypeAlias = PathLike | Mapping[str, Any]
Overrides: TypeAlias = Mapping[str, Any]


def to_array(values: ArrayLike, name: str) -> Array:
    """Real numbers as contiguous doubles. Complex, masked and other values are refused."""
    try:
        if np.ma.is_masked(values):
            raise ValueError("some of its values are masked")
        return np.asarray(values).astype(np.float64, order="C", casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None


def _child(key: str, name: object) -> str:
    if not isinstance(name, str):
        raise InputError(f"{key or 'The experiment'} has the key {name!r}; keys must be text.")
    return f"{key}.{name}" if key else name


def _plain(value: Any, key: str, arrays: dict[str, Array] | None) -> Any:
    """The value in JSON's types. Arrays are moved to `arrays`, or become lists if that is None."""
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else str(float(value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {name: _plain(item, _child(key, name), arrays) for name, item in value.items()}
    if isinstance(value, Sequence):
        return [_plain(item, key, None) for item in value]
    if not hasattr(value, "__array__"):
        raise InputError(f"{key} is a {type(value).__name__}; give a number, text, list or array.")
    # In a sweep, an array lists the values of a key.
    if arrays is None or np.ndim(value) == 0 or key.startswith("sweep."):
        return _plain(np.asanyarray(value).tolist(), key, None)
    arrays[key] = to_array(value, key)
    return None


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        members = (f"{_toml(name)} = {_toml(v)}" for name, v in value.items() if v is not None)
        return f"{{{', '.join(members)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


def assignments(overrides: Overrides | None, arrays: dict[str, Array] | None = None) -> list[str]:
    """The overrides as the program's --set takes them, less any that go to `arrays`."""
    if not isinstance(overrides, Mapping | None):
        raise InputError('set must be a dict, such as {"dynamics.eta": 2}.')
    plain = _plain(overrides or {}, "", arrays)
    return [f"{key}={_toml(value)}" for key, value in plain.items() if value is not None]


def to_document(experiment: Experiment, overrides: Overrides | None) -> _core.Document:
    if isinstance(experiment, Mapping):
        arrays: dict[str, Array] = {}
        document = _core.Document.from_json(json.dumps(_plain(experiment, "", arrays)))
        _set_arrays(document, arrays)
    elif isinstance(experiment, str | os.PathLike):
        document = _core.Document.from_file(experiment)
    else:
        raise InputError(f"An experiment is a path or a dict, not a {type(experiment).__name__}.")
    arrays = {}
    for assignment in assignments(overrides, arrays):
        document.set(assignment)
    _set_arrays(document, arrays)
    return document


def _set_arrays(document: _core.Document, arrays: Mapping[str, Array]) -> None:
    for key, array in arrays.items():
        document.set_array(key, array)
