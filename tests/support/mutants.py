"""Changes one token of a valid text, as a slip of the hand would."""

import os
import random
import re
from pathlib import Path

import yaml

_TOKEN = re.compile(r"\w+|\s+|\{\{|\}\}|[=!][=~]|:=|.", re.DOTALL)
_STRAYS = [*"\"'`\\(){}[],:;.|-+*=<>!~@#$%&^?/\n", "0", "09", "1e", "5min", "null", "é", "²"]


def seeds(language):
    return yaml.safe_load(Path(__file__).with_name("languages.yaml").read_text(encoding="utf-8"))[language]


def count_of_mutants(usual):
    return int(os.environ.get("STEADYSTATE_MUTANTS", usual))


def mutants(texts, count, seed=0):
    """Return the texts, and as many different ones made from them, if there are so many."""
    chance = random.Random(seed)
    tokenized = [_TOKEN.findall(text) for text in texts]
    pool = [token for tokens in tokenized for token in tokens]
    found = dict.fromkeys(texts)
    wanted = len(found) + count
    for _ in range(count * 10):
        if len(found) == wanted:
            break
        tokens = list(chance.choice(tokenized))
        _slip(tokens, chance.choice(pool if chance.random() < 0.6 else _STRAYS), chance)
        found["".join(tokens)] = None
    return [text for text in found if text]


def _slip(tokens, other, chance):
    at = chance.randrange(len(tokens))
    token = tokens[at]
    cut = chance.randrange(len(token))
    tokens[at : at + 2] = chance.choice(
        [
            tokens[at + 1 : at + 2],
            [other, *tokens[at + 1 : at + 2]],
            [f" {other} ", *tokens[at + 1 : at + 2]],
            [other, *tokens[at : at + 2]],
            [token, *tokens[at : at + 2]],
            tokens[at : at + 2][::-1],
            [token[:cut] + token[cut + 1 :], *tokens[at + 1 : at + 2]],
            [token.swapcase(), *tokens[at + 1 : at + 2]],
        ]
    )
