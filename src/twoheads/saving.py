"""Models of Parts I and II as one safetensors file, which holds no code and no pickle."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from twoheads import markov, selection
from twoheads.artifact.outputs import write_atomically
from twoheads.errors import InputError

FORMAT = 1
Tensors = dict[str, Tensor]
Plain = dict[str, Any]


def _under(prefix: str, tensors: Tensors) -> Tensors:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


def _describe_model(model: Any, prefix: str = "") -> tuple[Plain, Tensors]:
    sizes: Plain
    if type(model) is markov.Transformer:
        sizes = {"kind": "markov.Transformer", "copies": model.models if model.stack else None}
    elif type(model) is selection.Transformer:
        sizes = {"kind": "selection.Transformer", "vertices": model.vertices}
        sizes |= {"length": model.length, "copies": model.models}
    else:
        name = type(model[0] if isinstance(model, list) and model else model).__name__
        raise InputError(
            f"Only the transformers of Parts I and II, and their training results, can be saved, "
            f"not a {name}. For a module of your own, use safetensors.torch.save_model."
        )
    weights = {prefix + name: weight for name, weight in model.state_dict().items()}
    return sizes | {"architecture": asdict(model.architecture)}, weights


def _describe(value: Any) -> tuple[Plain, Tensors]:
    """What is not an array, and the arrays."""
    if not isinstance(value, markov.Trained | selection.Training):
        return _describe_model(value)
    model, tensors = _describe_model(value.model, "model.")
    if isinstance(value, markov.Trained):
        plain = {"kind": "markov.Trained", "recipe": asdict(value.recipe)}
        plain["used"] = {"rules": value.rules, "task": value.task}
        curves = ("steps", "excess", "baselines")
    else:
        plain, curves = {"kind": "selection.Training"}, ("final", "best", "history")
        tensors |= _describe_model(value.best_model, "best_model.")[1]
    tensors |= {name: torch.as_tensor(getattr(value, name)) for name in curves}
    return plain | {"seeds": value.seeds, "model": model}, tensors


def _build_model(plain: Plain, weights: Tensors) -> Any:
    model: Any
    shape = plain["architecture"]
    with torch.device("meta"):  # the file's own tensors become the weights
        if plain["kind"] == "markov.Transformer":
            layers = tuple(markov.Layer(**layer) for layer in shape["layers"])
            architecture = markov.Architecture(**shape | {"layers": layers})
            model = markov.Transformer(architecture, plain["copies"])
        else:
            sizes = {"length": plain["length"], "seeds": plain["copies"]}
            model = selection.Transformer(
                plain["vertices"], selection.Architecture(**shape), **sizes
            )
    model.load_state_dict(weights, assign=True)
    return model


def _build(plain: Plain, tensors: Tensors) -> Any:
    if "model" not in plain:
        return _build_model(plain, tensors)
    seeds, model = tuple(plain["seeds"]), _build_model(plain["model"], _under("model.", tensors))
    if plain["kind"] == "markov.Trained":
        curves = {name: tensors[name].numpy() for name in ("steps", "excess", "baselines")}
        recipe = markov.Recipe(**plain["recipe"])
        return markov.Trained(recipe, seeds, model, **(curves | plain.get("used", {})))
    best = _build_model(plain["model"], _under("best_model.", tensors))
    scores = (tensors[name] for name in ("final", "best", "history"))
    return selection.Training(seeds, model, best, *scores)


def _checksum(description: str, tensors: Tensors) -> str:
    digest = hashlib.sha256(description.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def save(value: Any, path: str | os.PathLike[str]) -> None:
    """Write a transformer of Part I or II, or what a ``train`` returned, with its architecture.

    The file is replaced whole or not at all.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError("Give the model first, then the path: save(model, 'model.safetensors').")
    plain, given = _describe(value)
    tensors = {name: x.detach().cpu().contiguous().clone() for name, x in given.items()}
    description = json.dumps(plain, default=lambda number: number.tolist())
    notes = {"twoheads": str(FORMAT), "description": description}
    notes["sha256"] = _checksum(description, tensors)
    write_atomically(Path(path).expanduser(), safetensors.torch.save(tensors, notes))


def load(path: str | os.PathLike[str]) -> Any:
    """What :func:`save` wrote, on the CPU and in the precision that it had."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a saved file, not a {type(path).__name__}.")
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with safetensors.safe_open(path, "pt") as file:
            notes, names = file.metadata() or {}, file.keys()
            if "twoheads" not in notes:
                raise InputError(f"{path} holds tensors, but twoheads.save did not write it.")
            if notes["twoheads"] != str(FORMAT):
                raise InputError(
                    f"{path} has format {notes['twoheads']!r}, and this twoheads reads format "
                    f"{FORMAT}. Upgrade twoheads."
                )
            # A copy, or the weights would change with the file.
            tensors = {name: file.get_tensor(name).clone() for name in names}
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is damaged, or is not a safetensors file.") from error
    description = notes.get("description", "")
    if _checksum(description, tensors) != notes.get("sha256"):
        raise InputError(f"{path} is damaged: it does not match its checksum.")
    return _build(json.loads(description), tensors)
