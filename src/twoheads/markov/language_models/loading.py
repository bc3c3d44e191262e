"""A language model from Hugging Face or a folder, as a reader of a few of its tokens."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn

from twoheads.errors import InputError, RunError

POOLS = ("characters", "any")  # the tokens that may stand for a symbol
Head = tuple[int, int]  # a layer and a head in it, both counted from 0
Maps = dict[int, Tensor]  # [batch, head, query, key] for each layer that has attention
PROJECTIONS = ("attn.c_proj", "attn.o_proj")  # what reads a layer's heads in GPT-2, and in Llama
LAYER = re.compile(r"(?:[^.\d][^.]*\.)+(\d+)")  # a module's name, such as model.layers.3
BYTE = re.compile("<0x[0-9A-F]{2}>")  # a fallback token, which text almost never produces


@contextmanager
def library(name: str) -> Iterator[Any]:
    """``transformers``: quiet, kept to this model's own files, and with one line for a failure."""
    if not find_spec("transformers"):
        raise InputError(
            "This needs the transformers library. In a clone of twoheads, run: "
            "pip install '.[pretrained]'"
        )
    import transformers
    from huggingface_hub import errors
    from huggingface_hub import logging as hub
    from transformers.utils import logging

    levels = {library: library.get_verbosity() for library in (hub, logging)}
    bars = logging.is_progress_bar_enabled()
    for library in levels:
        library.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        # Some architectures fetch compiled kernels as they are imported, whatever the settings.
        with (
            patch("transformers.integrations.hub_kernels.is_kernels_available", lambda: False),
            patch("transformers.utils.import_utils.is_kernels_available", lambda: False),
            patch("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True),
        ):
            yield transformers
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each file of a model has a parser with errors of its own
        words = " ".join(str(error).split())
        if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
            raise InputError(f"{name} is neither a folder nor a model that you can get.") from error
        if isinstance(error, errors.LocalEntryNotFoundError):
            raise RunError(
                f"{name} is not downloaded yet, and Hugging Face did not serve it. Check the name "
                "and the network, or give a folder."
            ) from error
        if "trust_remote_code" in words:
            raise InputError(f"{name} needs code of its own, which is never run.") from error
        raise InputError(f"Cannot load {name}: {words.partition('. ')[0][:300]}") from error
    finally:
        for library, level in levels.items():
            library.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


class LanguageModel:
    """A causal model in float32 on the CPU. Its files must be safetensors, and need no code."""

    def __init__(self, model: str | os.PathLike[str], length: int, revision: str = "main") -> None:
        if not isinstance(model, str | os.PathLike):
            raise InputError(f"Give a model's name or folder, not a {type(model).__name__}.")
        self.name, folder = os.fspath(model), Path(model).expanduser()
        safely: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
        with library(self.name) as transformers:
            self.revision = None
            if not folder.exists():
                folder = _fetch(self.name, revision, "*.json", "*.txt", "*.model")
                self.revision = folder.name
            if not (folder / "config.json").is_file():
                raise InputError(f"{self.name} is not a model's folder, which holds a config.json.")
            config = transformers.AutoConfig.from_pretrained(folder, **safely)
            if getattr(config, "quantization_config", None):
                raise InputError(f"{self.name} is quantised, and loading that can fetch code.")
            if not [*folder.glob("tokenizer*"), *folder.glob("vocab*")]:
                raise InputError(f"{self.name} has no tokenizer. Save one beside the model.")
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
            starts = (tokenizer.bos_token_id, tokenizer.eos_token_id)
            self.start = [token for token in starts if token is not None][:1]
            context = getattr(config.get_text_config(), "max_position_embeddings", None)
            if context and length + len(self.start) > context:
                raise InputError(
                    f"{self.name} has room for {context - len(self.start):,} symbols, "
                    f"and the length is {length:,}."
                )
            if self.revision:
                _fetch(self.name, self.revision, "*.safetensors")
            loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
                folder,
                config=config,
                use_safetensors=True,
                dtype=torch.float32,
                attn_implementation="eager",  # the only one that returns its weights
                experts_implementation="eager",  # others can fetch code
                use_kernels=False,  # by default, layers are swapped for code from the Hub
                ignore_mismatched_sizes=True,  # they are named below
                output_loading_info=True,
                **safely,
            )
        self.model, found = loaded
        if missing := sorted([*found["missing_keys"], *(k for k, *_ in found["mismatched_keys"])]):
            raise InputError(f"{self.name} lacks weights of a causal model, such as {missing[0]}.")
        self.readout = self.model.eval().get_output_embeddings()
        special = [*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder]
        every = np.setdiff1d(range(min(len(tokenizer), len(self.readout.weight))), special)
        names = tokenizer.convert_ids_to_tokens(every.tolist())
        every = every[[not BYTE.fullmatch(str(name)) for name in names]]
        if not every.size:
            raise InputError(f"{self.name} has no tokenizer's vocabulary, such as tokenizer.json.")
        texts = tokenizer.batch_decode(every[:, None].tolist())
        short = [bool(re.fullmatch(" ?[0-9A-Za-z]", text)) for text in texts]
        self.pools = {"characters": every[short], "any": every}

    @property
    def heads(self) -> int:
        return self.model.config.num_attention_heads

    @torch.no_grad()
    def __call__(self, sequences: np.ndarray, alphabet: np.ndarray) -> tuple[Tensor, Maps]:
        """The logits ``[batch, position, symbol]``, and the attention."""
        # A third of GPT-2's work would go into the logits of tokens that stand for no symbol.
        rows = {name: p[alphabet] for name, p in self.readout.named_parameters()}
        readout = nn.Linear(1, 1, bias="bias" in rows, device="meta")
        for name, p in rows.items():
            setattr(readout, name, nn.Parameter(p))
        self.model.set_output_embeddings(readout)
        ids = torch.tensor([self.start + row for row in alphabet[sequences].tolist()])
        with _layers(self.model) as layers:
            output = self.model(ids, output_attentions=True, use_cache=False)
        skip, maps = len(self.start), {}
        for place, each in enumerate(getattr(output, "attentions", None) or ()):
            # A recurrent layer may put its state here, or nothing.
            if getattr(each, "shape", ())[2:] == 2 * ids.shape[1:]:
                if each.triu(1).max() > 1e-6:
                    raise InputError(f"{self.name} reads the future; give a causal language model.")
                maps[layers.get(id(each), place)] = each[..., skip:, skip:]
        return output.logits[:, skip:], maps

    @contextmanager
    def without(self, heads: Iterable[Head]) -> Iterator[None]:
        """Replace the output of these heads by its mean over the batch and the positions."""
        readers = [m for name, m in self.model.named_modules() if name.endswith(PROJECTIONS)]
        with ExitStack() as hooks:
            for layer, head in heads:

                def flatten(_: nn.Module, inputs: tuple[Tensor], head: int = head) -> Tensor:
                    x = inputs[0].unflatten(-1, (self.heads, -1)).clone()
                    x[:, len(self.start) :, head] = x[:, len(self.start) :, head].mean((0, 1))
                    return x.flatten(-2)

                hooks.enter_context(readers[layer].register_forward_pre_hook(flatten))
            yield


@contextmanager
def _layers(model: nn.Module) -> Iterator[dict[int, int]]:
    """The layer that returned each tensor, by its ``id``. A hybrid's list of maps has no gaps."""
    entered, layers = [0], {}

    def note(_: nn.Module, inputs: object, outputs: object) -> None:
        if isinstance(outputs, tuple):
            layers.update(dict.fromkeys(map(id, outputs), entered[-1]))

    with ExitStack() as hooks:
        for name, module in model.named_modules():
            hooks.enter_context(module.register_forward_hook(note))
            if found := LAYER.fullmatch(name):
                enter = lambda *_, n=int(found[1]): entered.append(n)  # noqa: E731
                hooks.enter_context(module.register_forward_pre_hook(enter))
        yield layers


def _fetch(name: str, revision: str, *patterns: str) -> Path:
    """The folder, named for its commit, into which these files of a model are downloaded."""
    from huggingface_hub import snapshot_download

    files: Any = {"allow_patterns": [*patterns], "ignore_patterns": ["*/*", "consolidated*"]}
    return Path(snapshot_download(name, revision=revision, **files))
