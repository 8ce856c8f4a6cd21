"""A training checkpoint: accelerate's saved state, with the run's recipe and progress, in one zip file."""

import json
import pickle
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from accelerate import Accelerator

from logic.io.errors import UserError
from logic.io.files import WRONG_VALUES, ZIP_FAULTS, replacing

SUFFIX, LOGS_SUFFIX = ".checkpoint", ".tensorboard"
START_AFRESH = "Choose another folder, or start afresh with --force (overwrite=True in Python)."
_RUN = "run.json"
# The objective, the moving average and the optimizer. accelerate reads them with torch's `weights_only`, which
# builds nothing but tensors and plain values. Its random states are left out, because the loop seeds every step.
_STATE = ("pytorch_model.bin", "pytorch_model_1.bin", "optimizer.bin")
# These keys of a recipe hold digests, which would tell a user nothing.
_OTHER_DATA = {
    "recordings": "on other recordings",
    "validation": "with other validation recordings, or none",
    "init": "from another initial model, or none",
    "base": "for another base model",
    "teacher": "with another teacher, or with other steps or guidance for it",
    "network_source": "with another version of your network's module",
}

Recipe = Mapping[str, Any]  # all that must stay the same for a run to resume, as JSON values


class Progress(NamedTuple):
    steps: int
    seconds: float


@dataclass(frozen=True)
class Checkpoint:
    """It is a single file so that it can be replaced atomically."""

    path: Path
    recipe: Recipe

    @property
    def logs(self) -> Path:
        """The folder of the run's TensorBoard logs."""
        return self.path.with_suffix(LOGS_SUFFIX)

    def progress(self, max_steps: int) -> Progress:
        """Zero if there is no file. Raises UserError if the file is another run's, or is already past `max_steps`."""
        if not self.path.exists():
            return Progress(0, 0.0)
        try:
            with ZipFile(self.path) as archive:
                run = json.loads(archive.read(_RUN))
            progress, how = Progress(int(run["steps"]), float(run["seconds"])), difference(run["recipe"], self.recipe)
        except (*ZIP_FAULTS, *WRONG_VALUES) as error:
            raise UserError(f"{self.path}: is damaged, or is not a checkpoint.") from error
        if how:
            raise UserError(f"{self.path}: was trained {how}.")
        if progress.steps > max_steps:
            raise UserError(
                f"{self.path}: has been trained for {progress.steps} steps, which is more than {max_steps}."
            )
        return progress

    def is_stale(self, max_steps: int, overwrite: bool) -> bool:
        """True if the run cannot resume from the file and must delete it, which is an error without `overwrite`."""
        try:
            self.progress(max_steps)
        except UserError as error:
            if not overwrite:
                raise UserError(f"{error} {START_AFRESH}") from error
            return True
        return False

    def save(self, accelerator: Accelerator, progress: Progress) -> None:
        # Without DistributedDataParallel's wrapper in the weights' names, any number of processes can resume.
        def unwrap(models: list[Any], weights: list[Any], _: str) -> None:
            weights[:] = [accelerator.unwrap_model(each).state_dict() for each in models]

        with self._scratch_folder() as folder, accelerator.register_save_state_pre_hook(unwrap):
            accelerator.save_state(folder, safe_serialization=False)  # safetensors refuses tensors that share memory
            with replacing(self.path) as temporary, ZipFile(temporary, "w") as archive:
                archive.writestr(_RUN, json.dumps(progress._asdict() | {"recipe": self.recipe}))
                for name in _STATE:
                    archive.write(Path(folder, name), name)

    def load(self, accelerator: Accelerator) -> None:
        def unwrap(models: list[Any], _: str) -> None:
            models[:] = map(accelerator.unwrap_model, models)

        with self._scratch_folder() as folder, accelerator.register_load_state_pre_hook(unwrap):
            try:
                with ZipFile(self.path) as archive:
                    archive.extractall(folder, _STATE)
                accelerator.load_state(folder)
            except (*ZIP_FAULTS, *WRONG_VALUES, pickle.UnpicklingError) as error:
                raise UserError(
                    f"{self.path}: is damaged, or is another network's. Delete it to start afresh."
                ) from error

    def _scratch_folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix=".partial-", dir=self.path.parent)


def difference(stored: Recipe, wanted: Recipe) -> str | None:
    """How the recipes differ, in words that follow "was trained". None if they do not."""
    for key, value in wanted.items():
        if stored.get(key, value) != value:
            return _OTHER_DATA.get(key, f"with {key} = {stored[key]}, not {value}")
    return None
