"""Which optimiser moves each weight. Our transformer and a user's module are sorted alike."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

import torch
from torch import nn

from twoheads.errors import InputError, check_name
from twoheads.markov.model import Transformer
from twoheads.markov.training.muon import Muon
from twoheads.markov.training.recipe import Recipe

RATES = {"muon": 0.02, "table": 0.03, "adam": 0.003}  # a table has Adam too, ten times as fast
Rules = Mapping[str, str]  # one of the RATES, for each weight's name or for patterns of names


def sort_weights(module: nn.Module, recipe: Recipe, assign: Rules | None = None) -> dict[str, str]:
    """The rule of each trainable weight, by name. :func:`train` says how they are sorted."""
    named = {name: p for name, p in module.named_parameters() if p.requires_grad}
    axes = 2 + len(module.stack) if isinstance(module, Transformer) else 2
    matrices = [name for name, p in named.items() if p.dim() == axes and p.is_floating_point()]
    looked_up = {id(m.weight) for m in module.modules() if isinstance(m, nn.Embedding)}
    by_symbol = [name for name in matrices if recipe.symbols in named[name].shape[-2:]]
    outputs = [name for name in by_symbol if named[name].shape[-2] == recipe.symbols]
    embeddings = [name for name in matrices if "embed" in name or id(named[name]) in looked_up]
    readouts = [name for name in matrices if "readout" in name or "lm_head" in name]
    hidden = {*matrices} - {
        *(embeddings or by_symbol[:1]),
        *(readouts or (outputs or by_symbol)[-1:]),
    }
    rules = {name: recipe.optimiser if name in hidden else "adam" for name in named}
    rules |= {x: "table" for x in named if x.removesuffix(".weight").endswith("positions")}
    for pattern, rule in (assign or {}).items():
        check_name("rule", rule, RATES)
        chosen = [name for name in named if fnmatchcase(name, pattern)]
        if not chosen:
            raise InputError(f"{pattern!r} matches no trainable weight, such as {min(named)!r}.")
        if rule == "muon" and (others := [name for name in chosen if name not in matrices]):
            raise InputError(f"Muon takes real matrices, and {others[0]} is not one.")
        rules |= dict.fromkeys(chosen, rule)
    return rules


def optimisers(
    module: nn.Module, recipe: Recipe, rules: Rules | None = None
) -> list[torch.optim.Optimizer]:
    """Adam and Muon, for the weights that ``rules`` gives each. By default they are sorted here."""
    rules, named = rules or sort_weights(module, recipe), dict(module.named_parameters())
    muon, *adam = (
        {"params": [named[x] for x in rules if rules[x] == rule], "lr": rate * recipe.rate}
        for rule, rate in RATES.items()
    )
    fused = (isinstance(module, Transformer) and module.embedding.is_cpu) or None
    return [torch.optim.Adam(adam, betas=(0.9, 0.99), fused=fused), Muon([muon])]
