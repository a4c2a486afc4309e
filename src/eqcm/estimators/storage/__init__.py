"""Model files: a ZIP archive of one JSON document and NumPy arrays. docs/model-files.md has the format."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from sklearn.utils.validation import check_is_fitted

from eqcm.estimators.storage import archive
from eqcm.estimators.storage.codec import Packer, Unpacker
from eqcm.estimators.storage.validation import check_model


class Savable:
    """An estimator that can be written to a file."""

    def save(
        self, path: str | PathLike[str], *, metadata: Mapping[str, Any] | None = None, keep_rows: bool = False
    ) -> None:
        """Write the fitted model for `eqcm.load`. If writing is cut short, an earlier file stays whole.

        `metadata` is plain data of your own, to store in place of `metadata_`. The training rows are left out
        unless `keep_rows` is set; only `partial_fit` needs them. A live back end and a cache folder always are.
        """
        check_is_fitted(self)
        overrides: dict[str, Any] = {} if keep_rows else {"examples_": None}
        if metadata is not None:
            overrides["metadata_"] = dict(metadata)
        packer = Packer()
        document = packer.estimator(self, overrides)
        check_model(self)  # else a file that `load` refuses could take the place of a sound one
        archive.write(Path(path), document, packer.arrays)


def load(path: str | PathLike[str]) -> Any:
    """Read an `EQCMClassifier` or `EQCMRegressor` written by its `save`. Nothing in the file is run as code."""
    with archive.reading(Path(path)) as (document, read_array):
        model = Unpacker(read_array).value(document)
        check_model(model)
    return model
