"""The container: an uncompressed ZIP, whose checksums show damage and whose size bounds the memory to read it."""

import io
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_STORED, ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from eqcm import resources

FORMAT, VERSION = "eqcm model", 2
MAX_BYTES = 4 * 10**9
MAX_DOCUMENT_BYTES = 64 * 10**6
_DOCUMENT = "model.json"


class ModelFileError(ValueError):
    """The file is not a model that this version can read."""


def write(path: Path, model: Any, arrays: Sequence[NDArray[Any]]) -> None:
    document = json.dumps({"format": FORMAT, "version": VERSION, "model": model}, separators=(",", ":"))
    _check_sizes(path, len(document) + sum(array.nbytes + 512 for array in arrays), len(document))
    # A ZipInfo carries a fixed date, so that equal models give equal files.
    with _replacing(path) as file, ZipFile(file, "w") as archive:
        archive.writestr(ZipInfo(_DOCUMENT), document)
        for number, array in enumerate(arrays):
            with archive.open(ZipInfo(f"{number}.npy"), "w", force_zip64=array.nbytes > 10**9) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


@contextmanager
def reading(path: Path) -> Iterator[tuple[Any, Callable[[int], NDArray[Any]]]]:
    """Yield the model's JSON and a reader of its arrays. Whatever goes wrong in using them is put down to the file."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        _check_sizes(path, size, 0)
        if file.read(4) != b"PK\x03\x04":
            raise ModelFileError(f"{path} is not an eqcm model. Models are written by `eqcm fit` and `model.save`.")
        resources.require_memory(2 * size, f"Loading {path}", "Use a larger machine.")
        try:
            with ZipFile(file) as archive:
                yield _model(path, archive, size), cache(lambda number: _array(archive, number))
        except ModelFileError:
            raise
        except Exception as error:  # zipfile, json, NumPy and each constructor object in their own way
            raise ModelFileError(
                f"{path} is damaged, or is not an eqcm model ({error!s:.300}). Copy it afresh, or fit the model again."
            ) from error


def _model(path: Path, archive: ZipFile, size: int) -> Any:
    members = archive.infolist()
    if any(m.compress_type != ZIP_STORED for m in members) or sum(m.file_size for m in members) > size:
        raise ValueError("its contents are compressed, or larger than the file")
    _check_sizes(path, size, archive.getinfo(_DOCUMENT).file_size)
    document = json.loads(archive.read(_DOCUMENT))
    if document["format"] != FORMAT or document["version"] < 1:
        raise ValueError("its format is unknown")
    if document["version"] > VERSION:
        raise ModelFileError(
            f"{path} is in format version {document['version']}, and this eqcm reads up to {VERSION}. Upgrade eqcm."
        )
    return document["model"]


def _array(archive: ZipFile, number: int) -> NDArray[Any]:
    # Reading the member whole makes zipfile verify its checksum before NumPy trusts the header.
    return np.lib.format.read_array(io.BytesIO(archive.read(f"{number}.npy")), allow_pickle=False)


def _check_sizes(path: Path, total: int, document: int) -> None:
    for what, size, limit in (("", total, MAX_BYTES), ("The JSON in ", document, MAX_DOCUMENT_BYTES)):
        if size > limit:
            raise ModelFileError(
                f"{what}{path} takes {resources.format_bytes(size)}, and the limit for a model file is "
                f"{resources.format_bytes(limit)}. Use a smaller model."
            )


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place in one step once everything is on disk."""
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write a model to {path}, which is a folder or a device. Give a file name.")
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:  # it would name the hidden file, or none
        raise OSError(error.errno, f"Cannot write {path}: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)
