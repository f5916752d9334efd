"""HDF5: pandas' fixed and table stores, and plain compound datasets.

`pandas.read_hdf` unpickles attributes and text columns, which lets a file run code. So the stores' layout is
read here, with unpickling off.
"""

from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import tables

from ebbwatch.errors import DataError
from ebbwatch.reading.files import choose_key, require_size
from ebbwatch.reading.pickles import as_text, as_zone, plain_data

_HIKYUU_PRICES = ["openPrice", "highPrice", "lowPrice", "closePrice"]
_ORDINAL_OF_1970 = 719_163
_PERIODS = {"Day": "D", "MonthEnd": "M", "QuarterEnd": "Q", "YearEnd": "Y"}
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")


def read_hdf(path: Path, key: str | None, symbol: str | None) -> pd.DataFrame:
    """Return the table at `key`. Where each symbol has a table of its own, `symbol` can name it."""
    try:
        with tables.open_file(path, allow_pickle=False) as file:
            nodes = {node._v_pathname.strip("/"): node for node in _tables_under(file.root)}
            own = next((name for name in (symbol, f"data/{symbol}") if name in nodes), None)
            return _read(nodes[choose_key(list(nodes), key.strip("/") if key else own, "table")])
    except tables.HDF5ExtError as error:
        if "unable to lock" in str(error).lower():
            raise DataError("the file is locked by another program. Close it there.") from error
        raise ValueError("HDF5 cannot open it") from error


def _tables_under(group: tables.Group) -> Iterator[tables.Node]:
    for node in group._f_iter_nodes():
        if isinstance(node, tables.Table):
            yield node
        elif isinstance(node, tables.Group):
            yield from [node] if "pandas_type" in node._v_attrs else _tables_under(node)


def _read(node: tables.Node) -> pd.DataFrame:
    leaves = [node] if isinstance(node, tables.Table) else node._f_walknodes("Leaf")
    require_size(sum(leaf.size_in_memory for leaf in leaves if not isinstance(leaf, tables.VLArray)))
    if isinstance(node, tables.Table):
        return _compound(node)
    return _table_store(node) if "table" in node else _fixed_store(node)


def _compound(table: tables.Table) -> pd.DataFrame:
    records = table.read()
    frame = pd.DataFrame({name: _column(records[name]) for name in table.colnames}, copy=False)
    if {*_HIKYUU_PRICES, "transCount"} <= {*frame}:  # hikyuu keeps prices as whole thousandths
        frame[_HIKYUU_PRICES] /= 1000
    return frame


def _table_store(group: tables.Group) -> pd.DataFrame:
    table, info = group.table, _attribute(group, "info") or {}
    records, columns = table.read(), {}
    for field in table.colnames[1:]:
        kind, zone = _attribute(table, f"{field}_dtype"), info.get(field, {}).get("tz")
        names = _attribute(table, f"{field}_kind")
        for name, values in zip(names, records[field].reshape(len(records), len(names)).T, strict=True):
            columns[name] = _column(values, kind, zone, _encoding(group))
            if _attribute(table, f"{field}_meta") == "category":
                categories = _table_store(group.meta[field].meta)["values"]
                columns[name] = categories.array.take(values, allow_fill=True)
    about = info.get("index", {})
    kind = _period_kind(_attribute(table, "index_kind"), about.get("freq"))
    index = _column(records["index"], kind, about.get("tz"), _encoding(group))
    return pd.DataFrame(columns, pd.Index(index, name=about.get("index_name")), copy=False)


def _fixed_store(group: tables.Group) -> pd.DataFrame:
    if _attribute(group, "pandas_type") == "series":
        name = _attribute(group, "name") or "value"
        return pd.DataFrame({name: _block(group["values"])[0]}, _axis(group, "index"))
    columns: dict[Any, Any] = {}
    for block in range(_attribute(group, "nblocks")):
        names = _axis(group, f"block{block}_items")
        columns.update(zip(names, _block(group[f"block{block}_values"]), strict=True))
    return pd.DataFrame(columns, _axis(group, "axis1"), _axis(group, "axis0"), copy=False)


def _axis(group: tables.Group, name: str) -> pd.Index:
    if _attribute(group, f"{name}_variety") != "multi":
        return _index(group[name])
    depth = range(_attribute(group, f"{name}_nlevels"))
    levels = [_index(group[f"{name}_level{level}"]) for level in depth]
    codes = [group[f"{name}_label{level}"].read() for level in depth]
    return pd.MultiIndex(levels, codes, names=[level.name for level in levels])


def _index(node: tables.Leaf) -> pd.Index:
    return pd.Index(_block(node)[0], name=_attribute(node, "name"))


def _block(node: tables.Leaf) -> list[Any]:
    """Return the columns of one array of a fixed store."""
    if _attribute(node, "shape") is not None:  # how pandas marks an array of no rows
        raise DataError("the table has no rows. Export it again.")
    if isinstance(node, tables.VLArray):
        node.atom = tables.UInt8Atom()  # gives the pickle's bytes
        _, shape, _, _, cells = plain_data(node[0].tobytes()).state
        return [_text(column) for column in np.array(cells, dtype=object).reshape(shape[0], -1).T]
    values = node.read()
    kind = _period_kind(_attribute(node, "value_type") or _attribute(node, "kind"), _attribute(node, "freq"))
    zone, encoding = _attribute(node, "tz"), _encoding(node._v_parent)
    return [_column(column, kind, zone, encoding) for column in values.reshape(len(values), -1).T]


def _encoding(group: tables.Group) -> str:
    return _attribute(group, "encoding") or "utf-8"


def _period_kind(kind: str | None, frequency: Any) -> str | None:
    """Periods are stored as whole numbers, and told from others by having a frequency."""
    if kind != "integer" or frequency is None:
        return kind
    name = type(frequency).__name__
    if name not in _PERIODS:
        raise DataError(f"the index holds periods of the kind {name}. Store it as dates, with to_timestamp().")
    # A quarter's or a year's last argument is the month in which the year ends.
    return f"period[{_PERIODS[name]}{'-' + _MONTHS[frequency.arguments[-1] - 1] if _PERIODS[name] in 'QY' else ''}]"


def _text(cells: np.ndarray) -> Any:
    codes, distinct = pd.factorize(cells)
    return pd.array([as_text(cell) for cell in distinct], dtype="str").take(codes, allow_fill=True)


def _column(values: np.ndarray, kind: str | None = None, zone: Any = None, encoding: str = "utf-8") -> Any:
    if values.dtype.kind == "S":
        coded = pa.table({"text": values})["text"].dictionary_encode().combine_chunks()
        distinct = [cell.decode(encoding, errors="replace") for cell in coded.dictionary.to_pylist()]
        return pd.array(distinct, dtype="str").take(coded.indices.to_numpy())
    if kind and kind.startswith("period"):
        return pd.PeriodIndex.from_ordinals(values, freq=kind.removeprefix("period").strip("[]"))
    if kind == "date":
        return pd.to_datetime(values - _ORDINAL_OF_1970, unit="D")
    if kind and kind.startswith("datetime64"):
        unit = kind.removeprefix("datetime64").strip("[]").partition(",")[0] or "ns"
        times = pd.DatetimeIndex(values.astype(f"datetime64[{unit}]"))
        return times if zone is None else times.tz_localize(UTC).tz_convert(as_zone(zone))
    return values


def _attribute(node: tables.Node, name: str) -> Any:
    value = getattr(node._v_attrs, name, None)
    if isinstance(value, bytes):
        return plain_data(value) if value.endswith(b".") else value.decode()
    return value
