"""Checking how much of an instruction a policy can read."""

from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.policies.config import ARCHITECTURES, PolicyConfig
from vln_tta_ros.policies.tokenizer import Tokenizer, WordTokenizer, words

_LATIN_VOCABULARY = 0.9
_LISTED_WORDS = 20


class InstructionChecker:
    """Detects a foreign script, unknown words and truncation. Each check returns text or ''."""

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        self._config, self._tokenizer = config, tokenizer
        # Another package's policy may read the text in a way of its own.
        self._is_ours = config.architecture in ARCHITECTURES
        plain = sum(map(str.isascii, tokenizer.vocabulary))
        self._is_latin = self._is_ours and plain >= _LATIN_VOCABULARY * len(tokenizer.vocabulary)

    def refusal(self, instruction: Instruction) -> str:
        """Return why the policy cannot follow this instruction at all, or ''."""
        signs = [each for each in instruction.text if not each.isascii() or each.isalpha()]
        is_foreign = 2 * sum(map(str.isascii, signs)) < len(signs)
        if self._is_latin and is_foreign and not instruction.token_ids:
            return "The policy cannot read this script. Write the instruction in English."
        return ""

    def truncation(self, instruction: Instruction) -> str:
        count = len(self._tokenizer.encode(instruction))
        limit = instruction.max_tokens or self._config.max_tokens
        if count <= limit:
            return ""
        return f"Only {limit} of the instruction's {count} tokens were read."

    def unknown_words(self, instruction: Instruction) -> str:
        if not self._is_ours:
            return ""
        tokens = self._tokenizer.encode(instruction)[1:-1]
        unknown = self._tokenizer.ids[self._tokenizer.unknown]
        mostly_unknown = 2 * tokens.count(unknown) > len(tokens)
        is_lost = mostly_unknown or not tokens or bool(self.refusal(instruction))
        return "The policy does not know most of the instruction's words." if is_lost else ""

    def words_not_known(self, text: str) -> list[str]:
        """Return the words that a policy with a vocabulary of whole words lacks."""
        if not self._is_ours or not isinstance(self._tokenizer, WordTokenizer):
            return []
        unknown = (e for e in words(text) if e.isalpha() and e not in self._tokenizer.ids)
        return list(dict.fromkeys(unknown))[:_LISTED_WORDS]

    def remarks(self, instruction: Instruction) -> str:
        return f"{self.truncation(instruction)} {self.unknown_words(instruction)}".strip()
