"""What is known about a language pair before training."""

from dataclasses import dataclass, field


@dataclass
class Priors:
    """Pseudo-counts that training adds to what it counts in the corpus. Words match in any letter case."""

    # By (source word, target word); None is the NULL word.
    lexical: dict[tuple[str | None, str | None], float] = field(default_factory=dict)
    # By the distance between the source positions of two successive target words.
    forward_jumps: dict[int, float] = field(default_factory=dict)
    # By the distance between the target positions of two successive source words.
    reverse_jumps: dict[int, float] = field(default_factory=dict)
    # By (word, number of links).
    source_fertility: dict[tuple[str, int], float] = field(default_factory=dict)
    target_fertility: dict[tuple[str, int], float] = field(default_factory=dict)
