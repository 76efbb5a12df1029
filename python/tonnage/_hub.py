"""Fetches what a plan needs of a model on the Hugging Face Hub: its config and its headers."""

from __future__ import annotations

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ._errors import Error, InvalidArgumentError, UnavailableError
from ._hub_files import TIMEOUT_SECONDS, RemoteFile, copy_header

NAME = re.compile(
    r"(?P<scheme>hf://)?(?P<repository>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>[\w.-]+))?"
    r"(?P<path>(/\w[\w.+-]*)*)/?(:(?P<quantization>\w[\w.-]*))?",
    re.ASCII,
)
SHARD = re.compile(r"-\d+-of-\d+")
VARIANT = re.compile(r"\.(fp16|bf16|fp32|fp8|ema|non_ema)[.-]")
USUAL_QUANTIZATION = "Q4_K_M"  # as for llama.cpp's own --hf-repo
THREADS = 8


def is_hub_name(text: str) -> bool:
    """Text that could be a mistyped path is not taken for one, so it is never sent anywhere."""
    name = NAME.fullmatch(text)
    if not name or name["scheme"]:
        return name is not None
    is_file = name["repository"].lower().endswith((".gguf", ".safetensors", ".json", ".csv"))
    return not is_file and not os.path.lexists(text.partition("/")[0])


class _Repository(NamedTuple):
    name: str
    revision: str | None
    files: list[str]
    folder: Path
    """Where the copies go."""

    def copy(self, file: str) -> Path:
        if file not in self.files:
            raise InvalidArgumentError(f"{self.name} lacks {file}")
        if file.startswith("/") or ".." in PurePosixPath(file).parts:
            raise InvalidArgumentError(f"{self.name} has a file outside its folder, {file!r}")
        copy_header(RemoteFile(self.name, self.revision, file), self.folder / file)
        return self.folder / file

    def files_in(self, folder: str) -> list[str]:
        """`folder` is empty or ends with a slash."""
        return [file for file in self.files if file[: file.rfind("/") + 1] == folder]

    def read_json(self, file: str) -> dict[str, object]:
        try:
            value = json.loads(self.copy(file).read_bytes())
        except (json.JSONDecodeError, UnicodeDecodeError):
            value = None
        if not isinstance(value, dict):
            raise InvalidArgumentError(f"{self.name}/{file} is not a valid JSON object")
        return value


def _preferred(files: list[str], usual: str) -> list[str]:
    """The files that are no variant, and of those the ones with the usual name, where any are."""
    files = [file for file in files if not VARIANT.search(file)] or files
    return [file for file in files if file.rpartition("/")[2].startswith(usual)] or files


def _safetensors(repository: _Repository, folder: str) -> list[str]:
    files = repository.files_in(folder)
    config = [file for file in files if file == f"{folder}config.json"]
    indexes = _preferred([file for file in files if ".safetensors.index." in file], "model.")
    if not indexes:
        weights = _preferred([file for file in files if file.endswith(".safetensors")], "model")
        return weights and weights + config
    shards = repository.read_json(indexes[0]).get("weight_map")
    names = shards.values() if isinstance(shards, dict) else ()
    return [*{f"{folder}{name}" for name in names}, *config]


def _pipeline(repository: _Repository, folder: str) -> list[str]:
    files = []
    for name, kind in repository.read_json(f"{folder}model_index.json").items():
        component = f"{folder}{name}/"
        if isinstance(kind, list) and all(kind):
            # With only its config, the command says that the component has no safetensors.
            config = [file for file in repository.files if file == f"{component}config.json"]
            files += _safetensors(repository, component) or config
    return files


def _gguf(repository: _Repository, folder: str, quantization: str | None) -> list[str]:
    """The parts of one model, from that folder or one inside it."""
    models: dict[str, list[str]] = {}
    for file in sorted(repository.files):
        if file.startswith(folder) and file.endswith(".gguf") and "mmproj" not in file.lower():
            models.setdefault(SHARD.sub("", file), []).append(file)
    if not models:
        raise InvalidArgumentError(
            f"{repository.name} has no {'' if quantization else 'safetensors or '}GGUF files"
            + (f" in {folder}" if folder else "")
        )
    tag = re.compile(rf"(^|[-._/]){re.escape(quantization or USUAL_QUANTIZATION)}[-./]", re.I)
    chosen = [
        name for name in models if tag.search(name) or (len(models) == 1 and not quantization)
    ]
    if len(chosen) != 1:
        names = ", ".join(models[name][0] for name in chosen or models)
        raise InvalidArgumentError(f"name one of these files, as {repository.name}/FILE: {names}")
    return models[chosen[0]]


def _choose(repository: _Repository, path: str, quantization: str | None) -> tuple[list[str], str]:
    """The files to fetch, and the path to plan."""
    if path.endswith((".gguf", ".safetensors")):
        parts = [file for file in repository.files if SHARD.sub("", file) == SHARD.sub("", path)]
        config = path[: path.rfind("/") + 1] + "config.json"
        has_config = path.endswith(".safetensors") and config in repository.files
        return [path, *parts, *([config] if has_config else [])], path
    folder = f"{path}/" if path else ""
    if not quantization and f"{folder}model_index.json" in repository.files:
        return _pipeline(repository, folder), path
    if not quantization and (files := _safetensors(repository, folder)):
        return files, path
    files = _gguf(repository, folder, quantization)
    return files, files[0]


def _explain(name: str, error: Exception) -> Error:
    from huggingface_hub import errors

    log_in = "log in with `hf auth login`, or set HF_TOKEN"
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if isinstance(error, errors.GatedRepoError):
        return UnavailableError(f"{name} is gated: accept its terms on the Hub, then {log_in}")
    if isinstance(error, errors.RevisionNotFoundError):
        return InvalidArgumentError(f"{name} has no such revision")
    if isinstance(error, errors.RepositoryNotFoundError) or status == 404:
        return InvalidArgumentError(
            f"{name} was not found, on this machine or on the Hub. If it is private, {log_in}"
        )
    if isinstance(error, errors.HFValidationError):
        return InvalidArgumentError(f"{name} is not a file, nor a valid name on the Hub")
    if status:
        return UnavailableError(f"the Hub refused to give {name}, with HTTP status {status}")
    return UnavailableError(
        f"{name} is not on this machine, and the Hub cannot be reached: {error or repr(error)}"
    )


def fetch_headers(text: str, folder: Path) -> tuple[str, Path]:
    """Fills `folder` with sparse copies, which have the files' headers and sizes but no weights.

    Returns the name of the repository, which `folder` stands for, and the path to plan.
    """
    import huggingface_hub

    parts = NAME.fullmatch(text)
    assert parts
    name = parts["repository"]
    try:
        info = huggingface_hub.model_info(name, revision=parts["revision"], timeout=TIMEOUT_SECONDS)
        listed = [each.rfilename for each in info.siblings or ()]
        repository = _Repository(name, info.sha or parts["revision"], listed, folder)
        files, path = _choose(repository, parts["path"].lstrip("/"), parts["quantization"])
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(repository.copy, set(files)))
    except Error:
        raise
    except Exception as error:  # its HTTP client, and so its errors, change between releases
        raise _explain(name, error) from error
    return name, folder / path
