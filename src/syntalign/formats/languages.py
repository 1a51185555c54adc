"""Languages as files and users name them."""

from collections.abc import Sequence

from syntalign.errors import UsageError

LanguagePair = tuple[str, str]


def language_pair(languages: str | Sequence[str] | None) -> LanguagePair | None:
    if languages is None:
        return None
    names = [str(name).strip() for name in (languages.split(",") if isinstance(languages, str) else languages)]
    if len(names) != 2 or not all(names):
        raise UsageError(f"--languages needs the source and the target language, as in en,de, and not {languages!r}")
    return names[0], names[1]
