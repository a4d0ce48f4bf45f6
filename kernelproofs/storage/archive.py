"""A document of plain values and arrays, as a ZIP file: `model.json`, and the raw bytes of each array."""

from __future__ import annotations

import json
import math
import re
import sys
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kernelproofs.errors import InputError
from kernelproofs.outputs import replacing
from kernelproofs_solvers.matrices.tiles import Array

FORMAT, VERSION = "kernelproofs model", 2
MAX_BYTES, MAX_JSON_BYTES = 2**36, 2**28
MAX_EXPANSION, _ALWAYS_ALLOWED = 100, 2**24  # files are written uncompressed, but may have been packed again
_INDEX = "model.json"
_TYPES = re.compile(r"\|b1|\|[iu]1|<[iuf][248]|(<U|\|S)[1-9][0-9]{0,7}|<[Mm]8\[([YMWDhms]|[mun]s)\]")
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OverflowError, ValueError)


def write(path: str | PathLike[str], document: dict[str, Any], version: int) -> None:
    """`version` is the earliest format that has all that the document uses."""
    members: dict[str, Any] = {}

    def set_aside(array: Array) -> dict[str, Any]:
        dtype, name = array.dtype.newbyteorder("<"), f"arrays/{len(members)}"
        if not _TYPES.fullmatch(dtype.str):
            raise InputError(f"an array of {array.dtype} cannot be stored")
        # The order is kept, as BLAS rounds differently by rows and by columns, and predictions must not change.
        order: Any = "F" if np.isfortran(array) else "C"
        members[name] = array.astype(dtype, copy=False).ravel(order).view(np.uint8)
        return {"member": name, "type": dtype.str, "shape": array.shape, "order": order}

    index = json.dumps({"format": FORMAT, "version": version, **document}, default=set_aside, allow_nan=False)
    _check_sizes(len(index), len(index) + sum(map(len, members.values())))
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as file:
        for name, content in {_INDEX: index, **members}.items():
            file.writestr(zipfile.ZipInfo(name), content)  # undated, so that equal models give equal files


def read(path: str | PathLike[str]) -> dict[str, Any]:
    if not isinstance(path, str | PathLike):
        raise InputError("it is not a path")
    try:
        path = Path(path)
        if path.exists() and not path.is_file():
            raise InputError("it is not a file")
        with zipfile.ZipFile(path) as file:
            _check_directory(file, path.stat().st_size)
            return _document(file)
    except InputError:
        raise
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None
    except _BAD_ZIP as error:
        raise InputError(f"it is truncated, damaged or not a kernelproofs model ({error})") from None


def is_model(path: Path) -> bool:
    """Whether a file has the layout of a model. It may still be damaged, or from a newer release."""
    try:
        with zipfile.ZipFile(path) as file:
            return _INDEX in file.namelist()
    except (OSError, *_BAD_ZIP):
        return False


def _check_sizes(index: int, total: int) -> None:
    if index > MAX_JSON_BYTES or total > MAX_BYTES:
        limit = f"{MAX_BYTES >> 30} GiB, with {MAX_JSON_BYTES >> 20} MiB of JSON"
        raise InputError(f"it is too large: the limit is {limit}")


def _check_directory(file: zipfile.ZipFile, size: int) -> None:
    """Refuse an archive by its list of members, before anything is unpacked."""
    if _INDEX not in file.namelist():
        raise InputError(f"it is damaged or not a kernelproofs model: it has no {_INDEX}")
    if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in file.infolist()):
        raise InputError("it is damaged, or compressed by a method other than deflate")
    total = sum(info.file_size for info in file.infolist())
    if total > max(_ALWAYS_ALLOWED, MAX_EXPANSION * size):
        raise InputError(f"it would unpack to {total:,} bytes, which is over {MAX_EXPANSION} times its size")
    _check_sizes(file.getinfo(_INDEX).file_size, total)


def _document(file: zipfile.ZipFile) -> dict[str, Any]:
    unread = {info.filename: info for info in file.infolist()}

    def take(name: str) -> bytes:
        """Read a member, at most once, and no further than the size that the archive lists for it."""
        if name not in unread:
            raise InputError(f"it is damaged: the member {name[:40]!r} is missing or used twice")
        with file.open(info := unread.pop(name)) as member:
            return member.read(info.file_size + 1)

    def fill(entry: dict[str, Any]) -> Any:
        match entry:
            case {"member": str(name), "type": str(dtype), "shape": list(shape), "order": "C" | "F" as order}:
                return _array(take(name), dtype, shape, order)
        return entry

    index = take(_INDEX).decode()
    _check_version(json.loads(index))
    return dict(json.loads(index, object_hook=fill))


def _check_version(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("it is not a kernelproofs model")
    if type(version := document.get("version")) is not int or version < 1:
        raise InputError("it is damaged: it has no format version")
    if version > VERSION:
        raise InputError(f"it has the newer format {version}, and this release reads up to {VERSION}; upgrade")


def _array(content: bytes, dtype: str, shape: list[Any], order: Any) -> Array:
    is_shape = len(shape) <= 2 and all(type(size) is int and size >= 0 for size in shape)
    if not (_TYPES.fullmatch(dtype) and is_shape and math.prod(shape) * np.dtype(dtype).itemsize == len(content)):
        raise InputError("it is damaged: an array's type and shape do not match its bytes")
    array = np.frombuffer(content, dtype).reshape(shape, order=order)
    if array.dtype.kind == "U" and (np.frombuffer(content, "<u4") > sys.maxunicode).any():
        raise InputError("it is damaged: an array of text is not Unicode")
    return array.astype(array.dtype.newbyteorder("="))
