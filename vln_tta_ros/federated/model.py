"""Splitting a policy into the tensors that a fleet shares and those that stay on a client."""

import copy
import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor, nn

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.federated.plan import LOCAL, PFEDNAVI, Plan
from vln_tta_ros.policies.folder import assign
from vln_tta_ros.policies.layers.attention import Adapter, Attention
from vln_tta_ros.policies.personal.parts import SplitHead, fit_personal_parts
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.training.actor_critic import Critic

Tensors = Mapping[str, Tensor]


class FederatedModel:
    """A policy with its personal parts. The server and each client build the same one."""

    def __init__(self, base: Policy, plan: Plan) -> None:
        if base.config.personal:
            raise InputError(
                "This policy already has a building's own parts. Give the one that it came from."
            )
        self.base, self.plan = base, plan
        self.policy = policy = copy_of(base).cpu()
        policy.config = replace(base.config, personal=plan.personal_parts())
        torch.manual_seed(plan.seed)
        if policy.config.personal:
            fit_personal_parts(policy)
        if plan.random_adapters:
            for adapter in (each for each in policy.modules() if isinstance(each, Adapter)):
                adapter.randomise()
        self.critic = Critic(_width(policy)).to(base.device) if plan.actor_critic else None
        policy.to(base.device).eval().requires_grad_(False)
        personal = set(policy.parameter_groups()["personal"]) | _kept_on_client(policy, plan)
        words = set() if plan.share_words else set(word_tables(policy)) - personal
        trained = {k: v for k, v in policy.adaptable_parameters().items() if k not in words}
        for parameter in trained.values():
            parameter.requires_grad_(True)
        self.backbone = {k: v for k, v in trained.items() if k not in personal}
        self.personal = {k: v for k, v in trained.items() if k in personal}
        if self.critic is not None:
            self.personal |= dict(self.critic.named_parameters("critic"))
        self.shared = {} if plan.method == LOCAL else self.backbone
        keeps_all = plan.method in (LOCAL, PFEDNAVI)
        self.own = self.backbone | self.personal if keeps_all else self.personal
        self.heads = [each for each in policy.modules() if isinstance(each, SplitHead)]
        self._first_own = snapshot({k: v for k, v in self.own.items() if k not in self.shared})

    def load(self, shared: Tensors, own: Tensors | None) -> None:
        """Load weights. Without `own` it is a new client, which scores as the backbone does."""
        assign(self.shared, shared, "The fleet's backbone")
        first = {name: self._first_own.get(name, each) for name, each in self.own.items()}
        assign(self.own, first if own is None else own, "The building's own weights")
        for head in self.heads if own is None else ():
            head.personal.load_state_dict({"weight": head.weight, "bias": head.bias})

    def shared_policy(self, shared: Tensors) -> Policy:
        """The backbone alone, as a plain policy."""
        policy = copy_of(self.base)
        policy.load_state_dict(shared, strict=False)
        return policy.eval()


def _kept_on_client(policy: Policy, plan: Plan) -> set[str]:
    """Return the names of the policy's own parameters that the method does not share."""
    prefixes = policy.building_specific if plan.personal_parts() else ()
    return {name for name, _ in policy.named_parameters() if name.startswith(prefixes)}


def _width(policy: Policy) -> int:
    """Return the width of a step's summaries, which is that of the attention sites."""
    sites = map(policy.get_submodule, policy.attention_sites())
    for site in sites:
        if isinstance(site, Attention):
            return site.width
    raise InputError("This policy takes no critic. Set actor_critic=false.")


def word_tables(policy: Policy) -> list[str]:
    """Return the names of the word embeddings. Their updates would reveal the typed words."""
    return [
        f"{name}.weight"
        for name, module in policy.named_modules()
        if isinstance(module, nn.Embedding)
        and module.num_embeddings == len(policy.tokenizer.vocabulary)
    ]


def fingerprint(policy: Policy) -> str:
    """Return a hash of a policy's contents. Stored rounds refer to it, so it must never change."""
    config = policy.config
    described = [config.architecture, config.view_encoder, config.max_tokens, config.max_steps]
    described += [config.network, policy.tokenizer.vocabulary]
    digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
    for _, tensor in sorted(policy.state_dict().items()):
        digest.update(tensor.cpu().contiguous().numpy().tobytes())
    return digest.hexdigest()


def snapshot(parameters: Tensors) -> dict[str, Tensor]:
    return {name: each.detach().clone() for name, each in parameters.items()}


def copy_of(policy: Policy) -> Policy:
    return copy.deepcopy(policy, {id(policy.tokenizer): policy.tokenizer})
